"""Adding up the counts of jobs, and keeping the sums between runs."""

from dataclasses import dataclass, field
from typing import Protocol

from card_experiments.arena.chunking import Schedule
from card_experiments.arena.jobs import Counts, Job


@dataclass
class Tally:
    """The counts of a job's finished deals, and the deals that they do not yet include."""

    missing: list[range]
    counts: Counts = field(default_factory=dict)

    def add(self, deals: range, counts: Counts) -> None:
        """`deals` are the first of those missing."""
        self.missing[:1] = filter(None, [self.missing[0][len(deals) :]])
        self.counts = {name: self.counts.get(name, 0) + count for name, count in counts.items()}


class Store(Protocol):
    def load(self, job: Job[Counts]) -> Tally | None: ...
    def save(self, job: Job[Counts], tally: Tally) -> None: ...
    def forget(self, job: Job[Counts]) -> None: ...


def add_up(schedule: Schedule[Counts], store: Store | None = None) -> list[Counts]:
    """Play all that the store lacks, and give each job's counts."""
    jobs = schedule.jobs
    tallies = [(store and store.load(job)) or Tally([range(job.deals)]) for job in jobs]
    try:
        for index, deals, counts in schedule.results([list(tally.missing) for tally in tallies]):
            tallies[index].add(deals, counts)
            if store:
                store.save(jobs[index], tallies[index])
    finally:
        # Games from before a repair must not be mixed with those after it.
        if store:
            for job in filter(schedule.is_dropped, jobs):
                store.forget(job)
    return [tally.counts for tally in tallies]
