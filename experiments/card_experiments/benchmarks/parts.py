"""The parts of the benchmark. Each measures its peers and then us, on the same cores."""

import contextlib
import importlib.metadata
import json
import os
import platform
import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from card_envs import CardEnvsError
from card_envs.registry import GAMES
from card_experiments.benchmarks import ours
from card_experiments.benchmarks.timing import Figures, on_one_core


@dataclass(frozen=True)
class Part:
    measure: Callable[[str, float], Figures]
    peers: tuple[str, ...] = ()
    one_core: bool = True


PARTS = {
    "batch": Part(ours.batch_rates, ("crazy_eights", "hearts", "leduc", "uno")),
    "threads": Part(ours.thread_rates, one_core=False),
    "million": Part(ours.million_games),
    "aec": Part(ours.aec_rate, ("holdem",)),
    "search": Part(ours.search_rates, ("hearts_ismcts",)),
    "training": Part(ours.training_rate, ("tutorial",), one_core=False),
    "startup": Part(ours.start_up, one_core=False),
}


def run_benchmark(
    parts: Sequence[str],
    seconds: float,
    rounds: int,
    peers_python: Path | None,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """Every figure of these parts. `peers_python` is an interpreter that has the peers."""
    games: dict[str, dict[str, Figures]] = {game: {} for game in GAMES}
    peers: dict[str, Figures] = {}
    for name in parts:
        part = PARTS[name]
        rivals = part.peers if peers_python else ()
        found: dict[str, list[Figures]] = {subject: [] for subject in (*rivals, *GAMES)}
        with on_one_core() if part.one_core else contextlib.nullcontext():
            for subject in [*found] * rounds:
                tell(f"{name}: {subject}")
                found[subject].append(
                    part.measure(subject, seconds)
                    if subject in GAMES
                    else _measure_peer(str(peers_python), subject, seconds)
                )
        peers |= {peer: _medians(found[peer]) for peer in rivals}
        for game in GAMES:
            games[game][name] = _medians(found[game])
    version = importlib.metadata.version("card-envs")
    return {"version": version, "machine": _machine(), "games": games, "peers": peers}


def _medians(rounds: list[Figures]) -> Figures:
    return {key: statistics.median_low(found[key] for found in rounds) for key in rounds[0]}


def _measure_peer(python: str, peer: str, seconds: float) -> Figures:
    command = [python, "-m", "card_experiments.benchmarks.peers", peer, str(seconds)]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    try:
        finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    except OSError as error:
        raise CardEnvsError(f"cannot run {python}: {error.strerror}") from None
    if finished.returncode or not finished.stdout.strip():
        cause = finished.stderr.strip().rpartition("\n")[2]
        raise CardEnvsError(f"{python} could not measure {peer}: {cause}")
    return dict(json.loads(finished.stdout.splitlines()[-1]))


def _machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].partition("\n")[0]
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"
