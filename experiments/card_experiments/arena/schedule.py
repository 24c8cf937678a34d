"""Cutting jobs into chunks of deals, and adding up what comes back."""

import functools
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from card_envs import CardEnvsError
from card_experiments.arena.entries import AgentFailedError, any_custom
from card_experiments.arena.jobs import Counts, Job
from card_experiments.common.workers import WorkerLostError, finish_chunks, progress_bar

SECONDS_A_CHUNK = 0.5
FIRST_CHUNK, LARGEST_CHUNK = 2, 2048  # deals


@dataclass
class Tally:
    """The counts of a job's finished deals, and the deals that they do not yet include."""

    missing: list[range]
    counts: Counts = field(default_factory=dict)

    def add(self, deals: range, counts: Counts) -> None:
        [gap] = [gap for gap in self.missing if deals.start in gap and deals.stop <= gap.stop]
        place = self.missing.index(gap)
        rest = range(gap.start, deals.start), range(deals.stop, gap.stop)
        self.missing[place : place + 1] = filter(None, rest)
        self.counts = {name: self.counts.get(name, 0) + count for name, count in counts.items()}


class Chunk(NamedTuple):
    job: int
    deals: range


class Store(Protocol):
    """Where tallies are kept between runs."""

    def load(self, job: Job) -> Tally | None: ...
    def save(self, job: Job, tally: Tally) -> None: ...
    def forget(self, job: Job) -> None: ...


class Schedule:
    """With `outlast_failures`, an entry that fails is noted in `failures`, and its jobs dropped."""

    def __init__(
        self, jobs: Sequence[Job], store: Store | None = None, *, outlast_failures: bool = False
    ) -> None:
        self.jobs, self._store, self._outlast_failures = jobs, store, outlast_failures
        self.tallies = [(store and store.load(job)) or Tally([range(job.deals)]) for job in jobs]
        self.failures: dict[str, str] = {}
        self._chunk_sizes = [FIRST_CHUNK] * len(jobs)

    def run(self, *, workers: int | None, ray: str | None, progress: bool) -> list[Counts]:
        """Play all that is missing, and give each job's counts."""
        if workers is None and ray is None and any(any_custom(job.entries) for job in self.jobs):
            workers = 1  # a user's policy may not survive being copied, so that is theirs to ask
        play = functools.partial(_play_chunk, self.jobs)
        with (
            progress_bar("Games" if progress else None, *self._games_in_all_and_done()) as advance,
            closing(finish_chunks(play, self._chunks(), workers=workers, ray=ray)) as finished,
        ):
            for (index, deals), outcome in finished:
                job, tally = self.jobs[index], self.tallies[index]
                try:
                    counts, seconds = outcome.result()
                except (AgentFailedError, WorkerLostError) as error:
                    self._drop(_blame(job, error))
                    continue
                tally.add(deals, counts)
                if self._store and not self.is_dropped(job):
                    self._store.save(job, tally)
                self._chunk_sizes[index] = int(len(deals) * SECONDS_A_CHUNK / max(seconds, 1e-6))
                advance(len(deals) * job.games_per_deal)
        return [tally.counts for tally in self.tallies]

    def _drop(self, failure: AgentFailedError) -> None:
        if not self._outlast_failures:
            raise failure
        self.failures.setdefault(failure.entry, failure.problem)
        # Games from before a repair must not be mixed with those after it.
        if self._store:
            for job in filter(self.is_dropped, self.jobs):
                self._store.forget(job)

    def is_dropped(self, job: Job) -> bool:
        return any(entry.name in self.failures for entry in job.entries)

    def _chunks(self) -> Iterator[Chunk]:
        for index, (job, tally) in enumerate(zip(self.jobs, self.tallies, strict=True)):
            for gap in list(tally.missing):
                while gap and not self.is_dropped(job):
                    size = self._chunk_size(index, gap.start)
                    yield Chunk(index, gap[:size])
                    gap = gap[size:]

    def _chunk_size(self, index: int, first_deal: int) -> int:
        # A user's policy may depend on its batches, so theirs must not depend on the clock.
        is_custom = any_custom(self.jobs[index].entries)
        size = max(first_deal // 2, 32) if is_custom else self._chunk_sizes[index]
        return min(max(size, 1), LARGEST_CHUNK)

    def _games_in_all_and_done(self) -> tuple[int, int]:
        in_all = sum(job.deals * job.games_per_deal for job in self.jobs)
        missing = sum(
            sum(map(len, tally.missing)) * job.games_per_deal
            for job, tally in zip(self.jobs, self.tallies, strict=True)
        )
        return in_all, in_all - missing


def _play_chunk(jobs: Sequence[Job], chunk: Chunk) -> tuple[Counts, float]:
    start = time.perf_counter()
    return jobs[chunk.job].count(chunk.deals), time.perf_counter() - start


def _blame(job: Job, error: CardEnvsError) -> AgentFailedError:
    """Who failed. A dead worker tells no tales, but a lone user's policy is taken to be guilty."""
    if isinstance(error, AgentFailedError):
        return error
    suspects = [entry.name for entry in job.entries if entry.is_custom]
    if len(suspects) != 1:
        names = " and ".join(repr(entry.name) for entry in job.entries)
        raise WorkerLostError(f"{error}: the games of {names}")
    return AgentFailedError(suspects[0], f"agent {suspects[0]!r} ends its process: {error}")
