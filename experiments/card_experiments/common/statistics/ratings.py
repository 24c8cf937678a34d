"""Bradley-Terry ratings on the Elo scale: a lead of 400 means odds of ten to one."""

import math

import numpy as np

from card_envs.engine.state import Array
from card_experiments.common.statistics.intervals import TAIL, Interval, Z, student_margin

ELO_PER_LOGIT = 400 / math.log(10)
# Every pair is given one drawn game more than it played, so that no rating is infinite.
PRIOR_POINTS = 0.5
RESAMPLES, FEW_DEALS = 2000, 200
_LEAST_PRIOR_POINTS = 1e-3
_FARTHEST_LOGIT = 50


def bradley_terry(points: Array) -> Array:
    """The likeliest ratings, with a mean of 0. Leading axes hold separate tournaments.

    `points[..., i, j]` is what i scored against j, and must be positive off the diagonal.
    """
    size = points.shape[-1]
    games = points + points.swapaxes(-1, -2)
    logits = np.zeros(points.shape[:-1])
    for _ in range(200):
        chances = _chance(logits[..., :, None] - logits[..., None, :])
        against = chances.swapaxes(-1, -2)
        surplus = (points * against - points.swapaxes(-1, -2) * chances).sum(axis=-1)
        weights = games * chances * against
        # The 1 pins the mean, which the results leave free.
        curvature = np.eye(size) * weights.sum(axis=-1)[..., None] - weights + 1
        step = np.linalg.solve(curvature, surplus[..., None])[..., 0]
        reach = np.ptp(step, axis=-1, keepdims=True) + 1e-300
        # Newton's step, damped so that it never overshoots.
        logits += step * np.log1p(reach) / reach
        if reach.max() < 1e-8:
            break
    return np.asarray(ELO_PER_LOGIT * (logits - logits.mean(axis=-1, keepdims=True)))


def rating_against(anchors: Array, won: Array, lost: Array) -> Array:
    """The likeliest rating, given the points won and lost (last axis) against fixed ratings."""
    low = np.full(won.shape[:-1], -_FARTHEST_LOGIT, float)
    high = -low
    for _ in range(50):
        middle = (low + high) / 2
        expected = (won + lost) * _chance(middle[..., None] - anchors / ELO_PER_LOGIT)
        too_high = expected.sum(axis=-1) > won.sum(axis=-1)
        low, high = np.where(too_high, low, middle), np.where(too_high, middle, high)
    return np.asarray(ELO_PER_LOGIT * low)


def _chance(lead: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-lead)))


def totals(by_block: Array) -> Array:
    """Points summed over the last axis, which holds blocks of deals, with the prior's."""
    return np.asarray(by_block.sum(axis=-1) + PRIOR_POINTS)


def resampled_totals(by_block: Array, seed: int) -> Array:
    """`totals` as they might have been, along a new first axis: a Bayesian bootstrap.

    A block has one weight in all matches, since they shared its cards. The prior's points are
    drawn too (Jeffreys' prior), so a clean sweep still has an interval.
    """
    generator = np.random.default_rng(seed)
    weights = generator.exponential(size=(RESAMPLES, by_block.shape[-1]))
    prior = generator.gamma(PRIOR_POINTS, size=(RESAMPLES, *by_block.shape[:-1]))
    return np.tensordot(weights, by_block, (1, -1)) + np.maximum(prior, _LEAST_PRIOR_POINTS)


def percentile_interval(estimate: float, resampled: Array, deals: int) -> Interval:
    """A bootstrap of a few deals is too narrow, so it is stretched to Student's width."""
    ends, count = np.quantile(resampled, [TAIL, 1 - TAIL]), max(deals, 2)
    if deals < FEW_DEALS:
        ends = estimate + (ends - estimate) * student_margin((count + 1) / (count - 1), count) / Z
    low, high = ends.tolist()
    return Interval(float(estimate), min(low, float(estimate)), max(high, float(estimate)))


def jackknife_margin(leaving_one_out: Array) -> float:
    """The margin of an estimate, from its values with each training seed left out in turn."""
    seeds = len(leaving_one_out)
    return student_margin((seeds - 1) * float(leaving_one_out.var()), seeds)
