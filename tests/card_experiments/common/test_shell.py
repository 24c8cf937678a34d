import sys
from pathlib import PurePosixPath

from card_experiments.common.shell import command_line


def test_a_command_is_quoted_for_a_posix_shell():
    line = command_line("card-envs", "--seed", 3, PurePosixPath("my runs/a"), "a&b")
    assert line == "card-envs --seed 3 'my runs/a' 'a&b'"


def test_a_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    line = command_line(r"runs\a.json", "C:\\my runs\\", "a&b", "it's", "")
    assert line == r'''runs\a.json "C:\my runs\\" "a&b" "it's" ""'''
