"""The games between two entries, and the ratings that all such pairings give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from card_envs.engine.outcome import WIN
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_envs.ruleset import Ruleset
from card_experiments.arena.deal_counts import (
    BLOCKS,
    Counts,
    block_sizes,
    count_outcomes,
    in_units,
    return_unit,
    sum_by_block,
)
from card_experiments.arena.entries import Entry
from card_experiments.arena.match import Match, Meeting, meetings_of
from card_experiments.arena.referee import Referee
from card_experiments.arena.results import Results
from card_experiments.common.statistics import Interval, Moments, mean_interval, ratings
from card_experiments.common.statistics.intervals import seed_margin


def games_a_deal(rules: Ruleset) -> int:
    """Those of two agents. Each takes every side among copies of the other, so equals score 0.5.

    With two sides, one agent's turn alone is the other's too.
    """
    sides = len(rules.outcome.sides)
    return sides if sides <= 2 else 2 * sides


@dataclass(frozen=True, eq=False)
class Pairing(Match):
    """Every member of the first entry plays every member of the second. Counts are the first's."""

    @classmethod
    def of(
        cls, rules: Ruleset, seed: int, deals: int, pair: Sequence[Entry], referee: Referee
    ) -> Self:
        turns = (1,) if len(rules.outcome.sides) <= 2 else (1, -1)
        meetings = [meeting[::turn] for meeting in meetings_of(pair) for turn in turns]
        return cls.of_meetings(rules, seed, deals, pair, meetings, referee=referee)

    @property
    def sizes(self) -> tuple[int, int]:
        first, second = self.entries
        return len(first.members), len(second.members)

    def count(self, results: Results) -> Counts:
        numbers = results.numbers
        played = [self._games(results, meeting) for meeting in meetings_of(self.entries)]
        half_points, truncated, returns = zip(*played, strict=True)
        by_pair = np.sum(half_points, axis=1)
        blocks = np.array([sum_by_block(by_deal, numbers) for by_deal in by_pair])
        paid = [
            sum(in_units(np.concatenate(own), self.rules)) for own in zip(*returns, strict=True)
        ]
        return {
            "outcomes": count_outcomes(np.array(half_points)),
            "truncated": np.sum(truncated),
            "blocks": blocks.reshape(*self.sizes, -1),
            "squares": np.square(by_pair.sum(axis=0)).sum(),
            # With their own number of games, since an older version's progress lacks them.
            "returns": np.array([*paid, len(played) * returns[0][0].size], object),
        }

    def _games(self, results: Results, meeting: Meeting) -> tuple[Array, int, list[Array]]:
        """The first's half points by seating and deal; the truncated games; and both's returns."""
        alone, outcome = self.rotation(results, meeting), self.rules.outcome
        if len(outcome.sides) <= 2:
            others = alone.par_returns if outcome.is_shared else -alone.returns
            return alone.half_points, int(alone.truncated.sum()), [alone.returns, others]
        other = self.rotation(results, meeting[::-1])
        half_points = np.concatenate([alone.half_points, WIN - other.half_points])
        truncated = int(alone.truncated.sum() + other.truncated.sum())
        return half_points, truncated, [alone.returns, other.returns]

    def mean_returns(self, counts: Counts) -> list[float]:
        """The first's and the second's, each on one side among copies of the other."""
        *paid, games = counts.get("returns", np.zeros(3)).tolist()
        return [total / (games * return_unit(self.rules)) if games else math.nan for total in paid]

    def points(self, counts: Counts) -> tuple[Array, Array]:
        """What the first won and lost, by (its member, the second's member, block of deals)."""
        won = counts["blocks"] / WIN
        return won, block_sizes(self.deals) * games_a_deal(self.rules) - won

    def score(self, counts: Counts) -> Interval:
        """The first's score. Its interval allows for the deals, and for both sides' seeds."""
        half_points = Moments(self.deals, int(counts["blocks"].sum()), int(counts["squares"]))
        scored = math.prod(self.sizes) * games_a_deal(self.rules)
        over_deals = mean_interval(half_points / (WIN * scored), (0, 1))
        by_members = self.points(counts)[0].sum(axis=-1) / (self.deals * games_a_deal(self.rules))
        return over_deals.widened([seed_margin(by_members.mean(axis)) for axis in (0, 1)], (0, 1))


CountedPairings = Sequence[tuple[Pairing, Counts]]


def rate(entries: Sequence[Entry], played: CountedPairings, seed: int) -> list[Interval]:
    """Each entry's rating. Its interval allows for the deals, and for every entry's seeds."""
    by_block = _points(entries, played)
    estimates = ratings.bradley_terry(ratings.totals(by_block))
    resampled = ratings.bradley_terry(
        ratings.resampled_totals(by_block, derived_seed(seed, "bootstrap"))
    )
    jackknives = [
        _ratings_without_each_member(entry, entries, played)
        for entry in entries
        if len(entry.members) > 1
    ]
    return [
        ratings.percentile_interval(estimate, resampled[:, place], played[0][0].deals).widened(
            ratings.jackknife_margin(jackknife[:, place]) for jackknife in jackknives
        )
        for place, estimate in enumerate(estimates)
    ]


def _ratings_without_each_member(
    entry: Entry, entries: Sequence[Entry], played: CountedPairings
) -> Array:
    members = range(len(entry.members))
    points = [ratings.totals(_points(entries, played, (entry.name, member))) for member in members]
    return ratings.bradley_terry(np.array(points))


def _points(
    entries: Sequence[Entry], played: CountedPairings, without: tuple[str, int] | None = None
) -> Array:
    """What each entry's average member scored against each other's, by block of deals."""
    places = {entry.name: place for place, entry in enumerate(entries)}
    points = np.zeros((len(entries), len(entries), BLOCKS))
    for pairing, counts in played:
        names = [entry.name for entry in pairing.entries]
        won_and_lost = np.array(pairing.points(counts))
        if without and without[0] in names:
            won_and_lost = np.delete(won_and_lost, without[1], axis=1 + names.index(without[0]))
        first, second = (places[name] for name in names)
        points[first, second], points[second, first] = won_and_lost.mean(axis=(1, 2))
    return points
