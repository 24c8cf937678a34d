"""A game of one move, to be edited. It compiles in about a second."""

import json
import os
import subprocess
import sys

GAME = """
from card_envs import register_game
from card_envs.toolkit import *
{top}

class Small(State):
    total = number(-10**9, 10**9)
    {fields}

def set_up(game):
    {set_up}

def legal(game, move):
    return {legal}

def play(game, move):
    game.to_move = GAME_OVER
    {play}

def returns(game, seat):
    return {returns}

register_game(
    "small", state=Small, moves=["left", "right"], set_up=set_up, legal=legal, play=play,
    returns=returns, {more}
)
"""
USUAL = {
    "top": "", "fields": "", "set_up": "pass", "legal": "True", "play": "",
    "returns": "1 - 2 * seat", "more": "",
}  # fmt: skip


def write_game(folder, **parts):
    folder.mkdir(exist_ok=True)
    (folder / "small.py").write_text(GAME.format(**USUAL | parts), encoding="utf-8")
    return folder / "small.py"


def total_of(table):
    return table.position()["total"]


def run_python(script, *arguments, given=b"", **variables):
    """The JSON that a script prints in a new process. The script is text, or a file's path."""
    program = ["-c", script] if isinstance(script, str) else [script]
    process = subprocess.run(
        [sys.executable, *program, *map(str, arguments)],
        env={**os.environ, **variables},
        input=given,
        capture_output=True,
        check=False,
    )
    assert process.returncode == 0, process.stderr.decode()
    return json.loads(process.stdout)
