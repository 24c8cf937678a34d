import io
import sys
import warnings

import pytest

from card_experiments.cli.app import COMMANDS, main
from tests.conftest import LEDUC


@pytest.mark.parametrize("command", [(), *zip(COMMANDS)], ids=str)
def test_help_shows_no_type_for_a_flag_or_a_repeatable_option(cli, command):
    shown = cli(*command, "--help").out
    assert "--help" in shown
    assert "<bool>" not in shown
    assert not any("<list" in line for line in shown.splitlines() if "--" in line[:8])


def test_a_cp1252_console_shows_a_game(monkeypatch, tmp_path):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", console)
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n"))
    with pytest.raises(SystemExit) as stop:
        main(["play", "survive", "--seed", "0", "--opponent", "first", "--hints", "first"])
    shown = console.buffer.getvalue().decode("cp1252")
    assert not stop.value.code
    assert "7D" in shown and "\\u" not in shown


def test_a_game_may_be_a_python_file(cli, tmp_path):
    finished = cli("eval", LEDUC, "first", "random", "--games", 2, "--replays", tmp_path, "--json")
    assert finished.json()["game"] == "leduc"
    assert f"card-envs replay --game {LEDUC} {tmp_path}" in finished.err


def warning(observations, masks):
    warnings.warn("this is a guess", stacklevel=1)
    return masks.argmax(axis=1)


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_plain_note(cli):
    shown = cli("eval", "survive", f"{__name__}:warning", "first", "--games", 2).err
    assert [line for line in shown.splitlines() if "guess" in line] == ["Note: this is a guess"]
