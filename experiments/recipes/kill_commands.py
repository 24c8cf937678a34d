"""Kill each command that writes at random moments, and check what it leaves.

python experiments/recipes/kill_commands.py [--kills 20] [COMMAND ...]

Every other kill waits until a file is being written. After a kill, every file must open. The
command is then run again, and must finish, keep all that was saved, and leave no hidden file.
"""

import argparse
import csv
import io
import json
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import safetensors.numpy
from PIL import Image

from card_envs.storage import checksums
from card_experiments.analysis import Recording
from card_experiments.cli.app import main as card_envs
from card_experiments.replays import Replay

# Forked from a process that has run the command, a copy spends its life working, not importing.
FORKS = multiprocessing.get_context("fork")
REPLAY = Path(__file__).resolve().parents[2] / "tests" / "samples" / "replay-v1.json"
SMALL_RUN = "--games 2 --set games=64 --set width=8 --set move_width=8 --out out"


class Player(io.StringIO):
    """A person who always types 1, and whose moves any process can count."""

    moves = FORKS.Value("i", 0, lock=False)

    def readline(self, size: int = -1) -> str:
        self.moves.value = self.tell() // 2  # being asked again, it knows that these were made
        time.sleep(0.01)
        return super().readline()


def points_of_the_curve() -> set[object]:
    return {line for path in Path().glob("out/curve.csv") for line in path.read_text().split()}


def finished_pairings() -> set[object]:
    return {
        (path, path.stat().st_mtime_ns)
        for path in Path().glob("out/progress/[0-9a-f]*.json")
        if not json.loads(path.read_text())["tally"][0]
    }


def moves_of_the_game() -> set[object]:
    saved = Replay.load("out.json") if Path("out.json").exists() else None
    history = saved.table().history() if saved else []
    assert sum(seat == 0 for seat, _ in history) >= Player.moves.value, "a move was lost"
    return set(enumerate(history))


def size_of_the_recording() -> set[object]:
    return {len(Recording.load("out").games)}


def names_of_the_files() -> set[object]:
    return set(Path().rglob("[!.]*"))


@dataclass(frozen=True)
class Job:
    """One with a `resume` starts from nothing. Any other writes over its own earlier output."""

    arguments: str
    saved: Callable[[], set[object]] = names_of_the_files
    resume: str = ""
    resumes_from: str = ""


JOBS = {
    "train": Job(
        f"survive --steps 8000 {SMALL_RUN} --overwrite",
        points_of_the_curve,
        "survive --games 2 --out out --resume",
        "out/settings.json",
    ),
    "exploit": Job(f"survive first --rule ranks=4 --steps 1000 {SMALL_RUN} --overwrite", set),
    "tournament": Job(
        "survive first last random greedy --games 2000 --workers 1 --out out",
        finished_pairings,
        "survive first last random greedy --games 2000 --workers 1 --out out --resume",
        "out/progress/settings.json",
    ),
    "eval": Job("survive first random --games 40 --replays out"),
    "record": Job("survive random --games 2000 --out out --overwrite", size_of_the_recording),
    "balance": Job("survive --agent random --games 10 --no-styles --workers 1 --out out.html"),
    "play": Job(
        "survive --opponent first --hints first --seed 0 --save out.json",
        moves_of_the_game,
        "--resume out.json --hints first --save out.json",
        "out.json",
    ),
    "replay": Job("game.json --agent first --budget 0.01 --html out.html"),
    "bench": Job("--only batch --seconds 0.001 --chart out.png"),
}


def run(command: str, arguments: str) -> None:
    Player.moves.value, sys.stdin, said = 0, Player("1\n" * 15), io.StringIO()
    try:
        with redirect_stdout(said), redirect_stderr(said):
            card_envs([command, *arguments.split()])
    except SystemExit as stop:
        assert not stop.code, said.getvalue()


def check_whole(path: Path) -> None:
    """TensorBoard's log is only ever appended to, and its reader stops at a cut."""
    data = path.read_bytes()
    checksums.verify(data)
    match path.suffix:
        case ".json":
            json.loads(data)
        case ".csv":
            assert data.endswith(b"\n") and len(set(map(len, csv.reader(path.open())))) == 1
        case ".html":
            assert data.rstrip().endswith(b"</html>")
        case ".png":
            Image.open(path).verify()
        case ".parquet":
            pq.read_table(path, use_threads=False)
        case ".safetensors":
            safetensors.numpy.load(data)
        case _:
            assert "tfevents" in path.name, f"no check for {path}"


def scratch_files() -> list[str]:
    names = (name for _, _, files in os.walk(".") for name in files)
    return [name for name in names if name.startswith(".") and not name.endswith(".lock")]


def start(command: str, arguments: str) -> multiprocessing.process.BaseProcess:
    process = FORKS.Process(target=run, args=(command, arguments))
    process.start()
    return process


def finish(command: str, arguments: str) -> float:
    """Returns the seconds that it took."""
    began, process = time.perf_counter(), start(command, arguments)
    process.join()
    assert process.exitcode == 0, f"{command} {arguments} failed"
    return time.perf_counter() - began


def clear_outputs() -> None:
    for path in Path().glob("out*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def kill_once(command: str, delay: float, *, in_a_write: bool) -> tuple[bool, bool]:
    """Returns whether the command was still running, and whether it was writing a file."""
    job = JOBS[command]
    if job.resume:
        clear_outputs()
    Player.moves.value = 0
    before, process = job.saved(), start(command, job.arguments)
    process.join(delay)
    while in_a_write and process.is_alive() and not scratch_files():
        time.sleep(0.001)
    process.kill()
    process.join()
    outcome = process.exitcode != 0, bool(scratch_files())
    assert process.exitcode in (0, -9)

    for path in Path().rglob("[!.]*"):
        if path.is_file():
            check_whole(path)
    saved = job.saved()
    goes_on = job.resume and Path(job.resumes_from).exists()
    finish(command, job.resume if goes_on else job.arguments)
    Player.moves.value = 0
    assert before <= saved <= job.saved(), "saved work was lost"
    assert not list(Path().rglob(".*")), "a hidden file was left"
    return outcome


def kill_often(command: str, kills: int) -> str:
    job, draw, outcomes = JOBS[command], random.Random(0), []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copy(REPLAY, "game.json")
        run(command, job.arguments)
        clear_outputs()
        seconds = finish(command, job.arguments)
        while len(outcomes) < kills:
            delay, in_a_write = draw.uniform(0, seconds), len(outcomes) % 2 == 1
            was_running, was_writing = kill_once(command, delay, in_a_write=in_a_write)
            if was_running:
                outcomes.append(was_writing)
            else:  # the machine has become less busy
                seconds *= 0.8
    return f"{command}: {kills} kills, {sum(outcomes)} of them inside a write; nothing was lost"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help=", ".join(JOBS))
    parser.add_argument("--kills", type=int, default=20)
    given = parser.parse_args()
    for command in given.commands or JOBS:
        if command == "train":
            from card_experiments.training import run as training

            training.SAVE_EVERY_SECONDS = 0.1  # so that a short run saves many times
        print(kill_often(command, given.kills), flush=True)


if __name__ == "__main__":
    main()
