"""Splitting a kernel's rows among threads. numba's own `parallel` would kill a forked child."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")

MAX_THREADS = 256
ROWS_WORTH_A_THREAD = 128


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process: a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "card-envs")


def split_rows(work: Callable[[int, int], T], size: int, threads: int) -> list[T]:
    """Call `work(start, stop)` on equal parts of the rows, the first in this thread."""
    if threads == 1:
        return [work(0, size)]
    own, *others = itertools.pairwise(size * part // threads for part in range(threads + 1))
    futures = [_pool(os.getpid()).submit(work, *part) for part in others]
    try:
        return [work(*own), *(future.result() for future in futures)]
    except BaseException:
        wait(futures)  # or they would still write to games that the caller goes on to reset
        raise


def threads_worth_using(size: int, threads: int) -> int:
    """Waking a thread costs as much as a few rows of slow work, so a small job uses fewer."""
    return max(min(threads, size // ROWS_WORTH_A_THREAD), 1)
