"""The network, improved by looking ahead, with the solver at the end.

The network's likeliest moves are each tried on the same redeals. The network plays on for all
seats for a few turns, and its value judges where that leads. The worse half of the moves is then
dropped, and the rest are tried again.
"""

import numpy as np

from card_agents.agent import Agent
from card_agents.endgames import Solver
from card_agents.games import kit_for
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.network import SCORES, Network, network_move, position_value, score_moves
from card_envs.engine import hooks
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, State, States
from card_envs.engine.streams import scrambled
from card_envs.seam import ONLY_ROW, GameArray

SOLVER_BUDGET = 800_000  # positions; past it the search decides
MOST_CANDIDATES = 8
LEAST_ODDS = 0.004  # a move that is less likely than this, beside the likeliest, is not tried
TRUST = 0.01  # the return that a move must gain to make up for each unit of logit that it lacks
DROPPED = -np.inf
SECONDS_A_SEARCH, SECONDS_A_SIMULATION = 1e-3, 6e-5

Room = tuple[States, Array, Array]  # a game; each move's logit, and its summed returns


@kernel
def look_ahead(game: State, seat: int, network: Network, turns: int) -> float:
    """A seat's value at its first real choice once the move has come back `turns` times."""
    was_away = game.to_move != seat
    while not hooks.is_over(game):
        if game.to_move == seat:
            turns -= was_away
            if turns <= 0 and hooks.count_legal(game) > 1:
                return position_value(game, network)
        was_away = game.to_move != seat
        hooks.play(game, network_move(game, network, 0.0, 0))
    return hooks.reward(game, seat)


@kernel
def drop_worst(logits: Array, totals: Array, samples: int) -> None:
    worst, lowest = 0, np.inf
    for move in range(len(logits)):
        merit = totals[move] / max(samples, 1) + TRUST * logits[move]
        if logits[move] != DROPPED and merit < lowest:
            worst, lowest = move, merit
    logits[worst] = DROPPED


@entry_point
def search(
    states: States, row: int, seed: int, network: Network, room: Room, simulations: int, turns: int
) -> int:
    """The action that survives the halving."""
    root, scratch = states[row], room[0]
    moves = score_moves(root, network)
    logits, totals, highest = room[1][:moves], room[2][:moves], -np.inf
    for move in range(moves):
        logits[move], totals[move] = network[2][SCORES, 0, move], 0.0
        highest = max(highest, logits[move])
    plausible = 0
    for move in range(moves):
        plausible += logits[move] >= highest + np.log(LEAST_ODDS)
    left = min(plausible, MOST_CANDIDATES)
    for _ in range(moves - left):
        drop_worst(logits, totals, 0)

    rounds, samples = np.ceil(np.log2(left)), 0
    while left > 1:
        for _ in range(max(int(simulations / (rounds * left)), 1)):
            samples += 1
            for move in range(moves):
                if logits[move] != DROPPED:
                    scratch[0] = root
                    hooks.redeal(scratch[0], root.to_move, scrambled(seed + samples))
                    hooks.play(scratch[0], hooks.nth_legal(root, move))
                    totals[move] += look_ahead(scratch[0], root.to_move, network, turns)
        for _ in range(left // 2):
            drop_worst(logits, totals, samples)
        left -= left // 2
    survivor = 0
    while logits[survivor] == DROPPED:
        survivor += 1
    return hooks.nth_legal(root, survivor)


class Champion(NetworkAgent):
    def __init__(
        self, name: str, game: str, checkpoints: tuple[Checkpoint, ...], simulations: int = 0
    ) -> None:
        super().__init__(name, game, checkpoints)
        kit = kit_for(self.game)
        self._simulations, self._turns = simulations or kit.champion_simulations, kit.champion_turns
        self.seconds_per_move = SECONDS_A_SEARCH + self._simulations * SECONDS_A_SIMULATION

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        rules, budget = games.rules, (self._simulations, self._turns)
        network, most = self._nearest(rules).weights.network(), rules.encoding("moves").actions
        room = rules.blank_states(1), np.empty(most), np.empty(most)
        actions = np.empty(len(rows), np.int64)
        for index, (row, seed) in enumerate(zip(rows.tolist(), seeds.tolist(), strict=True)):
            action = self._solved_move(GameArray(rules, games.states[row : row + 1]))
            if action is None:
                action = search(games.states, row, seed, network, room, *budget)
            actions[index] = action
        return actions

    def _solved_move(self, game: GameArray) -> int | None:
        """Of the moves that keep the best result, the network's favourite: opponents may err."""
        if (solver := _solver_at(game)) is None:
            return None
        legal = np.array(list(game.legal_moves(0).values()))
        favourites = np.argsort(-super()._weigh(game), kind="stable")
        return solver.first_best(game.states, 0, legal[favourites].tolist())

    _weigh = Agent._weigh

    def _estimate(self, game: GameArray) -> float | None:
        solver = _solver_at(game)
        exact = solver.result(game.states, 0) if solver else None
        return super()._estimate(game) if exact is None else float(exact)


def _solver_at(game: GameArray) -> Solver | None:
    """A new one for each move, or what it finishes would depend on the games beside this one."""
    solver = Solver.for_rules(game.rules, SOLVER_BUDGET)
    return solver if solver and solver.applies(game.states, ONLY_ROW)[0] else None
