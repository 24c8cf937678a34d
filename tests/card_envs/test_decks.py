"""Named cards, copies, and the order in which cards are shown."""

import json
from collections import Counter

import pytest

from card_envs import CardEnvsError, Table, check_game
from card_envs.engine.cards import FULL_DECK
from card_envs.engine.deck import Deck
from card_envs.seam import viewpoint_of
from card_experiments.common.typed_moves import find_move
from tests.card_envs import kinds


def with_a_wild_card():
    tables = (Table(kinds.signs(), seed=seed) for seed in range(20))
    return next(table for table in tables if "Wild" in table.view(0)["players"][0]["hand"])


@pytest.mark.slow
def test_a_deck_of_64_kinds_with_copies_passes_every_check():
    assert check_game(kinds.signs(), 3).games == 3


def test_the_whole_deck_is_dealt_and_a_position_names_its_cards():
    position = json.loads(json.dumps(Table(kinds.signs(), seed=0).position()))
    hands = [card for player in position["players"] for card in player["hand"]]
    assert Counter(hands + position["stock"]) == kinds.DECK
    position["stock"][0] = "wild" if position["stock"][0] != "Wild" else "c0"
    with pytest.raises(CardEnvsError, match=r"appears (twice|4 times)"):
        Table.from_position(position)


def test_a_named_card_is_played_in_any_letter_case_and_observed_by_name():
    table = with_a_wild_card()
    assert (
        table.decode(table.observe(0))["players"][0]["hand"] == table.view(0)["players"][0]["hand"]
    )
    table.play("ROCK")
    assert find_move("sh WILD", table.legal_moves()) == "show Wild"
    table.play(" show wild")
    assert table.history()[-1] == (0, "show Wild")
    assert "Wild" in table.render("svg", 1) and "Wild" in table.render("text", 1)


def test_a_card_that_shows_twice_is_clicked_in_the_hand():
    position = with_a_wild_card().position()
    [holder, *_] = (
        p["hand"]
        for p in (*position["players"][1:], {"hand": position["stock"]})
        if "Wild" in p["hand"]
    )
    plain = viewpoint_of(Table.from_position(position), 0).scene()
    holder.remove("Wild")
    position["players"][0]["shown"] = "Wild"
    twice = viewpoint_of(Table.from_position(position), 0).scene()
    [[one], [other]] = ([t.area.x for t in s.targets if t.key == "Wild"] for s in (plain, twice))
    assert one == other


def test_standard_names_keep_their_numbers_and_several_decks_multiply():
    deck = Deck.declared({"ts": 2, "AH": 1}, decks=2)
    assert deck.counted() == {9: 4, 13: 2} and deck.is_standard


def test_ranks_are_shown_in_the_declared_order():
    deck = Deck.declared(FULL_DECK, rank_order="j q k t a")
    shown = deck.in_shown_order(["AS", "2H", "10S", "KS", "9S"])
    assert shown == ["9S", "KS", "10S", "AS", "2H"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([{"Draw Two": 2}], "one word"),
        ([{"Guard": 1, "guard": 1}], "two cards called 'guard'"),
        ([{"Guard": 0}], "the copies of Guard"),
        ([{f"C{n}": 1 for n in range(65)}], "1 to 64 different cards"),
        ([FULL_DECK, 20], "at most 1,000 cards"),
        ([{"Guard": 5}, 1, "A 2"], "rank_order needs standard cards"),
        ([FULL_DECK, 1, "A a"], "a rank twice"),
        ([FULL_DECK, 1, "11"], "unknown rank '11'"),
    ],
)
def test_a_wrong_deck_is_refused(arguments, named):
    with pytest.raises(CardEnvsError, match=named):
        Deck.declared(*arguments)
