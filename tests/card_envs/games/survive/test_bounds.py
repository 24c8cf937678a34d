"""The largest positions of Survive!."""

import pytest

from tests.positions import play_all, survive_position

HEARTS = ["AH", "2H", "3H", "4H", "5H", "6H", "7H", "8H"]


@pytest.mark.parametrize(("hand_size", "most"), [(5, 36), (7, 48)])
@pytest.mark.parametrize("common", [["KH", "KS", "KD"], ["KH", "KS", "KD", "KC"]])
def test_the_most_legal_moves(hand_size, most, common):
    hands = [HEARTS[: hand_size + 1], ["4C"]]
    table = survive_position(common=common, hands=hands, hand_size=hand_size)
    assert len(set(table.legal_moves())) == most


def test_the_longest_turn():
    table = survive_position(common=["KH"], hands=[HEARTS, ["4C"]], hand_size=7)
    assert play_all(table, *(f"keep {card}" for card in HEARTS[:-1]))["cards_played"] == 7
    assert play_all(table, "keep 8H")["to_move"] == 1
