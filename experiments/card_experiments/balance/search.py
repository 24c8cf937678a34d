"""The search for the smallest change of rules that meets some aims.

A race picks which options to change, and `tuning` then finds the best value of one of them.

Candidates race on the same deals. Each starts with a few, and gets more only while it might still
beat its family's best. A family is the candidates that change the same options. New ones are tried
around the leaders, halfway to their nearest tried neighbours.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from card_experiments.analysis.estimates import interval_of
from card_experiments.balance.aims import Aim
from card_experiments.balance.candidates import TRIFLE, Candidate, Search, Space
from card_experiments.balance.sampling import MIN_DEALS
from card_experiments.balance.tuning import Contenders, Tuning
from card_experiments.common.progress import Advance, progress_bar

SHORTLIST = 3  # families
GROWTH, HEATS = 4, 4  # a candidate's games grow fourfold from each heat to the next
RUNNERS = 2  # of a family, in a round
# Budgets, in candidates that get all their games: for a lone option or a family that races,
# and for tuning a family afterwards.
FULL_RUNS, TUNING_RUNS = 6, 2
# A small search spends most of its games on finding its way, so a lone option gets some more.
EXTRA_RUNS, MOST_EXTRA_GAMES = 4, 4000


class SearchResult(NamedTuple):
    search: Search
    shortlist: list[Candidate]  # the best of each leading family, the winner first
    tried: list[Candidate]  # a rule set that was raced and tuned is here twice
    contenders: Contenders | None  # for the winner's tuned option


def find_rules(search: Search) -> SearchResult:
    is_alone = len(search.ranges) == 1
    budget = (FULL_RUNS + TUNING_RUNS) * SHORTLIST * search.games
    if is_alone:
        budget = FULL_RUNS * search.games + min(EXTRA_RUNS * search.games, MOST_EXTRA_GAMES)
    with progress_bar("Search" if search.execution.progress else None, budget) as advance:
        if is_alone:
            tuned = Tuning(search).run(budget, advance)
            return SearchResult(search, [tuned.best], tuned.tried, tuned.contenders)
        tried = _race(search, advance)
        leaders, contenders = _leaders(tried, search.aims), {}
        for place, leader in enumerate(leaders):
            if leader.changes:
                tuned = Tuning(search, leader).run(TUNING_RUNS * search.games, advance)
                leaders[place], contenders[tuned.best] = tuned.best, tuned.contenders
                tried += tuned.tried
    winner = min((c for c in leaders if c.miss == 0), key=lambda c: c.merit, default=leaders[0])
    others = sorted((c for c in leaders if c.changes and c is not winner), key=_at_worst)
    return SearchResult(search, [winner, *others], tried, contenders.get(winner))


def _race(search: Search, advance: Advance) -> list[Candidate]:
    space = Space(search.base, search.ranges)
    runners = search.admit_starts(space, space.starts(search.seed))
    left = budget = FULL_RUNS * SHORTLIST * search.games + len(runners) * _next_games(search, 0)
    while runners and left > 0:
        spent = search.play({c: _next_games(search, c.games) for c in runners}, same_deals=True)
        left -= spent
        advance(spent, f"{len(space.tried)} rule sets tried")
        runners = _next_runners(search, space, may_explore=left > budget / 2)
    return [candidate for candidate in space.tried.values() if candidate.games]


def _next_runners(search: Search, space: Space, may_explore: bool) -> list[Candidate]:
    tried = list(space.tried.values())
    families = _families(candidate for candidate in tried if candidate.changes)
    leading = [
        family
        for rank in (_as_estimated, _at_best)
        for family in sorted(families, key=lambda family: min(map(rank, family)))[:SHORTLIST]
    ]
    alone = [family for family in families if len(family[0].changes) == 1]
    guides = [_best_of(family, search.aims) for family in [*leading, *alone] if may_explore]
    fresh = space.admit([point for guide in guides for point in space.around(guide.point)])
    hopefuls = [c for c in _hopefuls(search, tried) if not c.changes]
    hopefuls += [c for family in leading for c in _hopefuls(search, family)[:RUNNERS]]
    # The last heat waits until no better candidate is turning up.
    ready = [c for c in hopefuls if not fresh or _next_games(search, c.games) < search.games]
    return list(dict.fromkeys([*fresh, *ready]))


def _hopefuls(search: Search, rivals: Collection[Candidate]) -> list[Candidate]:
    """Those that more games might show to be the best, the likeliest first."""
    best = _best_of(rivals, search.aims)
    if best.most_miss == 0:
        hopeful = [c for c in rivals if c.least_miss == 0 and c.size < best.size]
    else:
        hopeful = [c for c in rivals if c.least_miss <= best.miss]
    return sorted((c for c in hopeful if c.games < search.games), key=_as_estimated)


def _next_games(search: Search, so_far: int) -> int:
    heats = (math.ceil(search.games / GROWTH**heat) for heat in range(HEATS))
    return min((n for n in heats if n > max(so_far, 2 * MIN_DEALS)), default=search.games)


def _leaders(tried: Collection[Candidate], aims: Sequence[Aim]) -> list[Candidate]:
    """The race's winner, and the best of the next families."""
    winner = _best_of(tried, aims)
    others = (_best_of(family, aims) for family in _families(tried) if winner not in family)
    return [winner, *sorted((c for c in others if c.changes), key=_at_worst)[: SHORTLIST - 1]]


def _best_of(candidates: Collection[Candidate], aims: Sequence[Aim]) -> Candidate:
    """If none meets the aims, the smallest change that seems no worse than the nearest."""
    surest = min(candidates, key=_at_worst)
    tested = [c for c in candidates if c.games >= surest.games or c.most_miss == 0]
    if meeting := [c for c in tested if c.miss == 0]:
        return min(meeting, key=lambda c: c.merit)
    return min((c for c in tested if not _is_worse(c, surest, aims)), key=lambda c: c.size)


def _is_worse(one: Candidate, other: Candidate, aims: Sequence[Aim]) -> bool:
    """Beyond doubt, on the deals of the other, which has played no more."""
    doubt = 0.0
    for aim in aims:
        theirs = other.samples[aim.measure]
        gap = (one.samples[aim.measure][: len(theirs)] - theirs) / aim.unit
        doubt += interval_of(gap, None).high - gap.mean()
    return bool(one.miss - other.miss > max(doubt, TRIFLE))


def _families(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    families: dict[frozenset[str], list[Candidate]] = {}
    for candidate in candidates:
        families.setdefault(frozenset(candidate.changes), []).append(candidate)
    return list(families.values())


Rank = tuple[float, tuple[int, float]]


def _as_estimated(candidate: Candidate) -> Rank:
    return candidate.miss, candidate.size


def _at_best(candidate: Candidate) -> Rank:
    return candidate.least_miss, candidate.size


def _at_worst(candidate: Candidate) -> Rank:
    return candidate.most_miss, candidate.size
