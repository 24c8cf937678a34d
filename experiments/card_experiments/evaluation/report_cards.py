"""The report card: one agent against a fixed suite of opponents."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from card_agents.endgames import EndgameSolver
from card_agents.ladder import beginner
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.ruleset import Rules, Ruleset, check_keywords
from card_envs.storage.files import PathLike
from card_experiments.arena.deal_counts import Counts, block_sizes, deals_for, share_unit
from card_experiments.arena.entries import Entry
from card_experiments.arena.fault_notes import report_faults
from card_experiments.arena.match import Match
from card_experiments.arena.match_totals import Tally
from card_experiments.arena.referee import ERROR, FAULT_COUNTS, Referee
from card_experiments.arena.schedule import Execution
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Interval, Moments, mean_interval, ratings
from card_experiments.common.statistics.intervals import seed_margin
from card_experiments.evaluation import habits
from card_experiments.evaluation.match import (
    COUNT_COLUMNS,
    Evaluation,
    count_cells,
    count_games,
    match_of,
)
from card_experiments.evaluation.running import Outputs, run_matches
from card_experiments.evaluation.suite import Suite, suite_for
from card_experiments.reporting import (
    SCORE,
    Block,
    Bold,
    NumberFormat,
    Reportable,
    TextTable,
    percent,
    points,
)

# The deals whose games get a closer look.
WATCHED_DEALS = 50  # against each rung; fewer say nothing of what is never used
ENDGAME_SHARE, MOST_ENDGAME_DEALS = 1 / 50, 100
# For one question. The few endgames that need more would take nearly all of a report's time.
ENDGAME_POSITIONS = 50_000


@dataclass(frozen=True)
class ReportCard(Reportable):
    """All but `seconds_per_move` is the same for everybody who runs it."""

    rules: Rules
    seed: int
    agent: dict[str, Any]
    suite: int  # its version
    standard: bool  # whether rules, deals and games were the suite's own
    rungs: tuple[Evaluation, ...]
    rating: float | None  # None under other rules, where the rungs' own ratings are unknown
    low: float | None
    high: float | None
    seconds_per_move: float
    endgame_decisions: int | None  # None where there is no solver
    endgame_blunders: int | None
    unused_moves: dict[str, int]  # how often each could have been made
    unused_moves_known: bool  # False, with none listed, if too few deals were played to tell
    illegal_moves: int  # the agent's against all rungs, as are the next two
    exceptions: int
    timeouts: int

    @property
    def blunder_rate(self) -> float | None:
        if not self.endgame_decisions or self.endgame_blunders is None:
            return None
        return self.endgame_blunders / self.endgame_decisions

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        origin = provenance(self.rules, self.seed)
        rungs = [rung.to_json() for rung in self.rungs]
        plain = {"rules": origin["rules"], "rungs": rungs, "blunder_rate": self.blunder_rate}
        return {**origin, **vars(self), **plain}

    def report(self) -> Iterator[Block]:
        rules, first, name = Ruleset.of(self.rules), self.rungs[0], self.agent["name"]
        yield f"{rules}: report card of {name}"
        departure = ", but not the standard card: do not compare it with one"
        yield f"Suite {self.suite}, seed {self.seed}{'' if self.standard else departure}"
        if rules.outcome.is_shared:
            yield Bold(first._mean_return_text())
        yield self._table_of_rungs()
        if self.rating is None or self.low is None or self.high is None:
            yield "No rating: the ladder is anchored under the default rules only."
        else:
            rating = NumberFormat("z,.0f").in_full(self.rating, self.low, self.high, "random is 0")
            yield Bold(f"Rating {rating}")
            if sum(rung.rating is not None for rung in suite_for(rules, self.suite).rungs) == 1:
                yield "It counts only the games against random. A tournament ranks agents."
        yield from self._report_habits()
        yield from report_faults(first.on_illegal, first.time_limit, [(name, vars(self))])

    def _table_of_rungs(self) -> TextTable:
        outcome, returns = Ruleset.of(self.rules).outcome, points()
        columns: dict[str, Callable[[Evaluation], str]] = {
            "opponent": lambda rung: str(rung.opponent["name"]),
            "score": lambda rung: SCORE(rung.score),
            "95% interval": lambda rung: SCORE.span(rung.low, rung.high),
        }
        if len(outcome.sides) > 2:
            columns["par"] = lambda rung: SCORE(rung.par)
        if outcome.is_shared:
            columns["its mean return"] = lambda rung: returns(rung.par_return)
        elif outcome.counts_points:
            columns["mean return"] = lambda rung: returns(rung.mean_return)
            columns["its interval"] = lambda r: returns.span(r.mean_return_low, r.mean_return_high)
        rows = [[cell(rung) for cell in columns.values()] for rung in self.rungs]
        if outcome.counts_points:
            return TextTable([*columns], rows)
        rows = [row + count_cells(rung) for row, rung in zip(rows, self.rungs, strict=True)]
        return TextTable([*columns, *COUNT_COLUMNS], rows)

    def _report_habits(self) -> Iterator[str]:
        yield f"Time a move: {_duration(self.seconds_per_move)}"
        solved, blunders = self.endgame_decisions, self.endgame_blunders or 0
        if solved:
            rate, low, high = mean_interval(Moments(solved, blunders, blunders), (0, 1))
            count = f"{blunders:,} of {solved:,} solved decisions"
            interval = f"95% interval {percent(1).span(low, high)}"
            yield f"Endgame blunders: {percent(1)(rate)} ({count}; {interval})"
        elif solved == 0:
            yield "Endgame blunders: cannot tell, as no decision was solved. Play more games."
        if self.unused_moves_known:
            yield f"Never used: {_grouped(self.unused_moves) or 'none'}"
        else:
            enough = WATCHED_DEALS * len(self.rungs[0].seats)
            yield f"Never used: cannot tell from so few games; --games {enough} would"


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def _grouped(moves: Iterable[str]) -> str:
    """Without repeating a verb: "buy hearts, A; skip"."""
    by_start = itertools.groupby(moves, key=lambda move: move.rpartition(" ")[0] or move)
    return "; ".join(
        ", ".join([first, *(move.rpartition(" ")[2] for move in rest)])
        for _, (first, *rest) in by_start
    )


def report_card(
    game: str,
    agent: Any,
    *,
    full: bool = False,
    suite: int | None = None,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    replays: PathLike | None = None,
    concurrency: int | None = None,
    on_illegal: str = ERROR,
    time_limit: float | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> ReportCard:
    """Play `agent` against a standard suite of opponents, and return each result and an Elo rating.

    `full` adds the search agents to the opponents. `suite` is the number of an older suite to play
    instead of the newest. Setting `games` (against each opponent), `seed` or the game's `options`
    marks the card as not standard. The agent and the other arguments are as for `evaluate`.
    """
    check_keywords(report_card, game, options)
    rules, seed = Ruleset(game, options), checked_seed(seed)
    fixed = suite_for(rules, suite)
    entry, referee = Entry.of_seeds(agent, rules), Referee.read(on_illegal, time_limit)
    matches = []
    for rung in fixed.rungs if full else fixed.quick_rungs:
        entries = entry, Entry.of_agent(rung.load(rules), rules)
        deals = deals_for(games, len(rules.outcome.sides), rung.games)
        # The suite's own agents repeat their games, and so play the watched ones again.
        logged = max(WATCHED_DEALS, _endgame_deals(deals)) * entry.is_custom
        matches.append(match_of(rules, seed, deals, entries, referee=referee, logged=logged))
    return run_matches(
        "report card",
        matches,
        count_games,
        functools.partial(_card, fixed, concurrency),
        Execution(workers, ray, progress, concurrency),
        Outputs(out, resume, overwrite, replays),
    )


def _card(fixed: Suite, concurrency: int | None, tallies: Sequence[Tally]) -> ReportCard:
    results, quick = tuple(map(Evaluation._of, tallies)), tallies[: len(fixed.quick_rungs)]
    first = quick[0].match
    rules, rungs = first.rules, fixed.rungs[: len(tallies)]
    has_own_rules = rules == Ruleset(rules.game, fixed.rules)
    rating: Sequence[float | None] = (None, None, None)
    if has_own_rules:
        pairs = zip(rungs, tallies, strict=True)
        anchors = [(rung.rating, tally.counts) for rung, tally in pairs if rung.rating is not None]
        rating = _anchored_rating(first, anchors)
    can_tell = first.deals >= WATCHED_DEALS
    deals = WATCHED_DEALS if can_tell or first.is_custom else 1
    watched = [(tally.match, tally.logged_results(deals, concurrency)) for tally in quick]
    made = (part for games in watched for part in habits.decisions_in(*games))
    decisions, blunders = _endgame_record(quick, concurrency) or (None, None)
    played = [(one.opponent, one.deals * len(rules.outcome.sides)) for one in results]
    standard = [(rung.agent, rung.games) for rung in rungs]
    return ReportCard(
        rules.public,
        first.seed,
        agent=results[0].agent,
        suite=fixed.version,
        standard=has_own_rules and (first.seed, played) == (fixed.seed, standard),
        rungs=results,
        rating=rating[0],
        low=rating[1],
        high=rating[2],
        seconds_per_move=habits.seconds_per_move(watched),
        endgame_decisions=decisions,
        endgame_blunders=blunders,
        unused_moves=habits.unused_moves(rules, made) if can_tell else {},
        unused_moves_known=can_tell,
        **{name: sum(getattr(one, name) for one in results) for name in FAULT_COUNTS},
    )


def _anchored_rating(match: Match, rungs: Sequence[tuple[float, Counts]]) -> Interval:
    """The rating that best explains the shares of the win, with each rung held at its own.

    A loss to several rivals is split among them, so that a fair share rates as they do.
    """
    anchors, outcome = np.array([rating for rating, _ in rungs]), match.rules.outcome
    won = np.array([counts["shares"] for _, counts in rungs]) / share_unit(match.rules)
    lost = (block_sizes(match.deals) * len(outcome.sides) - won) / (outcome.contenders - 1)
    by_member = np.array([won, lost])  # and by rung, training seed and block
    by_block = by_member.mean(axis=2)
    resampled = ratings.resampled_totals(by_block, derived_seed(match.seed, "bootstrap"))
    each = ratings.rating_against(anchors, *ratings.totals(by_member).swapaxes(1, 2))
    return ratings.percentile_interval(
        float(ratings.rating_against(anchors, *ratings.totals(by_block))),
        ratings.rating_against(anchors, *resampled.swapaxes(0, 1)),
        match.deals,
    ).widened([seed_margin(each)])


def _endgame_deals(deals: int) -> int:
    return min(math.ceil(ENDGAME_SHARE * deals), MOST_ENDGAME_DEALS)


def _endgame_record(tallies: Sequence[Tally], concurrency: int | None) -> tuple[int, int] | None:
    """From the first games against the beginner's bot. None without a solver."""
    rules = tallies[0].match.rules
    solver, bot = EndgameSolver.for_rules(rules, ENDGAME_POSITIONS), beginner(rules.game.name)
    tally = next((tally for tally in tallies if tally.match.entries[1].name == bot), None)
    if solver is None or tally is None:
        return None
    results = tally.logged_results(_endgame_deals(tally.match.deals), concurrency)
    return habits.count_blunders(solver, habits.decisions_in(tally.match, results))
