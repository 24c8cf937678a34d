import dataclasses

import numpy as np
import pytest

import card_agents
from card_agents.endgames import EndgameSolver
from card_envs.ruleset import Ruleset
from card_experiments.evaluation import evaluate, habits, report_card, report_cards
from card_experiments.evaluation.report_cards import ENDGAME_POSITIONS
from card_experiments.evaluation.suite import Rung, suite_for
from tests.card_experiments.evaluation.watching import decisions_of

STALE = "the ladder has changed: run experiments/recipes/anchor_suite.py"


def test_the_suite_is_the_ladder_as_it_is(game):
    suite = suite_for(Ruleset(game))
    ladder = {name: card_agents.load(name, game).identity() for name in card_agents.names(game)}
    assert {rung.agent["name"]: rung.agent for rung in suite.rungs} == ladder, STALE
    assert Ruleset(game, suite.rules) == Ruleset(game), STALE
    assert suite.rungs[: len(suite.quick_rungs)] == suite.quick_rungs


def test_a_rung_is_rated_near_its_own_anchor(game):
    card = report_card(game, "greedy", games=200)
    [anchor] = [
        rung.rating for rung in suite_for(Ruleset(game)).rungs if rung.agent["name"] == "greedy"
    ]
    assert card.low < card.rating < card.high < card.low + 200
    assert abs(card.rating - anchor) < card.high - card.low, STALE
    assert (card.blunder_rate is None) == (game == "supply")


@pytest.fixture
def small_suite(monkeypatch):
    def rung(name, games, rating):
        return Rung(card_agents.load(name, "supply").identity(), games, rating, rating is not None)

    rungs = rung("random", 40, 0), rung("greedy", 40, 500), rung("rush", 4, None)
    suite = dataclasses.replace(suite_for(Ruleset("supply")), rungs=rungs)
    monkeypatch.setattr(report_cards, "suite_for", lambda *_: suite)


def test_a_card_repeats_but_for_its_timing_and_each_row_is_an_evaluation(small_suite):
    first, second = (report_card("supply", "turtle") for _ in range(2))
    assert first.standard
    assert first.seconds_per_move > 0
    assert first == dataclasses.replace(second, seconds_per_move=first.seconds_per_move)
    assert first.rungs[1] == evaluate("supply", "turtle", "greedy", games=40)


def test_a_full_card_adds_the_slow_rungs_and_keeps_the_rating(small_suite):
    quick, full = (report_card("supply", "turtle", full=full) for full in (False, True))
    assert [rung.games for rung in full.rungs] == [40, 40, 4]
    assert full.standard
    assert (full.rungs[:2], full.rating) == (quick.rungs, quick.rating)


@pytest.mark.parametrize("change", [{"games": 20}, {"seed": 1}, {"health": 10}])
def test_any_departure_from_the_suite_is_marked(small_suite, change):
    card = report_card("supply", "turtle", **change)
    assert not card.standard
    assert (card.rating is None) == ("health" in change)


def test_the_command_prints_the_card(small_suite, cli):
    card = cli("eval", "supply", "last", "--json").json()
    assert [rung["opponent"]["name"] for rung in card["rungs"]] == ["random", "greedy"]
    assert np.isfinite([card["rating"], card["low"], card["high"]]).all()
    shown = cli("eval", "supply", "last").out
    assert f"Rating {card['rating']:,.0f}" in shown
    assert "Time a move" in shown
    assert "Never used: buy" in cli("eval", "supply", "last", "--games", 100).out


def test_a_small_card_does_not_claim_that_a_move_is_never_used(small_suite, cli):
    card = report_card("supply", "last", games=98)
    assert (card.unused_moves, card.unused_moves_known) == ({}, False)
    assert "cannot tell from so few games; --games 100" in cli("eval", "supply", "last").out


def unused_moves(game, agent):
    rules = Ruleset(game)
    return habits.unused_moves(rules, decisions_of(rules, agent, "random", 30))


def test_a_verb_that_is_never_used_is_named_once_without_its_cards():
    assert [move for move in unused_moves("supply", "last") if "buy" in move] == ["buy"]


def test_a_suit_that_is_never_bought_is_named():
    def heartless(observations, masks):
        return (np.random.default_rng(len(masks)).random(masks.shape) * masks * allowed).argmax(1)

    rules = Ruleset("supply")
    names = rules.game.move_names
    allowed = np.array([not (name.startswith("buy") and name.endswith("H")) for name in names])
    unused = unused_moves("supply", heartless)
    assert "buy hearts" in unused
    assert not {"buy", "buy diamonds"} & set(unused)


def test_a_random_player_uses_every_verb(game):
    assert not [move for move in unused_moves(game, "random") if " " not in move]


@pytest.mark.parametrize("name", ["greedy", "first"])
def test_where_every_endgame_is_quick_the_blunders_are_all_that_there_are(name):
    rules = Ruleset("survive", {"hand_size": 2, "ranks": 6})
    made = list(decisions_of(rules, name, "greedy", 100))
    decisions, blunders = habits.count_blunders(
        EndgameSolver.for_rules(rules, ENDGAME_POSITIONS), made
    )
    assert (decisions, blunders) == habits.count_blunders(
        EndgameSolver.for_rules(rules, 10**8), made
    )
    assert 0 < blunders < decisions
