"""A user's game: its registration, and all that follows from it."""

import json
import pickle
import random
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

from card_envs import Batch, CardEnvsError, Table, load_game, register_game, toolkit
from card_envs.declaring.installed import register_installed_games
from card_envs.registry import GAMES
from card_envs.toolkit import Option, State, card_set, flag, number
from tests.card_envs import planted
from tests.conftest import LEDUC
from tests.positions import play_all
from tests.small_games import run_python, write_game

OH_HELL = Path(__file__).with_name("oh_hell.py")
TINY = """
from card_envs import register_game
from card_envs.toolkit import *
from tiny_helpers import start

class Tiny(State):
    total = number(0, 100)

def set_up(game):
    game.total = start()

register_game(
    "tiny", state=Tiny, moves=["stop"], set_up=set_up, legal=lambda game, move: True,
    play=lambda game, move: None, returns=lambda game, seat: 0,
)
"""


@pytest.fixture
def oh_hell():
    return load_game(OH_HELL)


def leduc_table(hands, board):
    position = Table("leduc", seed=0).position()
    for player, card in zip(position["players"], hands, strict=True):
        player["hand"] = card
    rest = {rank + suit for rank in "JQK" for suit in "SH"} - {*hands, board}
    return Table.from_position({**position, "deck": [board, *rest]})


@pytest.mark.parametrize(
    ("hands", "board", "moves", "returns"),
    [
        (["KS", "QS"], "JS", "call call call call", [1, -1]),
        (["KS", "JH"], "JS", "raise raise call raise raise call", [-13, 13]),
        (["KS", "KH"], "JS", "raise call call raise call", [0, 0]),
        (["KS", "JS"], "KH", "raise raise fold", [-3, 3]),
    ],
)
def test_leduc_pays_chips(leduc, hands, board, moves, returns):
    table = leduc_table(hands, board)
    play_all(table, *moves.split())
    assert (table.to_move, table.returns()) == (None, returns)


def test_leduc_has_its_936_information_states_within_200_lines(leduc):
    batch, seen = Batch(leduc, 4096, seed=0, dtype="uint8"), set()
    for _ in range(40):
        seen.update(map(bytes, batch.step(batch.random_actions()).observation))
    assert len(seen) == 936
    assert len(LEDUC.read_text().splitlines()) <= 200


def test_the_highest_return_wins(oh_hell):
    for seed in range(100):
        table, rng = Table(oh_hell, seed=seed, players=4), random.Random(seed)
        while table.to_move is not None:
            table.play(rng.choice(table.legal_moves()))
        second, best = sorted(table.returns())[-2:]
        if 0 < second < best:
            break
    assert 0 < second < best
    assert f". Seat {table.returns().index(best)} won (+{best:g})." in table.render("text")


def test_moves_with_cards_have_an_id_for_each_card_of_the_deck(oh_hell):
    table = Table(oh_hell, seed=0, preset="long")
    hand = table.position()["players"][0]["hand"]
    assert table.legal_moves() == [f"pass {card}" for card in hand] and len(hand) == 4
    assert table.action_mask(0).shape == (24 + 24 + 5,)
    rows = table.decode(table.observe(0, "moves"), "moves")["moves"]
    assert [row["card"] for row in rows] == [*([card] for card in hand), []]


def test_a_secret_move_is_heard_without_its_card(oh_hell):
    table, batch = Table(oh_hell, seed=0), Batch(oh_hell, 1, seed=0, keep_history=True)
    table.play(table.legal_moves()[0])
    batch.step(batch.random_actions())
    assert table.history() == batch.table(0).history() == [(0, "pass")]
    assert table.view(1)["players"][0]["passed"] is None
    assert table.view(1)["players"][1]["passed"] == ""


def test_the_default_redeal_is_even_and_forgets_the_truth(leduc):
    one, other = leduc_table(["KS", "QS"], "JS"), leduc_table(["KS", "JH"], "KH")
    redealt = [one.redeal(0, seed).position() for seed in range(500)]
    assert redealt[:20] == [other.redeal(0, seed).position() for seed in range(20)]
    cards, times = np.unique([p["players"][1]["hand"] for p in redealt], return_counts=True)
    assert "KS" not in cards and len(cards) == 5 and times.min() > 70


def test_a_view_opens_as_a_game_that_looks_the_same(oh_hell):
    table = Table(oh_hell, seed=1, players=5)
    table.play(table.legal_moves()[0])
    view = table.view(1)
    guess = Table.from_view(view, seed=3)
    assert guess.view(1) == view == table.view(1) and guess.position() != table.position()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"board": "KS"}, r"KS appears twice: in hand\[0\] and in board"),
        ({"board": "2C"}, "2C in board is not in play"),
        ({"deck": ["JS"]}, "missing: JH, QH, KH"),
        ({"raises": [0, 3]}, r"raises\[1\] must be a whole number from 0 to 2"),
        ({"raises": 1}, "raises must be a list"),
        ({"checked": [0, 1]}, "true or false"),
        ({"to_move": 2}, "to_move"),
        ({"chance": 5}, "hexadecimal"),
        ({"pot": 5}, "unknown key"),
    ],
)
def test_a_wrong_position_is_refused(leduc, change, named):
    with pytest.raises(CardEnvsError, match=named):
        Table.from_position(leduc_table(["KS", "QS"], "JS").position() | change)


def test_default_pictures_and_words_hide_what_a_seat_cannot_see(leduc):
    one, other = leduc_table(["KS", "QS"], "JS"), leduc_table(["KS", "JH"], "KH")
    for mode in ("ansi", "svg", "text", "rgb_array"):
        assert np.array_equal(one.render(mode, 0), other.render(mode, 0))
        assert not np.array_equal(one.render(mode, 1), other.render(mode, 1))


@pytest.mark.filterwarnings("ignore")
def test_the_libraries_checkers_pass(leduc):
    api_test(pettingzoo.make("aec", "card_envs/leduc-v0"), num_cycles=50)
    parallel_api_test(pettingzoo.make("parallel", "card_envs/leduc-v0"), num_cycles=50)
    check_env(gymnasium.make("card_envs/Leduc-v0").unwrapped)


def test_an_edit_takes_effect_and_a_pickle_carries_the_game_without_its_files(tmp_path):
    (tmp_path / "tiny.py").write_text(TINY)
    tables = []
    for start in (7, 42):
        (tmp_path / "tiny_helpers.py").write_text(f"START = {start}\ndef start(): return START\n")
        tables.append(Table(load_game(tmp_path / "tiny.py"), seed=0))
    assert [table.position()["total"] for table in tables] == [7, 42]

    for file in tmp_path.glob("*.py"):
        file.unlink()
    deal_again = """
import pickle, sys, card_envs
def deal(packed):
    return card_envs.Table(pickle.loads(packed).game).position()["total"]
print([deal(packed) for packed in pickle.load(sys.stdin.buffer)])
"""
    both = pickle.dumps(list(map(pickle.dumps, tables)))
    assert run_python(deal_again, given=both, CARD_ENVS_PARENTS="") == [7, 42]


PLAY_EVERY_GAME = """
import hashlib, json, sys, card_agents, card_envs
found = {}
for game in ("survive", "supply", *map(card_envs.load_game, sys.argv[1:])):
    seen = hashlib.sha256()
    for encoding in ("cards", "moves"):
        batch = card_envs.Batch(game, 2, seed=1, encoding=encoding)
        for _ in range(80):
            step = batch.step(batch.random_actions())
            for array in (step.observation, step.action_mask, step.rewards):
                seen.update(array.tobytes())
    table = batch.table(0)
    move = card_agents.load("random", game, seed=0).choose(table)
    found[game] = [seen.hexdigest(), table.redeal(0, 5).position(), move]
print(json.dumps(found))
"""


def test_plain_python_gives_what_compiled_code_does(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", LEDUC, OH_HELL])
    exec(PLAY_EVERY_GAME, {})
    plain = run_python(PLAY_EVERY_GAME, LEDUC, OH_HELL, NUMBA_DISABLE_JIT="1")
    assert plain == json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("game.stake[seat] = ANTE", "game.stakes[seat] = ANTE", "the state has no field 'stakes'"),
        ("game.stake[seat] = ANTE", "game.stake[seat] = ANTI", "nothing is called 'ANTI'"),
        ("draw(game.deck)", "draw(game, game.deck)", r"cannot do draw\(game, "),
        ("PAIR = 100", "PAIR = 100 +", "invalid syntax"),
        ("PAIR = 100", "PAIR = 1 / 0", "ZeroDivisionError"),
        ("number(0, 1)", "number(1, 0)", "a number's high"),
        ("def legal(game, move)", "def legal(game)", r"legal must take \(game, move\)"),
    ],
)
def test_a_mistake_is_told_in_one_line_with_its_place(tmp_path, right, wrong, named):
    source = LEDUC.read_text()
    line = source[: source.index(right)].count("\n") + 1
    (tmp_path / "mine.py").write_text(source.replace(right, wrong, 1))
    with pytest.raises(CardEnvsError, match=rf"mine.py, line {line}: .*{named}") as raised:
        Table(load_game(tmp_path / "mine.py"))
    assert "\n" not in str(raised.value) and len(str(raised.value)) < 400


def state_with(**fields):
    return type("Mine", (State,), fields)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"state": dict}, "subclass of card_envs.toolkit.State"),
        ({"state": state_with(turn=0)}, "Mine.turn must be declared"),
        ({"state": state_with(to_move=flag())}, "cannot be called 'to_move'"),
        ({"state": state_with(fault=number(0, 1))}, "two fields or options are called 'fault'"),
        ({"moves": "left"}, "moves must be a list"),
        ({"moves": [f"bid{n} CARD" for n in range(2600)]}, "at most 32,767 moves"),
        (
            {"moves": [f"bid {n}" for n in range(3000)], "most_legal_moves": None},
            "a lower most_legal_moves",
        ),
        ({"play": None}, "play must be a function"),
        ({"players": 0}, "players must be a whole number from 1 to 16"),
        ({"deck": ["AS"]}, "deck, a set of cards"),
        ({"options": [Option("size", 9, "", 1, 5)]}, "'size' must be a whole number from 1 to 5"),
        ({"presets": {"big": {"size": 1}}}, "unknown option in the preset big"),
        ({"secret_moves": ["lift"]}, "'lift' is not among the moves"),
        ({"observation": planted.observe}, r"give \(a Layout, observe\)"),
        ({"rules": ["Win."]}, "rules must be text"),
        ({"carried": 1}, "unknown argument of register_game"),
        ({"set_upp": print}, "did you mean 'set_up'"),
    ],
)
def test_a_wrong_registration_names_its_cause_and_registers_nothing(change, named):
    with pytest.raises(CardEnvsError, match=named):
        planted.register("none", **change)
    assert "planted" not in GAMES


def test_a_shipped_game_cannot_be_replaced():
    with pytest.raises(CardEnvsError, match="cannot be replaced"):
        register_game("supply", state=state_with(hand=card_set()), moves=["end"])


def test_a_hidden_number_says_what_to_add():
    table = Table(planted.register("none", redeal=None), seed=0)
    with pytest.raises(
        CardEnvsError, match=r"more than cards \(die\): give .* redeal\(game, seat\)"
    ):
        table.redeal(0)


def test_a_file_must_register_one_game(tmp_path):
    (tmp_path / "empty.py").touch()
    with pytest.raises(CardEnvsError, match="it registers 0"):
        load_game(tmp_path / "empty.py")
    with pytest.raises(CardEnvsError, match="cannot read"):
        load_game(tmp_path / "missing.py")


def test_a_stored_position_imports_nothing():
    position = Table(planted.register("none")).position()
    del GAMES["planted"]
    for name in ("planted", planted.__file__):
        with pytest.raises(CardEnvsError, match="must be registered first"):
            Table.from_position(position | {"game": name})
    assert "planted" not in GAMES


def test_an_installed_package_registers_its_game(tmp_path, monkeypatch):
    (tmp_path / "packaged_leduc.py").write_text(LEDUC.read_text())
    (about := tmp_path / "mine-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    entries = "[card_envs.games]\nbroken = no_such_module\nleduc = packaged_leduc\n"
    (about / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(UserWarning, match="cannot load the game 'broken'"):
        register_installed_games()
    assert GAMES["leduc"].title == "Leduc hold'em"


def test_the_docs_name_every_helper_and_quote_leduc_as_it_is():
    docs = LEDUC.parents[1] / "docs"
    reference, guide = ((docs / f"{page}.md").read_text() for page in ("toolkit", "own-game"))
    assert [name for name in toolkit.__all__ if name not in reference + guide] == []
    quotes = [block.partition("```")[0] for block in guide.split("```py\n")[1:]]
    source = [line for line in LEDUC.read_text().splitlines(True) if "    # " not in line]
    assert quotes and all(quote in "".join(source) for quote in quotes)


def test_every_helper_has_a_docstring():
    helpers = filter(callable, (getattr(toolkit, name) for name in toolkit.__all__))
    assert [helper.__name__ for helper in helpers if not helper.__doc__] == []


@pytest.mark.parametrize("counters", [3, 60])
def test_an_observation_shows_each_of_few_values_or_of_many(counters):
    class Counters(State):
        totals = number(0, 100, size=counters)
        turned = toolkit.one_card(size=2)
        stock = toolkit.pile()

    def set_up(game):
        for index in range(len(game.totals)):
            game.totals[index] = index + 1
        game.turned[0] = 14
        toolkit.put_on_top(game.stock, 51)
        toolkit.put_on_top(game.stock, 0)

    register_game(
        "counters", state=Counters, moves=["wait"], set_up=set_up, legal=lambda game, move: True,
        play=lambda game, move: None, returns=lambda game, seat: 0,
    )  # fmt: skip
    table = Table("counters")
    seen = table.decode(table.observe(0))
    assert [seen[f"totals_{index}"] for index in range(counters)] == [*range(1, counters + 1)]
    assert (seen["turned_0"], seen["turned_1"]) == (["2H"], [])
    assert (seen["stock"], seen["stock_top"]) == (["AS", "KC"], ["AS"])


def test_legal_sees_the_moves_that_were_found_before_it(tmp_path):
    game = load_game(write_game(tmp_path, legal="not game.legal.any()"))
    assert len(Table(game).legal_moves()) == 1
