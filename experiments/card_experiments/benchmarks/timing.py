"""How every figure is timed. The peers' environment runs this too, so it stands alone."""

import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

WINDOWS = 5

Work = Callable[[], float]  # does a little, and says how many units that was
Figures = dict[str, float]


def rates(works: list[Work], seconds: float) -> list[float]:
    """Units a second of each: the median of several windows, taken in turn, after a warm-up."""
    for work in works:
        work()
    windows = [[_window(work, seconds) for work in works] for _ in range(WINDOWS)]
    return [statistics.median(own) for own in zip(*windows, strict=True)]


def rate(work: Work, seconds: float) -> float:
    return rates([work], seconds)[0]


def _window(work: Work, seconds: float) -> float:
    units, start = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not units:
        units += work()
    return units / elapsed


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep this thread, and those that it starts, on one core, where the system allows it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def aec_game(env: Any) -> int:
    """Play one game of a PettingZoo AEC env at random, and count its moves."""
    env.reset()
    moves = 0
    for _ in env.agent_iter():
        observation, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            env.step(None)
        else:
            env.step(random.choice(observation["action_mask"].nonzero()[0]))
            moves += 1
    return moves
