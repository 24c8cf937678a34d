"""Whole games between agents, on numbered deals and from every seat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from card_envs.engine.state import Array, States
from card_envs.engine.streams import branch_seeds, derived_seed, row_seeds
from card_envs.ruleset import Ruleset
from card_envs.seam import Chooser, GameArray, play_out
from card_experiments.arena.outcomes import WIN, half_points

T = TypeVar("T")


def lineups(rules: Ruleset, agent: T, opponent: T) -> list[list[T]]:
    """The agent in each seat in turn, with the opponent in all the others."""
    seats = range(rules.players)
    return [[agent if other == seat else opponent for other in seats] for seat in seats]


class Rotation(NamedTuple):
    """An agent's games from every seat."""

    returns: Array  # (its seat, deal, seat)
    truncated: Array  # (its seat, deal)

    def own(self, measure: Callable[[Array], Array] = np.asarray) -> Array:
        """The agent's part of the returns, or of a measure of them, in shape (its seat, deal)."""
        return np.diagonal(measure(self.returns), axis1=0, axis2=2).T

    @property
    def half_points(self) -> Array:
        return self.own(half_points)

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

    def play(self, lineup: Sequence[Chooser], *, logged: bool = False) -> GameArray:
        games = self.begun(logged=logged or any(agent.remembers for agent in lineup))
        play_out(games, lineup, self.seeds)
        return games

    def from_every_seat(self, agent: Chooser, opponent: Chooser) -> Rotation:
        played = [self.play(lineup) for lineup in lineups(self.rules, agent, opponent)]
        returns = np.array([games.returns(games.rows) for games in played])
        return Rotation(returns, np.array([games.states["truncated"] for games in played]))
