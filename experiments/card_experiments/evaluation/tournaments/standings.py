"""From the counts of every pairing to ratings."""

from collections.abc import Sequence

import numpy as np

from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_experiments.arena.counts import BLOCKS, Counts
from card_experiments.arena.entries import Entry
from card_experiments.common.statistics import Interval, ratings
from card_experiments.evaluation.tournaments.pairing import Pairing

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
