import numpy as np
import pytest

from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments.evaluation import compare, evaluate
from card_experiments.evaluation.suite import suite_for


def test_the_difference_is_that_of_the_two_evaluations(game):
    result = compare(game, "greedy", "first", against="random", games=200)
    scores = [evaluate(game, agent, "random", games=200).score for agent in ("greedy", "first")]
    assert [result.first_score, result.second_score] == scores
    assert result.difference == pytest.approx(scores[0] - scores[1])
    assert (result.verdict, result.games_to_settle) == ("better", None)
    assert compare(game, "first", "greedy", against="random", games=200).verdict == "worse"


def test_shared_deals_cancel_so_twins_are_far_closer_than_either_score_is_known():
    result = compare("supply", "random", "random", against="first", games=2000)
    alone = evaluate("supply", "random", "first", games=2000)
    assert (result.difference, result.verdict, result.games_to_settle) == (0, "inconclusive", None)
    assert 0 < result.high - result.low < (alone.high - alone.low) / 4


def test_the_games_that_it_asks_for_usually_settle_it():
    def trial(games, seed):
        return compare("supply", "greedy", "rush", against="random", games=games, seed=seed)

    pilots = [result for seed in range(20) if (result := trial(40, seed)).games_to_settle]
    assert all(pilot.verdict == "inconclusive" and pilot.games_to_settle > 40 for pilot in pilots)
    games = int(np.median([pilot.games_to_settle for pilot in pilots])) // 2 * 2
    assert sum(trial(games, seed).verdict == "better" for seed in range(100, 110)) >= 6


def test_seeds_that_disagree_leave_it_inconclusive_however_many_the_games():
    result = compare("supply", ["greedy", "random"], "first", against="random", games=400)
    assert result.difference > 0.1
    assert (result.verdict, result.games_to_settle) == ("inconclusive", None)


def test_the_command_compares_against_the_suite_unless_given_an_opponent(cli):
    result = cli("eval", "supply", "greedy", "--compare", "rush", "--games", 4, "--json").json()
    assert result["against"] == [rung.agent for rung in suite_for(Ruleset("supply")).quick_rungs]
    shown = cli("eval", "supply", "greedy", "first", "--compare", "last", "--games", 200).out
    assert "greedy is better than last." in shown


@pytest.mark.parametrize(
    ("first", "against"), [([], "random"), ("greedy", []), (["rush"] * 33, "rush")]
)
def test_too_few_or_too_many_agents_are_refused(first, against):
    with pytest.raises(CardEnvsError, match="1 to"):
        compare("supply", first, "rush", against=against)
