"""A 95% confidence sequence: intervals that all hold the mean at once, however often one looks.

It is the hedged grid Kelly method of Waudby-Smith and Ramdas, "Estimating means of bounded random
variables by betting" (JRSS B, 2024), on a geometric grid, with each end tested by itself. Its bets
are constant, so the order of the values is irrelevant, and a histogram is all that it needs.
"""

import math
from collections.abc import Mapping

import numpy as np

from card_envs.engine.state import Array
from card_experiments.common.statistics.intervals import TAIL, Bounds, Interval

# The share of its capital that each bettor stakes. The best is about effect / variance, so the
# large ones settle a short match, and the small ones narrow a long one.
_STAKES = 1 / (1 + 2.0 ** np.arange(-4, 12))
_PRECISION = 1e-10


def confidence_sequence(histogram: Mapping[int, int], unit: float, bounds: Bounds) -> Interval:
    """The interval now, from how often each value was seen. Over `unit`, they lie in `bounds`."""
    least, most = bounds
    keys = sorted(histogram)
    values, counts = np.array(keys, float) / unit, np.array([histogram[key] for key in keys])
    scaled = np.clip((values - least) / (most - least), 0, 1)
    low, high = _lower_end(scaled, counts), 1 - _lower_end(1 - scaled, counts)
    mean = float(values @ counts / counts.sum())
    return Interval(mean, least + low * (most - least), least + high * (most - least))


def _lower_end(values: Array, counts: Array) -> float:
    """The mean m at which betting that values from 0 to 1 exceed m has paid 1 / TAIL times over.

    At the true mean the capital is a martingale, and by Ville's inequality ever reaches that with
    a chance of at most TAIL. It falls as m rises, and is at most 1 at the sample's mean.
    """
    from scipy.optimize import brentq

    def excess(mean: float) -> float:
        log_capitals = np.log1p(np.outer(_STAKES, values / mean - 1)) @ counts
        return float(np.logaddexp.reduce(log_capitals)) - math.log(len(_STAKES) / TAIL)

    if excess(_PRECISION) <= 0:
        return 0.0
    return float(brentq(excess, _PRECISION, values @ counts / counts.sum(), xtol=_PRECISION))
