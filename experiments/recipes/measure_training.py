"""How well, and how soon, `card-envs train` learns on each of many seeds, on one core.

python experiments/recipes/measure_training.py GAME [--seeds 30] [--against AGENT] [FLAG ...]

Any other flags go to the command. Its time includes starting up and the final score.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time

from card_experiments import evaluate
from card_experiments.benchmarks.timing import on_one_core

FIRST_SEED = 1000  # nothing was tuned on these
UNTRAINED = ("--steps", 1, "--set", "learning_rate=0", "--set", "final_learning_rate=0")


def trained(game: str, seed: int, flags: list[object], against: str | None) -> tuple[dict, float]:
    """The final score, or that `against` another agent, and the command's seconds."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["train", game, "--seed", seed, "--out", folder, "--json", *flags]
        began = time.perf_counter()
        command = [sys.executable, "-m", "card_experiments", *map(str, words)]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - began
        if finished.returncode:
            sys.exit(finished.stderr)
        result = json.loads(finished.stdout)
        if against:
            agent, rules = result["agent"]["name"], result["rules"]
            result |= evaluate(result["game"], agent, against, seed=seed, **rules).to_json()
        return result, seconds


def shown(result: dict) -> str:
    return f"{result['score']:.3f} ({result['low']:.3f} to {result['high']:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("game")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first", type=int, default=FIRST_SEED)
    parser.add_argument("--against", help="score against this agent, not the run's own yardstick")
    parser.add_argument("--start", action="store_true", help="also score each untrained network")
    given, flags = parser.parse_known_args()
    trained(given.game, 0, [*flags, "--steps", 1, "--games", 60], None)  # so that it is compiled
    scores, times = [], []
    for seed in range(given.first, given.first + given.seeds):
        result, seconds = trained(given.game, seed, flags, given.against)
        line = f"seed {seed}: {shown(result)} after {result['steps']:,} steps, in {seconds:.1f} s"
        if given.start:
            untrained, _ = trained(given.game, seed, [*flags, *UNTRAINED], given.against)
            line += f", from {shown(untrained)}"
        print(line, flush=True)
        scores.append(result["score"])
        times.append(seconds)
    for name, values, form in (("score", scores, ".3f"), ("seconds", times, ".1f")):
        summary = min(values), statistics.median(values), max(values)
        print(f"{name}: least, median and most", *(f"{value:{form}}" for value in summary))


if __name__ == "__main__":
    with on_one_core():
        main()
