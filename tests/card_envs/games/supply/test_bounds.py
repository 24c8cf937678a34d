"""The extremes of Supply that legal play reaches and random play never does."""

import pytest

from card_envs import Table
from tests.positions import play_all, supply_position
from tests.reference.cards import RANKS

HEARTS = [rank + "H" for rank in RANKS]
ALL_20 = dict.fromkeys(("ace_value", "jack_value", "queen_value", "king_value"), 20)


def played_out(hand, deck=(), **options):
    """A table on which seat 0 has played all these cards, against a barrier."""
    table = supply_position(hands=[hand, []], decks=[deck, []], barriers=[[], [["2H"]]], **options)
    play_all(table, *(f"play {card}" for card in [*hand, *deck]))
    return table


def most_legal_moves():
    return supply_position(
        phase="spend",
        played=["10S", "10D"],
        barriers=[[], [[heart] for heart in HEARTS]],
        row=["5S", "6S", "7C", "8D", "9D"],
        supply=["2D"],
    )


def seven_played_cards():
    return played_out(["QS", "QC", "QD", "QH", "2S"], ["3S", "4S"])


def most_money(**options):
    return played_out(["QS", "QC", "KS", "KC", "JS" if options else "10S"], **options)


def most_attack(**options):
    return played_out(["QD", "KD", "JD", "AD"] if options else ["QD", "KD", "10D", "9D"], **options)


def widest_row():
    return supply_position(
        phase="spend",
        played=["10S", "10D"],
        barriers=[[], [[heart] for heart in HEARTS]],
        row=["5S", "6S", "7C", "8D", "9D", "3D", "4D"],
        supply=["2D"],
        row_size=7,
    )


def fullest_hand():
    return supply_position(hands=[HEARTS[:7], HEARTS[7:]], hand_size=7, plays=5)


def richest_turn():
    """Nine cards played, with seat 1's bonus on top."""
    hand, deck = ["QS", "QC", "QD", "QH", "KS", "KC", "JS"], ["JC", "10S"]
    table = supply_position(
        hands=[[], hand],
        decks=[[], deck],
        barriers=[[["2H"]], []],
        to_move=1,
        money=20,
        **{"hand_size": 7, "plays": 5, "bonus_money": 20, **ALL_20},
    )
    play_all(table, *(f"play {card}" for card in [*hand, *deck]))
    return table


def test_the_bounds_under_house_rules():
    assert len(widest_row().legal_moves()) == widest_row().action_mask(0, "moves").sum() == 22
    position = richest_turn().position()
    assert (len(position["played"]), position["money"]) == (9, 150)
    table = played_out(["QD", "KD", "JD", "10D", "9D", "AD"], hand_size=7, plays=5, **ALL_20)
    assert table.position()["attack"] == 99


def test_twenty_legal_moves():
    assert len(set(most_legal_moves().legal_moves())) == 20


def test_thirteen_barriers():
    table = supply_position(
        phase="spend", played=["KH"], barriers=[[[heart] for heart in HEARTS[:-1]], []]
    )
    assert sorted(play_all(table, "end")["players"][0]["barriers"]) == sorted([h] for h in HEARTS)


def test_the_strongest_barrier_is_beyond_any_attack():
    table = supply_position(
        phase="spend",
        played=["QD", "KD", "JD", "AD"],
        barriers=[[], [HEARTS]],
        merge_barriers=True,
        **ALL_20,
    )
    assert table.legal_moves() == ["end"]


def test_seven_played_cards():
    position = seven_played_cards().position()
    assert (len(position["played"]), position["phase"]) == (7, "spend")


@pytest.mark.parametrize(("options", "money", "attack"), [({}, 50, 39), (ALL_20, 100, 80)])
def test_the_most_money_and_attack(options, money, attack):
    assert most_money(**options).position()["money"] == money
    assert most_attack(**options).position()["attack"] == attack


@pytest.mark.parametrize(
    ("options", "health"),
    [({}, 1_530), ({"health": 200, "king_heal": 20, "max_turns": 10_000}, 300_200)],
)
def test_three_kings_every_turn(options, health):
    table = supply_position(
        hands=[["KS", "KC", "KD"], []], barriers=[[], [["9H", "10H"]]], **options
    )
    while table.to_move is not None:
        table.play(table.legal_moves()[0])
    position = table.position()
    assert position["players"][0]["health"] == health
    assert Table.from_position(position).position() == position


@pytest.mark.parametrize(
    "table",
    [
        most_legal_moves,
        seven_played_cards,
        lambda: most_money(**ALL_20),
        lambda: most_attack(**ALL_20),
        widest_row,
        fullest_hand,
        richest_turn,
    ],
    ids=["moves", "played", "money", "attack", "row", "hand", "bonus"],
)
def test_extreme_positions_open_again(table):
    position = table().position()
    assert Table.from_position(position).position() == position
