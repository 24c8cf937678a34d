"""The parts of the benchmark. In each, our windows and the peers' take turns on the same cores."""

import contextlib
import json
import os
import platform
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import card_envs
from card_envs import CardEnvsError
from card_experiments.benchmarks import ours, programs
from card_experiments.benchmarks.timing import WINDOWS, Subject, interleaved, on_one_core

SHIPPED = ("survive", "supply")


@dataclass(frozen=True)
class Setting:
    seconds: float  # of a window
    rounds: int = 1
    games: Sequence[str] = SHIPPED
    peers: Path | None = None  # an interpreter that has them
    release: Path | None = None  # a checkout of an earlier release


@dataclass(frozen=True)
class Part:
    subject: Callable[[str, Setting], Subject]
    peers: tuple[str, ...] = ()  # of other games than ours
    same_game: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # peers, by our game
    windows: int = WINDOWS
    one_core: bool = True
    games: tuple[str, ...] | None = SHIPPED  # that it can measure; None for any

    def peers_of(self, game: str) -> tuple[str, ...]:
        return self.same_game.get(game, self.peers)


def _here(subject: Callable[[str, float], Subject]) -> Callable[[str, Setting], Subject]:
    return lambda game, setting: subject(game, setting.seconds)


def _programs(cold: bool = False, **named: str) -> Callable[[str, Setting], Subject]:
    def subject(game: str, setting: Setting) -> Subject:
        trees = {"": None} | ({"release_": setting.release} if setting.release else {})
        windows = {
            prefix + name: programs.running(program, game, tree, cold=cold)
            for name, program in named.items()
            for prefix, tree in trees.items()
        }
        for tree in () if cold else trees.values():
            programs.running(programs.FIRST_MOVE, game, tree)(0)  # the rest warm up by themselves
        return Subject(windows, {})

    return subject


def _edit(game: str, setting: Setting) -> Subject:
    return Subject({"search": programs.after_an_edit}, {})


PARTS = {
    "batch": Part(
        _here(ours.batches),
        ("crazy_eights", "hearts", "uno"),
        {
            "leduc": ("leduc", "open_spiel_leduc", "rlcard_leduc"),
            "hearts": ("hearts",),
            "hanabi": ("open_spiel_hanabi", "jaxmarl_hanabi"),
        },
        games=None,
    ),
    "threads": Part(_here(ours.threads), one_core=False),
    "million": Part(_here(ours.million_games), windows=3),
    "aec": Part(_here(ours.aec), ("holdem",)),
    "search": Part(
        _here(ours.search),
        ("hearts_ismcts",),
        {"leduc": ("leduc_ismcts",), "hearts": ("hearts_ismcts",), "hanabi": ()},
        windows=5,
        games=None,
    ),
    "cfr": Part(_here(ours.cfr), ("leduc_cfr", "leduc_lite_efg"), games=("leduc",)),
    "training": Part(_here(ours.training), ("tutorial",), windows=3),
    "cores": Part(_here(ours.training_cores), windows=3, one_core=False),
    "edit": Part(_edit, windows=1, games=("hearts",)),
    "startup": Part(_programs(warm=programs.FIRST_MOVE), windows=5),
    "steps": Part(_programs(batch=programs.BATCH, aec=programs.AEC), windows=5),
    "cold": Part(
        _programs(cold=True, move=programs.FIRST_MOVE, match=programs.FIRST_MATCH), windows=1
    ),
    "waits": Part(_programs(card=programs.REPORT_CARD, champion=programs.CHAMPION), windows=1),
}


def run_benchmark(
    parts: Sequence[str], setting: Setting, tell: Callable[[str], None]
) -> dict[str, Any]:
    """The median of every figure of these parts, and under "windows" each one's own values."""
    result: dict[str, Any] = {
        "version": card_envs.__version__,
        "machine": _machine(),
        "games": {game: {} for game in setting.games},
        "peers": {},
    }
    for name in parts:
        tell(f"Measuring: {name}")
        for subject, figures in _measure(PARTS[name], setting).items():
            if subject in setting.games:
                result["games"][subject][name] = figures
            else:
                result["peers"][subject.removeprefix("peer ")] = figures
    return result


def _measure(part: Part, setting: Setting) -> dict[str, dict[str, Any]]:
    games = [game for game in setting.games if part.games is None or game in part.games]
    peers = dict.fromkeys(peer for game in games for peer in part.peers_of(game))
    with contextlib.ExitStack() as stack:
        if part.one_core:
            stack.enter_context(on_one_core())
        subjects = {
            f"peer {peer}": stack.enter_context(_peer(setting.peers, peer, setting.seconds))
            for peer in peers
            if setting.peers
        }
        subjects |= {game: part.subject(game, setting) for game in games}
        windows = {(s, key): w for s, own in subjects.items() for key, w in own.windows.items()}
        found = interleaved(windows, setting.seconds, part.windows * setting.rounds)
    return {
        name: _figures(subject, {key: found[name, key] for key in subject.windows})
        for name, subject in subjects.items()
    }


def _figures(subject: Subject, windows: Mapping[str, list[float]]) -> dict[str, Any]:
    medians = {key: statistics.median(values) for key, values in windows.items()}
    return {**subject.sizes, **medians, "windows": windows}


@contextlib.contextmanager
def _peer(python: Path, name: str, seconds: float) -> Iterator[Subject]:
    """A peer in a process of its own, which idles until it is asked for a window."""
    command = [str(python), "-m", "card_experiments.benchmarks.peers", name, str(seconds)]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    with tempfile.TemporaryFile("w+") as errors:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        try:
            process = subprocess.Popen(command, env=environment, stderr=errors, text=True, **pipes)
        except OSError as error:
            raise CardEnvsError(f"cannot run {python}: {error.strerror}") from None

        def answer() -> Any:
            if process.stdout and (line := process.stdout.readline()):
                return json.loads(line)
            errors.seek(0)
            cause = errors.read().strip().rpartition("\n")[2]
            raise CardEnvsError(f"{python} could not measure {name}: {cause}")

        def window(seconds: float) -> float:
            print(seconds, file=process.stdin, flush=True)
            return float(answer())

        with process:
            yield Subject({"rate": window}, answer())


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].partition("\n")[0]
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
