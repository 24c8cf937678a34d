"""Cutting jobs into chunks of deals, and playing those here or on workers."""

import functools
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from card_envs import CardEnvsError
from card_experiments.arena.entries import AgentFailedError
from card_experiments.arena.jobs import Job, Result
from card_experiments.common.progress import progress_bar
from card_experiments.common.workers import WorkerLostError, check_scale, chunks_in_order

SECONDS_A_CHUNK, SECONDS_A_CUSTOM_CHUNK = 0.5, 10
FIRST_CHUNK, LARGEST_CHUNK = 2, 2048  # deals
MINUTES_WORTH_A_WORD = 10


@dataclass(frozen=True)
class Venue:
    """Where games are played, and whether their progress is shown. No result depends on it."""

    workers: int | None = None
    ray: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        check_scale(self.workers, self.ray)


class Chunk(NamedTuple):
    job: int
    deals: range


class Schedule(Generic[Result]):
    """With `outlast_failures`, an entry that fails is noted in `failures`, and its jobs dropped."""

    def __init__(
        self, jobs: Sequence[Job[Result]], venue: Venue, *, outlast_failures: bool = False
    ) -> None:
        self.jobs, self._venue, self._outlast_failures = jobs, venue, outlast_failures
        self.failures: dict[str, str] = {}
        self._chunk_sizes = [FIRST_CHUNK] * len(jobs)

    def results(
        self, wanted: Sequence[Sequence[range]] | None = None
    ) -> Iterator[tuple[int, range, Result]]:
        """Each chunk's job, deals and result, in order. By default every deal is `wanted`."""
        jobs, workers, ray = self.jobs, self._venue.workers, self._venue.ray
        if workers is None and ray is None and any(job.is_custom for job in jobs):
            workers = 1  # a user's agent may not survive being copied, so that is theirs to ask
        wanted = wanted or [[range(job.deals)] for job in jobs]
        sizes = [len(job.lineups()) for job in jobs]
        games = sum(size * job.deals for size, job in zip(sizes, jobs, strict=True))
        left = sum(
            size * len(gap) for size, gaps in zip(sizes, wanted, strict=True) for gap in gaps
        )
        minutes = sum(job.seconds_per_deal * job.deals for job in jobs) * left / games / 60
        if self._venue.progress and minutes > MINUTES_WORTH_A_WORD:
            print(
                f"These {left:,} games take roughly {minutes:,.0f} minutes of one core.",
                file=sys.stderr,
            )
        play, chunks = functools.partial(_play_chunk, jobs), self._chunks(wanted)
        with (
            progress_bar("Games" if self._venue.progress else None, games, games - left) as advance,
            closing(chunks_in_order(play, chunks, workers=workers, ray=ray)) as finished,
        ):
            for (index, deals), outcome in finished:
                try:
                    result, seconds = outcome.result()
                except (AgentFailedError, WorkerLostError) as error:
                    failure = _blame(jobs[index], error)
                    if not self._outlast_failures:
                        raise failure from error.__cause__
                    self.failures.setdefault(failure.entry, failure.problem)
                if not self.is_dropped(jobs[index]):
                    self._chunk_sizes[index] = int(len(deals) * SECONDS_A_CHUNK / seconds)
                    yield index, deals, result
                    advance(len(deals) * sizes[index])

    def is_dropped(self, job: Job[Result]) -> bool:
        return any(entry.name in self.failures for entry in job.entries)

    def _chunks(self, wanted: Sequence[Sequence[range]]) -> Iterator[Chunk]:
        for index, (job, gaps) in enumerate(zip(self.jobs, wanted, strict=True)):
            for gap in gaps:
                while gap and not self.is_dropped(job):
                    size = min(max(self._chunk_size(index, gap.start), 1), LARGEST_CHUNK)
                    yield Chunk(index, gap[:size])
                    gap = gap[size:]

    def _chunk_size(self, index: int, first_deal: int) -> int:
        job = self.jobs[index]
        if not job.is_custom:
            return self._chunk_sizes[index]
        # A user's policy may depend on its batches, so theirs must not depend on the clock.
        return min(max(first_deal // 2, 32), int(SECONDS_A_CUSTOM_CHUNK / job.seconds_per_deal))


def _play_chunk(jobs: Sequence[Job[Result]], chunk: Chunk) -> tuple[Result, float]:
    start = time.perf_counter()
    return jobs[chunk.job].play(chunk.deals), max(time.perf_counter() - start, 1e-6)


def _blame(job: Job[Any], error: CardEnvsError) -> AgentFailedError:
    """Who failed. A dead worker tells no tales, but a lone user's policy is taken to be guilty."""
    if isinstance(error, AgentFailedError):
        return error
    suspects = [entry.name for entry in job.entries if entry.is_custom]
    if len(suspects) != 1:
        names = " and ".join(repr(entry.name) for entry in job.entries)
        raise WorkerLostError(f"{error}: the games of {names}")
    return AgentFailedError(suspects[0], f"agent {suspects[0]!r} ends its process: {error}")
