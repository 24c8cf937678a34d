"""Our exact answers against OpenSpiel's: sizes, values and best responses at three pokers.

OpenSpiel judges our own strategies, so the two need not have found the same equilibrium.
"""

from pathlib import Path

import numpy as np
import pyspiel
from open_spiel.python import policy as policies
from open_spiel.python.algorithms import expected_game_score, exploitability

import card_agents
import card_envs
from card_experiments import equilibrium, exploit

EXAMPLES = Path(__file__).parents[1] / "examples"
# Our file and options, their name, and the cards in the order of their chance outcomes.
GAMES = [
    ("kuhn.py", {}, "kuhn_poker", "JS QS KS"),
    ("kuhn.py", {"players": 3}, "kuhn_poker(players=3)", "10S JS QS KS"),
    ("leduc.py", {}, "leduc_poker", "JS JH QS QH KS KH"),
]


def table_like(state, start, cards):
    """Our table after the same deal and moves."""
    history, position = state.full_history(), start.position()
    dealt = [cards[step.action] for step in history if step.player < 0]
    for player in position["players"]:
        player["hand"] = dealt.pop(0)
    held = [player["hand"] for player in position["players"]]
    position["deck"] = dealt + [card for card in cards if card not in held + dealt]
    table = card_envs.Table.from_position(position)
    for step in history:
        if step.player >= 0:
            table.play(state.action_to_string(step.player, step.action).lower())
    return table


def translated(agent, theirs, start, cards):
    policy = policies.TabularPolicy(theirs)
    for state, row in zip(policy.states, policy.action_probability_array, strict=True):
        chances = agent.probabilities(table_like(state, start, cards))
        row[state.legal_actions()] = list(chances.values())
    return policy


def compare(file, options, name, cards):
    game, theirs = card_envs.load_game(EXAMPLES / file), pyspiel.load_game(name)
    start = card_envs.Table(game, seed=0, **options)
    solved, rough = (equilibrium(game, iterations=n, **options) for n in (None, 5))
    agents = {"equilibrium": solved.agent, "5 iterations": rough.agent}
    agents |= {name: card_agents.load(name, game) for name in ("random", "last")}
    for label, agent in agents.items():
        ours = exploit(game, agent, exact=True, games=12, progress=False, **options)
        policy = translated(agent, theirs, start, cards.split())
        seats = [policy] * theirs.num_players()
        values = expected_game_score.policy_value(theirs.new_initial_state(), seats)
        gains = exploitability.nash_conv(theirs, policy, False).player_improvements
        assert ours.information_states == len(policy.states), name
        np.testing.assert_allclose([ours.values, ours.gains], [values, gains], atol=1e-9)
        if agent is solved.agent:
            np.testing.assert_allclose([solved.values, solved.gains], [values, gains], atol=1e-9)
        print(
            f"{name}, {label}: the same {len(policy.states)} information states, values "
            f"{np.round(values, 4)} and gains {np.round(gains, 4)}."
        )


if __name__ == "__main__":
    for entry in GAMES:
        compare(*entry)
