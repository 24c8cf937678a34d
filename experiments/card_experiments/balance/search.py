"""The search for the smallest change of rules that meets some aims.

Candidates race on the same deals. Each starts with a few, and gets more only while it might still
beat its family's best. A family is the candidates that change the same options. New ones are tried
around the leaders, halfway to their nearest tried neighbours.
"""

import contextlib
import itertools
import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from card_agents import Agent
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.analysis.estimates import interval_of, simultaneous
from card_experiments.arena.chunking import Venue
from card_experiments.balance import rule_sets
from card_experiments.balance.aims import Aim
from card_experiments.balance.sampling import MIN_DEALS, Design, Purpose, Samples, play_all
from card_experiments.common.progress import progress_bar
from card_experiments.common.statistics import Interval

SHORTLIST = 3  # families
GROWTH, HEATS = 4, 4  # a candidate's games grow fourfold from each heat to the next
RUNNERS = 2  # of a family, in a round
FULL_RUNS = 6  # the budget for each family on the shortlist, in candidates that run every heat
RANDOM_STARTS = 12  # for each option, if there are several
CAUTION = 20  # all share their first deals, so dropping one takes odds this much longer than 95%
TRIFLE = 0.25  # a gain, in units of an aim, that is not worth a larger change
SECONDS_WORTH_WORKERS = 10

Point = tuple[int, ...]  # for each option, a place in its range


@dataclass(eq=False)
class Candidate:
    rules: Ruleset
    changes: dict[str, int]
    size: tuple[int, float]  # of the change: how many options, then how far along their ranges
    games: int = 0
    estimates: dict[str, Interval] = field(default_factory=dict)
    played: dict[Purpose, Samples] = field(default_factory=dict)
    _in_units: dict[str, Array] = field(default_factory=dict)  # each aim's sample
    # By how much it misses the aims: as estimated, and at the ends of the intervals.
    miss: float = math.inf
    least_miss: float = 0
    most_miss: float = math.inf

    @property
    def label(self) -> str:
        return rule_sets.label_of(self.changes) or rule_sets.BASE

    def judge(self, samples: Mapping[str, Array], aims: Sequence[Aim]) -> None:
        self.miss = self.least_miss = self.most_miss = 0
        for aim in aims:
            values, bounds = samples[aim.measure].astype(float), aim.bounds
            estimate = self.estimates[aim.measure] = interval_of(values, bounds)
            self._in_units[aim.measure] = values / aim.unit
            self.miss += aim.miss(estimate.estimate)
            self.least_miss += aim.least_miss(simultaneous(values, bounds, CAUTION))
            self.most_miss += aim.most_miss(estimate)

    def is_worse_than(self, other: "Candidate") -> bool:
        """Beyond doubt, on the deals of the other, which has played no more."""
        gaps = [self._in_units[name][: len(it)] - it for name, it in other._in_units.items()]
        doubt = sum(interval_of(gap, None).high - gap.mean() for gap in gaps)
        return bool(self.miss - other.miss > max(doubt, TRIFLE))


def best_of(candidates: Collection[Candidate]) -> Candidate:
    """Of those that meet the aims: the fewest options changed, the surest, the shortest way.

    If none does, the smallest change that seems no worse than the nearest.
    """
    surest = min(candidates, key=lambda c: (c.most_miss, c.size))
    tested = [c for c in candidates if c.games >= surest.games or c.most_miss == 0]
    if meeting := [c for c in tested if c.miss == 0]:
        return min(meeting, key=lambda c: (len(c.changes), c.most_miss, c.size))
    return min((c for c in tested if not c.is_worse_than(surest)), key=lambda c: c.size)


class Space:
    """The rule sets that the ranges allow, and those of them that have been tried."""

    def __init__(self, base: Ruleset, ranges: Mapping[str, Sequence[int]]) -> None:
        self.tried: dict[Point, Candidate] = {}
        self._base, self._ranges = base, ranges
        self._lengths = [len(values) for values in ranges.values()]
        self._origin = tuple(
            int(np.abs(np.array(values, int) - base[name]).argmin())
            for name, values in ranges.items()
        )

    def admit(self, points: Iterable[Point]) -> list[Candidate]:
        """The candidates at those points that are new, and that the game allows."""
        known = len(self.tried)
        for point in points:
            with contextlib.suppress(CardEnvsError):
                if point not in self.tried:
                    self.tried[point] = self._candidate(point)
        return list(self.tried.values())[known:]

    def starts(self, seed: int) -> Iterator[Point]:
        """The base, each option alone, and some mixes."""
        yield self._origin
        for axis, length in enumerate(self._lengths):
            yield from (_moved(self._origin, axis, place) for place in rule_sets.spread(length))
        mixes = RANDOM_STARTS * len(self._lengths) if self._lengths[1:] else 0
        if math.prod(self._lengths) <= mixes:
            yield from itertools.product(*map(range, self._lengths))
        random = np.random.default_rng(seed)
        for _ in range(mixes):
            axes = random.permutation(len(self._lengths))[: random.integers(2, 5)]
            point = np.array(self._origin)
            point[axes] = random.integers(np.array(self._lengths)[axes])
            yield tuple(point.tolist())

    def around(self, leader: Candidate) -> Iterator[Point]:
        point = next(point for point, candidate in self.tried.items() if candidate is leader)
        for axis, (place, length) in enumerate(zip(point, self._lengths, strict=True)):
            line = [other[axis] for other in self.tried if _moved(other, axis, place) == point]
            below = max((other for other in line if other < place), default=-1)
            above = min((other for other in line if other > place), default=length)
            for other in ((below + place + 1) // 2, (place + above) // 2, self._origin[axis]):
                yield _moved(point, axis, other)

    def _candidate(self, point: Point) -> Candidate:
        base, places = self._base, zip(self._ranges.items(), point, strict=True)
        values = {name: values[place] for (name, values), place in places}
        changes = {name: value for name, value in values.items() if value != base[name]}
        distance = sum(
            abs(changes[option.name] - base[option.name]) / (option.high - option.low)
            for option in base.game.options
            if option.name in changes
        )
        return Candidate(rule_sets.changed(base, changes), changes, (len(changes), distance))


def _moved(point: Point, axis: int, place: int) -> Point:
    return (*point[:axis], place, *point[axis + 1 :])


@dataclass(frozen=True)
class Race:
    base: Ruleset
    ranges: Mapping[str, Sequence[int]]
    aims: Sequence[Aim]
    judge: Agent
    games: int  # the most for one candidate
    seed: int
    venue: Venue

    def run(self) -> "Finish":
        space = Space(self.base, self.ranges)
        if not (runners := space.admit(space.starts(self.seed))):
            raise CardEnvsError(f"{self.base.game.title} allows none of the rules in those ranges")
        places = SHORTLIST if len(self.ranges) > 1 else 1
        left = budget = FULL_RUNS * self.games * places + len(runners) * self._next_games(0)
        with progress_bar("Search" if self.venue.progress else None, budget) as advance:
            while runners and left > 0:
                spent = self._play(runners)
                left -= spent
                advance(spent, f"{len(space.tried)} rule sets tried")
                runners = self._next_runners(space, places, may_explore=left > budget / 2)
        tried = [candidate for candidate in space.tried.values() if candidate.games]
        winner = best_of(tried)
        others = (best_of(family) for family in _families(tried) if winner not in family)
        ranked = sorted((c for c in others if c.changes), key=lambda c: (c.most_miss, c.size))
        return Finish(self, [winner, *ranked[: places - 1]], tried)

    def _next_runners(self, space: Space, places: int, may_explore: bool) -> list[Candidate]:
        tried = list(space.tried.values())
        families = _families(candidate for candidate in tried if candidate.changes)
        leading = [
            family
            for rank in (_as_estimated, _at_best)
            for family in sorted(families, key=lambda family: min(map(rank, family)))[:places]
        ]
        alone = [family for family in families if len(family[0].changes) == 1]
        guides = [best_of(family) for family in [*leading, *alone]] if may_explore else []
        fresh = space.admit([point for guide in guides for point in space.around(guide)])
        hopefuls = [c for c in self._hopefuls(tried) if not c.changes]
        hopefuls += [c for family in leading for c in self._hopefuls(family)[:RUNNERS]]
        # The last heat waits until no better candidate is turning up.
        ready = [c for c in hopefuls if not fresh or self._next_games(c.games) < self.games]
        return list(dict.fromkeys([*fresh, *ready]))

    def _hopefuls(self, rivals: Collection[Candidate]) -> list[Candidate]:
        """Those that more games might show to be the best, the likeliest first."""
        best = best_of(rivals)
        if best.most_miss == 0:
            hopeful = [c for c in rivals if c.least_miss == 0 and c.size < best.size]
        else:
            hopeful = [c for c in rivals if c.least_miss <= best.miss]
        return sorted((c for c in hopeful if c.games < self.games), key=_as_estimated)

    def _next_games(self, so_far: int) -> int:
        heats = (math.ceil(self.games / GROWTH**heat) for heat in range(HEATS))
        return min((n for n in heats if n > max(so_far, 2 * MIN_DEALS)), default=self.games)

    def _play(self, runners: Sequence[Candidate]) -> int:
        """Give each its next heat, and count the games."""
        spent, planned = 0, []
        is_skill_wanted = any(aim.measure.startswith("skill") for aim in self.aims)
        for runner in runners:
            games = self._next_games(runner.games)
            spent, runner.games = spent + games - runner.games, games
            # A network warns of rules that it was not trained for. Once, in the study, is enough.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                series = self._design(games).series(runner.rules, self.seed, {"": self.judge})
            planned += [
                (runner, *it) for it in series.items() if it[0][0] != "skill" or is_skill_wanted
            ]
        jobs = [job for *_, job in planned]
        is_long = sum(job.seconds_per_deal * job.deals for job in jobs) > SECONDS_WORTH_WORKERS
        venue = replace(self.venue, progress=False) if is_long else Venue(workers=1)
        so_far = [runner.played.get(purpose, {}) for runner, purpose, _ in planned]
        for (runner, purpose, _), samples in zip(
            planned, play_all(jobs, venue, so_far), strict=True
        ):
            runner.played[purpose] = samples
        for runner in runners:
            measured = self._design(runner.games).evidence(runner.played).measures
            runner.judge({name: values for (_, name), values in measured.items()}, self.aims)
        return spent

    def _design(self, games: int) -> Design:
        return Design(games, games, (), [aim.measure for aim in self.aims])


class Finish(NamedTuple):
    race: Race
    shortlist: list[Candidate]  # the best of each leading family, the winner first
    tried: list[Candidate]


def _families(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    families: dict[frozenset[str], list[Candidate]] = {}
    for candidate in candidates:
        families.setdefault(frozenset(candidate.changes), []).append(candidate)
    return list(families.values())


Rank = tuple[float, tuple[int, float]]


def _as_estimated(candidate: Candidate) -> Rank:
    return candidate.miss, candidate.size


def _at_best(candidate: Candidate) -> Rank:
    return candidate.least_miss, candidate.size
