import choix
import numpy as np
import pytest

from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments.arena import schedule
from card_experiments.arena.entries import Entry
from card_experiments.arena.referee import Referee
from card_experiments.common.statistics.ratings import ELO_PER_LOGIT
from card_experiments.evaluation import evaluate
from card_experiments.evaluation.tournaments import Tournament, tournament
from card_experiments.evaluation.tournaments.pairing import Pairing
from card_experiments.evaluation.tournaments.round_robin import AgentFailedWarning
from tests.card_experiments import policies

FIELD = ["random", "greedy", "first"]


def test_each_cell_is_the_evaluation_of_that_pair(game):
    result = tournament(game, FIELD, games=100, seed=4)
    assert result.ratings.index[0] == "greedy"
    assert len(result.pairs) == 6
    for (agent, opponent), row in result.pairs.iterrows():
        alone = evaluate(game, agent, opponent, games=100, seed=4)
        assert row.to_dict() == pytest.approx({name: getattr(alone, name) for name in row.index})
        assert result.cross_table.loc[agent, opponent] == alone.score


def test_the_ratings_are_choixs_for_the_same_results():
    result = tournament("supply", ["greedy", "rush", "economy", "random"], games=1000)
    points = (result.cross_table.to_numpy() * 1000 + 0.5) * (1 - np.eye(4))
    expected = choix.ilsr_pairwise_dense(points) * ELO_PER_LOGIT
    assert result.ratings["rating"].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_a_clean_sweep_has_finite_ratings():
    result = tournament("survive", ["greedy", "random"], games=4)
    assert result.cross_table.loc["greedy", "random"] == 1
    assert np.isfinite(result.ratings.to_numpy()).all()
    assert result.ratings["nash"].tolist() == [1, 0]


@pytest.mark.parametrize("players", range(2, 7))
def test_twins_are_level_at_any_table_and_a_weaker_agent_is_not(players):
    games = 2 * players * 10
    result = tournament("survive", ["greedy", "greedy", "random"], games=games, players=players)
    assert result.cross_table.loc["greedy", "greedy #2"] == 0.5
    assert result.pairs.loc[("greedy", "random"), "low"] > 0.5
    assert (result.pairs["games"] == games).all()
    assert result.ratings["nash"].tolist() == pytest.approx([0.5, 0.5, 0])


def test_at_a_larger_table_each_takes_its_turn_alone():
    alone = [
        evaluate("survive", *pair, games=60, players=3).score
        for pair in (("builder", "dumper"), ("dumper", "builder"))
    ]
    result = tournament("survive", ["builder", "dumper"], games=120, players=3)
    assert result.cross_table.loc["builder", "dumper"] == pytest.approx(
        (alone[0] + 1 - alone[1]) / 2
    )


def test_the_result_is_the_same_for_any_chunks_and_workers(monkeypatch):
    field = {"pair": ["rush", "turtle"], "greedy": "greedy", "random": "random"}
    expected = tournament("supply", field, games=60, workers=1).to_json()
    monkeypatch.setattr(schedule, "LARGEST_CHUNK", 7)
    assert tournament("supply", field, games=60, workers=2).to_json() == expected


def test_an_entry_of_seeds_scores_their_mean_with_their_spread_in_its_intervals():
    def against_random(seeds):
        result = tournament("supply", {"method": seeds, "random": "random"}, games=400)
        return result.pairs.loc["method", "random"], result.ratings.loc["method"]

    seeds = ["greedy", "economy", "first"]
    apart = [against_random(seed)[0]["score"] for seed in seeds]
    (alike, alike_rating), (unlike, unlike_rating) = map(against_random, (["economy"] * 3, seeds))
    assert (unlike["score"], unlike["games"]) == pytest.approx((np.mean(apart), 1200))
    assert unlike["low"] < min(apart) < max(apart) < unlike["high"]
    assert alike["score"] == apart[1]
    assert alike["high"] - alike["low"] < 0.1
    assert unlike_rating["high"] - unlike_rating["low"] > 3 * (
        alike_rating["high"] - alike_rating["low"]
    )


@pytest.mark.parametrize(("wins", "rings"), [(200, [["rock", "scissors", "paper"]]), (135, [])])
def test_a_cycle_is_reported_only_if_every_win_in_it_is_clear(wins, rings):
    rules, deals = Ruleset("supply"), 256
    entries = [Entry.of_seeds("random", rules, name) for name in ("rock", "scissors", "paper")]
    counts = {
        "outcomes": np.array([2 * (deals - wins), 0, 2 * wins]),
        "truncated": 0,
        "blocks": 4 * (np.arange(deals) < wins).reshape(1, 1, -1),
        "squares": 16 * wins,
    }
    pairs = ((entries[n], entries[(n + 1) % 3]) for n in range(3))
    played = [(Pairing.of(rules, 0, deals, pair, Referee()), counts) for pair in pairs]
    result = Tournament._of(entries, played, {})
    assert result.cycles == rings
    assert result.ratings["nash"].tolist() == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("policy", "workers"),
    [(policies.raising, 1), (policies.illegal, 1), (policies.exiting, 1), (policies.crashing, 2)],
)
def test_a_failing_agent_is_named_and_the_other_results_are_kept(policy, workers):
    with pytest.warns(AgentFailedWarning, match=policy.__name__):
        result = tournament("survive", ["greedy", "random", policy], games=20, workers=workers)
    assert list(result.failures) == [policy.__name__]
    without = tournament("survive", ["greedy", "random"], games=20)
    assert result.ratings.equals(without.ratings)
    assert result.pairs.equals(without.pairs)


@pytest.mark.parametrize(
    ("agents", "settings", "cause"),
    [
        ("greedy", {}, "must be a list"),
        (["greedy"], {}, "2 to 64 entries"),
        (["greedy"] * 65, {}, "2 to 64 entries"),
        ({"a": "greedy", "b": []}, {}, "'b' must have 1 to 32"),
        ({"a": "greedy", 3: "random"}, {}, "name must be some text"),
        (["greedy", "gredy"], {}, "did you mean"),
        (["greedy", policies.raising], {}, "out of ideas"),
        (FIELD, {"games": 100, "players": 3}, "multiple of 6"),
        (FIELD, {"resume": True}, "--out"),
    ],
)
def test_bad_input_is_named(agents, settings, cause):
    with pytest.raises(CardEnvsError, match=cause):
        tournament("survive", agents, **settings)
