"""Masks, action ids and move names agree with each other and with the rules."""

import numpy as np
import pytest

from card_envs import IllegalMoveError
from tests.card_envs.games.supply.test_bounds import most_legal_moves
from tests.card_envs.games.survive.test_bounds import HEARTS
from tests.card_envs.playouts import ENCODINGS, EVERY_SITUATION, sample_tables
from tests.positions import play_all, supply_position, survive_position


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_an_id_is_accepted_exactly_when_the_mask_allows_it(game, situation):
    for table in sample_tables(game, situation)[:2]:
        before = table.position()
        for action in np.flatnonzero(~table.action_mask(table.to_move or 0)):
            with pytest.raises(IllegalMoveError):
                table.play(action)
        assert table.position() == before
    for table in sample_tables(game, situation):
        allowed = np.flatnonzero(table.action_mask(table.to_move or 0))
        for action, move in zip(allowed, table.legal_moves(), strict=True):
            assert table.action_id(move) == action
            assert play_all(table.copy(), action) == play_all(table.copy(), move)


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_only_the_mover_has_a_mask_and_rows_of_moves(game, situation):
    for table in sample_tables(game, situation):
        for seat in range(table.players):
            legal = len(table.legal_moves()) if seat == table.to_move else 0
            assert [table.action_mask(seat, name).sum() for name in ENCODINGS] == [legal, legal]
            assert table.action_mask(seat, "moves")[:legal].all()
            rows = table.decode(table.observe(seat, "moves"), "moves")["moves"]
            assert all(row["verb"] is not None for row in rows[:legal])
            assert not any(np.any(value) for row in rows[legal:] for value in row.values())


def test_the_moves_encoding_has_a_row_for_each_of_the_most_legal_moves():
    common = ["KH", "KS", "KD", "KC"]
    survive = survive_position(common=common, hands=[HEARTS, ["4C"]], hand_size=7)
    assert survive.action_mask(0, "moves").sum() == 48
    assert most_legal_moves().action_mask(0, "moves").sum() == 20


def test_survive_ids_are_as_documented():
    table = survive_position(common=["9H", "4S"], hands=[["2H", "KC"], ["4C"]])
    moves = ["keep 2H", "discard KC", "common 2H over 4S", "common 2H over 9H", "common 2H"]
    assert [table.action_id(move) for move in moves] == [14, 103, 118, 170, 222]
    table.play("keep 2H")
    assert table.action_id("end") == 312


def test_supply_ids_are_as_documented():
    def id_of(move, **position):
        return supply_position(jokers=True, **position).action_id(move)

    assert id_of("discard 2S", phase="discard", jacks=[1, 0], hands=[["2S"], []]) == 1
    assert id_of("play joker2", hands=[["joker2"], []]) == 107
    ace = {"phase": "scrap", "played": ["AD"], "hands": [["AH"], []]}
    assert (id_of("scrap AH", **ace), id_of("skip", **ace)) == (121, 283)
    jack = {"phase": "pick", "played": ["JS"], "hands": [[], ["2S"]], "jack_picks": True}
    assert id_of("pick 2S", **jack) == 163
    moves = ["buy 5S", "break AH", "break KH", "scrap row", "end"]
    assert [most_legal_moves().action_id(move) for move in moves] == [220, 270, 282, 284, 285]
