import math

import numpy as np
import pytest
from scipy import stats

from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import seed_margin
from tests.card_experiments.common.statistics import simulated


@pytest.mark.parametrize("case", simulated.ORDINARY)
def test_the_interval_covers_the_truth_about_95_times_in_100(case):
    assert 0.93 <= simulated.score_coverage(simulated.ORDINARY[case], 1000) <= 0.97


@pytest.mark.parametrize("case", simulated.EXTREME)
def test_it_still_does_in_one_sided_and_mostly_drawn_matches(case):
    assert simulated.score_coverage(simulated.EXTREME[case], 1000) >= 0.93


def test_a_methods_interval_covers_the_mean_of_seeds_never_trained():
    assert 0.93 <= simulated.method_coverage(3, 1000) <= 0.98


def test_rating_intervals_cover_the_true_ratings():
    assert simulated.rating_coverage(40) >= 0.88


@pytest.mark.parametrize("deals", [25, 500])
@pytest.mark.parametrize(("usual", "rare"), [(1, 0.5), (1, 0), (0.5, 0.75), (0.5, 1), (0, 0.25)])
def test_no_rate_of_a_rare_result_brings_the_exact_coverage_under_93_percent(deals, usual, rare):
    counts = np.arange(deals + 1)
    samples = [Moments.of([rare] * n + [usual] * (deals - n)) for n in counts]
    _, lows, highs = np.transpose([mean_interval(sample, (0, 1)) for sample in samples])
    for rate in np.geomspace(1e-4, 0.2, 100):
        truth = usual + rate * (rare - usual)
        assert stats.binom.pmf(counts, deals, rate)[(lows <= truth) & (truth <= highs)].sum() > 0.93


@pytest.mark.parametrize("value", [0, 0.5, 1])
@pytest.mark.parametrize("deals", [1, 10, 10_000])
def test_a_sample_without_variance_has_an_interval_around_its_value(value, deals):
    estimate, low, high = mean_interval(Moments.of([value] * deals), (0, 1))
    assert 0 <= low <= estimate == value <= high <= 1
    assert 0 < high - low < 6 / deals


def test_an_unbounded_mean_gets_students_interval():
    values = [3, 9, 4, 12, 7]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(Moments.of(values))[1:] == pytest.approx(expected)


def test_moments_add_up_without_overflow():
    values = np.array([100, 120, 90], np.int8)
    assert Moments.of(values[:1]) + Moments.of(values[1:]) == Moments(3, 310, 32_500)


def test_margins_add_in_quadrature_within_the_bounds():
    assert Interval(10, 7, 13).widened([4], (6, math.inf)) == (10, 6, 15)


def test_one_agent_has_no_spread_across_seeds():
    assert seed_margin([0.7]) == 0
