"""One agent against another, with each deal played from every seat."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from card_envs.engine.outcome import WIN
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed
from card_envs.rendering.phrases import counted
from card_envs.ruleset import Rules, Ruleset, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike
from card_experiments.arena.deal_counts import (
    Counts,
    count_outcomes,
    deals_for,
    in_units,
    return_unit,
    share_unit,
    sum_by_block,
)
from card_experiments.arena.deals import Rotation, seatings
from card_experiments.arena.entries import Entry
from card_experiments.arena.fault_notes import report_faults
from card_experiments.arena.match import Match, meetings_of
from card_experiments.arena.match_totals import Tally
from card_experiments.arena.referee import ERROR, FAULT_COUNTS, Referee
from card_experiments.arena.results import Results
from card_experiments.arena.schedule import Execution
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import seed_margin
from card_experiments.common.statistics.sequences import confidence_sequence
from card_experiments.evaluation.running import Outputs, run_matches
from card_experiments.evaluation.stopping import SEQUENTIAL_NOTE, Verdict, stopping_rule, verdict_of
from card_experiments.reporting import RETURN, SCORE, Block, Bold, Reportable, TextTable

DEFAULT_GAMES = 10_000
COUNT_COLUMNS = "wins", "draws", "losses", "truncated"


def match_of(rules: Ruleset, seed: int, deals: int, entries: Sequence[Entry], **more: Any) -> Match:
    """Of an agent, its opponent, and any partner."""
    # Among more than two sides a draw is no half win, and a partner's team may be the larger.
    with_par = len(rules.outcome.sides) > 2 or len(entries) > 2
    return Match.of_meetings(rules, seed, deals, entries, with_par=with_par, **more)


def count_games(match: Match, results: Results, *, sequential: bool = False) -> Counts:
    """Figures "by meeting" are by the agent's member, and then the opponent's."""
    rules, meetings = match.rules, meetings_of(match.entries)
    played = [match.rotation(results, meeting) for meeting in meetings]
    games = Rotation(*map(np.concatenate, zip(*played, strict=True)))
    by_deal, returns = games.half_points.sum(axis=0), in_units(games.returns, rules)
    par, par_returns = np.ones_like(games.half_points), games.par_returns
    if match.for_par and not rules.outcome.is_shared:
        has_partner = len(match.entries) > 2
        seats = [held[0] for held in seatings(rules, has_partner)]
        alike = np.array([match.par(results, meeting[1]) for meeting in meetings])
        par = np.concatenate(rules.outcome.half_points(alike)[..., seats].swapaxes(1, 2))
        if has_partner:
            par_returns = np.concatenate(alike[..., seats].swapaxes(1, 2))
    par_paid, sizes = in_units(par_returns, rules), [len(e.members) for e in match.entries[:2]]
    by_seating = np.concatenate([one.half_points for one in played], axis=1)
    shares = np.rint(games.shares * share_unit(rules)).astype(np.int64)
    by_member = shares.reshape(sizes[0], -1, len(by_deal)).sum(axis=1)
    paid = np.array([sum(in_units(one.returns, rules)) for one in played], object)
    counts: Counts = {
        "outcomes": np.array([count_outcomes(seat) for seat in by_seating]),
        "truncated": sum(one.truncated.sum(axis=1) for one in played),
        "total": by_deal.sum(),
        "squares": np.square(by_deal).sum(),
        "shares": np.array([sum_by_block(own, results.numbers) for own in by_member]),
        "returns": np.array([sum(returns), sum(n * n for n in returns)], object),
        "par_returns": np.array([sum(par_paid), sum(n * n for n in par_paid)], object),
        "par": np.array([par.sum(), np.square(par.sum(axis=0)).sum()]),
        "score by meeting": games.half_points.reshape(*sizes, -1).sum(axis=-1),
        "return by meeting": paid.reshape(sizes),
    }
    if sequential:
        leads = (by_deal - par.sum(axis=0)).tolist()
        if rules.outcome.counts_points:
            leads = [own - usual for own, usual in zip(returns, par_paid, strict=True)]
        counts["score histogram"] = Counter(by_deal.tolist())
        counts["return histogram"], counts["lead histogram"] = Counter(returns), Counter(leads)
        counts["par score histogram"] = Counter(par.sum(axis=0).tolist())
        counts["par return histogram"] = Counter(par_paid)
    return counts


def _scale(match: Match, figure: str) -> tuple[int, tuple[float, float]]:
    """The unit in which one game's "score" or "return" is counted, and its bounds."""
    largest = match.rules.largest_return
    return (WIN, (0, 1)) if figure == "score" else (return_unit(match.rules), (-largest, largest))


def _scored_a_deal(match: Match) -> int:
    """More than are played, if with a shared payoff one game is set against several opponents."""
    return len(meetings_of(match.entries)) * len(seatings(match.rules, len(match.entries) > 2))


def _by_meeting(match: Match, counts: Counts, figure: str) -> Array:
    totals = counts[f"{figure} by meeting"]
    games = match.deals * _scored_a_deal(match) // totals.size
    return np.asarray(totals / (_scale(match, figure)[0] * games), float)


def _interval(match: Match, counts: Counts, figure: str) -> Interval:
    """It allows for the deals, and for both sides' training seeds."""
    unit, bounds = _scale(match, figure)
    unit *= _scored_a_deal(match)
    if histogram := counts.get(f"{figure} histogram"):
        return confidence_sequence(histogram, unit, bounds)
    sums = (
        (int(counts["total"]), int(counts["squares"])) if figure == "score" else counts["returns"]
    )
    over_deals = mean_interval(Moments(match.deals, *sums) / unit, bounds)
    means = _by_meeting(match, counts, figure)
    return over_deals.widened([seed_margin(means.mean(axis)) for axis in (0, 1)], bounds)


def _is_par_known(match: Match, figure: str) -> bool:
    """By symmetry, and not from games."""
    is_shared = match.rules.outcome.is_shared
    if figure == "score":
        return is_shared or not match.for_par
    return len(match.entries) == 2 and not is_shared


def _par_interval(match: Match, counts: Counts, figure: str) -> Interval:
    unit, bounds = _scale(match, figure)
    unit *= _scored_a_deal(match)
    sums = counts["par"].tolist() if figure == "score" else counts["par_returns"]
    sample = Moments(match.deals, *sums) / unit
    if _is_par_known(match, figure):
        return Interval(*[sample.mean] * 3)
    histogram = counts.get(f"par {figure} histogram")
    return (
        confidence_sequence(histogram, unit, bounds) if histogram else mean_interval(sample, bounds)
    )


def _main_figure(match: Match) -> str:
    return "return" if match.rules.outcome.counts_points else "score"


def _lead(match: Match, counts: Counts) -> Interval:
    """The confidence sequence of the figure that matters, less its par on the same deals."""
    unit, (least, most) = _scale(match, _main_figure(match))
    reach = (most - least) / (2 if _is_par_known(match, _main_figure(match)) else 1)
    return confidence_sequence(
        counts["lead histogram"], unit * _scored_a_deal(match), (-reach, reach)
    )


@dataclass(frozen=True)
class SeatCounts:
    """An agent's games in one seat, or as one team. The truncated ones are among the draws."""

    score: float
    games: int
    wins: int
    draws: int
    losses: int
    truncated: int

    @classmethod
    def _of(cls, losses: int, draws: int, wins: int, truncated: int) -> Self:
        games = wins + draws + losses
        return cls((wins + draws / 2) / games, games, wins, draws, losses, truncated)


@dataclass(frozen=True)
class Evaluation(Reportable):
    """A score (wins plus half the draws, over games), with its 95% interval `low` to `high`.

    In a game for points, or with a shared payoff, `mean_return` is the figure that matters.
    """

    rules: Rules
    seed: int
    agent: dict[str, Any]
    opponent: dict[str, Any]
    score: float
    low: float
    high: float
    games: int
    deals: int
    wins: int
    draws: int
    losses: int
    truncated: int
    mean_return: float
    par: float  # what the opponent itself scores on these deals: 0.5 with two players
    seats: tuple[SeatCounts, ...]
    positions: int | None  # how many the games started from, if not from deals
    mean_return_low: float
    mean_return_high: float
    par_return: float  # its mean return there: 0, but for a shared payoff or unequal teams
    payoff: str
    partner: dict[str, Any] | None
    members: tuple[dict[str, Any], ...]  # of several seeds: each one's name, score and mean return
    sequential: bool  # whether the intervals are those of a confidence sequence
    verdict: Verdict | None  # of a sequential match: the agent against par
    on_illegal: str
    time_limit: float | None
    illegal_moves: int  # the agent's own, as are the next two
    exceptions: int
    timeouts: int
    other_faults: dict[str, int]  # the same three, of the opponent and any partner
    # Par's own intervals, which have no width where symmetry fixes it.
    par_low: float
    par_high: float
    par_return_low: float
    par_return_high: float

    @classmethod
    def _of(cls, tally: Tally) -> Self:
        match, counts = tally.match, tally.counts
        by_seat = np.column_stack([counts["outcomes"], counts["truncated"]])
        in_all, rules = SeatCounts._of(*by_seat.sum(axis=0).tolist()), match.rules
        interval = _interval(match, counts, "score")
        _, least, most = _interval(match, counts, "return")
        agent, opponent, *partner = (entry.identity() for entry in match.entries)
        scores, returns = (_by_meeting(match, counts, n).mean(1) for n in ("score", "return"))
        members = tuple(
            {"name": member.name, "score": float(score), "mean_return": float(paid)}
            for member, score, paid in zip(match.entries[0].members, scores, returns, strict=True)
        )
        own, others = counts["faults"][0].tolist(), counts["faults"][1:].sum(axis=0).tolist()
        is_sequential = "lead histogram" in counts
        par, par_return = (_par_interval(match, counts, figure) for figure in ("score", "return"))
        return cls(
            match.rules.public,
            match.seed,
            agent,
            opponent,
            **asdict(in_all),
            low=interval.low,
            high=interval.high,
            deals=match.deals,
            mean_return=counts["returns"][0] / (return_unit(rules) * in_all.games),
            par=int(counts["par"][0]) / (2 * in_all.games),
            seats=tuple(SeatCounts._of(*seat) for seat in by_seat.tolist()),
            positions=match.positions_played,
            mean_return_low=least,
            mean_return_high=most,
            par_return=counts["par_returns"][0] / (return_unit(rules) * in_all.games),
            payoff=rules.outcome.payoff,
            partner=partner[0] if partner else None,
            members=members if members[1:] else (),
            sequential=is_sequential,
            verdict=verdict_of(_lead(match, counts)) if is_sequential else None,
            **vars(match.referee),
            **dict(zip(FAULT_COUNTS, own, strict=True)),
            other_faults=dict(zip(FAULT_COUNTS, others, strict=True)),
            par_low=par.low,
            par_high=par.high,
            par_return_low=par_return.low,
            par_return_high=par_return.high,
        )

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        lists = {"seats": [asdict(seat) for seat in self.seats], "members": list(self.members)}
        origin = provenance(self.rules, self.seed)
        return {**origin, **vars(self), "rules": origin["rules"], **lists}

    def report(self) -> Iterator[Block]:
        agent, opponent = self.agent["name"], self.opponent["name"]
        is_shared = Ruleset.of(self.rules).outcome.is_shared
        partner = f" with {self.partner['name']}" if self.partner else ""
        yield f"{self.rules}: {agent}{partner}" + ("" if is_shared else f" against {opponent}")
        starts = counted(self.positions or self.deals, "position" if self.positions else "deal")
        yield f"{counted(self.games, 'game')} on {starts}, seed {self.seed}"
        if is_shared:
            yield Bold(self._mean_return_text())
            yield f"On the same deals, {opponent} averages {self._par_return_text()}."
            score = SCORE.in_full(self.score, self.low, self.high)
            yield f"Score against that, deal by deal: {score}"
        else:
            yield from self._report_scores()
        if self.members:
            rows = [[m["name"], SCORE(m["score"]), RETURN(m["mean_return"])] for m in self.members]
            yield TextTable(["training seed", "score", "mean return"], rows)
            yield "The intervals allow for the spread between these seeds."
        others = f"{opponent} and the partner" if self.partner else f"the opponent {opponent}"
        faults = [(agent, vars(self)), (others, self.other_faults)]
        yield from report_faults(self.on_illegal, self.time_limit, faults)
        if self.verdict:
            yield SEQUENTIAL_NOTE
            if self.verdict == "inconclusive":
                yield Bold(f"Inconclusive: these games cannot tell {agent} from {opponent}.")
            else:
                yield Bold(f"{agent} is {self.verdict} than {opponent}.")

    def _report_scores(self) -> Iterator[Block]:
        """The figure that matters in this game is bold."""
        rules = Ruleset.of(self.rules)
        in_points, has_many_sides = rules.outcome.counts_points, len(rules.outcome.sides) > 2
        held = ["+".join(map(str, seats)) for seats in seatings(rules, self.partner is not None)]
        parts: list[SeatCounts | Evaluation] = [*self.seats, self]
        rows = [
            [label, SCORE(games.score), *count_cells(games)]
            for label, games in zip([*held, "all"], parts, strict=True)
        ]
        yield TextTable(["seat", "score", *COUNT_COLUMNS], rows)
        score = f"Score {SCORE.in_full(self.score, self.low, self.high)}"
        yield score if in_points else Bold(score)
        if has_many_sides or self.par != 0.5:
            par = SCORE.with_interval(self.par, self.par_low, self.par_high)
            yield f"Par is {par}: what the opponent scores against its own copies."
        if in_points or has_many_sides:
            returns = f"{self._mean_return_text()}; par is {self._par_return_text()}."
            yield Bold(returns) if in_points else returns

    def _mean_return_text(self) -> str:
        interval = self.mean_return, self.mean_return_low, self.mean_return_high
        return f"Mean return {RETURN.in_full(*interval)}"

    def _par_return_text(self) -> str:
        low, high = self.par_return_low, self.par_return_high
        return RETURN.with_interval(self.par_return, low, high) if low < high else "0"


def count_cells(games: Evaluation | SeatCounts) -> list[str]:
    return [f"{getattr(games, name):,}" for name in COUNT_COLUMNS]


def evaluate(
    game: str,
    agent: Any,
    opponent: Any = None,
    *,
    partner: Any = None,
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
) -> Evaluation:
    """Play a match, and return the agent's score and mean return with their 95% intervals.

    Each deal is played once with `agent` in each seat, and `opponent` in all the others, for
    exactly `games` games (by default about 10,000). `options` are the game's options. See
    docs/evaluation.md for the result's fields.

    An agent is anything that `card_agents.load` takes. To evaluate several training seeds, give a
    list or a pattern such as "runs/ppo-*"; each then plays `games` games.

    In a team game the agent plays every seat of its team, unless you name a `partner`. A game with
    a shared payoff needs no `opponent`. If you name one, it plays the same deals as a baseline.

    With `positions`, games start from each of those in turn, and not from deals. The first few
    games are saved in the folder `replays`. The result does not depend on `workers` or `ray`.

    A `sequential` match stops as soon as its verdict is clear, or with `interval_width` as soon as
    its interval is that narrow. `games` is then the upper limit.

    `concurrency` is the number of games that may wait for a `Player` at once. `on_illegal` says
    what follows an illegal move, an exception, or a call that takes over `time_limit` seconds:
    "error", "forfeit" or "random". Finished games and the result are saved in the folder `out`,
    and `resume` continues the match that is saved there.
    """
    check_keywords(evaluate, game, options)
    rules, starts = read_starts(game, options, positions)
    require(opponent is not None or rules.outcome.is_shared, f"name an opponent for {rules}")
    has_teammates = len(rules.outcome.sides) < rules.players
    require(partner is None or has_teammates, f"{rules} has no teams, so there is no partner")
    deals = deals_for(games, len(seatings(rules, partner is not None)), DEFAULT_GAMES, starts)
    sides = agent, "random" if opponent is None else opponent
    entries = [Entry.of_seeds(one, rules) for one in sides]
    entries += [] if partner is None else [Entry.of_agent(partner, rules)]
    referee = Referee.read(on_illegal, time_limit)
    match = match_of(rules, checked_seed(seed), deals, entries, starts=starts, referee=referee)
    figure = functools.partial(_interval, figure=_main_figure(match))
    stop = stopping_rule(match, sequential, interval_width, _lead, figure)
    return run_matches(
        "match",
        [match],
        functools.partial(count_games, sequential=stop is not None),
        lambda tallies: Evaluation._of(*tallies),
        Execution(workers, ray, progress, concurrency),
        Outputs(out, resume, overwrite, replays),
        stop,
    )
