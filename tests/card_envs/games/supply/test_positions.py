"""Supply positions: what is read as typed, and what is refused with its cause."""

import pytest

from card_envs import CardEnvsError, Table
from tests.positions import play_all, supply_position

HANDS = [["10S", "2S"], ["2C"]]


def position_with(player=None, **changes):
    position = supply_position(hands=HANDS, row=["joker1"], jokers=True).position()
    position["players"][0].update(player or {})
    return {**position, **changes}


@pytest.mark.parametrize("name", ["10s", "TS", "ts", "10♠", "T♤", "10♠\ufe0f"])
def test_names_are_read_as_people_type_them(name):
    player = {"hand": [name, "2♠"], "known": ["2s", name]}
    position = position_with(player, game="Supply", phase="PLAY", row=["Joker1"])
    assert Table.from_position(position).position() == position_with()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"row": []}, "missing: joker1"),
        ({"played": ["2C"]}, r"2C appears twice: in players\[1\].hand and in played"),
        ({"supply": ["joker3"]}, "supply has an unknown card 'joker3'"),
        ({"supply": ["AS"]}, "AS in supply is not in play"),
        ({"rules": {}}, "joker1 in row is not in play"),
        ({"players": []}, "players must have 2 entries"),
        ({"players": [[], []]}, r"players\[0\] must be an object"),
        ({"player": {"helth": 3}}, "'helth'; did you mean 'health'"),
        ({"player": {"health": 2.5}}, r"players\[0\].health"),
        ({"player": {"health": 2**40}}, r"players\[0\].health"),
        ({"player": {"jacks": -1}}, r"players\[0\].jacks"),
        ({"player": {"known": ["2C"]}}, "known has cards that are not in the hand: 2C"),
        ({"player": {"barriers": ["2H"]}}, "barriers must be a list"),
        ({"phase": "buy"}, "unknown phase 'buy'.*spend"),
        ({"phase": "over"}, "to_move"),
        ({"to_move": None}, "to_move"),
        ({"to_move": 2}, "to_move .* 0 to 1"),
        ({"turn": 201}, "turn .* 0 to 200"),
        ({"plays_left": 4}, "plays_left"),
        ({"money": -1}, "money"),
        ({"money": 101}, "money"),
        ({"attack": 81}, "attack"),
        ({"row_scrapped": "no"}, "row_scrapped"),
    ],
)
def test_a_malformed_position_names_its_cause(changes, cause):
    with pytest.raises(CardEnvsError, match=cause):
        Table.from_position(position_with(**changes))


DIAMONDS = [f"{number}D" for number in range(2, 11)]
OVER = {"phase": "over", "to_move": None}


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"hands": [DIAMONDS[:6], []]}, "hand has more than 5"),
        ({"row": DIAMONDS[:6]}, "row has more than 5"),
        ({"phase": "spend", "played": DIAMONDS[:8]}, "played"),
        ({"barriers": [[["2D"]], []]}, "hearts"),
        ({"barriers": [[[]], []]}, "hearts"),
        ({"barriers": [[["2H"], ["3H"]], []], "merge_barriers": True}, "merge_barriers"),
        ({"healths": [30, 0]}, "health above 0"),
        ({"turn": 200}, "max_turns"),
        ({"hands": [[], ["2C"]]}, "'play' needs a card"),
        ({"plays_left": 0}, "'play' needs plays_left"),
        ({"jacks": [1, 0]}, "'play' needs jacks"),
        ({"phase": "discard"}, "'discard' needs jacks"),
        ({"phase": "discard", "jacks": [1, 0], "played": ["3S"]}, "'discard' needs .* played"),
        ({"phase": "scrap"}, "'scrap' needs an Ace"),
        ({"phase": "pick", "played": ["JS"]}, "'pick' needs the option jack_picks"),
        ({"phase": "pick", "jack_picks": True}, "'pick' needs a Jack"),
        (
            {"phase": "pick", "jack_picks": True, "played": ["JS"], "hands": [[], []]},
            "opponent's hand",
        ),
        ({"phase": "spend", "plays_left": 1}, "'spend' needs plays_left"),
        ({"phase": "spend", "played": ["5D"], "attack": 5}, "'spend' needs attack"),
        (OVER, "both players have health"),
        ({**OVER, "healths": [0, -1]}, "both players' health"),
    ],
)
def test_an_impossible_position_names_its_cause(position, cause):
    with pytest.raises(CardEnvsError, match=cause):
        supply_position(**{"hands": HANDS, **position})


@pytest.mark.parametrize(
    ("card", "position"),
    [
        ("10S", {"money": 100}),
        ("10D", {"attack": 80}),
        ("JS", {"jacks": [0, 4]}),
    ],
    ids=["money", "attack", "jacks"],
)
def test_a_position_at_a_limit_is_refused_or_leads_to_one_that_opens_again(card, position):
    try:
        table = supply_position(hands=[[card, "2S"], []], **position)
    except CardEnvsError:
        return
    later = play_all(table, f"play {card}")
    assert Table.from_position(later).position() == later


def test_a_harmless_unreachable_position_plays_on():
    table = supply_position(hands=HANDS, healths=[500, 1], barriers=[[["KH"]], []], turn=0)
    assert play_all(table, "play 10S", "play 2S", "end")["to_move"] == 1
