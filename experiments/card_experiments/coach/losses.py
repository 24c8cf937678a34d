"""What each turn of a game cost its mover, beside a better one.

The search screens other moves, plays the likeliest out, and plays the costliest turns out again.
What it picks is then measured on fresh deals, since the largest of many noisy losses is too large.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from card_envs import Table
from card_envs.engine.state import Array
from card_experiments.coach.judge import Judge
from card_experiments.coach.playouts import AGENTS_CHOICE, InfoState, Line, Playouts, Question
from card_experiments.coach.turns import Moves, Turn, finished, line_of, parting, turns_in, walk
from card_experiments.common.statistics import Interval, Moments, mean_interval

# Shares of the time for losses.
_FOR_SCREENING, _FOR_SURVEY, _FOR_SECOND_LOOK, _FOR_MEASURING = 0.12, 0.32, 0.2, 0.36
_ALTERNATIVES = 4  # to each move: the agent's likeliest
_UNSCREENED = 8  # the most alternatives to one turn, where all must be played out
_SCREENING_WEIGHT = 40  # a screening counts for as much as this many play-outs
_LEAST_DEALS = 3  # of the survey. A game with too many turns for that has a sample of them judged
_LEAST_RUNS = 4  # of each seat in such a sample
_LEAST_UNSURE = 0.25  # of its margin: a smaller loss is not worth a line
_RESULTS = {0.0: "lost", 0.5: "drawn", 1.0: "won"}
_SECONDS_A_MOVE = 0.002  # for finding a move's turn and its alternatives


class Loss(NamedTuple):
    step: int  # the moves made before it
    seat: int
    move: str
    better: str
    loss: float
    low: float
    high: float
    proven: bool
    sure: bool  # whether the interval is above 0
    line: list[str]  # `move` and the rest of its turn
    better_line: list[str]
    reason: str


class Habit(NamedTuple):
    """What most of a seat's departures from the judge's play have in common."""

    departures: int
    alike: int  # those in which it made a move of one verb where the judge makes one of another
    verb: str
    judges_verb: str


@dataclass(frozen=True)
class Losses:
    listed: list[Loss]  # the largest first
    effects: dict[int, list[Interval]]  # by mover: what all its moves did to each seat's merit
    habits: dict[int, Habit]
    unsolved: list[int]  # the steps of an endgame that the solver could not finish
    skipped: int  # the moves that a sample left out


@dataclass(eq=False)
class _Suspect:
    """A turn, and the evidence so far for each other way of playing it."""

    turn: Turn
    run: int  # of its seat's moves in a row
    luck: int
    usual: Moves  # what the judge would play
    gains: dict[Moves, float] = field(default_factory=dict)  # summed over `weight` play-outs
    weight: float = 0
    effects: Array = field(init=False)  # of playing so and not as the judge, by deal and seat
    cut_share: float = 0

    def question(self, *more: Line) -> Question:
        start = self.turn.start
        lines = [line_of(start, moves) for moves in (self.turn.order, *self.gains)]
        return Question(start, [*lines, *more], self.luck)

    def note(self, means: Sequence[float], weight: float) -> None:
        """Take in the mean merit of each line of `question`."""
        for moves, mean in zip(self.gains, means[1:], strict=False):
            self.gains[moves] += weight * (mean - means[0])
        self.weight += weight

    def keep(self, count: int, also: Collection[Moves] = ()) -> None:
        """Among equals, the later departures, which change least."""
        best = sorted(self.gains, key=lambda moves: (-self.gains[moves], -len(moves)))[:count]
        self.gains = {m: self.gains[m] for m in [*best, *also] if m in self.gains}

    @property
    def loss(self) -> float:
        return max(self.gains.values()) / self.weight


def find_losses(
    judge: Judge,
    tables: Sequence[Table],
    moves: Sequence[str],
    names: dict[int, str | None],
    top: int,
    seconds: float,
    playouts: int | None = None,
) -> Losses:
    """The `top` likeliest costly turns of each seat in `names`, where None stands for the reader.

    With `playouts`, no turn is left out, and those that are listed are measured on so many deals.
    """
    end = judge.spent + seconds
    proven, solved_from, unsolved = _proven(judge, tables, moves)
    proven = [loss for loss in proven if loss.seat in names]
    runs = {seat: _runs(tables[:solved_from], seat) for seat in names}
    sample = runs if playouts else _affordable(judge, tables, runs, seconds)
    suspects = _suspects(judge, tables, tuple(moves), sample)
    seconds = max(end - judge.spent, seconds / 10)

    _screen(judge, suspects, _FOR_SCREENING * seconds)
    _survey(judge, suspects, (_FOR_SURVEY + _FOR_SCREENING * (not judge.can_screen)) * seconds)
    likeliest = _costliest(suspects, 2 * top, lines=2)
    questions = [suspect.question() for suspect in likeliest]
    answers = judge.play_for(questions, "second look", _FOR_SECOND_LOOK * seconds)
    for suspect, lines in zip(likeliest, answers, strict=True):
        suspect.note([line.merits.mean() for line in lines], len(lines[0].merits))
    measured = _measure(
        judge, _costliest(likeliest, top, lines=1), names, _FOR_MEASURING * seconds, playouts
    )

    ranked = sorted([*proven, *measured], key=lambda loss: (-loss.loss, -loss.low, loss.step))
    own = {seat: [s for s in suspects if s.turn.seat == seat] for seat in names}
    return Losses(
        [x for n, x in enumerate(ranked) if sum(y.seat == x.seat for y in ranked[:n]) < top],
        {
            seat: _effects(judge, seat, own[seat], len(sample[seat]), len(runs[seat]), proven)
            for seat in names
        },
        {seat: habit for seat in names if (habit := _habit(own[seat]))},
        unsolved,
        sum(sum(map(len, runs[seat])) - sum(map(len, sample[seat])) for seat in names),
    )


def _proven(
    judge: Judge, tables: Sequence[Table], moves: Sequence[str]
) -> tuple[list[Loss], int, list[int]]:
    """The endgame's losses, the step from which they are proven, and its steps before that.

    It goes from the end backwards until the solver's budget fails: earlier steps are harder.
    """
    endgame = [n for n in range(len(moves)) if judge.is_endgame(InfoState.at(tables[n]))]
    losses: list[Loss] = []
    for step in reversed(endgame):
        state, move = InfoState.at(tables[step]), moves[step]
        kept, best = judge.exact(state, move), judge.exact(state)
        better = move if kept == best else best_proven_move(judge, state)
        if kept is None or best is None or better is None:
            return losses, step + 1, [n for n in endgame if n <= step]
        if lost := best - kept:
            reason = f"with best play the game is then {_RESULTS[best]}, not {_RESULTS[kept]}"
            figures = lost, lost, lost, True, True
            losses.append(Loss(step, state.seat, move, better, *figures, [move], [better], reason))
    return losses, min(endgame, default=len(moves)), []


def best_proven_move(judge: Judge, state: InfoState) -> str | None:
    """The agent's favourite among the moves that keep the best result, if the solver finds one."""
    if (best := judge.exact(state)) is None:
        return None
    return next((move for move in judge.liking(state) if judge.exact(state, move) == best), None)


def _runs(tables: Sequence[Table], seat: int) -> list[range]:
    """The steps of each run of moves that the seat made in a row."""
    groups = itertools.groupby(range(len(tables)), lambda step: tables[step].to_move)
    runs = ([*steps] for mover, steps in groups if mover == seat)
    return [range(steps[0], steps[-1] + 1) for steps in runs]


def _affordable(
    judge: Judge, tables: Sequence[Table], runs: dict[int, list[range]], seconds: float
) -> dict[int, list[range]]:
    """All the runs, or a random sample of each seat's if the game is too long for the time."""
    if not (every := [run for own in runs.values() for run in own]):
        return runs
    playout = judge.seconds_a_playout([InfoState.at(tables[run.start]) for run in every])
    lines = 4 if judge.can_screen else 2 + _UNSCREENED
    needed = len(every) * lines * _LEAST_DEALS * playout, sum(map(len, every)) * _SECONDS_A_MOVE
    share = _FOR_SURVEY * seconds / max(needed)
    generator = np.random.default_rng(judge.seeds("sample", 0, range(1)))
    sizes = {seat: max(int(share * len(own)), _LEAST_RUNS) for seat, own in runs.items()}
    return {
        seat: [own[n] for n in sorted(generator.permutation(len(own))[: sizes[seat]])]
        for seat, own in runs.items()
    }


def _suspects(
    judge: Judge, tables: Sequence[Table], moves: Moves, sample: dict[int, list[range]]
) -> list[_Suspect]:
    suspects: list[_Suspect] = []
    for run, steps in (pair for runs in sample.values() for pair in enumerate(runs)):
        for turn in turns_in(judge, tables, moves, steps):
            ranked = [
                (rank, (*turn.order[:place], other))
                for place, (state, move) in enumerate(walk(turn.start, turn.order))
                for rank, other in enumerate(judge.liking(state))
                if other != move and (rank < _ALTERNATIVES or not judge.can_screen)
            ]
            others = [line for _, line in sorted(ranked)][
                : None if judge.can_screen else _UNSCREENED
            ]
            usual = finished(judge, turn.start, ())
            suspects.append(_Suspect(turn, run, len(suspects), usual, dict.fromkeys(others, 0.0)))
    return [suspect for suspect in suspects if suspect.gains]


def _screen(judge: Judge, suspects: Sequence[_Suspect], seconds: float) -> None:
    """Keep the way that screens best, and the one that begins as the judge's own turn does."""
    if judge.can_screen:
        screened = judge.screen([suspect.question() for suspect in suspects], seconds)
        for suspect, merits in zip(suspects, screened, strict=True):
            suspect.note(merits.tolist(), _SCREENING_WEIGHT)
            suspect.keep(1, also=[m for m in suspect.gains if m == suspect.usual[: len(m)]])


def _survey(judge: Judge, suspects: Sequence[_Suspect], seconds: float) -> None:
    """Play every turn out, beside its alternatives and the judge's own play."""
    questions = [suspect.question(AGENTS_CHOICE) for suspect in suspects]
    for suspect, lines in zip(suspects, judge.play_for(questions, "survey", seconds), strict=True):
        played, usual = lines[0], lines[-1]
        suspect.note([line.merits.mean() for line in lines], len(played.merits))
        suspect.effects = played.by_seat - usual.by_seat
        suspect.cut_share = float((played.is_cut | usual.is_cut).mean())


def _costliest(suspects: Sequence[_Suspect], count: int, lines: int) -> list[_Suspect]:
    """Each seat's likeliest costly turns, with their best few `lines`."""
    ranked = sorted(suspects, key=lambda suspect: -suspect.loss)
    seats = dict.fromkeys(suspect.turn.seat for suspect in suspects)
    kept = [s for seat in seats for s in [s for s in ranked if s.turn.seat == seat][:count]]
    for suspect in kept:
        suspect.keep(lines)
    return kept


def _measure(
    judge: Judge,
    suspects: Sequence[_Suspect],
    names: dict[int, str | None],
    seconds: float,
    playouts: int | None,
) -> list[Loss]:
    for suspect in suspects:
        suspect.gains = {finished(judge, suspect.turn.start, m): 0.0 for m in suspect.gains}
    questions = [suspect.question() for suspect in suspects]
    answers = (
        judge.play_for(questions, "measure", seconds, explain=True)
        if playouts is None
        else judge.play_out(questions, "measure", range(playouts), explain=True)
    )
    found = (
        _loss(judge, suspect.turn, other, played, better, names[suspect.turn.seat])
        for suspect, (played, better) in zip(suspects, answers, strict=True)
        for other in suspect.gains
    )
    return [x for x in found if x.loss > _LEAST_UNSURE * (x.loss - x.low) and x.move != x.better]


def _loss(
    judge: Judge, turn: Turn, other: Moves, played: Playouts, better: Playouts, name: str | None
) -> Loss:
    (shared, rest), lead = parting(turn, other), better.lead_over(played)
    where = turn.step + shared, turn.seat, turn.played[shared], rest[0]
    lines = list(turn.played[shared:]), list(rest)
    return Loss(
        *where, *lead, False, lead.low > 0, *lines, judge.facts.explain(better, played, name)
    )


def _effects(
    judge: Judge,
    mover: int,
    suspects: Sequence[_Suspect],
    sampled: int,
    runs: int,
    proven: Sequence[Loss],
) -> list[Interval]:
    """What a seat's moves did to each seat, beside the judge's. Gains count, or noise adds up."""
    seats = range(judge.rules.players)
    lost = sum(loss.loss for loss in proven if loss.seat == mover)
    known = [-lost if seat == mover else lost for seat in seats]
    if sampled < runs:  # each run stands for all
        totals = np.zeros((sampled, len(seats)))
        for suspect in suspects:
            totals[suspect.run] += runs * suspect.effects.mean(axis=0)
    elif not suspects or (judge.is_compiled and not any(map(_departs, suspects))):
        return [Interval(figure, figure, figure) for figure in known]
    else:
        totals = np.sum([suspect.effects for suspect in suspects], axis=0)
    slack = sum(suspect.cut_share for suspect in suspects) * runs / sampled
    return [_total(totals[:, seat] + known[seat], slack) for seat in seats]


def _total(totals: Array, slack: float) -> Interval:
    """Student's interval, but totals that are all alike do not show that they always will be."""
    moments = Moments.of(totals)
    bounded = mean_interval(moments, (moments.mean - 1, moments.mean + 1))
    mean, low, high = mean_interval(moments)
    return Interval(mean, min(low, bounded.low) - slack, max(high, bounded.high) + slack)


def _departs(suspect: _Suspect) -> bool:
    return suspect.turn.order != suspect.usual[: len(suspect.turn.order)]


def _habit(suspects: Sequence[_Suspect]) -> Habit | None:
    verbs: Counter[tuple[str, str]] = Counter()
    for suspect in filter(_departs, suspects):
        shared, rest = parting(suspect.turn, suspect.usual)
        if (move := suspect.turn.played[shared]) != rest[0]:
            verbs[move.split()[0], rest[0].split()[0]] += 1
    return next((Habit(verbs.total(), n, *pair) for pair, n in verbs.most_common(1)), None)
