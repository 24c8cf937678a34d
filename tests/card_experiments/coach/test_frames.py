import pandas as pd
import pytest

import card_agents
from card_envs import CardEnvsError, Table
from card_experiments.analysis import chances, mistakes, move_chances, win_curve
from tests.positions import survive_position


def last_card():
    """Keeping the last card wins 5-3, and anything else loses."""
    return survive_position(common=["9H"], hands=[["5H"], []], pools=[[], ["3H"]])


def played(start, agent):
    table, player, moves = start.copy(), card_agents.load(agent, start.game), []
    while table.to_move is not None:
        moves.append(player.choose(table))
        table.play(moves[-1])
    return table, moves


def test_each_move_gets_the_chance_that_it_leads_to():
    found = move_chances(last_card(), playouts=50).set_index("move")
    assert found.index[0] == "keep 5H"
    assert found["chance"].to_dict() == {
        "keep 5H": 1,
        "discard 5H": 0,
        "common 5H": 0,
        "common 5H over 9H": 0,
    }
    assert found.low.equals(found.high) and found.attrs["judge"] == "the solver"
    guessed = move_chances(last_card(), playouts=50, solver=False)
    assert (guessed.low < guessed.high).all() and guessed.attrs["judge"] == "ppo"


def test_the_interval_covers_a_chance_known_exactly():
    # Whoever draws the 9H keeps it and wins, and either player is as likely to.
    table = survive_position(
        common=["KH"], hands=[["5H"], []], draw_pile=["2S", "9H"], one_card_per_turn=True
    )
    found = (move_chances(table, agent="first", seed=seed, solver=False) for seed in range(40))
    rows = pd.DataFrame(frame.set_index("move").loc["keep 5H"] for frame in found)
    assert ((rows.low < 0.5) & (rows.high > 0.5)).sum() >= 35 and (
        rows.high - rows.low < 0.08
    ).all()


def test_chances_ignore_what_the_mover_cannot_see(game):
    table = Table(game, seed=3)
    pd.testing.assert_frame_equal(
        move_chances(table, playouts=20), move_chances(table.redeal(0, seed=9), playouts=20)
    )


def test_the_curve_ends_at_the_result(game):
    start = Table(game, seed=2)
    end, moves = played(start, "greedy")
    curve = win_curve(start, moves, seat=1, playouts=10)
    assert list(curve["move"][1:]) == moves
    assert list(curve.iloc[-1][["chance", "low", "high"]]) == [(end.returns()[1] + 1) / 2] * 3
    assert start.position() == Table(game, seed=2).position()


def test_a_list_of_tables_gives_the_same_curve():
    start = last_card()
    end = start.copy()
    end.play("keep 5H")
    assert win_curve([start, end], ["KEEP 5h"]).equals(win_curve(start, ["keep 5H"]))


def test_a_thrown_win_is_the_largest_mistake():
    (found,) = mistakes(last_card(), ["discard 5H"]).to_dict("records")
    assert (found["step"], found["seat"], found["better"]) == (0, 0, "keep 5H")
    assert found["loss"] == 1 and found["low"] > 0.9


@pytest.mark.parametrize("moves", [["keep 5H"], []])
def test_the_best_play_has_no_mistakes(moves):
    assert mistakes(last_card(), moves).empty


def test_mistakes_of_a_whole_game_come_largest_first():
    start = Table("survive", seed=1, preset="same_suit")
    moves = played(start, "random")[1]
    found = mistakes(start, moves, top=3, playouts=40)
    assert 1 <= len(found) <= 3 and found["loss"].is_monotonic_decreasing
    assert [moves[step] for step in found["step"]] == list(found["move"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: move_chances("survive"), "expected a Table"),
        (lambda: move_chances(last_card(), playouts=0), "playouts must be"),
        (lambda: move_chances(last_card(), playouts=10**7, solver=False), "the limit is"),
        (lambda: move_chances(played(last_card(), "first")[0]), "game is over"),
        (lambda: win_curve(last_card(), ["keep 2S"]), "move 1: 'keep 2S' is not"),
        (lambda: win_curve(last_card(), "keep 5H"), "a list of move names"),
        (lambda: win_curve([last_card()], ["keep 5H"]), "need 2 tables"),
        (lambda: win_curve(last_card(), [], seat=2), "seat must be"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(CardEnvsError, match=message):
        call()


def test_edited_positions_are_compared_on_the_same_luck():
    tables = [Table("supply", seed=seed) for seed in range(3)]
    weakened = [table.position() for table in tables]
    for position in weakened:
        position["players"][1]["health"] = 1
    before, after = chances(tables), chances(map(Table.from_position, weakened))
    assert (after["chance"] > before["chance"]).all()
