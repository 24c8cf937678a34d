"""Telling what agents' faults were, lest a dead service pass for a weak player."""

import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from card_envs.errors import printable
from card_envs.rendering.phrases import counted, listed
from card_experiments.arena.match import Match
from card_experiments.arena.referee import BLOCKED, ERROR, FAULT_COUNTS, FORFEIT
from card_experiments.arena.results import Results
from card_experiments.common.replay_format import Fault

LARGE_SHARE = 0.25  # of an entry's answers


class FaultNotes:
    def __init__(self) -> None:
        self._answers: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()
        self._first: dict[str, dict[str, Fault]] = defaultdict(dict)  # by entry and kind
        self._blocked: dict[str, Fault] = {}  # the first timeout behind a blocking call

    def add(self, match: Match, results: Results) -> None:
        lineups = match.lineups()
        for lineup, by_seat in zip(lineups, results.answers.sum(axis=1).tolist(), strict=True):
            for agent, answers in zip(lineup, by_seat, strict=True):
                self._answers[agent.entry] += answers
        for row, deal in sorted(results.faults, key=lambda key: key[::-1]):
            is_counted = bool(results.answers[row, deal - results.numbers.start].any())
            for fault in results.faults[row, deal]:
                entry = lineups[row][fault.seat].entry
                self._faults[entry] += is_counted  # older files of games lack the answers
                self._first[entry].setdefault(fault.kind, fault)
                if BLOCKED in fault.detail:
                    self._first[entry][fault.kind] = self._blocked.setdefault(entry, fault)

    def tell(self, *, of_all: bool) -> None:
        """Warn of many faults or a blocked loop. `of_all`, others get a line on standard error."""
        for entry, by_kind in self._first.items():
            faults, answers = self._faults[entry], self._answers[entry]
            firsts = "; ".join(fault.detail for fault in by_kind.values())
            firsts = f"The first{' of each kind' * (len(by_kind) > 1)}: it {firsts}"
            share = f"{faults:,} of the {answers:,} answers of {entry} were faults"
            if faults >= LARGE_SHARE * answers > 0:
                is_forfeit = next(iter(by_kind.values())).ruling == FORFEIT
                measured = "forfeits" if is_forfeit else "random moves"
                warnings.warn(
                    f"{share} ({faults / answers:.0%}), so its results show {measured} and say "
                    f"little of its play. {firsts}",
                    stacklevel=1,
                )
            elif entry in self._blocked:
                warnings.warn(f"{share}. {firsts}", stacklevel=1)
            elif of_all:
                line = share if faults else f"{entry} had faults"
                print(printable(f"{line}. {firsts}"), file=sys.stderr)


def report_faults(
    on_illegal: str, time_limit: float | None, by_agent: Iterable[tuple[str, Mapping[str, int]]]
) -> Iterator[str]:
    """Lines for a result's report, from each agent's name and its FAULT_COUNTS."""
    if on_illegal == ERROR:
        return
    nouns = dict(zip(FAULT_COUNTS, ("illegal move", "exception", "timeout"), strict=True))
    guilty = [(agent, own) for agent, own in by_agent if any(own[name] for name in nouns)]
    for agent, own in guilty:
        counts = listed(counted(own[name], noun) for name, noun in nouns.items() if own[name])
        yield f"Faults of {agent}: {counts}."
    ruling = "forfeited its game" if on_illegal == FORFEIT else "was replaced by a random move"
    limit = f" The time limit was {time_limit:g} s." if time_limit else ""
    yield (f"Each {ruling}." if guilty else "No agent had a fault.") + limit
