"""What a game's returns mean: who won, what a fair share is, and which figure matters."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from card_envs.engine.state import Array

PAYOFFS = ("win", "points", "shared")
LOSS, DRAW, WIN = range(3)  # what each is worth in half points
NO_WINNER = -1

Sides = tuple[tuple[int, ...], ...]  # each a team's seats, or one seat


@dataclass(frozen=True)
class Outcome:
    """A side's seats get equal returns. With a shared payoff, all seats are one side.

    Methods take returns with the seats on the last axis, and the side with the highest wins.
    """

    payoff: str
    largest_return: float  # the most that a seat can win or lose
    sides: Sides
    is_paid_by_winners: bool = False  # whether every return is a `reward_of_winners`

    @classmethod
    def declared(cls, payoff: str, largest_return: float, teams: Sides, seats: int) -> Self:
        if payoff == "shared":
            teams = (tuple(range(seats)),)
        return cls(payoff, largest_return, teams or tuple((seat,) for seat in range(seats)))

    def among(self, players: int) -> "Outcome":
        """For a table at which only the first seats are taken."""
        sides = (tuple(seat for seat in side if seat < players) for side in self.sides)
        seated = tuple(filter(None, sides))
        return Outcome(self.payoff, self.largest_return, seated, self.is_paid_by_winners)

    @property
    def is_shared(self) -> bool:
        return self.payoff == "shared"

    @property
    def counts_points(self) -> bool:
        """Whether the mean return is the figure that matters, and not how often a side wins."""
        return self.payoff != "win"

    @property
    def has_teams(self) -> bool:
        return not self.is_shared and any(len(side) > 1 for side in self.sides)

    @property
    def contenders(self) -> int:
        """The number of sides. A shared payoff counts 2: it is compared with a baseline."""
        return max(len(self.sides), 2)

    @functools.cached_property
    def side_of(self) -> Array:
        """Each seat's index into `sides`."""
        indices = {seat: index for index, side in enumerate(self.sides) for seat in side}
        return np.array([indices[seat] for seat in sorted(indices)])

    def shares(self, returns: Array) -> Array:
        """The share of the win of each seat's side: 1 alone, and 1/k among k equal sides.

        A shared payoff has no winner, so this gives its `merits`.
        """
        if self.is_shared:
            return self.merits(returns)
        by_side = returns[..., [side[0] for side in self.sides]]
        leads = by_side == by_side.max(axis=-1, keepdims=True)
        return np.asarray(leads / leads.sum(axis=-1, keepdims=True)).round(12)[..., self.side_of]

    def merits(self, returns: Array) -> Array:
        """The primary metric, scaled from 0 to 1: the share of the win, or else the points."""
        if self.counts_points:
            return np.asarray((returns / self.largest_return + 1) / 2)
        return self.shares(returns)

    def half_points(self, returns: Array) -> Array:
        """WIN for a side's win alone, DRAW for a tied one or a truncation, and otherwise LOSS.

        A shared payoff goes by its sign.
        """
        if self.is_shared:
            return np.asarray(DRAW + np.sign(returns), np.int64)
        shares = self.shares(returns)
        return np.asarray((shares > 0).astype(np.int64) + (shares == 1))

    def winners(self, returns: Array) -> Array:
        """The first seat of the side that won alone, or NO_WINNER."""
        won_alone = (self.shares(returns).max(axis=-1) == 1) & (not self.is_shared)
        return np.where(won_alone, returns.argmax(axis=-1), NO_WINNER).astype(np.int8)

    def edge_of(self, shares: Array) -> Array:
        """Shares of the win on a scale where 1 is a win alone, and 0 a fair share."""
        return np.asarray((shares * self.contenders - 1) / (self.contenders - 1)).round(10)

    def share_of(self, edges: Array | float) -> Array:
        """The inverse of `edge_of`. A `reward_of_winners` is on that scale."""
        return np.asarray((np.asarray(edges) * (self.contenders - 1) + 1) / self.contenders)

    def forfeit_returns(self, offenders: Collection[int]) -> list[float]:
        """An offender's side gets the least that the game can pay, and the other sides share it."""
        sides, guilty = len(self.sides), {int(self.side_of[seat]) for seat in offenders}
        if self.is_shared:
            return [-self.largest_return] * len(self.side_of)
        if len(guilty) == sides:
            return [0.0] * len(self.side_of)
        loss = self.largest_return / (sides - 1 if self.is_paid_by_winners else 1)
        gain = min(loss * len(guilty) / (sides - len(guilty)), self.largest_return)
        return [-loss if side in guilty else gain for side in self.side_of.tolist()]
