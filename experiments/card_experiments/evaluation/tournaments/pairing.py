"""The games between two entries."""

import itertools
from dataclasses import dataclass

import numpy as np

from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.arena.deals import Deals, lineups
from card_experiments.arena.entries import Member
from card_experiments.arena.jobs import Counts, Job, block_sizes, count_outcomes, sum_by_block
from card_experiments.arena.outcomes import WIN
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import seed_margin


def seatings(rules: Ruleset) -> int:
    """The games of two agents on one deal.

    Each sits alone in every seat, among copies of the other, so equals score 0.5 at any table.
    With two players, one agent's turn alone is the other's too.
    """
    return 2 if rules.players == 2 else 2 * rules.players


@dataclass(frozen=True)
class Pairing(Job[Counts]):
    """Every member of the first entry plays every member of the second. Counts are the first's."""

    @property
    def sizes(self) -> tuple[int, int]:
        first, second = self.entries
        return len(first.members), len(second.members)

    def lineups(self) -> list[list[Member]]:
        rules, pairs = self.rules, itertools.product(*(entry.members for entry in self.entries))
        both_ways = (lineups(rules, a, b) + lineups(rules, b, a) for a, b in pairs)
        return [lineup for both in both_ways for lineup in both[: seatings(rules)]]

    def play(self, numbers: range) -> Counts:
        deals = self.numbered(numbers)
        pairs = itertools.product(*(entry.members for entry in self.entries))
        half_points, truncated = zip(*(self._play(a, b, deals) for a, b in pairs), strict=True)
        by_pair = np.sum(half_points, axis=1)
        blocks = np.array([sum_by_block(by_deal, numbers) for by_deal in by_pair])
        return {
            "outcomes": count_outcomes(np.array(half_points)),
            "truncated": np.sum(truncated),
            "blocks": blocks.reshape(*self.sizes, -1),
            "squares": np.square(by_pair.sum(axis=0)).sum(),
        }

    def _play(self, first: Member, second: Member, deals: Deals) -> tuple[Array, int]:
        """The first's half points by seating and deal, and how many games were truncated."""
        alone = deals.from_every_seat(first, second)
        if self.rules.players == 2:
            return alone.half_points, int(alone.truncated.sum())
        other = deals.from_every_seat(second, first)
        half_points = np.concatenate([alone.half_points, WIN - other.half_points])
        return half_points, int(alone.truncated.sum() + other.truncated.sum())

    def points(self, counts: Counts) -> tuple[Array, Array]:
        """What the first won and lost, by (its member, the second's member, block of deals)."""
        won = counts["blocks"] / WIN
        return won, block_sizes(self.deals) * seatings(self.rules) - won

    def score(self, counts: Counts) -> Interval:
        """The first's score. Its interval allows for the deals, and for both sides' seeds."""
        half_points = Moments(self.deals, int(counts["blocks"].sum()), int(counts["squares"]))
        over_deals = mean_interval(half_points / (WIN * len(self.lineups())), (0, 1))
        by_members = self.points(counts)[0].sum(axis=-1) / (self.deals * seatings(self.rules))
        return over_deals.widened([seed_margin(by_members.mean(axis)) for axis in (0, 1)], (0, 1))
