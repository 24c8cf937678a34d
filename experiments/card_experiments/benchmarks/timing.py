"""How every figure is timed. The peers' environment runs this too, so it stands alone."""

import os
import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

Key = TypeVar("Key")

WINDOWS = 9

Work = Callable[[], float]  # does a little, and says how many units that was
Window = Callable[[float], float]  # measures one figure, for about so many seconds
Figures = dict[str, float]


class Subject(NamedTuple):
    """What there is to measure of one game or peer, and the sizes that go with the figures."""

    windows: dict[str, Window]
    sizes: Figures


def timed(work: Work) -> Window:
    """Units a second. The work is done once now, as a warm-up."""
    work()

    def window(seconds: float) -> float:
        units, start = 0.0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds or not units:
            units += work()
        return units / elapsed

    return window


def interleaved(
    windows: Mapping[Key, Window], seconds: float, turns: int
) -> dict[Key, list[float]]:
    """Each one's figures, taken in turn, so that a drift in the machine's speed hits all."""
    figures = [[window(seconds) for window in windows.values()] for _ in range(turns)]
    return dict(zip(windows, map(list, zip(*figures, strict=True)), strict=True))


def rate(work: Work, seconds: float) -> float:
    return statistics.median(interleaved({0: timed(work)}, seconds, WINDOWS)[0])


def fastest(stepper: Callable[[int], Work], sizes: Sequence[int], seconds: float) -> int:
    """The best batch size. It is picked in windows of its own, so that luck is not reported."""
    rates = interleaved({size: timed(stepper(size)) for size in sizes}, seconds / 2, 3)
    return max(sizes, key=lambda size: statistics.median(rates[size]))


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
