"""An agent at Hearts, alone among three of OpenSpiel's ISMCTS with 1,000 simulations.

python interop/beat_ismcts.py [DEALS] [AGENT]

Each deal is played once, with the agent in the next seat. Par is a return of 0.
OpenSpiel's search crashes while cards are being passed, so the agent passes for every seat.
"""

import sys

import pyspiel
from compare_classics import settle, twin_of

import card_agents
from card_envs import Table
from card_envs.ruleset import Ruleset
from card_experiments.common.statistics import Moments, mean_interval
from card_experiments.reporting import points

SIMULATIONS, FIRST_SEED = 1000, 1_000_000
EXPLORATION = 20  # in points


def their_search(seed):
    rollouts, most_visited = pyspiel.RandomRolloutEvaluator(1, seed), 1
    choice = pyspiel.ISMCTSFinalPolicyType(most_visited)
    return pyspiel.ISMCTSBot(seed, rollouts, EXPLORATION, SIMULATIONS, -1, choice, False, False)


def play(agent, seed):
    table, seat, search = Table("hearts", seed=seed), seed % 4, their_search(seed)
    state, chance, actions = twin_of(table)
    settle(state, chance)
    while table.to_move is not None:
        legal = {actions[move]: move for move in table.legal_moves()}
        is_passing = table.legal_moves()[0].startswith("pass")
        is_ours = table.to_move == seat or is_passing or len(legal) == 1
        move = agent.choose(table) if is_ours else legal[search.step(state)]
        table.play(move)
        state.apply_action(actions[move])
    return table.returns()[seat]


def main(deals="400", name="ppo"):
    agent = card_agents.load(name, "hearts")
    returns = [play(agent, FIRST_SEED + number) for number in range(int(deals))]
    most = Ruleset("hearts").largest_return
    mean = mean_interval(Moments.of(returns), (-most, most))
    print(f"{name}: a mean return of {points().with_interval(*mean)} in {deals} deals.")
    assert mean.low > 0, "it does not beat the search beyond doubt"


if __name__ == "__main__":
    main(*sys.argv[1:])
