"""95% intervals. Each takes independent observations: deals, where a deal's games are related."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)
_ADDED_AT_EACH_BOUND = Z**2 / 2

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def widened(self, margins: Iterable[float], bounds: Bounds = UNBOUNDED) -> "Interval":
        """With the margins of further independent sources of error, added in quadrature."""
        extra = math.hypot(*margins)
        if extra == 0:
            return self
        low = self.estimate - math.hypot(self.estimate - self.low, extra)
        high = self.estimate + math.hypot(self.high - self.estimate, extra)
        return Interval(self.estimate, max(low, bounds[0]), min(high, bounds[1]))


@dataclass(frozen=True)
class Moments:
    """What an interval needs of a sample. Those of whole numbers add up exactly, in any order."""

    count: int = 0
    total: float = 0
    squares: float = 0

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        array = np.asarray(values)
        array = array.astype(np.result_type(array, np.int64))
        return cls(array.size, array.sum().item(), np.square(array).sum().item())

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    def __truediv__(self, unit: float) -> "Moments":
        """The moments of the same sample with every value divided by `unit`."""
        return Moments(self.count, self.total / unit, self.squares / unit**2)

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def variance(self) -> float:
        """The unbiased estimate, or 0 for a single value."""
        return max(self.squares - self.total * self.mean, 0) / max(self.count - 1, 1)


def mean_interval(sample: Moments, bounds: Bounds | None = None) -> Interval:
    """The interval of a mean: Student's, unless the values must lie within `bounds`.

    A bounded sample is often all alike (all wins, all draws), which does not show that it always
    will be. So about two observations are added at each bound, as Agresti and Coull do for a
    proportion. That may only move an end outwards: a far bound must not drag the near end in.
    """
    mean = sample.mean
    if bounds is None:
        margin = student_margin(sample.variance / sample.count, sample.count)
        return Interval(mean, mean - margin, mean + margin)
    least, most = bounds
    count = sample.count + 2 * _ADDED_AT_EACH_BOUND
    centre = (sample.total + _ADDED_AT_EACH_BOUND * (least + most)) / count
    mean_square = (sample.squares + _ADDED_AT_EACH_BOUND * (least**2 + most**2)) / count
    margin = Z * math.sqrt((mean_square - centre**2) / count)
    plain_margin = Z * math.sqrt(sample.variance / sample.count)
    low = min(centre - margin, mean - plain_margin)
    high = max(centre + margin, mean + plain_margin)
    return Interval(mean, float(max(low, least)), float(min(high, most)))


def student_margin(variance_of_estimate: float, observations: int) -> float:
    """Half the width of Student's interval. One observation gives an endless one."""
    from scipy.special import stdtrit

    if observations < 2:
        return math.inf
    return float(stdtrit(observations - 1, 1 - TAIL)) * math.sqrt(variance_of_estimate)


def seed_margin(results: ArrayLike) -> float:
    """How far the mean over a method's training seeds may be from that of all seeds.

    A single result is that of one agent, not of a method, so it has no margin.
    """
    seeds = Moments.of(results)
    return student_margin(seeds.variance / seeds.count, seeds.count) if seeds.count > 1 else 0
