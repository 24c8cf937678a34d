"""The times of a waiting agent in docs/workers.md, and the sequential matches of evaluation.md.

python experiments/recipes/measure_slow_agents.py [waiting] [batches] [sequential]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from card_experiments import evaluate

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT))

from examples.language_model import Demo  # noqa: E402

MATCHES, FIRST_SEED = 1000, 1000


class Unchecked(Demo):
    """It is never asked again, so one move in twenty is illegal."""

    def __init__(self) -> None:
        super().__init__(tries=1)


def command(concurrency: int, *more: str) -> list[str]:
    match = "eval survive measure_slow_agents:Unchecked random --games 200 --on-illegal random"
    flags = "--json", "--concurrency", str(concurrency), *more
    return [sys.executable, "-m", "card_experiments", *match.split(), *flags]


def timed(label: str, words: list[str]) -> Any:
    began = time.perf_counter()
    finished = subprocess.run(words, cwd=Path(__file__).parent, capture_output=True, check=True)
    found, seconds = json.loads(finished.stdout), time.perf_counter() - began
    print(f"{label}: {seconds:.0f} s, score {found['score']}, {found['illegal_moves']} illegal")
    return found


def waiting() -> None:
    found = [timed(f"concurrency {n}", command(n)) for n in (16, 32, 200)]
    with tempfile.TemporaryDirectory() as out:
        try:
            subprocess.run(command(32, "--out", out), cwd=Path(__file__).parent, timeout=12)
        except subprocess.TimeoutExpired:  # which has killed it
            [kept] = Path(out).glob("progress/*.jsonl")
            print(f"killed after 12 s, with {len(kept.read_text().splitlines()) - 1} games kept")
        found.append(timed("resumed", command(64, "--out", out, "--resume")))
    assert all(result == found[0] for result in found), "the results differ"
    print("the results are the same")


def batches() -> None:
    for seconds in (1e-6, 0.2):
        sizes: list[int] = []

        def policy(observations: Any, masks: Any, sizes: list[int] = sizes) -> Any:
            sizes.append(len(masks))
            return masks.argmax(axis=1)

        policy.seconds_per_move = seconds  # type: ignore[attr-defined]
        evaluate("survive", policy, "greedy", games=200)
        print(f"seconds_per_move={seconds}: {len(sizes)} calls for {sum(sizes)} moves")


def sequential() -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + MATCHES)
    for game, agent, opponent, most in (
        ("survive", "random", "random", 1000),
        ("supply", "random", "random", 1000),
        ("survive", "expert", "greedy", 10_000),
        ("supply", "expert", "greedy", 10_000),
    ):
        score = evaluate(game, agent, opponent, games=20_000, workers=1).score
        how: dict[str, Any] = {"games": most, "sequential": True, "workers": 1}
        found = [evaluate(game, agent, opponent, seed=seed, **how) for seed in seeds]
        verdicts = [result.verdict for result in found]
        games = statistics.quantiles([result.games for result in found], n=10)
        print(
            f"{game}, {agent} against {opponent} (score {score:.3f}), up to {most} games: "
            f"{verdicts.count('better')} better and {verdicts.count('worse')} worse of {MATCHES}; "
            f"median {games[4]:.0f} games, nine in ten within {games[8]:.0f}",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("waiting", "batches", "sequential"):
        {"waiting": waiting, "batches": batches, "sequential": sequential}[name]()
