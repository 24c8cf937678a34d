"""One function over many chunks. Chunks are drawn only as workers fall free, so memory is flat."""

import itertools
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import TypeVar

from card_envs.errors import CardEnvsError, whole_number
from card_experiments.common.workers.cluster import RayPool, check_address
from card_experiments.common.workers.local import LocalPool, usable_cores
from card_experiments.common.workers.pool import (
    ATTEMPTS,
    Pool,
    WorkerDiedError,
    WorkerLostError,
    pack,
)

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

MAX_WORKERS = 1024
SECONDS_ALONE = 1.5  # a job that ends sooner starts no workers unless it is told to


def check_workers(workers: int | None, ray: str | None) -> None:
    if workers is not None:
        whole_number("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        check_address(ray)


def in_order(numbered: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    """Results that arrive in any order, by their numbers from 0."""
    early: dict[int, Result] = {}
    turn = 0
    for number, result in numbered:
        early[number] = result
        while turn in early:
            yield early.pop(turn)
            turn += 1


def finish_chunks(
    function: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    *,
    workers: int | None = None,
    ray: str | None = None,
    gpu: bool = False,
) -> Generator[tuple[Chunk, Future[Result]]]:
    """Each chunk with its outcome, exactly once, as soon as it is finished.

    `workers=1` stays in this process, and a larger number starts that many at once: give one for
    a few long tasks. By default the work begins here, and moves to every core if it lasts.
    With `ray`, an address, it runs on that cluster, on at most `workers` of its cores.
    With `gpu`, Ray gives each chunk a GPU of its own. Local workers see every GPU anyway.
    """
    check_workers(workers, ray)
    waiting = iter(chunks)
    if ray is not None:
        with closing(RayPool(pack(function), ray, workers, gpu)) as cluster:
            yield from _on_pool(cluster, waiting)
        return

    size = workers or usable_cores()
    if workers is None:
        deadline = time.monotonic() + SECONDS_ALONE
        yield from _here(function, waiting, until=lambda: time.monotonic() > deadline)
    first = list(itertools.islice(waiting, size))
    waiting = itertools.chain(first, waiting)
    if len(first) < 2:
        yield from _here(function, waiting, until=lambda: False)
        return
    with closing(LocalPool(pack(function), len(first))) as pool:
        if workers is None:
            yield from _here(function, waiting, until=pool.has_started)
        yield from _on_pool(pool, waiting)


def _here(
    function: Callable[[Chunk], Result], chunks: Iterator[Chunk], until: Callable[[], bool]
) -> Iterator[tuple[Chunk, Future[Result]]]:
    for chunk in chunks:
        outcome: Future[Result] = Future()
        try:
            outcome.set_result(function(chunk))
        except Exception as error:
            outcome.set_exception(error)
        yield chunk, outcome
        if until():
            return


def _on_pool(pool: Pool, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Future[Result]]]:
    running: dict[Future[Result], tuple[Chunk, int]] = {}
    while True:
        for chunk in itertools.islice(chunks, max(pool.size() - len(running), 0)):
            running[pool.submit(chunk)] = chunk, 1
        if not running:
            return
        for outcome in wait(running, return_when=FIRST_COMPLETED).done:
            chunk, attempts = running.pop(outcome)
            if not isinstance(death := outcome.exception(), WorkerDiedError):
                yield chunk, outcome
            elif attempts < ATTEMPTS:
                running[pool.submit(chunk)] = chunk, attempts + 1
            else:
                lost: Future[Result] = Future()
                lost.set_exception(CardEnvsError(*death.args) if death.args else WorkerLostError())
                yield chunk, lost
