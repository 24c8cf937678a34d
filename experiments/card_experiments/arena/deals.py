"""Numbered deals, and the seatings from which an agent plays each of them."""

from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from card_envs.engine.outcome import WIN, Outcome, Sides
from card_envs.engine.state import Array, States
from card_envs.engine.streams import branch_seeds, derived_seed, row_seeds
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

T = TypeVar("T")


def seatings(rules: Ruleset, has_partner: bool = False) -> Sides:
    """The seats that an agent holds in each game of a deal: every side, or every seat alone."""
    return tuple((seat,) for seat in range(rules.players)) if has_partner else rules.outcome.sides


def lineups(rules: Ruleset, agent: T, opponent: T, partner: T | None = None) -> list[list[T]]:
    """The agent in each seating, with any partner in the rest of its side."""
    side_of, found = rules.outcome.side_of, []
    for held in seatings(rules, partner is not None):
        ally = agent if partner is None else partner
        lineup = [ally if side == side_of[held[0]] else opponent for side in side_of]
        found.append([agent if seat in held else one for seat, one in enumerate(lineup)])
    return found


class Rotation(NamedTuple):
    """An agent's games from every seating, each array in shape (seating, deal).

    With a shared payoff, a game is won by doing better than the opponent does on the same deal.
    """

    returns: Array
    shares: Array  # of the win
    half_points: Array
    truncated: Array
    par_returns: Array  # 0, or with a shared payoff the opponent's own

    @classmethod
    def of(
        cls,
        rules: Ruleset,
        returns: Array,
        truncated: Array,
        alike: Array | None,
        *,
        has_partner: bool,
    ) -> Self:
        """From every seat's returns, and with a shared payoff those of the opponent by itself."""
        outcome, seats = rules.outcome, [held[0] for held in seatings(rules, has_partner)]
        par = np.zeros(returns.shape[:2])
        if outcome.is_shared and alike is not None:
            par += alike[:, 0]
            returns, seats = np.stack([returns[..., 0], par], axis=-1), [0] * len(seats)
            outcome = Outcome.declared("points", rules.largest_return, (), 2)
        figures = returns, outcome.shares(returns), outcome.half_points(returns)
        own, shares, half_points = (by_seat[range(len(seats)), :, seats] for by_seat in figures)
        return cls(own, shares, half_points, truncated, par)

    @property
    def score(self) -> float:
        return float(self.half_points.mean() / WIN)


@dataclass(frozen=True, eq=False)
class Deals:
    """The games that `Table` deals from some seeds, or that start from the user's positions."""

    rules: Ruleset
    seeds: Array
    starts: States | None = None

    @classmethod
    def numbered(
        cls, rules: Ruleset, seed: int, numbers: range, starts: States | None = None
    ) -> Self:
        """A part of the series that `seed` names. Training deals its games from other series."""
        counted = np.arange(numbers.start, numbers.stop)
        seeds = branch_seeds(row_seeds(derived_seed(seed, "deals"), counted), "deals", 1)[:, 0]
        if starts is not None:
            # A seed picks a position by its remainder, so these take the positions in turn.
            seeds = seeds // (2 * len(starts)) * len(starts) + counted % len(starts)
        return cls(rules, seeds, starts)

    def begun(self, *, logged: bool = False) -> GameArray:
        return GameArray.dealt(self.rules, self.seeds, logged=logged, starts=self.starts)
