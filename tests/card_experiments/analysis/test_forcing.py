import pandas as pd
import pytest

from card_envs import CardEnvsError
from card_experiments.analysis import card_values, compare_moves, estimate, record
from card_experiments.arena import transcripts
from card_experiments.evaluation import evaluate

CHOICES = [
    ("survive", "keep", {"discard"}),
    ("survive", "keep another", {"end"}),
    ("supply", "buy", {"end"}),
    ("supply", "scrap", {"skip"}),
    ("supply", "scrap row", {"end"}),
]


@pytest.mark.parametrize(("name", "choice", "instead"), CHOICES)
def test_both_forced_moves_are_legal_where_a_trial_stands(name, choice, instead):
    options = {"special_cost": 5} if name == "supply" else {}
    trials = card_values(name, choice, agent="random", games=6, playouts=1, **options)
    recording = record(name, "random", games=6, **options)
    assert set(trials["instead_verb"]) == instead
    assert not trials.duplicated(["game", "move"]).any()
    for trial in trials.iloc[:: len(trials) // 5 + 1].itertuples():
        assert {trial.move, trial.instead} <= set(
            recording.table(trial.game, trial.step).legal_moves()
        )


def test_a_planted_value_is_found_and_a_blank_card_has_none():
    trials = card_values(
        "supply", agent="greedy", games=600, jokers=True, special_cost=5, queen_value=20
    )
    values = estimate(trials, "gain", "card").set_index("card")
    assert values["low"]["QD"] > 0.1
    assert values["low"]["joker1"] < 0 and values["high"]["joker1"] < values["low"]["QD"]


def test_values_do_not_depend_on_batches(game, monkeypatch):
    whole = card_values(game, agent="random", games=5, playouts=1)
    monkeypatch.setattr(transcripts, "MOVES_AT_ONCE", 150)
    pd.testing.assert_frame_equal(card_values(game, agent="random", games=5, playouts=1), whole)


def test_a_choice_that_never_arises_gives_no_trials():
    trials = card_values("survive", "keep another", games=2, one_card_per_turn=True)
    assert trials.empty and estimate(trials, "gain", "rank").empty


def test_the_gains_of_an_agents_moves_add_up_to_its_lead():
    rules = {"health": 8, "max_turns": 30}
    trials = compare_moves("supply", "greedy", "random", games=600, playouts=1, **rules)
    total = estimate(trials.groupby("game")[["gain"]].sum(), "gain").iloc[0]
    lead = evaluate("supply", "greedy", "random", games=4000, workers=1, **rules).score - 0.5
    assert 0 < total.low < lead < total.high
    assert set(trials["seat"]) == {0, 1}


def test_in_a_game_for_points_a_gain_is_a_chance_and_the_return_has_its_own_column():
    """`first` checks or folds, so it loses its ante to any raise, and else half of the pots."""
    trials = compare_moves("leduc", "last", "first", games=1000, playouts=1)
    totals = trials.groupby("game")[["gain", "return_gain"]].sum()
    for column, lead in (("gain", 0.5), ("return_gain", 1)):
        total = estimate(totals, column).iloc[0]
        assert 0.8 * lead < total.low < lead < total.high < 1.2 * lead


def test_an_agent_without_luck_never_differs_from_itself(game):
    trials = compare_moves(game, "first", "first", games=2)
    assert len(trials) and not trials["differ"].any() and not trials["gain"].any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"choice": "keep"}, "Choose from: buy"), ({"playouts": 0}, "playouts must be")],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(CardEnvsError, match=message):
        card_values("supply", **arguments)
