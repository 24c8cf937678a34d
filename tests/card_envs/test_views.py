import pytest

from card_envs import CardEnvsError, Table
from tests.scenes import VARIANTS, random_game

SURVIVE = {"game": "survive", "hands": ["7h 10s 2c", 5], "common": "9h", "pools": ["3h", ""]}
SUPPLY = {
    "game": "supply",
    "players": [{"hand": "9d 2s", "unseen": "5h"}, {"hand": 3, "deck": 2, "barriers": "4h 6h"}],
    "played": "3s 4s 7d",
    "row": "2d 3d 8s kh 5c",
}


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_from_view_is_the_inverse_of_view(game, options):
    tables = random_game(game, **options)[0]
    owing = [table for table in tables if table.position().get("pair_for")]
    for number, table in enumerate([*tables[::7], tables[-1], *owing]):
        for seat in range(2):
            assert Table.from_view(table.view(seat), seed=number).view(seat) == table.view(seat)
        assert Table.from_view(table.position()).position() == table.position()


@pytest.mark.parametrize("view", [SURVIVE, SUPPLY])
def test_the_seed_deals_the_hidden_cards(view):
    first, again, other = (Table.from_view(view, seed).position() for seed in (1, 1, 2))
    assert first == again != other


def test_a_survive_view_leaves_out_what_follows():
    view = Table.from_view(SURVIVE).view(0)
    assert view["hands"] == [["10S", "7H", "2C"], [None] * 5]
    assert (view["to_move"], len(view["draw_pile"]), view["discards"]) == (0, 42, [])
    assert len(Table.from_view({**SURVIVE, "draw_pile": 12}).view(0)["discards"]) == 30
    three = Table.from_view({"Game": "Survive!", "HANDS": [5, ["Ah, T♠", "2c"], "? ?"]})
    assert (three.players, three.to_move, len(three.position()["hands"][2])) == (3, 1, 2)


def test_the_last_hand_follows_from_the_rest():
    view = {"game": "survive", "rules": {"ranks": 2, "hand_size": 2}, "hands": ["as 2s", None]}
    table = Table.from_view({**view, "draw_pile": 0, "discards": "ah 2h ad 2d"})
    assert table.position()["hands"][1] == ["AC", "2C"]


def test_a_supply_view_leaves_out_what_follows():
    for seed in range(5):
        found = Table.from_view(SUPPLY, seed).position()
        turn = [found[key] for key in ("to_move", "phase", "money", "attack", "plays_left")]
        assert turn == [0, "spend", 7, 7, 0]
        mine, theirs = found["players"]
        assert (mine["deck"], theirs["barriers"], theirs["health"]) == (
            ["5H"],
            [["4H"], ["6H"]],
            30,
        )
        assert {"2C", "3C", "4C"} < {*theirs["hand"], *theirs["deck"]}


def test_the_opening_of_supply_needs_only_the_hands_and_the_row():
    dealt = Table("supply", seed=1).view(0)
    typed = {"game": "supply", "players": [{"hand": "2s 3s 4s"}, {"hand": 3}], "row": dealt["row"]}
    assert Table.from_view(typed).view(0) == dealt


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({**SURVIVE, "discards": "7H"}, r"7H appears twice: in hands\[0\] and in discards"),
        ({**SURVIVE, "common": "9h 9h"}, "9H appears twice"),
        ({**SURVIVE, "draw_pile": 50}, r"47 cards are named nowhere.* 55 \(5 in hands\[1\], 50 in"),
        ({**SURVIVE, "draw_pile": 3, "discards": "4s"}, "counts do not add up: 46 cards"),
        ({**SURVIVE, "common": "9x"}, "common has an unknown card '9x'"),
        ({**SURVIVE, "hands": ["7h", -1]}, r"number of cards in hands\[1\] must be"),
        ({**SURVIVE, "hands": ["7h", 9]}, r"hands\[1\] has 9 cards"),
        ({**SURVIVE, "hands": ["7h", {}]}, r"hands\[1\] must be like"),
        ({**SURVIVE, "hands": ["7h", None]}, "give its number of cards"),
        ({**SURVIVE, "hands": ["7h", "8h"]}, "lacks 'to_move'"),
        ({**SURVIVE, "hands": "7h"}, "hands must be a list"),
        ({**SURVIVE, "discards": "2s " * 10**5}, "more cards than a deck"),
        ({**SURVIVE, "discard": "4s"}, "did you mean 'discards'"),
        ({**SURVIVE, "rules": {"ranks": 5}}, r"7H in hands\[0\] is not in play"),
        ({**SUPPLY, "scrap": "9d"}, r"9D appears twice: in players\[0\].hand and in scrap"),
        ({**SUPPLY, "players": [{"hand": "9d"}, {"hand": 3, "unseen": "2c"}]}, "do not add up"),
        ({**SUPPLY, "phase": "play"}, "impossible phase"),
        ({"hands": []}, "lacks 'game'"),
        ("7h", "must be an object"),
    ],
)
def test_a_wrong_view_is_refused_with_the_cause(view, message):
    with pytest.raises(CardEnvsError, match=message):
        Table.from_view(view)
