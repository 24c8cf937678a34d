"""The one judge of positions: exact where the solver reaches, and elsewhere by play-outs.

A chance is a seat's expected share of the win, so a draw between two counts a half; in a game for
points it is the expected return, scaled to lie from 0 to 1. It is always judged
from what that seat can see.
"""

import functools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from card_agents.endgames import Solver
from card_agents.loading import load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.search.beliefs import likely_redeals
from card_envs import Table
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import GAME_OVER, Array
from card_envs.engine.streams import branch_seeds, checked_seed, derived_seed
from card_envs.errors import number
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW, GameArray, games_of, table_at
from card_experiments.analysis.estimates import SHARE, SIGNED, interval_of
from card_experiments.analysis.judging.finishing import Finish
from card_experiments.analysis.judging.strongest import strongest_agent
from card_experiments.analysis.playouts import AT_ONCE, MAX_PLAYOUTS, require_affordable
from card_experiments.common.saved_game import short_name
from card_experiments.common.statistics import Interval

SOLVER = "the solver"
_POSITIONS_A_SECOND, _ENDGAMES_A_SECOND = 1_000_000, 20  # the solver's, stated and not timed
_LEAST_SOLVING_SECONDS = 3  # for one question; most take a fiftieth of that
_SECONDS_A_MOVE = 2e-6  # besides the agent's own
_PILOTS = 8
# Deals that are weighed for each that is used. With few, a handful get all the weight, and a chance
# lies too far from a half. Between moves on the same deals, most of that cancels.
_WEIGHED_FOR_CHANCE, _WEIGHED_FOR_COMPARISON = 10, 3
_DECISIONS_A_WEIGHING = 5
_CANDIDATES = 6  # of a network's likeliest moves


@dataclass(frozen=True, eq=False)
class Spot:
    """Where a seat stands: in one game, or in any of several that it cannot tell apart."""

    games: GameArray
    seat: int
    place: int = 0  # spots in the same place meet the same luck

    @classmethod
    def at(cls, table: Table, seat: int | None = None, place: int = 0) -> Self:
        """By default the mover's."""
        return cls(games_of(table), (table.to_move or 0) if seat is None else seat, place)

    @property
    def has_history(self) -> bool:
        past = self.games.history(0) if len(self.games) == 1 else None
        return past is not None and past.length > 0

    @functools.cached_property
    def moves(self) -> dict[str, int]:
        """The action id of each move that is legal in all the games."""
        first, *others = map(self.games.legal_moves, range(len(self.games)))
        return {name: n for name, n in first.items() if all(o.get(name) == n for o in others)}


class Trial(NamedTuple):
    """Moves to try at a spot, all on the same deals. None leaves the position as it is."""

    spot: Spot
    moves: Sequence[str | None] = (None,)

    @property
    def weighed(self) -> int:
        return _WEIGHED_FOR_CHANCE if len(self.moves) == 1 else _WEIGHED_FOR_COMPARISON


class Tried(NamedTuple):
    shares: Array  # of the win, in shape (moves, play-outs)
    is_solved: bool  # whether the solver finished them

    def chance(self, move: int = 0) -> Interval:
        return interval_of(self.shares[move], SHARE)

    def lead(self, move: int, other: int) -> Interval:
        return interval_of(self.shares[move] - self.shares[other], SIGNED)


class Judge:
    """Judges games under one set of rules.

    `budget` is in seconds of one core. It is spent by what the agent states that a move costs,
    and not by the clock, so that a seed gives the same answer on any machine.
    """

    MAX_BUDGET = 3600

    def __init__(
        self, rules: Ruleset, agent: Any, seed: int | None, budget: float, solver: bool = True
    ) -> None:
        self.rules, self._seed = rules, checked_seed(seed)
        self.budget = number("the budget, in seconds,", budget, 0.01, self.MAX_BUDGET)
        self.agent = strongest_agent(rules) if agent is None else load_for(agent, rules)
        self._network, self.has_values = None, False
        if isinstance(self.agent, NetworkAgent):
            checkpoint = self.agent.checkpoint_for(rules)
            if not checkpoint.weights.history:  # the deals that a network weighs have none
                self._network = checkpoint.weights
                # In a game for points, a network's value is no chance.
                is_chance = not rules.outcome.counts_points and rules.largest_return == 1
                self.has_values = checkpoint.values_are_returns and is_chance
        positions = int(max(self.budget, _LEAST_SOLVING_SECONDS) * _POSITIONS_A_SECOND)
        self._solver = Solver.for_rules(rules, positions) if solver else None
        self._has_run_out = False

    def credit(self, tables: Sequence[Table]) -> str:
        """Who judges these tables."""
        solved = {self.is_endgame(Spot.at(t)) for t in tables if t.to_move is not None}
        agent = [short_name(self.agent.name)] * (solved != {True} or self._has_run_out)
        return " and ".join(agent + [SOLVER] * (True in solved))

    def is_endgame(self, spot: Spot) -> bool:
        solver, games = self._solver, spot.games
        return bool(solver and len(games) == 1 and solver.applies(games.states, ONLY_ROW)[0])

    def exact(self, spot: Spot, move: str | None = None) -> float | None:
        """The chance with best play, after the seat's `move` if given; None if out of reach."""
        games, [mover] = spot.games, spot.games.to_move(ONLY_ROW)
        if mover == GAME_OVER:
            return float(self.rules.outcome.merits(games.returns(ONLY_ROW))[0, spot.seat])
        if self._solver is None or not self.is_endgame(spot):
            return None
        action = NO_ACTION if move is None else spot.moves[move]
        if (result := self._solver.result(games.states, 0, action)) is None:
            self._has_run_out = True
            return None
        return float(self.rules.outcome.share_of(result if mover == spot.seat else -result))

    def favourites(self, spot: Spot) -> list[str]:
        """The legal moves; a network's likeliest first."""
        if not self.has_values or self.agent.is_slow:
            return list(spot.moves)
        with warnings.catch_warnings(action="ignore"):  # its rules were checked when it was loaded
            liking = self.agent.probabilities(table_at(spot.games, 0))
        return sorted(spot.moves, key=lambda move: -liking[move])

    def chances(
        self, spots: Sequence[Spot], playouts: int, looks_ahead: bool = False
    ) -> list[Interval]:
        known = self.exact_chances(spots)
        trials = [Trial(spot) for spot, chance in zip(spots, known, strict=True) if chance is None]
        tried = iter(self.play_out(trials, playouts, "chances", looks_ahead, solving=0.04))
        return [next(tried).chance() if c is None else Interval(c, c, c) for c in known]

    def exact_chances(self, spots: Sequence[Spot]) -> list[float | None]:
        # From the last, since what is proved of a game's end shortens the search before it.
        return [self.exact(spot) for spot in reversed(spots)][::-1]

    def best_moves(self, spots: Sequence[Spot], seconds: float) -> list[str]:
        """At each spot the candidates are tried, and the worse half dropped, until one is left."""
        most = _CANDIDATES if self.has_values and not self.agent.is_slow else None
        left = [self.favourites(spot)[:most] for spot in spots]
        totals = [dict.fromkeys(moves, 0.0) for moves in left]
        rounds = (max(map(len, left), default=1) - 1).bit_length()
        for stage in range(rounds):
            still_open = [n for n, moves in enumerate(left) if len(moves) > 1]
            trials = [Trial(spots[n], left[n]) for n in still_open]
            playouts = self.affordable(trials, seconds / rounds, looks_ahead=True)
            tried = self.play_out(trials, playouts, f"search {stage}", looks_ahead=True)
            for n, (shares, _) in zip(still_open, tried, strict=True):
                for move, total in zip(left[n], shares.sum(axis=1).tolist(), strict=True):
                    totals[n][move] += total
                ranked = sorted(left[n], key=totals[n].__getitem__, reverse=True)
                left[n] = ranked[: -(-len(ranked) // 2)]
        return [moves[0] for moves in left]

    def affordable(self, trials: Sequence[Trial], seconds: float, looks_ahead: bool = False) -> int:
        """The play-outs that each move can have for `seconds` in all. A few pilots tell."""
        if not trials:
            return 0
        sample = [trials[(2 * n + 1) * len(trials) // (2 * _PILOTS)].spot for n in range(_PILOTS)]
        deals = [self.deals(spot, 1, f"pilot {n}") for n, spot in enumerate(sample)]
        seats = np.array([spot.seat for spot in sample])
        finish = self._finish([games for games, _ in deals], seats, looks_ahead)
        finish.shares(np.concatenate([luck for _, luck in deals]))
        moves = sum(len(trial.moves) for trial in trials)
        decisions = moves * float(finish.decisions.mean() + 2)
        if self._network is not None:
            weighed = sum(trial.weighed for trial in trials if trial.spot.has_history)
            decisions += weighed * _DECISIONS_A_WEIGHING
        cost = decisions * (self.agent.seconds_per_move + _SECONDS_A_MOVE)
        return max(2, min(int(seconds / cost), MAX_PLAYOUTS // moves))

    def deals(
        self, spot: Spot, count: int, purpose: str, weighed: int = 0
    ) -> tuple[GameArray, Array]:
        """Games with all that the seat cannot see dealt afresh, and a seed for each.

        If a network judges, each is drawn from `weighed` deals, by the others' latest moves.
        """
        seed = derived_seed(self._seed, purpose, spot.place)
        luck = branch_seeds(np.array([seed]), "play-outs", count)[0]
        if weighed and self._network is not None and spot.has_history:
            among = weighed * count
            games = likely_redeals(spot.games, 0, count, seed, self._network, among, seat=spot.seat)
            return games, luck
        games = spot.games.take(np.arange(count) % len(spot.games), logged=self.agent.remembers)
        games.redeal(games.rows, np.full(count, spot.seat), luck)
        return games, luck

    def play_out(
        self,
        trials: Sequence[Trial],
        playouts: int,
        purpose: str,
        looks_ahead: bool = False,
        solving: float = 0,
    ) -> list[Tried]:
        """Each purpose has its own luck.

        With `looks_ahead`, a network's value cuts the play-outs short. That is far less noisy,
        and is used to compare moves. The solver may finish a trial's play-outs, if that takes
        no more than the share `solving` of the budget.
        """
        require_affordable(playouts * sum(len(trial.moves) for trial in trials))
        endgames = int(solving * self.budget * _ENDGAMES_A_SECOND)
        parts: list[list[Tried]] = [[] for _ in trials]
        for batch in _batches(trials, playouts):
            dealt = [
                self._after_moves(trials[n], count, f"{purpose} {start}")
                for n, start, count in batch
            ]
            sizes = [len(games) for games, _ in dealt]
            seats = np.repeat([trials[n].spot.seat for n, _, _ in batch], sizes)
            finish = self._finish([games for games, _ in dealt], seats, looks_ahead)
            shares = finish.shares(np.concatenate([luck for _, luck in dealt]))
            each = np.split(np.arange(len(shares)), np.cumsum(sizes)[:-1])
            for (n, _, count), rows in zip(batch, each, strict=True):
                is_solved = finish.solve(rows, shares, endgames)
                parts[n].append(Tried(shares[rows].reshape(-1, count), is_solved))
        return [
            Tried(np.hstack([p.shares for p in part]), all(p.is_solved for p in part))
            for part in parts
        ]

    def _after_moves(self, trial: Trial, count: int, purpose: str) -> tuple[GameArray, Array]:
        deals, luck = self.deals(trial.spot, count, purpose, trial.weighed)
        copies = np.tile(deals.rows, len(trial.moves))
        games = deals.take(copies, logged=self.agent.remembers)
        ids = [NO_ACTION if move is None else trial.spot.moves[move] for move in trial.moves]
        actions = np.repeat(ids, count)
        games.play(np.flatnonzero(actions != NO_ACTION), actions[actions != NO_ACTION])
        return games, luck[copies]

    def _finish(self, parts: Sequence[GameArray], seats: Array, looks_ahead: bool) -> Finish:
        games = GameArray.joined(parts)
        games = games.take(games.rows, logged=self.agent.remembers)
        critic = self._network if looks_ahead and self.has_values else None
        return Finish(self.agent, self._solver, critic, games, seats)


def _batches(trials: Sequence[Trial], playouts: int) -> Iterator[list[tuple[int, int, int]]]:
    """Pieces of the work, each (trial, first play-out, play-outs), in batches that fit memory."""
    batch, games = [], 0
    for n, trial in enumerate(trials):
        step = max(1, AT_ONCE // len(trial.moves))
        for start in range(0, playouts, step):
            batch.append((n, start, count := min(step, playouts - start)))
            games += count * len(trial.moves)
            if games >= AT_ONCE:
                yield batch
                batch, games = [], 0
    if batch:
        yield batch
