"""The network, improved by looking ahead, with the solver at the end.

The network's likeliest moves are each tried on the same redeals. The network plays on for a few
turns, and its value judges where that leads. The worse half of the moves is then dropped, and the
rest are tried again.
"""

import math

import numpy as np

from card_agents.agent import Agent
from card_agents.endgames import EndgameSolver
from card_agents.knowledge import Effort
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint
from card_agents.search.beliefs import likely_redeals, redeals
from card_agents.search.lookahead import TO_THE_END, force, play_ahead
from card_envs.engine.state import Array
from card_envs.seam import ONLY_ROW, GameArray

SOLVER_BUDGET = 800_000  # positions; past it the search decides
MOST_CANDIDATES = 8
LEAST_ODDS = 0.004  # a move with less than this share of the top probability is not tried
TRUST = 0.01  # of the largest return: what a move must gain for each unit of logit that it lacks
SECONDS_A_SEARCH, MOVES_A_SIMULATION = 1e-3, 6  # stated costs


class Champion(NetworkAgent):
    """It expects the other seats to play as `rival` does, or without one as its network does."""

    def __init__(
        self,
        name: str,
        game: str,
        checkpoints: tuple[Checkpoint, ...],
        effort: Effort,
        simulations: int | None = None,
        rival: Agent | None = None,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(name, game, checkpoints)
        self._network = NetworkAgent(name, game, checkpoints, temperature)  # plays the look-ahead
        self._effort = effort if simulations is None else effort._replace(simulations=simulations)
        self._rival, self.remembers = rival, self.remembers or effort.weighed > 0
        moves = self._effort.simulations * MOVES_A_SIMULATION
        self.seconds_per_move = SECONDS_A_SEARCH + moves * self.seconds_per_move

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        weights = self.checkpoint_for(games.rules).weights
        scores, actions = (
            weights.assess(games, rows, forced=False)[0],
            np.empty(len(rows), np.int64),
        )
        for index, (row, seed) in enumerate(zip(rows.tolist(), seeds.tolist(), strict=True)):
            legal = np.array(list(games.legal_moves(row).values()))
            logits = scores[index, : len(legal)].astype(float)
            solved = self._solved_move(games, row, legal[np.argsort(-logits, kind="stable")])
            actions[index] = (
                self._search(games, row, seed, legal, logits) if solved is None else solved
            )
        return actions

    def _solved_move(self, games: GameArray, row: int, favourites: Array) -> int | None:
        """Of the moves that keep the best result, the network's favourite: opponents may err."""
        solver = _solver_at(games, row) if self._effort.solves and len(favourites) > 1 else None
        return solver.first_best(games.states, row, favourites.tolist()) if solver else None

    def _search(self, games: GameArray, row: int, seed: int, legal: Array, logits: Array) -> int:
        """The action that survives the halving."""
        plausible = int((logits >= logits.max() + np.log(LEAST_ODDS)).sum())
        sizes = [min(plausible, MOST_CANDIDATES if self._effort.simulations else 1)]
        while sizes[-1] > 1:
            sizes.append(math.ceil(sizes[-1] / 2))
        moves = _best(logits, sizes[0])
        samples = [max(self._effort.simulations // ((len(sizes) - 1) * n), 1) for n in sizes[:-1]]
        if samples:
            worlds, totals = self._redeal(games, row, sum(samples), seed), np.zeros(len(legal))
            trust, seen = TRUST * games.rules.largest_return, 0
            logs = bool(self.checkpoints[0].weights.history or getattr(self._rival, "remembers", 0))
            for count, survivors in zip(samples, sizes[1:], strict=True):
                trials = worlds.take(np.arange(seen, seen + count).repeat(len(moves)), logged=logs)
                if logs and (past := games.history(row)) is not None:
                    seat, secret = int(games.states["to_move"][row]), games.rules.game.secret_moves
                    trials.pasts = dict.fromkeys(range(len(trials)), past.heard_by(seat, secret))
                returns = self._look_ahead(trials, np.tile(legal[moves], count), seed + seen)
                totals[moves] = np.vstack([totals[moves], returns.reshape(count, -1)]).sum(axis=0)
                seen += count
                moves = moves[_best(totals[moves] / seen + trust * logits[moves], survivors)]
        return int(legal[moves[0]])

    def _redeal(self, games: GameArray, row: int, count: int, seed: int) -> GameArray:
        if not self._effort.weighed:
            return redeals(games, row, count, seed, int(games.states["to_move"][row]))
        model = self._rival if isinstance(self._rival, NetworkAgent) else self
        weights, among = model.checkpoint_for(games.rules).weights, self._effort.weighed * count
        return likely_redeals(games, row, count, seed, weights, among)

    def _look_ahead(self, trials: GameArray, actions: Array, seed: int) -> Array:
        """The mover's value of each game after its action."""
        rows, seats = trials.rows, trials.to_move(trials.rows)
        has_values = self.checkpoint_for(trials.rules).values_are_returns
        turns = self._effort.turns if has_values else TO_THE_END
        agents = self._network, self._rival or self._network
        force(trials, seats, actions[:, None])
        return play_ahead(trials, seats, *agents, seed=seed, deals=rows, turns=turns).values

    strategy, _weigh = Agent.strategy, Agent._weigh  # its search overrules the network

    def _estimate(self, game: GameArray) -> float | None:
        solver = _solver_at(game, 0)
        exact = solver.result(game.states, 0) if solver else None
        return super()._estimate(game) if exact is None else float(exact)


def _best(merits: Array, count: int) -> Array:
    """The places of the highest merits, in order of place. Among equals, the later ones."""
    return np.sort(np.argsort(merits, kind="stable")[-count:])


def _solver_at(games: GameArray, row: int) -> EndgameSolver | None:
    """A new one for each move, or what it finishes would depend on the games beside this one."""
    solver = EndgameSolver.for_rules(games.rules, SOLVER_BUDGET)
    return solver if solver and solver.applies(games.states, ONLY_ROW + row)[0] else None
