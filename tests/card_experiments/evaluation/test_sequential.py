import numpy as np
import pytest
from scipy.stats import binom

from card_envs import CardEnvsError
from card_experiments import compare, evaluate
from card_experiments.arena import schedule
from card_experiments.common.statistics.sequences import confidence_sequence
from tests.card_agents.players import First
from tests.card_experiments.fallible import SMALL


def chance_of_leaving(truth, tested, looks):
    """Exactly: after each win or loss, the chance that some interval has excluded `tested`."""
    alive, left = np.ones(1), []
    for count in range(1, looks + 1):
        alive = np.convolve(alive, [1 - truth, truth])
        for order in (1, -1):  # only the extremes can be out
            for wins in np.flatnonzero(alive)[::order]:
                _, low, high = confidence_sequence({0: count - wins, 1: wins}, 1, (0, 1))
                if low <= tested <= high:
                    break
                alive[wins] = 0
        left.append(1 - alive.sum())
    return left


@pytest.mark.parametrize("truth", [0.5, 0.9])
def test_looking_after_every_game_misses_the_truth_at_most_one_time_in_twenty(truth):
    assert 0.005 < chance_of_leaving(truth, truth, 150)[-1] <= 0.05


def test_a_score_of_three_in_four_is_mostly_settled_within_100_games():
    assert chance_of_leaving(0.75, 0.5, 100)[-1] > 0.9


def test_it_is_wider_than_an_exact_interval_for_one_look():
    _, low, high = confidence_sequence({-3: 300, 6: 700}, 3, (-1, 2))
    assert 1e-4 < binom.sf(699, 1000, (low + 1) / 3) < 0.025
    assert 1e-4 < binom.cdf(700, 1000, (high + 1) / 3) < 0.025


@pytest.mark.parametrize(("game", "rules"), [("survive", {"players": 3}), ("leduc", {})])
def test_a_match_stops_at_the_first_verdict_and_counts_the_first_deals(game, rules):
    agents = ("greedy", "random") if game == "survive" else ("last", "random")
    found = evaluate(game, *agents, sequential=True, workers=1, **rules)
    assert (found.verdict, found.games < 2000) == ("better", True)
    fixed = evaluate(game, *agents, games=found.games, **rules)
    assert (fixed.seats, fixed.verdict) == (found.seats, None)
    assert found.mean_return_low < fixed.mean_return_low
    if game == "survive":
        assert found.par_low < fixed.par_low < fixed.par
        shorter = evaluate(game, *agents, games=found.games - 3, sequential=True, **rules)
        assert shorter.verdict == "inconclusive"


def test_where_it_stops_depends_on_neither_chunks_nor_concurrency(monkeypatch):
    def play(agent, **how):
        found = evaluate("survive", agent, "greedy", sequential=True, **SMALL, **how)
        return found.verdict, found.games, found.low, found.high

    expected = play("first")
    monkeypatch.setattr(schedule, "FIRST_CHUNK", 500)
    assert expected == play("first") == play(First, concurrency=8)
    assert expected[0] == "worse"


def test_a_width_is_reached_and_equals_are_inconclusive(cli):
    words = "eval", "survive", "random", "random", "--rule", "ranks=6", "--workers", 1
    found = cli(*words, "--interval-width", 0.25, "--json").json()
    assert 0.23 < found["high"] - found["low"] <= 0.25
    assert "Inconclusive" in cli(*words, "--sequential", "--games", 20).out


def test_a_comparison_stops_too():
    found = compare("survive", "random", "greedy", against="random", sequential=True, **SMALL)
    assert (found.verdict, found.high < 0, found.games < 500) == ("worse", True, True)
    with pytest.raises(CardEnvsError, match="single agents"):
        compare("survive", ["first", "last"], "greedy", against="random", sequential=True)
