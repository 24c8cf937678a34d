"""The best value of one option, and the values that the games cannot tell from it.

Each value plays deals of its own, so that a curve through them all averages out their luck. Each
round's games go to the best value so far, and to the best ones of a likely curve (Thompson
sampling). No value is ever dropped, so an unlucky start is undone.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_experiments.balance import rule_sets
from card_experiments.balance.aims import Aim
from card_experiments.balance.candidates import TRIFLE, Candidate, Search, Space, moved
from card_experiments.balance.curves import likely_curves
from card_experiments.balance.sampling import MIN_DEALS
from card_experiments.balance.verdicts import rounded_up
from card_experiments.common.progress import Advance
from card_experiments.common.statistics.intervals import TAIL, Z

OPENING = 0.1  # the share of the budget that is spread over the whole range
ROUNDS, GROWTH = 10, 1.3  # later rounds are better aimed, so each has more games than the last
# The parts of a round: for the best value so far, for each end of a likely curve's best values,
# for each end of the range of contenders, and for each of some values spread over that range.
AT_BEST, AT_LIKELY, AT_END, WITHIN, SPREAD = 0.24, 0.17, 0.06, 0.1, 3
PLAUSIBLE = 0.25  # a chance
CURVES = 1000
GRID = 41  # untried values on a curve: so many over the range, and again among the contenders
BORROWED_GAMES = 50  # the weight of its neighbours' variance in a value's own
MORE_GAMES = 2, 3, 4, 6, 8, 12, 16, 24, 32  # factors that may be suggested
ROUNDING = 0.01  # a miss, in units of an aim, that is only the fit's arithmetic


@dataclass(frozen=True)
class Contenders:
    """A range that holds a best value with 95% confidence: one that meets the aims, or is nearest.

    It holds all the best values in a row, unless the measure jumps at their edge. Of several such
    runs, the nearest to the base counts.
    """

    option: str
    low: int
    high: int
    may_meet: bool  # whether any value may meet the aims
    games_needed: int  # would narrow the range to about `values_then`; 0 if it is narrow already
    values_then: int


class Tuned(NamedTuple):
    best: Candidate
    tried: list[Candidate]
    contenders: Contenders


class Fit:
    """What likely curves say of each candidate. They come in the order of their values."""

    def __init__(self, candidates: list[Candidate], curves: dict[Aim, Array], axis: int) -> None:
        self.candidates, self._curves, self._axis = candidates, curves, axis
        self.misses = np.sum([_misses(aim, own) for aim, own in curves.items()], axis=0)
        least = self.misses.min(axis=1, keepdims=True)
        is_best = self.misses <= np.where(least > 0, least + TRIFLE, 0)
        # A value that is often among the best does not break a run of them.
        runs = np.cumsum(~is_best & (is_best.mean(axis=0) < PLAUSIBLE), axis=1)
        smallest = np.where(is_best, [c.size[1] for c in candidates], np.inf).argmin(axis=1)
        is_best &= runs == np.take_along_axis(runs, smallest[:, None], axis=1)
        where = np.array([candidate.point[axis] for candidate in candidates])
        # Between two values of a coarse grid, the best may begin anywhere.
        starts, ends = np.r_[where[0], where[:-1] + 1], np.r_[where[1:] - 1, where[-1]]
        # For each curve, the places of its first and last best value.
        self.firsts = starts[is_best.argmax(axis=1)]
        self.lasts = ends[-1 - is_best[:, ::-1].argmax(axis=1)]
        self.low = int(np.quantile(self.firsts, TAIL, method="lower"))
        self.high = int(np.quantile(self.lasts, 1 - TAIL, method="higher"))

    def allow_for_cliffs(self) -> Self:
        """A curve rounds off a sudden step, so only its own games rule out the next value."""
        least = min(candidate.miss for candidate in self.candidates)
        unsure = {c.point[self._axis] for c in self.candidates if c.least_miss <= least}
        self.low -= self.low - 1 in unsure
        self.high += self.high + 1 in unsure
        return self

    def holds(self, candidate: Candidate) -> bool:
        return self.low <= candidate.point[self._axis] <= self.high

    def with_more_games(self, factor: float) -> "Fit":
        """As it would be if they bore out the mean curve."""
        curves = {
            aim: own.mean(axis=0) + (own - own.mean(axis=0)) / math.sqrt(factor)
            for aim, own in self._curves.items()
        }
        return Fit(self.candidates, curves, self._axis)


class Tuning:
    """Of the search's only option, or of the one with most values among a `leader`'s changes."""

    def __init__(self, search: Search, leader: Candidate | None = None) -> None:
        self._search, self._leader, ranges = search, leader, search.ranges
        self._option = max(leader.changes if leader else ranges, key=lambda name: len(ranges[name]))
        self._axis, self._values = list(ranges).index(self._option), ranges[self._option]
        self._space = Space(search.base, ranges)
        self._start = leader.point if leader else self._space.origin

    def run(self, budget: int, advance: Advance) -> Tuned:
        search, whole = self._search, (0, len(self._values) - 1)
        places = [self._start[self._axis], *rule_sets.spread(len(self._values))]
        starts = search.admit_starts(self._space, (self._point(place) for place in places))
        picks = [(candidate, 1 / len(starts)) for candidate in starts]
        growth = GROWTH ** np.arange(ROUNDS)
        batches = [OPENING, *(1 - OPENING) * growth / growth.sum()]
        span = whole
        for number, share in enumerate(batches):
            totals = {candidate: candidate.games for candidate, _ in picks}
            for candidate, part in picks:
                more = max(math.ceil(part * share * budget), MIN_DEALS)
                totals[candidate] = min(totals[candidate] + more, search.games)
            spent = search.play(totals, same_deals=False)
            seed = derived_seed(search.seed, f"round {number}")
            fit = self._fit([whole, span], seed)
            span = fit.low, fit.high
            advance(spent, f"{self._option} {self._values[fit.low]} to {self._values[fit.high]}")
            if not (picks := self._picks(fit, seed)):
                break
        tried = [candidate for candidate in fit.candidates if candidate.games]
        return Tuned(self._best(fit, tried), tried, self._contenders(fit))

    def _point(self, place: int) -> tuple[int, ...]:
        return moved(self._start, self._axis, place)

    def _fit(self, spans: list[tuple[int, int]], seed: int) -> Fit:
        """Fit the curves, and judge every candidate by them in place of its own games."""
        known = self._space.tried
        places = {round(p) for a, b in spans for p in np.linspace(a - 1, b + 1, GRID).tolist()}
        if len(self._values) <= 3 * GRID:
            places = set(range(len(self._values)))
        points = {self._point(place) for place in places if 0 <= place < len(self._values)}
        self._space.admit(points)
        candidates = [c for point, c in sorted(known.items()) if c.games or point in points]

        by_aim = {}
        as_estimated, at_worst = np.zeros((2, len(candidates)))
        for aim in self._search.aims:
            curves, deviations = self._curves(aim, candidates, derived_seed(seed, aim.measure))
            # The winner must also pass on fresh deals, so their luck counts towards its worst.
            margins = Z * np.sqrt(curves.var(axis=0) + deviations**2 / self._search.games)
            means = curves.mean(axis=0)
            by_aim[aim] = curves
            as_estimated += _misses(aim, means)
            at_worst += _misses(aim, np.array([means - margins, means + margins])).max(axis=0)
        for candidate, miss, most in zip(candidates, as_estimated, at_worst, strict=True):
            candidate.miss, candidate.most_miss = float(miss), float(most)
        return Fit(candidates, by_aim, self._axis).allow_for_cliffs()

    def _curves(self, aim: Aim, candidates: list[Candidate], seed: int) -> tuple[Array, Array]:
        """Likely curves of one measure, and its standard deviation in a game at each value."""
        values = np.array([candidate.rules[self._option] for candidate in candidates], float)
        known = np.flatnonzero([candidate.games for candidate in candidates])
        games = np.array([candidates[index].games for index in known])
        means, lows, highs = np.array([candidates[i].estimates[aim.measure] for i in known]).T
        own = games * ((highs - lows) / (2 * Z)) ** 2
        # A few games may miss the rare long ones, and would then seem both low and sure.
        totals, counts = (np.convolve(it, [1, 1, 1])[1:-1] for it in (own * games, games))
        variances = (games * own + BORROWED_GAMES * totals / counts) / (games + BORROWED_GAMES)
        errors = np.maximum(np.sqrt(variances / games), aim.unit * ROUNDING / 10)
        curves = likely_curves(values, known, means, errors, CURVES, seed)
        return curves, np.sqrt(np.interp(values, values[known], variances))

    def _best(self, fit: Fit, among: list[Candidate]) -> Candidate:
        """If none meets the aims, the smallest change that seems no worse than the nearest."""
        if self._leader:  # it stays in its family
            among = [c for c in among if self._option in c.changes]
        among = [c for c in among if fit.holds(c)] or among
        misses = dict(zip(fit.candidates, fit.misses.T, strict=True))

        def is_as_good(one: Candidate, other: Candidate) -> bool:
            # To change anything at all takes surer evidence than to change it further.
            gap, doubt = misses[one] - misses[other], PLAUSIBLE if one.changes else TAIL
            return bool(one.miss - other.miss <= TRIFLE or np.mean(gap <= 0) > doubt)

        if meeting := [c for c in among if c.miss == 0]:
            return min(meeting, key=lambda c: c.merit)
        nearest = min(among, key=lambda c: c.miss)
        return min((c for c in among if is_as_good(c, nearest)), key=lambda c: c.size)

    def _picks(self, fit: Fit, seed: int) -> list[tuple[Candidate, float]]:
        """Who gets what part of a round. One with all its games passes it to a neighbour."""
        best = self._best(fit, fit.candidates)
        free = {
            candidate.point[self._axis]: candidate
            for candidate in fit.candidates
            if (fit.holds(candidate) or candidate is best) and candidate.games < self._search.games
        }
        # A smooth curve passes over a narrow dip until some games fall into it.
        spread = (np.arange(SPREAD) + np.random.default_rng(seed).random()) / SPREAD
        wanted = [
            (best.point[self._axis], AT_BEST),
            *((place, AT_LIKELY) for place in (fit.firsts[0], fit.lasts[1])),
            *((place, AT_END) for place in (fit.low, fit.high)),
            *((place, WITHIN) for place in fit.low + spread * (fit.high - fit.low)),
        ]
        places = np.array(list(free))
        return [(free[places[np.abs(places - at).argmin()]], part) for at, part in wanted if free]

    def _contenders(self, fit: Fit) -> Contenders:
        """No number of games narrows the range beyond the best values themselves."""
        best = float(np.median(fit.lasts - fit.firsts))
        bearable, factor, then = best + max(best / 2, 3), 0, fit
        for more in MORE_GAMES:
            if then.high - then.low > bearable:
                factor, then = more, fit.with_more_games(more)
        is_narrower = then.high - then.low < fit.high - fit.low
        return Contenders(
            self._option,
            self._values[fit.low],
            self._values[fit.high],
            bool(np.mean(fit.misses.min(axis=1) == 0) > TAIL),
            rounded_up(factor * self._search.games) if is_narrower else 0,
            min(then.high - then.low, fit.high - fit.low) + 1,
        )


def _misses(aim: Aim, values: Array) -> Array:
    """`Aim.miss` for an array. A curve knows nothing of the measure's bounds."""
    values = values.clip(*aim.bounds) if aim.bounds else values
    misses = np.maximum(aim.low - values, values - aim.high) / aim.unit
    return np.where(misses > ROUNDING, misses, 0)
