import io
import re

import pytest

from card_envs import Table
from card_experiments.replays import Replay
from tests.card_experiments.replays.test_replay import SAMPLE


@pytest.fixture
def stepping(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return cli("replay", *arguments)

    return run


def test_the_commands_move_through_the_game(stepping):
    last = len(Replay.load(SAMPLE).moves)
    run = stepping(["", "N", "back", "12", "999", "wat", "last", "", "play", "first", "q"], SAMPLE)
    shown = [int(number) for number in re.findall(rf"Move (\d+) of {last}", run.out)]
    assert (run.code, shown) == (0, [0, 1, 2, 1, 12, last, 0])
    for answer in ("human played 2♠.", f"from 0 to {last}", "not a command", "human won"):
        assert answer in run.out


def test_a_seats_view_hides_the_other_hand(stepping):
    Replay(Table("survive", seed=0)).save("game.json")
    screens = stepping(["all", "seat 0"], "game.json", "--seat", 1).out.split("Move 0 of 0")[1:]
    assert [screen.count("░░░") for screen in screens] == [6, 0, 5]


def test_play_takes_over_from_the_move_shown(stepping):
    run = stepping(["play", "4c"], SAMPLE, "--at", 5)
    played = Replay.load(run.out.split()[-1])
    assert played.moves == [*Replay.load(SAMPLE).moves[:5], "play 4C"]
    assert played.agents[1] == "human"


def test_json_has_the_position_at_a_move(stepping):
    printed = stepping([], SAMPLE, "--at", 7, "--json").json()
    assert printed["position"] == Replay.load(SAMPLE).table(7).position()
    assert len(printed["moves"]) == 7


def test_names_stay_text(stepping):
    Replay(Table("supply"), ["play 2S"], ["[red]a\x1b[2J\n\u202e\ud800", "x" * 10**6]).save(
        "g.json"
    )
    run = stepping([""], "g.json")
    assert r"[red]a\x1b[2J\n\u202e\ud800 played 2♠." in run.out
    assert "\x1b" not in run.out and len(run.out) < 5000


def test_a_bad_file_gets_a_message(stepping, tmp_path):
    (tmp_path / "bad.json").write_text(SAMPLE.read_text().replace('"play 4S"', '"play KS"', 1))
    run = stepping([], "bad.json")
    assert run.code == 2 and "bad.json: move 2: 'play KS' is not a legal move" in run.err


def test_a_page_replaces_a_page_but_never_its_replay_and_no_other_file_unasked(stepping, tmp_path):
    def write(page, *flags):
        return stepping([], "game.json", "--budget", 0.01, "--html", page, *flags)

    Replay(Table("supply")).save("game.json")
    for name in ("notes.txt", "old.html"):
        (tmp_path / name).write_text("mine")
    assert "is an input" in write("./game.json", "--overwrite").err
    assert "--overwrite" in write("notes.txt").err
    assert Replay.load("game.json").moves == [] and (tmp_path / "notes.txt").read_text() == "mine"
    assert write("old.html").code == write("notes.txt", "--overwrite").code == 0
    assert (tmp_path / "old.html").read_text("utf-8").startswith("<!doctype html>")


def test_faults_are_told_and_must_fit_the_game(stepping, tmp_path):
    patched, forfeited = (SAMPLE.with_name(f"replay-v3-{n}.json") for n in ("random", "forfeit"))
    assert "drawn at random" in " ".join(stepping(["12", "q"], patched).out.split())
    assert "so it forfeits" in " ".join(stepping(["last", "q"], forfeited).out.split())
    (tmp_path / "moved.json").write_text(forfeited.read_text().replace('"at": 11', '"at": 3'))
    assert "cannot have had a fault" in stepping([], "moved.json").err
