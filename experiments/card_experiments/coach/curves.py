"""Each seat's merit along a game, as that seat sees it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from card_envs import Table
from card_experiments.coach.judge import Judge
from card_experiments.coach.playouts import MERIT, InfoState, Question
from card_experiments.common.statistics import Interval

_FOR_STARTS = 0.15  # of the time: the split into play and luck rests on them
_LEAST_DEALS = 64  # of a point. With fewer, a curve shows mostly noise
_LEAST_POINTS = 2


def curves(judge: Judge, tables: Sequence[Table], seats: list[int], seconds: float) -> pd.DataFrame:
    """A row for each seat and step. Those that time does not pay for are interpolated."""
    last = len(tables) - 1
    known = _exact(judge, tables, seats)
    ends = [step for step in dict.fromkeys((0, last)) if (step, seats[0]) not in known]
    known |= _estimated(judge, tables, ends, seats, _FOR_STARTS * seconds)
    steps = [step for step in range(last) if (step, seats[0]) not in known]
    seconds *= 1 - _FOR_STARTS
    if steps:
        playout = judge.seconds_a_playout([InfoState.at(tables[step]) for step in steps])
        steps = _thinned(tables, steps, int(seconds / (playout * _LEAST_DEALS * len(seats))))
    known |= _estimated(judge, tables, steps, seats, seconds)

    rows = []
    for seat in seats:
        measured = [step for step in range(last + 1) if (step, seat) in known]
        line = np.interp(range(last + 1), measured, [known[n, seat].estimate for n in measured])
        rows += [
            (step, seat, *known.get((step, seat), (between, *MERIT)), (step, seat) in known)
            for step, between in enumerate(line.tolist())
        ]
    return pd.DataFrame(rows, columns=["step", "seat", "chance", "low", "high", "measured"])


def _exact(
    judge: Judge, tables: Sequence[Table], seats: list[int]
) -> dict[tuple[int, int], Interval]:
    """From the end backwards, for as long as the result is known or can be proved."""
    known: dict[tuple[int, int], Interval] = {}
    for step in reversed(range(len(tables))):
        merits = [judge.exact(InfoState.at(tables[step], seat)) for seat in seats]
        found = [Interval(merit, merit, merit) for merit in merits if merit is not None]
        if len(found) < len(seats):
            break
        known |= {(step, seat): merit for seat, merit in zip(seats, found, strict=True)}
    return known


def _thinned(tables: Sequence[Table], steps: list[int], most: int) -> list[int]:
    """All the steps, or else those at which another seat moves, or else some of those."""
    if len(steps) > most:
        steps = [n for n in steps if tables[n].to_move != tables[n - 1].to_move] or steps
    count = min(max(most, _LEAST_POINTS), len(steps))
    return [steps[int((place + 0.5) * len(steps) / count)] for place in range(count)]


def _estimated(
    judge: Judge, tables: Sequence[Table], steps: list[int], seats: list[int], seconds: float
) -> dict[tuple[int, int], Interval]:
    """A seat's steps share their seeds, so that its curve moves less with the noise."""
    points = [(step, seat) for step in steps for seat in seats]
    questions = [Question(InfoState.at(tables[step], seat), luck=seat) for step, seat in points]
    answers = judge.play_for(questions, "curves", seconds)
    return {point: line.mean() for point, [line] in zip(points, answers, strict=True)}
