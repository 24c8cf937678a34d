"""Survive! positions: what is read as typed, and what is refused with its cause."""

import pytest

from card_envs import CardEnvsError, Table
from tests.positions import play_all, survive_position

HANDS = [["10H", "2S"], ["4C"]]


def position_with(**changes):
    table = survive_position(hands=HANDS, common=["KH"], draw_pile=["5D", "6D"])
    return {**table.position(), **changes}


@pytest.mark.parametrize("name", ["10h", "TH", "th", "10♥", "T♡", "10♥\ufe0f", " 10H "])
def test_cards_are_read_as_people_type_them(name):
    position = position_with(hands=[[name, "2♠"], ["4♣"]], draw_pile=["5♦", "6d"])
    assert Table.from_position(position).position() == position_with()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hands": [["10H"], ["4C"]]}, "missing: 2S"),
        ({"common": ["KH", "2S"]}, r"2S appears twice: in hands\[0\] and in common"),
        ({"common": ["KH", "kh"]}, "KH appears twice"),
        ({"common": ["KH", "1H"]}, "common has an unknown card '1H'"),
        ({"common": ["KH", 7]}, "common has an unknown card 7"),
        ({"common": ["KH", "joker1"]}, "joker1 in common is not in play"),
        ({"rules": {"ranks": 12}}, "KH in common is not in play"),
        ({"common": "KH"}, "common must be a list"),
        ({"rules": {"players": 3}}, "hands must have 3 entries"),
        ({"pools": [[]]}, "pools must have 2 entries"),
        ({"to_move": 2}, "to_move .* 0 to 1"),
        ({"to_move": None}, "the game is not over"),
        ({"cards_played": -1}, "cards_played"),
        ({"cards_played": 300}, "cards_played"),
        ({"pair_for": "ZZ"}, "unknown card 'ZZ'"),
    ],
)
def test_a_malformed_position_names_its_cause(changes, cause):
    with pytest.raises(CardEnvsError, match=cause):
        Table.from_position(position_with(**changes))


PAIR = {"pair_to_change": True, "common": ["KH"], "pair_for": "KH", "cards_played": 1}


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"common": ["AS", "AH", "AD", "AC", "KH"]}, "5 cards, for 4 places"),
        ({"common": ["AS", "AH"], "common_places": 1}, "2 cards, for 1 place"),
        ({"common": ["AH", "KH"], "one_per_suit": True}, "one_per_suit"),
        ({"hand_size": 1, "to_move": 1}, r"hands\[0\] has 2 cards"),
        ({"hand_size": 1, "cards_played": 1}, r"hands\[0\] has 2 cards"),
        ({"hands": [[], ["4C"]]}, "hand is empty"),
        ({"hands": [[], []], "to_move": None, "cards_played": 1}, "cards_played"),
        ({"one_card_per_turn": True, "cards_played": 1}, "one_card_per_turn"),
        ({**PAIR, "pair_to_change": False}, "pair_to_change"),
        ({**PAIR, "pair_for": "QH"}, "QH, which is not in common"),
        ({**PAIR, "cards_played": 0}, "cards_played"),
        ({**PAIR, "hands": [["2S"], []]}, "no supported card of lower rank"),
    ],
)
def test_an_impossible_position_names_its_cause(position, cause):
    with pytest.raises(CardEnvsError, match=cause):
        survive_position(**{"hands": HANDS, **position})


def test_a_harmless_unreachable_position_plays_on():
    table = survive_position(hands=HANDS, pools=[["KS"], ["3D"]])
    assert play_all(table, "discard 2S")["pools"] == [[], []]
