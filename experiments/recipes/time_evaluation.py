"""Time `card-envs eval` and `card-envs tournament`, start-up included. Use a quiet machine.

python experiments/recipes/time_evaluation.py
"""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from card_envs.registry import GAMES
from card_envs.ruleset import Ruleset
from card_experiments.evaluation.suite import suite_for

NOT_SCRIPTED = ("ppo",)
TRIO, TRIO_GAMES = ("supply", "greedy", "rush", "turtle"), 1_000_000


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def cost(*arguments: object) -> Cost:
    """A child's peak memory starts from its parent's, so play no games in this process."""
    command = [sys.executable, "-m", "card_experiments", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, peak)


def main() -> None:
    for game in GAMES:
        cost("eval", game, "greedy", "--games", 2)  # fills the compile cache
        match = cost("eval", game, "greedy", "random", "--games", 100_000)
        print(f"{game}: greedy against random, 100,000 games: {match}")
        print(f"{game}: report card of greedy: {cost('eval', game, 'greedy')}")
        ladder = [r.agent["name"] for r in suite_for(Ruleset(game)).quick_rungs]
        ladder = [name for name in ladder if name not in NOT_SCRIPTED]
        round_robin = cost("tournament", game, *ladder, "--games", 20_000)
        print(f"{game}: {len(ladder)} scripted agents, 20,000 games a pair: {round_robin}")

    small, large, shared = (
        cost("tournament", *TRIO, "--games", games, "--workers", workers)
        for games, workers in ((TRIO_GAMES // 10, 1), (TRIO_GAMES, 1), (TRIO_GAMES, 2))
    )
    print(f"three agents, {TRIO_GAMES // 10:,} games a pair, one worker: {small}")
    print(f"ten times the games: {large}; {large.seconds / small.seconds:.1f} times as long")
    print(f"with two workers: {shared}; {large.seconds / shared.seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
