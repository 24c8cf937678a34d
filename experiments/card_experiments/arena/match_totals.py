"""Adding up the results of matches, and keeping the sums between runs."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from card_experiments.arena.deal_counts import Counts
from card_experiments.arena.fault_notes import FaultNotes
from card_experiments.arena.match import Match
from card_experiments.arena.results import FinishedGame, Key, Results
from card_experiments.arena.schedule import Schedule

FAULTY_GAMES = 40  # of a match, that are kept for replays
LOOKS_A_DOUBLING = 32  # of the deals, while a match may stop. Until then, each deal gets a look

CountFunction = Callable[[Any, Results], Counts]  # given a match, which may be of a subclass
Stop = Callable[[Match, Counts], bool]  # given a match of as many deals as have been counted


@dataclass
class Tally:
    """The counts of a match's finished deals, and the deals that they do not yet include."""

    match: Match
    missing: list[range]
    counts: Counts = field(default_factory=dict)
    # A user's agent may cost money, or play otherwise next time, so it never plays a game again.
    first_games: dict[Key, FinishedGame] = field(default_factory=dict)
    faulty_games: list[FinishedGame] = field(default_factory=list)

    def add(self, results: Results, counts: Counts) -> None:
        """The results are of the first deals of those missing."""
        self.missing[:1] = filter(None, [self.missing[0][len(results.numbers) :]])
        for name, count in counts.items():
            self.counts[name] = self.counts[name] + count if name in self.counts else count
        first = itertools.takewhile(lambda key: key[1] < self.match.logged, results.games())
        self.first_games |= {key: results.game(*key) for key in first}
        faulty = sorted(results.faults, key=lambda key: key[::-1])
        room = FAULTY_GAMES - len(self.faulty_games)
        self.faulty_games += [results.game(*key) for key in faulty[:room]]

    def logged_results(self, deals: int, concurrency: int | None) -> Results:
        """Those of the first deals. Games that were not kept are played again, and repeat."""
        known = {key: game for key, game in self.first_games.items() if key[1] < deals}
        return self.match.play(range(min(deals, self.match.deals)), concurrency, known)


def add_up(schedule: Schedule, count: CountFunction, stop: Stop | None = None) -> list[Tally]:
    """Play all that the journal lacks. A lone match may `stop` early, and is then cut short.

    Beside what `count` gives, the counts have the "faults" of `Match.count_faults`.
    """
    matches, journal, notes = schedule.matches, schedule.journal, FaultNotes()
    saved = [journal.tally(match) if journal and not stop else None for match in matches]
    tallies = [
        Tally(match, *(so_far or ([range(match.deals)], {})))
        for match, so_far in zip(matches, saved, strict=True)
    ]
    try:
        with closing(schedule.results([list(tally.missing) for tally in tallies])) as chunks:
            for index, _, results in chunks:
                match, tally = matches[index], tallies[index]
                for part, is_look in _looks(match, results) if stop else [(results, False)]:
                    tally.add(part, count(match, part) | {"faults": match.count_faults(part)})
                    notes.add(match, part)
                    so_far = replace(match, deals=part.numbers.stop)
                    if stop and is_look and stop(so_far, tally.counts):
                        notes.tell(of_all=schedule.execution.progress)
                        return [replace(tally, match=so_far, missing=[])]
                if journal and not schedule.keeps_games(match):
                    journal.save_tally(match, tally.missing, tally.counts)
    finally:
        # A function is known only by its name, and games from before its repair must not count.
        # But those of a player or a slow policy may have been paid for.
        for match in filter(schedule.is_dropped, matches):
            if journal and not (match.has_players or any(p.is_slow for p in match.policies)):
                journal.forget(match)
    notes.tell(of_all=schedule.execution.progress)
    return tallies


def _looks(match: Match, results: Results) -> Iterator[tuple[Results, bool]]:
    """The results, cut wherever the match may stop. Those places do not depend on the chunks.

    Positions are played in turn, so only whole rounds of them have the mean of all.
    """
    a_round, left = 1 if match.starts is None else len(match.starts), results.numbers
    while left:
        rounds = left.start // a_round
        step = 1 << (rounds // (2 * LOOKS_A_DOUBLING)).bit_length()
        size = (rounds // step + 1) * step * a_round - left.start
        yield results.part(left[:size]), size <= len(left)
        left = left[size:]
