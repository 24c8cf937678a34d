"""What the judge is asked, and the play-outs that it answers with.

Figures are merits (`Outcome.merits`): a share of the win, or points scaled to lie from 0 to 1.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from card_envs import Table
from card_envs.engine.state import Array
from card_envs.seam import GameArray, games_of
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import Bounds, Z

Line = tuple[int, ...]  # action ids that one seat makes in a row
AGENTS_CHOICE: Line = ()  # nothing is forced
MERIT: Bounds = (0, 1)
GAP: Bounds = (-1, 1)


@dataclass(frozen=True, eq=False)
class InfoState:
    """A position as one seat knows it: one game, or several that the seat cannot tell apart."""

    games: GameArray
    seat: int

    @classmethod
    def at(cls, table: Table, seat: int | None = None) -> Self:
        """By default the mover's."""
        return cls(games_of(table), (table.to_move or 0) if seat is None else seat)

    @functools.cached_property
    def moves(self) -> dict[str, int]:
        """The action id of each move that is legal in all the games."""
        first, *others = map(self.games.legal_moves, range(len(self.games)))
        return {name: n for name, n in first.items() if all(o.get(name) == n for o in others)}

    def sources(self, seeds: Array) -> Array:
        return np.asarray(seeds % len(self.games))

    def redealt(self, seeds: Array, *, logged: bool) -> GameArray:
        """A game for each seed, with all that the seat cannot see dealt afresh."""
        games = self.games.take(self.sources(seeds), logged=logged)
        games.redeal(games.rows, np.full(len(games), self.seat), seeds)
        return games

    def after(self, move: str) -> "InfoState":
        games = self.games.take(self.games.rows, logged=self.games.history(0) is not None)
        games.play(games.rows, np.full(len(games), self.moves[move]))
        return InfoState(games, self.seat)


class Question(NamedTuple):
    """Lines to try from a position, all on the same deals."""

    state: InfoState
    lines: Sequence[Line] = (AGENTS_CHOICE,)
    luck: int = 0  # questions with the same number draw their deals from the same seeds


@dataclass(frozen=True, eq=False)
class Playouts:
    """The play-outs of one line, a row for each deal."""

    seat: int
    sources: Array  # which of the `InfoState`'s games was redealt
    by_seat: Array  # each seat's merit
    is_cut: Array  # it was too long to finish, so its merit is a draw's and could be anything
    facts: Array  # a column for each of `reasons.Facts`, if they were asked for

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*((p.sources, p.by_seat, p.is_cut, p.facts) for p in parts), strict=True)
        return cls(parts[0].seat, *map(np.concatenate, columns))

    @property
    def merits(self) -> Array:
        return self.by_seat[:, self.seat]

    def mean(self) -> Interval:
        return self._interval(self.merits, self.is_cut, MERIT)

    def lead_over(self, other: "Playouts") -> Interval:
        return self._interval(self.merits - other.merits, self.is_cut | other.is_cut, GAP)

    def _interval(self, values: Array, is_cut: Array, bounds: Bounds) -> Interval:
        """A play-out that was cut counts as the worst for the low end, and the best for the high.

        Several games of one state are themselves a sample, so their play-outs are clustered.
        """
        mean = float(values.mean())
        worst, best = (
            mean_interval(Moments.of(np.where(is_cut, b, values)), bounds) for b in bounds
        )
        by_source = np.bincount(self.sources, values - mean)
        margin = Z * float(np.linalg.norm(by_source)) / len(values)
        low, high = np.clip([min(worst.low, mean - margin), max(best.high, mean + margin)], *bounds)
        return Interval(mean, float(low), float(high))
