import numpy as np
import pandas as pd
import pytest
from scipy import stats

from card_envs import CardEnvsError
from card_experiments.analysis import estimate, quote, record
from card_experiments.analysis.estimates import simultaneous


def test_independent_rows_get_students_interval():
    values = np.random.default_rng(0).normal(5, 3, 30)
    found = estimate(pd.DataFrame({"x": values}), "x").iloc[0]
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_copying_a_games_rows_does_not_narrow_the_interval():
    rows = pd.DataFrame({"game": range(20), "x": np.arange(20.0)})
    pd.testing.assert_frame_equal(estimate(pd.concat([rows] * 50), "x"), estimate(rows, "x"))


def test_the_interval_covers_when_games_differ_in_length():
    random, covered = np.random.default_rng(1), 0
    for _ in range(300):
        games = np.repeat(np.arange(60), random.integers(1, 30, 60))
        rows = pd.DataFrame({"game": games, "won": (random.random(60) < 0.3)[games]})
        found = estimate(rows, "won").iloc[0]
        covered += found.low <= 0.3 <= found.high
    assert 0.91 < covered / 300 < 0.99


def test_something_never_seen_is_not_ruled_out():
    assert estimate(pd.DataFrame({"stalled": [False] * 50}), "stalled")["high"][0] > 0.05


def test_groups_leave_out_missing_values():
    rows = pd.DataFrame({"kind": list("aabbc"), "x": [1, 3, 5, None, None]})
    found = estimate(rows, "x", "kind")
    assert found[["kind", "mean", "games"]].values.tolist() == [["a", 2, 2], ["b", 5, 1]]
    assert estimate(rows.iloc[:0], "x").empty


def test_one_row_can_be_quoted():
    rows = pd.DataFrame({"mean": [0.5, 0.1], "low": [0.25, 0], "high": [0.75, 0.2]})
    assert quote(rows.head(1)) == quote(rows.iloc[0]) == "50.0% (25.0% to 75.0%)"
    with pytest.raises(CardEnvsError, match="one row"):
        quote(rows)


def test_simultaneous_intervals_share_out_the_risk():
    values = np.random.default_rng(2).normal(size=40)
    expected = stats.ttest_1samp(values, 0).confidence_interval(1 - 0.05 / 20)
    assert simultaneous(values, None, 20)[1:] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("column", "message"), [("gian", "did you mean 'gain'"), ("card", "does not hold numbers")]
)
def test_bad_columns_are_named(column, message):
    with pytest.raises(CardEnvsError, match=message):
        estimate(pd.DataFrame({"gain": [0.5], "card": ["2S"]}), column)


def test_a_seeds_score_is_not_taken_for_one_game():
    found = estimate(pd.DataFrame({"score": [0.94, 0.95, 0.96]}), "score").iloc[0]
    assert (found.low, found.high) == pytest.approx((0.92516, 0.97484), abs=1e-5)
    results = pd.DataFrame({"score": [0.94, 0.95, 0.96, 0.5, 0.51, 0.52], "method": [*"aaabbb"]})
    assert estimate(results.assign(game="supply"), "score", by="method").low[0] == found.low
    assert estimate(pd.DataFrame({"won": [1.0, 1.0, 1.0]}), "won").low[0] < 0.5


def test_a_sample_without_spread_does_not_get_an_interval_without_width():
    rows = pd.DataFrame({"chips": [2, 2, 2, 9], "kind": [*"aaab"]})
    assert estimate(rows, "chips", by="kind").high[0] > 4
    assert estimate(rows.head(3), "chips").high[0] == float("inf")


def test_given_bounds_allow_for_values_that_the_sample_lacks():
    rows = pd.DataFrame({"tricks": [0, 1] * 10})  # which could pass for wins and losses
    assert estimate(rows, "tricks").high[0] < 1 < estimate(rows, "tricks", bounds=(0, 13)).high[0]
    for bounds, message in [((2, 13), "runs from 0 to 1"), (13, "a pair"), ((1, 0), "must rise")]:
        with pytest.raises(CardEnvsError, match=message):
            estimate(rows, "tricks", bounds=bounds)


def test_a_recordings_rewards_may_be_as_large_as_the_game_allows(kuhn):
    games = record(kuhn, "first", games=4, players=5).games  # it never bets, and so loses 1 at most
    assert estimate(games.query("game < 4"), "reward_0").low[0] < -3


def test_ranks_still_compare_as_numbers():
    found = estimate(record("supply", "greedy", games=4).moves, "share", by="rank")
    assert set(found.query("rank >= 12")["rank"]) == set(found.query("rank in ['Q', 'K']")["rank"])
    assert len(found.query("rank == 2")) == 1


def test_the_name_of_a_game_that_is_not_registered_is_not_taken_for_one_deal():
    rows = pd.DataFrame({"game": "my_game", "score": [0.61, 0.63, 0.6, 0.64, 0.62]})
    assert estimate(rows, "score").equals(estimate(rows.drop(columns="game"), "score"))
