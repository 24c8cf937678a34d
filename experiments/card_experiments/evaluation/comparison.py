"""Which of two agents is better, from the difference that they make on the very same deals."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from card_envs import CardEnvsError
from card_envs.engine.outcome import WIN
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed
from card_envs.ruleset import Rules, Ruleset, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike
from card_experiments.arena.deal_counts import Counts, deals_for, in_units, return_unit
from card_experiments.arena.entries import MAX_ENTRIES, Entry, Member, expand
from card_experiments.arena.fault_notes import report_faults
from card_experiments.arena.match import Match, Meeting
from card_experiments.arena.match_totals import Tally
from card_experiments.arena.referee import ERROR, FAULT_COUNTS, Referee
from card_experiments.arena.results import Results
from card_experiments.arena.schedule import Execution
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import Z, seed_margin
from card_experiments.common.statistics.sequences import confidence_sequence
from card_experiments.evaluation.match import DEFAULT_GAMES
from card_experiments.evaluation.running import Outputs, run_matches
from card_experiments.evaluation.stopping import SEQUENTIAL_NOTE, Verdict, stopping_rule, verdict_of
from card_experiments.evaluation.suite import suite_for
from card_experiments.reporting import Block, Bold, Reportable, TextTable, points

POWER = 0.8


def _meetings(entries: Sequence[Entry]) -> list[Meeting]:
    """The first two entries each play all the others."""
    agents = [*entries[0].members, *entries[1].members]
    return [(agent, opponent.members[0]) for agent in agents for opponent in entries[2:]]


def _count(match: Match, results: Results, *, sequential: bool) -> Counts:
    """By figure: each member's total, and the moments of the difference between the means."""
    counts: Counts = {}
    sides = [np.array([_sums(match, results, m) for m in e.members]) for e in match.entries[:2]]
    for index, figure in enumerate(("score", "return")):
        first, second = (side[:, index] for side in sides)
        # Times both sizes, so that it stays a whole number.
        difference = len(second) * first.sum(axis=0) - len(first) * second.sum(axis=0)
        counts[f"first {figure}"], counts[f"second {figure}"] = first.sum(1), second.sum(1)
        counts[figure] = np.array([difference.sum(), np.square(difference).sum()], object)
        if sequential:
            counts[f"{figure} histogram"] = Counter(difference.tolist())
    return counts


def _sums(match: Match, results: Results, agent: Member) -> Array:
    """Its half points and its returns, for each deal."""
    games = [match.rotation(results, (agent, e.members[0])) for e in match.entries[2:]]
    half_points = np.concatenate([one.half_points for one in games]).sum(axis=0).tolist()
    returns = in_units(np.concatenate([one.returns for one in games]), match.rules)
    return np.array([half_points, returns], object)


@dataclass(frozen=True)
class Comparison(Reportable):
    """`difference` is the first's score less the second's, with a 95% interval.

    In a game for points, or with a shared payoff, the verdict goes by `return_difference`.
    """

    rules: Rules
    seed: int
    first: list[dict[str, Any]]  # one agent, or the training seeds of one method
    second: list[dict[str, Any]]
    against: list[dict[str, Any]]
    games: int  # of each agent against each opponent
    first_score: float
    second_score: float
    difference: float
    low: float
    high: float
    verdict: Verdict
    games_to_settle: int | None  # None if it is settled, or if no number of games would do
    first_mean_return: float
    second_mean_return: float
    return_difference: float
    return_low: float
    return_high: float
    sequential: bool  # whether the intervals are those of a confidence sequence
    on_illegal: str
    time_limit: float | None
    illegal_moves: dict[str, int]  # of "first", "second" and "against", as are the next two
    exceptions: dict[str, int]
    timeouts: dict[str, int]

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        origin = provenance(self.rules, self.seed)
        return {**origin, **vars(self), "rules": origin["rules"]}

    def report(self) -> Iterator[Block]:
        first, second = (
            agents[0]["name"] + (f" and {len(agents) - 1} more" if agents[1:] else "")
            for agents in (self.first, self.second)
        )
        opponents = ", ".join(opponent["name"] for opponent in self.against)
        yield f"{self.rules}: the same {self.games:,} games against {opponents}"
        score, signed = points(4, signed=False), points(4)
        headings = ["agent", "score"]
        rows = [[first, score(self.first_score)], [second, score(self.second_score)]]
        label, gap = "Difference", Interval(self.difference, self.low, self.high)
        if Ruleset.of(self.rules).outcome.counts_points:
            headings.append("mean return")
            rows[0].append(signed(self.first_mean_return))
            rows[1].append(signed(self.second_mean_return))
            label += " in mean return"
            gap = Interval(self.return_difference, self.return_low, self.return_high)
        yield TextTable(headings, rows)
        interval = f"95% interval {signed.span(gap.low, gap.high)}, seed {self.seed}"
        yield f"{label} {signed(gap.estimate)} ({interval})"
        faults = [
            (name, {kind: getattr(self, kind)[side] for kind in FAULT_COUNTS})
            for side, name in [("first", first), ("second", second), ("against", "the opponents")]
        ]
        yield from report_faults(self.on_illegal, self.time_limit, faults)
        if self.sequential:
            yield SEQUENTIAL_NOTE
        if self.verdict != "inconclusive":
            yield Bold(f"{first} is {self.verdict} than {second}.")
        else:
            yield Bold(f"Inconclusive. {self._advice(gap)}")

    def _advice(self, gap: Interval) -> str:
        if self.games_to_settle:
            return f"A gap of this size needs about --games {self.games_to_settle}, on a new seed."
        if gap.estimate:
            return "The training seeds differ more than the methods do: train more seeds."
        return "They scored exactly the same."


def compare(
    game: str,
    first: Any,
    second: Any,
    *,
    against: Any = None,
    suite: int | None = None,
    positions: Positions = None,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    replays: PathLike | None = None,
    sequential: bool = False,
    interval_width: float | None = None,
    concurrency: int | None = None,
    on_illegal: str = ERROR,
    time_limit: float | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> Comparison:
    """Let two agents play the same deals against the same opponents.

    `first` and `second` are each an agent, or the training seeds of one method as a list or a
    pattern. `against` is one opponent or a list, by default the opponents of `suite`. The other
    arguments are those of `evaluate`.
    """
    check_keywords(compare, game, options)
    rules, starts = read_starts(game, options, positions)
    deals = deals_for(games, len(rules.outcome.sides), DEFAULT_GAMES, starts)
    if against is None:
        against = [rung.load(rules) for rung in suite_for(rules, suite).quick_rungs]
    opponents = expand(against)
    if not 1 <= len(opponents) <= MAX_ENTRIES:
        raise CardEnvsError(f"against takes 1 to {MAX_ENTRIES} opponents, not {len(opponents)}")
    entries = (
        *(Entry.of_seeds(agents, rules) for agents in (first, second)),
        *(Entry.of_agent(opponent, rules) for opponent in opponents),
    )
    match = Match.of_meetings(
        rules, checked_seed(seed), deals, entries, _meetings(entries), starts=starts,
        referee=Referee.read(on_illegal, time_limit),
    )  # fmt: skip
    stop = stopping_rule(match, sequential, interval_width, _lead, _lead)
    return run_matches(
        "comparison",
        [match],
        functools.partial(_count, sequential=stop is not None),
        lambda tallies: _comparison(*tallies),
        Execution(workers, ray, progress, concurrency),
        Outputs(out, resume, overwrite, replays),
        stop,
    )


class _Gap(NamedTuple):
    first: float
    second: float
    difference: Interval
    deals_to_settle: int | None


def _gap(match: Match, counts: Counts, figure: str) -> _Gap:
    """In "score" or in "return"."""
    rules = match.rules
    # What a game's figure is counted in, and the most that two can differ.
    unit, widest = (WIN, 1) if figure == "score" else (return_unit(rules), 2 * rules.largest_return)
    unit *= len(match.rules.outcome.sides) * len(match.entries[2:])
    totals = (counts[f"{side} {figure}"] for side in ("first", "second"))
    means = [(total / (unit * match.deals)).astype(float) for total in totals]
    differences = Moments(match.deals, *counts[figure]) / (unit * means[0].size * means[1].size)
    over_deals = mean_interval(differences, (-widest, widest))
    between_seeds = math.hypot(*map(seed_margin, means))
    gap = over_deals.widened([between_seeds], (-widest, widest))
    if histogram := counts.get(f"{figure} histogram"):
        gap = confidence_sequence(histogram, unit, (-widest, widest))
    is_settled = gap.low > 0 or gap.high < 0
    needed = None if is_settled else _deals_to_settle(match.deals, over_deals, between_seeds)
    return _Gap(float(means[0].mean()), float(means[1].mean()), gap, needed)


def _lead(match: Match, counts: Counts) -> Interval:
    figure = "return" if match.rules.outcome.counts_points else "score"
    return _gap(match, counts, figure).difference


def _comparison(tally: Tally) -> Comparison:
    match, counts = tally.match, tally.counts
    (first, second, *opponents), rules = match.entries, match.rules
    scores, returns = _gap(match, counts, "score"), _gap(match, counts, "return")
    main = returns if rules.outcome.counts_points else scores
    needed = main.deals_to_settle
    faults = {
        kind: {"first": own[0], "second": own[1], "against": sum(own[2:])}
        for kind, own in zip(FAULT_COUNTS, counts["faults"].T.tolist(), strict=True)
    }
    return Comparison(
        rules=rules.public,
        seed=match.seed,
        first=first.identities(),
        second=second.identities(),
        against=[opponent.identity() for opponent in opponents],
        games=match.deals * len(rules.outcome.sides),
        first_score=scores.first,
        second_score=scores.second,
        difference=scores.difference.estimate,
        low=scores.difference.low,
        high=scores.difference.high,
        verdict=verdict_of(main.difference),
        games_to_settle=needed and needed * len(rules.outcome.sides),
        first_mean_return=returns.first,
        second_mean_return=returns.second,
        return_difference=returns.difference.estimate,
        return_low=returns.difference.low,
        return_high=returns.difference.high,
        sequential="score histogram" in counts,
        on_illegal=match.referee.on_illegal,
        time_limit=match.referee.time_limit,
        **faults,
    )


def _deals_to_settle(deals: int, over_deals: Interval, between_seeds: float) -> int | None:
    """Enough to detect the difference seen with 80% power. None if the seeds' spread hides it."""
    room = over_deals.estimate**2 - between_seeds**2
    if room <= 0:
        return None
    margin = (over_deals.high - over_deals.low) / 2 * (1 + NormalDist().inv_cdf(POWER) / Z)
    return math.ceil(deals * max(margin**2 / room, 2))
