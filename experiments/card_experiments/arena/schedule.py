"""Cutting matches into chunks of deals, and playing those here or on workers."""

import functools
import itertools
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from card_envs import CardEnvsError
from card_envs.errors import whole_number
from card_experiments.arena.entries import AgentFailedError
from card_experiments.arena.journal import Journal
from card_experiments.arena.match import Known, Match
from card_experiments.arena.overlapping import overlapped
from card_experiments.arena.referee import Steps
from card_experiments.arena.results import Results
from card_experiments.common.progress import progress_bar
from card_experiments.common.workers import WorkerLostError, check_workers, finish_chunks, in_order

SECONDS_A_CHUNK, SECONDS_A_CUSTOM_CHUNK = 0.5, 10
FIRST_CHUNK, LARGEST_CHUNK = 2, 2048  # deals
LEAST_BATCH = 32  # deals
MINUTES_WORTH_A_WORD = 10
MAX_CONCURRENCY = 1024
WAVES_A_CHUNK = 4  # of waiting games, on a worker, which idles while a chunk's last games end

Summary = TypeVar("Summary")


@dataclass(frozen=True)
class Execution:
    """Where games are played, and whether their progress is shown. No result depends on it."""

    workers: int | None = None
    ray: str | None = None
    progress: bool = False
    concurrency: int | None = None

    def __post_init__(self) -> None:
        check_workers(self.workers, self.ray)
        if self.concurrency is not None:
            whole_number("concurrency", self.concurrency, 1, MAX_CONCURRENCY)


class Chunk(NamedTuple):
    number: int  # of all the matches' chunks
    match: int
    deals: range
    known: Known | None  # None unless the journal keeps this match's games


Finished = tuple[Chunk, Future[tuple[Any, float]]]  # with its result, and the seconds it took


class Schedule:
    """With `outlast_failures`, an entry that fails is noted in `failures`, and its matches dropped.

    `may_stop` says that the caller may not want all the games, and that few should be begun early.
    """

    def __init__(
        self,
        matches: Sequence[Match],
        execution: Execution,
        journal: Journal | None = None,
        *,
        outlast_failures: bool = False,
        may_stop: bool = False,
    ) -> None:
        self.matches, self.execution, self.journal = matches, execution, journal
        self.failures: dict[str, str] = {}
        self._outlast_failures, self._may_stop = outlast_failures, may_stop
        self._halted: set[int] = set()  # matches in which a chunk has failed
        self._chunk_sizes = [FIRST_CHUNK] * len(matches)
        self._workers, is_local = execution.workers, execution.ray is None
        if self._workers is None and is_local and any(match.is_custom for match in matches):
            self._workers = 1  # a user's agent may not survive being copied, so they must ask
        self._is_here = self._workers == 1 and is_local

    def results(
        self, wanted: Sequence[Sequence[range]] | None = None
    ) -> Generator[tuple[int, range, Any]]:
        """Each chunk's match, deals and `Results`, in the order of the matches and their deals.

        By default every deal is `wanted`.
        """
        return self._run(wanted, None)

    def summaries(
        self,
        summarise: Callable[[Match, Results], Summary],
        wanted: Sequence[Sequence[range]] | None = None,
    ) -> Generator[tuple[int, range, Summary]]:
        """The same, with what `summarise` makes of the results where they were played."""
        return self._run(wanted, summarise)

    def is_dropped(self, match: Match) -> bool:
        return any(entry.name in self.failures for entry in match.entries)

    def keeps_games(self, match: Match) -> bool:
        """Whether the journal gets each game. Of the suite's quick agents, sums are enough."""
        return self.journal is not None and (match.is_costly or self._may_stop)

    def _run(
        self,
        wanted: Sequence[Sequence[range]] | None,
        summarise: Callable[[Match, Results], Any] | None,
    ) -> Generator[tuple[int, range, Any]]:
        matches, execution = self.matches, self.execution
        wanted = wanted or [[range(match.deals)] for match in matches]
        sizes = [match.games_a_deal for match in matches]
        games = sum(size * match.deals for size, match in zip(sizes, matches, strict=True))
        left = sum(
            size * len(gap) for size, gaps in zip(sizes, wanted, strict=True) for gap in gaps
        )
        self._announce(left, left / max(games, 1))
        chunks = self._chunks(wanted)
        if self._is_here and any(self._is_singly(m) or self.keeps_games(m) for m in matches):
            finished = self._overlapped(chunks, summarise)
        else:
            play = functools.partial(_play_chunk, matches, execution.concurrency, summarise)
            finished = finish_chunks(play, chunks, workers=self._workers, ray=execution.ray)
        with (
            progress_bar("Games" if execution.progress else None, games, games - left) as advance,
            closing(finished),
        ):
            # Failures wait their turn too, so that it is not a race which of them is met.
            for (_, index, deals, _), outcome in in_order(map(self._received, finished)):
                if self.is_dropped(match := matches[index]):
                    continue
                try:
                    result, seconds = outcome.result()
                except (AgentFailedError, WorkerLostError) as error:
                    failure = _blame(match, error)
                    if not self._outlast_failures:
                        raise failure from error.__cause__
                    self.failures.setdefault(failure.entry, failure.problem)
                    continue
                self._chunk_sizes[index] = int(len(deals) * SECONDS_A_CHUNK / seconds)
                yield index, deals, result
                advance(len(deals) * sizes[index])

    def _received(self, finished: Finished) -> tuple[int, Finished]:
        """A worker's games are kept at once, since an earlier chunk may never end."""
        (number, index, _, known), outcome = finished
        if outcome.exception():
            self._halted |= {index} if self._outlast_failures else {*range(len(self.matches))}
        elif self.journal and known is not None and not self._is_here:
            results, _ = outcome.result()
            new = [results.game(*key) for key in results.games() if key not in known]
            self.journal.add(self.matches[index], new)
        return number, finished

    def _announce(self, games: int, share: float) -> None:
        concurrency = self.execution.concurrency
        costs = (m.seconds_per_deal * m.deals / m.waiting_games(concurrency) for m in self.matches)
        minutes = sum(costs) * share / 60
        if self.execution.progress and minutes > MINUTES_WORTH_A_WORD and not self._may_stop:
            print(
                f"These {games:,} games take roughly {minutes:,.0f} minutes of one core.",
                file=sys.stderr,
            )

    def _overlapped(
        self, chunks: Iterable[Chunk], summarise: Callable[[Match, Results], Any] | None
    ) -> Generator[Finished]:
        """In this process, where the games of many chunks can wait at once."""
        matches, concurrency = self.matches, self.execution.concurrency

        def begin(chunk: Chunk) -> tuple[tuple[Chunk, Results, float], list[Steps]]:
            match, save = matches[chunk.match], None
            if self.journal and chunk.known is not None:
                save = functools.partial(self.journal.add, match)
            results, parts = match.begin(
                chunk.deals, concurrency, chunk.known, save, singly=self._is_singly(match)
            )
            return (chunk, results, time.perf_counter()), parts

        most = max(match.waiting_games(concurrency) for match in matches)
        with closing(overlapped(map(begin, chunks), most, matches[0].referee.time_limit)) as ended:
            for (chunk, results, began), failure in ended:
                outcome: Future[tuple[Any, float]] = Future()
                if failure:
                    outcome.set_exception(failure)
                else:
                    result = summarise(matches[chunk.match], results) if summarise else results
                    outcome.set_result((result, _seconds_since(began)))
                yield chunk, outcome

    def _is_singly(self, match: Match) -> bool:
        """Players are quicker in batches, but then no game ends until all nearly have."""
        is_watched = self.journal is not None or self._may_stop
        overlaps = match.waiting_games(self.execution.concurrency) > 1
        return match.has_players and (is_watched or overlaps)

    def _chunks(self, wanted: Sequence[Sequence[range]]) -> Iterator[Chunk]:
        numbers = itertools.count()
        for index, (match, gaps) in enumerate(zip(self.matches, wanted, strict=True)):
            kept = self.journal.games(match) if self.journal and self.keeps_games(match) else None
            for gap in gaps:
                while gap and not (index in self._halted or self.is_dropped(match)):
                    size = min(max(self._chunk_size(index, gap.start), 1), LARGEST_CHUNK)
                    deals, gap = gap[:size], gap[size:]
                    keys = ((row, deal) for row in match.seated.values() for deal in deals)
                    known = None if kept is None else {k: kept.pop(k) for k in keys if k in kept}
                    yield Chunk(next(numbers), index, deals, known)

    def _chunk_size(self, index: int, first_deal: int) -> int:
        match = self.matches[index]
        if not match.is_custom:
            return self._chunk_sizes[index]
        # A user's policy may depend on its batches, so theirs must not depend on the clock.
        batch = max(first_deal // 2, LEAST_BATCH)
        if any(policy.is_slow for policy in match.policies):  # its cost may be that of a call
            return batch
        if self._is_singly(match) and not match.policies:
            games = WAVES_A_CHUNK * match.waiting_games(self.execution.concurrency)
            return 1 if self._is_here else games // len(match.seated)
        return min(batch, int(SECONDS_A_CUSTOM_CHUNK / match.seconds_per_deal))


def _play_chunk(
    matches: Sequence[Match],
    concurrency: int | None,
    summarise: Callable[[Match, Results], Any] | None,
    chunk: Chunk,
) -> tuple[Any, float]:
    began, match = time.perf_counter(), matches[chunk.match]
    results = match.play(chunk.deals, concurrency, chunk.known)
    return summarise(match, results) if summarise else results, _seconds_since(began)


def _seconds_since(began: float) -> float:
    return max(time.perf_counter() - began, 1e-6)


def _blame(match: Match, error: CardEnvsError) -> AgentFailedError:
    """Who failed. A dead worker tells no tales, but a lone user's policy is taken to be guilty."""
    if isinstance(error, AgentFailedError):
        return error
    suspects = [entry.name for entry in match.entries if entry.is_custom]
    if len(suspects) != 1:
        names = " and ".join(repr(entry.name) for entry in match.entries)
        raise WorkerLostError(f"{error}: the games of {names}")
    return AgentFailedError(suspects[0], f"agent {suspects[0]!r} ends its process: {error}")
