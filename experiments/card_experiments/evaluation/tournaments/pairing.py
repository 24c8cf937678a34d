"""The games between two entries."""

import itertools
from dataclasses import dataclass

import numpy as np

from card_agents import Agent
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.arena.jobs import (
    WIN,
    Counts,
    Job,
    block_sizes,
    count_outcomes,
    play_every_seat,
    sum_by_block,
)
from card_experiments.arena.playing import lineups
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import seed_margin


def seatings(rules: Ruleset) -> int:
    """The games of two agents on one deal.

    Each sits alone in every seat, among copies of the other, so equals score 0.5 at any table.
    With two players, one agent's turn alone is the other's too.
    """
    return 2 if rules.players == 2 else 2 * rules.players


@dataclass(frozen=True)
class Pairing(Job):
    """Every member of the first entry plays every member of the second. Counts are the first's."""

    @property
    def sizes(self) -> tuple[int, int]:
        first, second = self.entries
        return len(first.members), len(second.members)

    @property
    def games_per_deal(self) -> int:
        return seatings(self.rules) * self.sizes[0] * self.sizes[1]

    def lineups(self) -> list[list[Agent]]:
        first, second = (entry.members[0] for entry in self.entries)
        both = lineups(self.rules, first, second) + lineups(self.rules, second, first)
        return both[: seatings(self.rules)]

    def count(self, deals: range) -> Counts:
        seeds = self.seeds(deals)
        pairs = itertools.product(*(entry.members for entry in self.entries))
        half_points, truncated = zip(*(self._play(a, b, seeds) for a, b in pairs), strict=True)
        by_pair = np.sum(half_points, axis=1)
        blocks = np.array([sum_by_block(by_deal, deals) for by_deal in by_pair])
        return {
            "outcomes": count_outcomes(np.array(half_points)),
            "truncated": np.sum(truncated),
            "blocks": blocks.reshape(*self.sizes, -1),
            "squares": np.square(by_pair.sum(axis=0)).sum(),
        }

    def _play(self, first: Agent, second: Agent, seeds: Array) -> tuple[Array, int]:
        """The first's half points by seating and deal, and how many games were truncated."""
        alone = play_every_seat(self.rules, first, second, seeds)
        if self.rules.players == 2:
            return alone.half_points, int(alone.truncated.sum())
        other = play_every_seat(self.rules, second, first, seeds)
        half_points = np.concatenate([alone.half_points, WIN - other.half_points])
        return half_points, int(alone.truncated.sum() + other.truncated.sum())

    def points(self, counts: Counts) -> tuple[Array, Array]:
        """What the first won and lost, by (its member, the second's member, block of deals)."""
        won = counts["blocks"] / WIN
        return won, block_sizes(self.deals) * seatings(self.rules) - won

    def score(self, counts: Counts) -> Interval:
        """The first's score. Its interval allows for the deals, and for both sides' seeds."""
        half_points = Moments(self.deals, int(counts["blocks"].sum()), int(counts["squares"]))
        over_deals = mean_interval(half_points / (WIN * self.games_per_deal), (0, 1))
        by_members = self.points(counts)[0].sum(axis=-1) / (self.deals * seatings(self.rules))
        return over_deals.widened([seed_margin(by_members.mean(axis)) for axis in (0, 1)], (0, 1))
