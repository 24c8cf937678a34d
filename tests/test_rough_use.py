"""Rough use gets one clear line, and users' text stays text."""

import copy
import io
import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pettingzoo
import pytest

import card_envs
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, CardEnvsError, Table, load_game, register_game
from card_experiments import analysis, compare, evaluate, exploit, report_card, tournament, train
from tests.conftest import LEDUC
from tests.release.pins import read_sample
from tests.small_games import run_python, write_game

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202e]")
TITLE = "Poker: $1 ante, $20 cap $#$ <b>[/red]\x1b]0;x\x07\u202e"
TEXTS = f"title={TITLE!r}, rules={TITLE!r}, presets={{{TITLE!r}: {{}}}}"
ROUGH = {
    "fields": r"stage = choice('\x1b[2jone\x00'); top = one_card(); own = one_card(per_seat=True)",
    "more": TEXTS,
}


def test_a_title_and_a_choice_stay_text_in_every_picture(tmp_path):
    table = Table(load_game(write_game(tmp_path, **ROUGH)))
    svg = "".join(ElementTree.fromstring(table.render("svg")).itertext())
    without_colours = re.sub(r"\x1b\[[\d;]+m", "", table.render("ansi"))
    for shown in (svg, without_colours, table.render("text")):
        assert "$1 ante, $20 cap $#$ <b>" in shown and r"\x1b[2jone" in shown
        assert not CONTROL.search(shown)
    assert Table.from_position(table.position()).position()["stage"] == "\x1b[2jone\x00"


def test_a_table_without_cards_has_a_picture(tmp_path):
    assert "Total: 0" in Table(load_game(write_game(tmp_path))).render("svg")


@pytest.mark.parametrize(
    "command",
    [
        ("tournament", "first", "$x^$=last", "--games", 4, "--workers", 1, "--out", "results"),
        ("eval", "first", "last", "--games", 2, "--workers", 1),
        ("eval", "nobody"),
        ("eval", "first", "--preset", "none"),
        ("balance", "--agent", "random", "--games", 20, "--workers", 1),
        ("check", "--games", 1),
        ("play", "--opponent", "first", "--hints", "first"),
    ],
    ids=lambda command: " ".join(map(str, command[:3])),
)
def test_they_stay_text_in_every_command(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("rules\ncall\n"))
    retitled = LEDUC.read_text().replace("""title="Leduc hold'em",\n    rules=__doc__""", TEXTS)
    Path("rough.py").write_text(retitled, encoding="utf-8")
    finished = cli(command[0], "rough.py", *command[1:])
    assert finished.code == (2 if {"nobody", "none"} & {*command} else 0), finished.err
    assert "$1 ante, $20 cap" in finished.out + finished.err
    assert not CONTROL.search(finished.out + finished.err)
    assert (tmp_path / "results" / "heat_map.png").exists() == (command[0] == "tournament")


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("raise ValueError('two\\nlines \\x1b[2J')", r"ValueError: two lines \\x1b"),
        ("import sys\ncheck = lambda options: sys.exit()", "check_options failed: .*SystemExit"),
    ],
)
def test_a_users_own_error_is_one_harmless_line(cli, tmp_path, source, named):
    file = write_game(tmp_path, top=source, more="check_options=check")
    finished = cli("eval", file, "first", "last")
    assert finished.code == 2 and re.fullmatch(f"Error: .*{named}.*\n", finished.err)


LEAVES = {
    "in __init__": "class Mine(Player):\n    choose = None\n    def __init__(self): sys.exit()",
    "at import": "sys.exit()",
}


@pytest.mark.parametrize("where", LEAVES)
def test_an_agent_that_exits_is_an_error(cli, tmp_path, monkeypatch, where):
    source = f"import sys\nfrom card_agents import Player\n{LEAVES[where]}\n"
    (tmp_path / "leaver.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    finished = cli("eval", "supply", "leaver:Mine", "random")
    sys.modules.pop("leaver", None)
    assert finished.code == 2 and re.fullmatch("Error: .*leaver:Mine.*SystemExit.*\n", finished.err)


def test_a_huge_state_is_not_blamed_on_the_moves(tmp_path):
    fields = "kind = choice(*map(str, range(4001)), size=1000)"
    with pytest.raises(CardEnvsError, match=r"the state is too large: .* 4,001,005 entries"):
        load_game(write_game(tmp_path, fields=fields))


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
@pytest.mark.slow
def test_a_game_of_5200_moves_trains_in_8_gb(tmp_path):
    file = write_game(tmp_path, legal="FULL_DECK if move < 5 else (move == 5) * (2**40 - 1)")
    source = file.read_text().replace("play(game, move)", "play(game, move, card)")
    file.write_text(source.replace('["left", "right"]', "[f'bid {n} CARD' for n in range(100)]"))
    script = """
import contextlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9,) * 2)
import card_envs, card_experiments
game = card_envs.load_game(sys.argv[1])
with contextlib.redirect_stdout(sys.stderr):
    model = card_experiments.train(game, opponent="random", steps=1)
print([len(card_envs.Table(game).legal_moves()), int(model.num_timesteps > 0)])
"""
    assert run_python(script, file) == [300, 1]


def test_an_initial_state_of_unequal_arrays_is_refused():
    class Memory:
        initial_state = np.zeros(2), np.zeros(3)

        def __call__(self, observations, masks, states):
            return masks.argmax(axis=1), states

    with pytest.raises(CardEnvsError, match="initial_state of 'Memory' must be one array"):
        evaluate("supply", Memory(), "random", games=2)


def with_each_value_replaced(whole, value):
    """Copies of some JSON, with the value in each place in turn, and as a key of each object."""
    yield value
    if isinstance(whole, dict):
        yield {**whole, value: 0}
    if isinstance(whole, dict | list):
        for key in whole if isinstance(whole, dict) else range(min(len(whole), 2)):
            for part in with_each_value_replaced(whole[key], value):
                changed = copy.copy(whole)
                changed[key] = part
                yield changed


@pytest.mark.parametrize("name", ["survive", "supply", "leduc"])
def test_a_huge_number_anywhere_in_a_view_or_a_position_is_refused_in_a_line(name, leduc):
    table = Table(name, seed=0)
    for read, whole in [(Table.from_view, table.view(0)), (Table.from_position, table.position())]:
        for rough in with_each_value_replaced({**whole, "version": 1}, 10**5000):
            with pytest.raises(CardEnvsError) as raised:
                read(rough)
            assert len(str(raised.value)) < 600


def test_a_view_with_a_short_row_is_judged_with_a_warning(cli, tmp_path):
    view = read_sample("supply-view-1ea7740.json")
    for row, warns in [(view["row"], False), ("2d 3d 8s kh", True)]:
        (tmp_path / "view.json").write_text(json.dumps({**view, "row": row}))
        finished = cli("advise", tmp_path / "view.json", "--agent", "greedy", "--budget", 0.01)
        assert finished.code == 0
        assert ("the row has 4 of its 5 cards" in finished.err) == warns


@pytest.mark.parametrize(
    ("call", "typed", "meant"),
    [
        (lambda **k: evaluate("supply", "first", "last", **k), "gmes", "games"),
        (lambda **k: compare("supply", "first", "last", **k), "agains", "against"),
        (lambda **k: report_card("supply", "first", **k), "suit", "suite"),
        (lambda **k: tournament("supply", ["first", "last"], **k), "resum", "resume"),
        (lambda **k: analysis.record("supply", **k), "worker", "workers"),
        (lambda **k: analysis.balance("supply", **k), "agent", "agents"),
        (lambda **k: analysis.card_values("supply", **k), "playout", "playouts"),
        (lambda **k: analysis.compare_moves("supply", "first", "last", **k), "game_s", "games"),
        (lambda **k: train("supply", **k), "oponent", "opponent"),
        (lambda **k: exploit("supply", "first", **k), "minute", "minutes"),
        (lambda **k: CardVecEnv("supply", 1, **k), "skip_force", "skip_forced"),
        (lambda **k: Table("supply", **k), "sead", "seed"),
        (lambda **k: Batch("supply", 1, **k), "thread", "threads"),
        (lambda **k: gymnasium.make("card_envs/Supply-v0", **k), "oponent", "opponent"),
        (lambda **k: pettingzoo.make("aec", "card_envs/supply-v0", **k), "encodng", "encoding"),
    ],
)
def test_a_mistyped_keyword_is_told_from_a_mistyped_option(call, typed, meant):
    with pytest.raises(CardEnvsError, match=f"argument of .* '{typed}'; did you mean '{meant}'"):
        call(**{typed: 1})
    with pytest.raises(CardEnvsError, match="Supply option 'helth'; did you mean 'health'"):
        call(helth=1)
    with pytest.raises(CardEnvsError, match=f"Options: .*health.* Arguments: .*{meant}"):
        call(xyz=1)


def test_a_mistyped_keyword_of_register_game_lists_the_documented_ones():
    with pytest.raises(CardEnvsError, match="did you mean 'secret_moves'") as raised:
        register_game("mine", state=None, moves=[], secret_move=[])
    reference = (Path(__file__).parents[1] / "docs" / "toolkit.md").read_text()
    offered = str(raised.value).partition("Choose from: ")[2].split(", ")
    assert [name for name in offered if f"`{name}" not in reference] == []


def test_the_command_and_every_result_give_the_version(cli):
    assert cli("--version").out == "card-envs 0.2.0\n"
    result = evaluate("supply", "first", "last", games=2, workers=1)
    assert result.to_json()["version"] == card_envs.__version__ == "0.2.0"


def test_any_plain_function_of_a_game_may_fail_and_any_number_be_played(tmp_path):
    name = load_game(
        write_game(tmp_path, top="import sys", more="deal_view=lambda v, s: sys.exit()")
    )
    with pytest.raises(CardEnvsError, match=r"deal_view failed: .*small.py, line \d+: SystemExit"):
        Table.from_view({"game": name})
    with pytest.raises(CardEnvsError, match="too large to show"):
        Table("survive").play(10**5000)
