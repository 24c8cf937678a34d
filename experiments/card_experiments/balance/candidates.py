"""The rule sets that a search may try, and the games that judge them."""

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from card_agents import Agent
from card_envs import CardEnvsError
from card_envs.engine.streams import derived_seed
from card_envs.ruleset import Ruleset
from card_experiments.analysis.estimates import interval_of, simultaneous
from card_experiments.arena.schedule import Execution
from card_experiments.balance import rule_sets
from card_experiments.balance.aims import Aim
from card_experiments.balance.sampling import SKILL, Design, Purpose, Samples, play_all
from card_experiments.common.statistics import Interval

RANDOM_STARTS = 12  # for each option, if there are several
CAUTION = 20  # all share their first deals, so dropping one takes odds this much longer than 95%
TRIFLE = 0.25  # a gain, in units of an aim, that is not worth a larger change
SECONDS_WORTH_WORKERS = 10

GridPoint = tuple[int, ...]  # for each option, a place in its range


@dataclass(eq=False)
class Candidate:
    point: GridPoint
    rules: Ruleset
    changes: dict[str, int]
    size: tuple[int, float]  # of the change: how many options, then how far along their ranges
    games: int = 0
    played: dict[Purpose, Samples] = field(default_factory=dict)
    samples: Samples = field(default_factory=dict)  # of the aims' measures
    estimates: dict[str, Interval] = field(default_factory=dict)
    # By how much it misses the aims: as estimated, and at the ends of the intervals.
    miss: float = math.inf
    least_miss: float = 0
    most_miss: float = math.inf

    @property
    def label(self) -> str:
        return rule_sets.label_of(self.changes) or rule_sets.BASE

    @property
    def merit(self) -> tuple[int, float, tuple[int, float]]:
        """Least for the best of those that meet the aims: fewest options, surest, shortest way."""
        return len(self.changes), self.most_miss, self.size

    def judge(self, samples: Samples, aims: Sequence[Aim]) -> None:
        self.miss = self.least_miss = self.most_miss = 0
        for aim in aims:
            values = self.samples[aim.measure] = samples[aim.measure].astype(float)
            estimate = self.estimates[aim.measure] = interval_of(values, aim.bounds)
            self.miss += aim.miss(estimate.estimate)
            self.least_miss += aim.least_miss(simultaneous(values, aim.bounds, CAUTION))
            self.most_miss += aim.most_miss(estimate)


class Space:
    """The rule sets that the ranges allow, and those of them that have been tried."""

    def __init__(self, base: Ruleset, ranges: Mapping[str, Sequence[int]]) -> None:
        self.tried: dict[GridPoint, Candidate] = {}
        self._base, self._ranges = base, ranges
        self._lengths = [len(values) for values in ranges.values()]
        self.origin = tuple(
            int(np.abs(np.array(values, int) - base[name]).argmin())
            for name, values in ranges.items()
        )

    def admit(self, points: Iterable[GridPoint]) -> list[Candidate]:
        """The candidates at those points that are new, and that the game allows."""
        known = len(self.tried)
        for point in points:
            with contextlib.suppress(CardEnvsError):
                if point not in self.tried:
                    self.tried[point] = self._candidate(point)
        return list(self.tried.values())[known:]

    def starts(self, seed: int) -> Iterator[GridPoint]:
        """The base, each option alone, and some mixes."""
        yield self.origin
        for axis, length in enumerate(self._lengths):
            yield from (moved(self.origin, axis, place) for place in rule_sets.spread(length))
        mixes = RANDOM_STARTS * len(self._lengths) if self._lengths[1:] else 0
        if math.prod(self._lengths) <= mixes:
            yield from itertools.product(*map(range, self._lengths))
        random = np.random.default_rng(seed)
        for _ in range(mixes):
            axes = random.permutation(len(self._lengths))[: random.integers(2, 5)]
            point = np.array(self.origin)
            point[axes] = random.integers(np.array(self._lengths)[axes])
            yield tuple(point.tolist())

    def around(self, point: GridPoint) -> Iterator[GridPoint]:
        for axis, (place, length) in enumerate(zip(point, self._lengths, strict=True)):
            line = [other[axis] for other in self.tried if moved(other, axis, place) == point]
            below = max((other for other in line if other < place), default=-1)
            above = min((other for other in line if other > place), default=length)
            for other in ((below + place + 1) // 2, (place + above) // 2, self.origin[axis]):
                yield moved(point, axis, other)

    def _candidate(self, point: GridPoint) -> Candidate:
        base, places = self._base, zip(self._ranges.items(), point, strict=True)
        values = {name: values[place] for (name, values), place in places}
        changes = {name: value for name, value in values.items() if value != base[name]}
        distance = sum(
            abs(changes[option.name] - base[option.name]) / (option.high - option.low)
            for option in base.game.options
            if option.name in changes
        )
        return Candidate(point, rule_sets.changed(base, changes), changes, (len(changes), distance))


def moved(point: GridPoint, axis: int, place: int) -> GridPoint:
    return (*point[:axis], place, *point[axis + 1 :])


@dataclass(frozen=True)
class Search:
    """What is sought, where, and who judges."""

    base: Ruleset
    ranges: Mapping[str, Sequence[int]]
    aims: Sequence[Aim]
    judge: Agent
    games: int  # the most for one candidate
    seed: int
    execution: Execution

    def play(self, totals: Mapping[Candidate, int], *, same_deals: bool) -> int:
        """Bring each candidate up to so many games, and count the new ones."""
        spent, planned = 0, []
        wanted = {aim.measure.startswith(SKILL) for aim in self.aims}
        for candidate, games in totals.items():
            spent, candidate.games = spent + games - candidate.games, games
            seed = self.seed if same_deals else derived_seed(self.seed, candidate.label)
            # A network warns of rules that it was not trained for. Once, in the study, is enough.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                matches = self._design(games).matches(candidate.rules, seed, {"": self.judge})
            planned += [(candidate, *it) for it in matches.items() if (it[0][0] == SKILL) in wanted]
        due = [match for *_, match in planned]
        is_long = sum(it.seconds_per_deal * it.deals for it in due) > SECONDS_WORTH_WORKERS
        execution = replace(self.execution, progress=False) if is_long else Execution(workers=1)
        so_far = [candidate.played.get(purpose, {}) for candidate, purpose, _ in planned]
        for (candidate, purpose, _), samples in zip(
            planned, play_all(due, execution, so_far), strict=True
        ):
            candidate.played[purpose] = samples
        for candidate, games in totals.items():
            measured = self._design(games).evidence(candidate.played).measures
            candidate.judge({name: values for (_, name), values in measured.items()}, self.aims)
        return spent

    def admit_starts(self, space: Space, points: Iterable[GridPoint]) -> list[Candidate]:
        if not (allowed := space.admit(points)):
            raise CardEnvsError(f"{self.base.game.title} allows none of the rules in those ranges")
        return allowed

    def _design(self, games: int) -> Design:
        return Design(games, games, (), [aim.measure for aim in self.aims])
