"""Every output flag of every command, through every bad path."""

import ctypes
import io
import os
import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

from card_envs.storage.outputs import claim_file, claim_folder
from card_experiments.cli.app import build_app
from tests.card_experiments import policies
from tests.conftest import KUHN

SAMPLES = Path(__file__).parents[1] / "samples"
TINY_RUN = "--steps 64 --games 2 --set games=16 --set rollout=4 --set width=8 --set move_width=8"


@dataclass(frozen=True)
class Output:
    """`arguments` make a tiny job, in which AGENT plays. A folder has the `kind` of its claim."""

    command: str
    flag: str
    arguments: str
    suffix: str = ""
    kind: str = ""
    is_report: bool = False  # it replaces a file with its suffix
    only_adds: bool = False
    own_input: str = ""  # arguments that make OUT an input too, once the job has written it

    def __str__(self):
        return f"{self.command} {self.flag}"


OUTPUTS = [
    Output(
        "train", "--out", f"survive --opponent AGENT {TINY_RUN}", kind="run", own_input="--init OUT"
    ),
    Output("exploit", "--out", f"survive AGENT --rule ranks=4 {TINY_RUN}", kind="run"),
    Output("equilibrium", "--out", f"{KUHN} --iterations 1", kind="strategy"),
    Output("eval", "--out", "survive AGENT first --games 2", kind="match"),
    Output("eval", "--replays", "survive AGENT first --games 2", kind="replays", only_adds=True),
    Output("tournament", "--out", "survive AGENT last --games 2", kind="tournament"),
    Output(
        "tournament", "--replays", "survive AGENT last --games 2", kind="replays", only_adds=True
    ),
    Output("record", "--out", "survive AGENT --games 2", kind="recording"),
    Output(
        "balance", "--out", "survive --agent AGENT --games 10 --no-styles", ".html", is_report=True
    ),
    Output("play", "--save", "survive --opponent AGENT --seat 1 --hints first --seed 0", ".json"),
    Output("replay", "--html", "game.json --agent AGENT --budget 0.01", ".html", is_report=True),
    Output("bench", "--chart", "--only batch --seconds 0.001", ".png", is_report=True),
]
INPUTS = {"--positions", "--recipe", "--resume", "--peers", "--release", "--game", "--imitate"}

every_output = pytest.mark.parametrize("output", OUTPUTS, ids=str)


def test_the_table_has_every_flag_that_takes_a_path():
    flags = {
        (name, option.opts[0])
        for name, command in typer.main.get_command(build_app([])).commands.items()
        for option in command.params
        if option.opts[0].startswith("--")
        and (option.metavar in ("FILE", "DIR", "PAGE", "PATH") or takes_a_path(command, option))
    }
    assert {flag for flag in flags if flag[1] not in INPUTS} == {
        (output.command, output.flag) for output in OUTPUTS
    }


def takes_a_path(command, option):
    return "Path" in str(command.callback.__wrapped__.__annotations__[option.name])


@pytest.fixture
def run(cli, output, tmp_path, monkeypatch):
    def run(path, more="", agent="first"):
        monkeypatch.setattr(sys, "stdin", io.StringIO("1\n"))
        words = f"{output.arguments} {more}".replace("AGENT", agent).replace("OUT", path)
        return cli(output.command, *words.split(), f"{output.flag}={path}")

    monkeypatch.chdir(tmp_path)
    for name in ("cache", "config"):  # or matplotlib would list the fonts again
        variable = f"XDG_{name.upper()}_HOME"
        monkeypatch.setenv(variable, os.environ.get(variable, str(Path.home() / f".{name}")))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    shutil.copy(SAMPLES / "replay-v1.json", "game.json")
    return run


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(run, path, cause, more=""):
    """Had the work begun, the agent's failure would be the error."""
    before = contents()
    finished = run(path, more, agent=f"{policies.MODULE}:raising")
    assert (finished.code, finished.out) == (2, "")
    [line] = finished.err.splitlines()
    assert cause in line
    assert contents() == before


@contextmanager
def bound_by_permissions():
    """Root writes anywhere, by a capability that this thread lays down for a while."""
    if os.geteuid():
        yield
        return
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint * 2)(0x20080522), (ctypes.c_uint * 6)()
    assert libc.capget(header, sets) == 0
    effective, cap_dac_override = sets[0], 1 << 1
    sets[0] &= ~cap_dac_override
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


@every_output
def test_a_path_that_cannot_be_written_is_refused_before_the_work(run, output):
    name = f"out{output.suffix}"
    assert_refused(run, f"{'x' * 300}{output.suffix}", "too long")
    assert_refused(run, f"game.json/{name}", "is a file")
    Path("locked").mkdir(0o555)
    with bound_by_permissions():
        assert_refused(run, f"locked/{name}", "Permission denied")
    if output.kind:
        assert_refused(run, "game.json", "is a file")
    else:
        Path(name).mkdir()
        assert_refused(run, name, "is a folder")


@pytest.mark.parametrize("output", [o for o in OUTPUTS if not o.only_adds], ids=str)
def test_a_path_that_another_command_holds_is_refused(run, output):
    name = f"out{output.suffix}"
    with claim_folder(name, output.kind, []) if output.kind else claim_file(name):
        assert_refused(run, name, "in use")


@pytest.mark.parametrize("output", [o for o in OUTPUTS if not o.kind], ids=str)
def test_a_users_file_is_not_replaced(run, output):
    Path("notes.txt").write_text("mine")
    assert_refused(run, "notes.txt", ".png" if output.command == "bench" else "--overwrite")
    if output.command == "replay":
        assert_refused(run, "game.json", "an input", "--overwrite")


@every_output
def test_a_tilde_is_home_and_what_is_there_is_replaced_by_the_rule(run, output):
    typed, path = f"~/out{output.suffix}", Path(f"home/out{output.suffix}")
    earlier = path / "notes.txt" if output.kind else path
    earlier.parent.mkdir(parents=True)
    earlier.write_text("mine")
    if not (output.kind or output.is_report):
        assert_refused(run, typed, "--overwrite")

    finished = run(typed, "" if output.kind or output.is_report else "--overwrite")
    assert finished.code == 0, finished.err
    assert (earlier.read_bytes() == b"mine") == bool(output.kind)
    assert not output.kind or len(list(path.iterdir())) > 1
    assert sorted(entry.name for entry in Path().iterdir()) == ["game.json", "home"]
    assert not list(Path("home").rglob(".*"))

    if output.kind and not output.only_adds:
        assert_refused(run, typed, "--overwrite")
    if output.own_input:
        assert_refused(run, typed, "an input", f"--overwrite {output.own_input}")
