"""What a designer wants of the rules: a value or a range for some of the measures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from card_envs import CardEnvsError
from card_envs.errors import number, one_of, quoted
from card_experiments.balance.measures import Measure
from card_experiments.common.statistics import Interval
from card_experiments.common.statistics.intervals import Bounds

FAIR_FIRST_SEAT = {"first_seat": 0}
TOLERANCE = 0.04  # of a measure's scale: so a fair seat's chance is 48% to 52%
LARGEST = 10**6  # of turns, or points

MET, LIKELY_MET, LIKELY_MISSED, MISSED = "met", "probably met", "probably missed", "missed"
OUTCOMES = (MET, LIKELY_MET, LIKELY_MISSED, MISSED)  # from best to worst


@dataclass(frozen=True)
class Aim:
    """A measure should lie from `low` to `high`."""

    measure: str
    low: float
    high: float
    bounds: Bounds | None  # of the measure
    unit: float  # of misses, so that those of different measures add up

    def miss(self, value: float) -> float:
        return max(self.low - value, value - self.high, 0) / self.unit

    def least_miss(self, estimate: Interval) -> float:
        return max(self.low - estimate.high, estimate.low - self.high, 0) / self.unit

    def most_miss(self, estimate: Interval) -> float:
        return max(self.miss(estimate.low), self.miss(estimate.high))

    def growth_to_settle(self, estimate: Interval) -> float:
        """How many times the games would move its interval clear of the aim's ends."""
        if self.outcome(estimate) in (MET, MISSED):
            return 1
        mean, low, high = estimate
        # No interval passes the measure's own bounds.
        ends = [end for end in (self.low, self.high) if end not in (self.bounds or ())]
        margins = [(mean - low if end < mean else high - mean, abs(end - mean)) for end in ends]
        return max(margin / max(room, self.unit / 4) for margin, room in margins) ** 2

    def outcome(self, estimate: Interval) -> str:
        if self.miss(estimate.estimate) == 0:
            return LIKELY_MET if self.most_miss(estimate) else MET
        return MISSED if self.least_miss(estimate) else LIKELY_MISSED


def read_aims(given: object, measures: Mapping[str, Measure]) -> list[Aim]:
    """From a mapping of measures to values such as 0.05, "5%", "20..30" or (20, 30)."""
    given = FAIR_FIRST_SEAT if given is None else given
    if not (isinstance(given, Mapping) and given):
        raise CardEnvsError(f"aim must map measures to values, not {quoted(given)}")
    names = [one_of("measure", name, measures) for name in given]
    if len(set(names)) < len(names):
        raise CardEnvsError("a measure has two aims")
    return [_read_aim(n, measures[n], v) for n, v in zip(names, given.values(), strict=True)]


def _read_aim(name: str, measure: Measure, value: object) -> Aim:
    least, most = measure.bounds or (-LARGEST if measure.size else 1, LARGEST)
    typed = value.split("..") if isinstance(value, str) else value
    ends = [
        _read_end(name, end, least, most)
        for end in (typed if isinstance(typed, list | tuple) else [typed])
    ]
    if len(ends) not in (1, 2) or ends != sorted(ends):
        raise CardEnvsError(f"the aim for {name} is VALUE or LOW..HIGH, not {quoted(value)}")
    low, high = ends[0], ends[-1]
    unit = TOLERANCE * measure.scale((low + high) / 2)
    if math.isclose(low, high):
        low, high = max(low - unit, least), min(high + unit, most)
    return Aim(name, round(low, 9), round(high, 9), measure.bounds, unit)


def _read_end(name: str, end: object, least: float, most: float) -> float:
    if most == 1 and isinstance(end, str) and end.strip().endswith("%"):
        return number(f"the aim for {name}, in percent,", end.strip()[:-1], 100 * least, 100) / 100
    hint = " (as in 0.05, or 5%)" if most == 1 else ""
    return number(f"the aim for {name}{hint}", end, least, most)
