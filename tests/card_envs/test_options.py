"""Bad games, options and presets are refused with the valid ones; good ones are read as typed."""

import inspect

import numpy as np
import pytest

from card_agents.gymnasium_envs import CardVectorEnv
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, CardEnvsError, Table
from card_envs.adapters.gymnasium.base import GymnasiumBase
from card_envs.adapters.pettingzoo.base import PettingZooBase
from card_envs.ruleset import Ruleset
from card_envs.toolkit import Option
from tests.card_envs.playouts import GAMES, REFERENCES

RANGES = {
    "survive": {"players": (2, 6), "hand_size": (1, 7), "common_places": (1, 4), "ranks": (2, 13)},
    "supply": {
        **dict.fromkeys(("ace_value", "jack_value", "queen_value", "king_value"), (0, 20)),
        "king_heal": (0, 20),
        "special_cost": (1, 40),
        "health": (1, 200),
        "max_turns": (1, 10_000),
    },
}


@pytest.fixture(params=["Table", "Batch"])
def make(request):
    return Table if request.param == "Table" else lambda game, **rules: Batch(game, 2, **rules)


@pytest.mark.parametrize("game", ["poker", "", None])
def test_an_unknown_game_lists_the_games(make, game):
    with pytest.raises(CardEnvsError, match="survive, supply"):
        make(game)


@pytest.mark.parametrize(
    ("game", "typed", "meant"), [("survive", "player", "players"), ("supply", "helth", "health")]
)
def test_a_misspelt_option_suggests_the_right_one_and_lists_all(make, game, typed, meant):
    with pytest.raises(CardEnvsError, match=f"'{typed}'; did you mean '{meant}'") as error:
        make(game, **{typed: 3})
    assert all(name in str(error.value) for name in REFERENCES[game].DEFAULTS)


def test_another_games_preset_lists_this_games(make):
    with pytest.raises(CardEnvsError, match=r"'tweaks'.*same_suit"):
        make("survive", preset="tweaks")


@pytest.mark.parametrize(
    ("game", "name"), [(game, name) for game in GAMES for name in RANGES[game]]
)
def test_an_option_takes_its_range_and_no_more(game, name):
    low, high = RANGES[game][name]
    room = {"hand_size": 1} if name == "ranks" else {}
    for value in (low, high):
        assert Table(game, **room, **{name: value}).position()["rules"][name] == value
    for value in (low - 1, high + 1):
        with pytest.raises(CardEnvsError, match=f"{name}.* {low} to {high:,}, not {value}"):
            Table(game, **room, **{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("health", value) for value in (2.5, True, None, "many", [3], float("nan"))),
        *(("jokers", value) for value in (2, None, "maybe", [])),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(make, name, value):
    with pytest.raises(CardEnvsError, match=name):
        make("supply", **{name: value})


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("health", "12", 12),
        ("health", np.int8(12), 12),
        ("jokers", "False", False),
        ("jokers", np.True_, True),
    ],
)
def test_values_from_text_or_numpy_become_plain(make, name, value, read):
    found = make("supply", **{name: value}).rules[name]
    assert (found, type(found)) == (read, type(read))


@pytest.mark.parametrize(
    "maker", [Table, Batch, PettingZooBase, GymnasiumBase, CardVectorEnv, CardVecEnv]
)
def test_an_option_that_a_keyword_would_shadow_gives_a_warning(maker):
    parameters = inspect.signature(maker.__init__).parameters.values()
    for name in [
        "preset",
        *(p.name for p in parameters if p.name != "self" and p.kind != p.VAR_KEYWORD),
    ]:
        with pytest.warns(UserWarning, match=f"the option '{name}' cannot be set"):
            Option(name, 1, "", 1, 5)


def test_rule_sets_of_different_games_differ_though_their_options_are_the_same():
    leduc, blackjack = Ruleset("leduc"), Ruleset("blackjack")
    assert dict(leduc) == dict(blackjack)
    assert len({leduc, Ruleset("leduc"), blackjack}) == 2
    assert leduc == leduc.public == {}
