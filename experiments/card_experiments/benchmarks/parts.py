"""The parts of the benchmark. In each, our windows and the peers' take turns on the same cores."""

import contextlib
import json
import os
import platform
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import card_envs
from card_envs import CardEnvsError
from card_experiments.benchmarks import ours, programs
from card_experiments.benchmarks.timing import WINDOWS, Subject, interleaved, on_one_core

SHIPPED = ("survive", "supply")
LEDUC = "leduc"  # a game of this name is compared with the peers' own Leduc hold'em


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
    peers: tuple[str, ...] = ()
    leduc_peers: tuple[str, ...] = ()  # with none, the part is for the shipped games alone
    windows: int = WINDOWS
    one_core: bool = True
    is_exact: bool = False  # then it is for Leduc alone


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


PARTS = {
    "batch": Part(
        _here(ours.batches),
        ("crazy_eights", "hearts", "uno"),
        (LEDUC, "open_spiel_leduc", "rlcard_leduc"),
    ),
    "threads": Part(_here(ours.threads), one_core=False),
    "million": Part(_here(ours.million_games), windows=3),
    "aec": Part(_here(ours.aec), ("holdem",)),
    "search": Part(_here(ours.search), ("hearts_ismcts",), ("leduc_ismcts",), windows=5),
    "cfr": Part(_here(ours.cfr), (), ("leduc_cfr", "leduc_lite_efg"), is_exact=True),
    "training": Part(_here(ours.training), ("tutorial",), windows=3),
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
    games = [game for game in setting.games if game in SHIPPED or part.leduc_peers]
    games = [game for game in games if game == LEDUC or not part.is_exact]
    peers = part.peers + (part.leduc_peers if LEDUC in games else ())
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
