"""What each move of a game cost its mover, beside the best one.

Each step has luck of its own, so that no figure is flattered by having been picked out: a search
names the best move, the loss is measured, and the largest are tried again to the game's end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from card_envs import Table
from card_experiments.analysis.judging.judge import Judge, Spot, Trial, Tried
from card_experiments.common.statistics import Interval
from card_experiments.common.statistics.intervals import Z

_FOR_SEARCH, _FOR_MEASURING, _FOR_RETRIAL = 0.3, 0.12, 0.33  # shares of the budget
_SOLVING = 0.1  # at most, for a suspect near the endgame
_LEAST_SUSPECT = 0.02


class Loss(NamedTuple):
    step: int  # the moves made before it
    seat: int
    move: str
    better: str
    loss: float
    low: float
    high: float
    proven: bool


class Losses(NamedTuple):
    totals: list[Interval]  # of each seat, over all its moves
    confirmed: list[Loss]  # the proven ones and those that were tried again, largest first
    unsolved: list[int]  # the steps in an endgame that the solver could not finish


def find_losses(
    judge: Judge,
    tables: Sequence[Table],
    moves: Sequence[str],
    suspects: int,
    retrials: int | None = None,
) -> Losses:
    """The `suspects` largest of each seat are tried again, `retrials` times or by the budget."""
    spots = [Spot.at(table, place=step) for step, table in enumerate(tables[: len(moves)])]
    choices = [spot for spot in spots if len(spot.moves) > 1]
    proven, unsolved = _proven(judge, [s for s in choices if judge.is_endgame(s)], moves)
    open_spots = [spot for spot in choices if not judge.is_endgame(spot)]
    best = judge.best_moves(open_spots, _FOR_SEARCH * judge.budget)
    trials = [
        Trial(spot, [better, moves[spot.place]])
        for spot, better in zip(open_spots, best, strict=True)
        if better != moves[spot.place]
    ]
    playouts = judge.affordable(trials, _FOR_MEASURING * judge.budget, looks_ahead=True)
    tried = judge.play_out(trials, playouts, "measure", looks_ahead=True)
    measured = list(map(_loss, trials, tried))

    large = [loss for loss in measured if loss.loss >= _LEAST_SUSPECT]
    suspected = {loss.step for loss in worst_of_each_seat(large, suspects)}
    again = [trial for trial in trials if trial.spot.place in suspected]
    playouts = retrials or judge.affordable(again, _FOR_RETRIAL * judge.budget)
    retried = map(_loss, again, judge.play_out(again, playouts, "retrial", solving=_SOLVING))

    totals = [
        _total(
            [t for trial, t in zip(trials, tried, strict=True) if trial.spot.seat == seat],
            sum(loss.loss for loss in proven if loss.seat == seat),
        )
        for seat in range(judge.rules.players)
    ]
    return Losses(totals, worst_first([*proven, *(x for x in retried if x.loss > 0)]), unsolved)


def worst_first(losses: Sequence[Loss]) -> list[Loss]:
    return sorted(losses, key=lambda loss: (-loss.loss, -loss.low, loss.step))


def worst_of_each_seat(losses: Sequence[Loss], top: int) -> list[Loss]:
    ranked = worst_first(losses)
    seats = {loss.seat for loss in losses}
    return worst_first([loss for s in seats for loss in [x for x in ranked if x.seat == s][:top]])


def _proven(
    judge: Judge, spots: Sequence[Spot], moves: Sequence[str]
) -> tuple[list[Loss], list[int]]:
    """From the end backwards, until the solver's budget fails it: earlier ones are harder."""
    losses: list[Loss] = []
    for index, spot in reversed(list(enumerate(spots))):
        move = moves[spot.place]
        kept, best = judge.exact(spot, move), judge.exact(spot)
        if kept is None or best is None:
            return losses, [unsolved.place for unsolved in spots[: index + 1]]
        if kept < best:
            better = next((m for m in judge.favourites(spot) if judge.exact(spot, m) == best), None)
            if better is None:
                return losses, [unsolved.place for unsolved in spots[: index + 1]]
            lost = best - kept
            losses.append(Loss(spot.place, spot.seat, move, better, lost, lost, lost, True))
    return losses, []


def _loss(trial: Trial, tried: Tried) -> Loss:
    spot, (better, move) = trial
    return Loss(spot.place, spot.seat, str(move), str(better), *tried.lead(0, 1), False)


def _total(measured: Sequence[Tried], proven: float) -> Interval:
    """Losses below 0 count too, or the noise in all the others would add up."""
    gaps = [tried.shares[0] - tried.shares[1] for tried in measured]
    total = proven + sum(float(gap.mean()) for gap in gaps)
    margins = (Z * float(np.sqrt(gap.var(ddof=1) / len(gap))) for gap in gaps)
    return Interval(total, total, total).widened(margins)
