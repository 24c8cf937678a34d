import choix
import numpy as np
import pytest

from card_experiments.common.statistics import ratings


def test_odds_of_ten_to_one_are_400_points():
    assert ratings.bradley_terry(np.array([[0, 100], [10, 0]])) == pytest.approx([200, -200])


@pytest.mark.parametrize("size", [2, 5, 12])
def test_ratings_agree_with_choix(size):
    points = np.random.default_rng(size).integers(1, 500, (size, size)) * (1 - np.eye(size))
    expected = choix.ilsr_pairwise_dense(points, max_iter=1000) * ratings.ELO_PER_LOGIT
    assert ratings.bradley_terry(points) == pytest.approx(expected, abs=1e-3)


def test_a_chain_of_clean_sweeps_has_finite_ratings_and_intervals():
    by_block = np.triu(np.ones((6, 6)), 1)[..., None] * np.full(256, 1e6)
    estimates = ratings.bradley_terry(ratings.totals(by_block))
    resampled = ratings.bradley_terry(ratings.resampled_totals(by_block, seed=0))
    intervals = np.array(
        list(map(ratings.percentile_interval, estimates, resampled.T, [1000] * len(estimates)))
    )
    assert np.isfinite(intervals).all()
    assert (np.diff(estimates) < 0).all()
    assert (intervals[:, 1] < intervals[:, 2]).all()


def test_an_anchored_rating_is_the_one_that_predicts_the_results():
    anchors = np.array([0, 200, 700])
    won = 1000 / (1 + 10 ** ((anchors - 350) / 400))
    assert ratings.rating_against(anchors, won, 1000 - won) == pytest.approx(350)


def test_the_jackknife_of_a_mean_is_students_margin():
    seeds = np.array([1.0, 2, 6])
    leaving_one_out = (seeds.sum() - seeds) / 2
    assert ratings.jackknife_margin(leaving_one_out) == pytest.approx(4.3027 * (7 / 3) ** 0.5, 1e-4)
