"""Where did I lose?"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from card_envs import CardEnvsError
from card_envs.errors import quoted, whole_number
from card_envs.rendering.phrases import counted
from card_envs.ruleset import Ruleset
from card_envs.storage.files import PathLike
from card_experiments.analysis.judging.judge import Judge, Spot, Trial
from card_experiments.analysis.judging.losses import Loss, find_losses, worst_of_each_seat
from card_experiments.analysis.judging.remarks import html_of, percent, points_within, verdict
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.common.saved_game import SavedGame, seat_names
from card_experiments.common.statistics import Interval

_FOR_CURVES, _FOR_STARTS = 0.2, 0.03  # shares of the budget


@dataclass(frozen=True, eq=False)
class Review:
    replay: SavedGame
    mistakes: pd.DataFrame  # step, seat, move, better, loss, low, high, proven; worst first
    seats: pd.DataFrame  # seat, start, end, and own, others and luck, each with _low and _high
    curves: pd.DataFrame  # step, seat, chance, low, high
    unsolved: list[int]  # the steps of an endgame that were beyond the solver's budget
    judge: str

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.replay.game,
            "agents": list(self.replay.agents),
            "judge": self.judge,
            "mistakes": self.mistakes.to_dict("records"),
            "seats": self.seats.to_dict("records"),
            "unsolved": self.unsolved,
        }

    def mistake_rows(self, seat: int) -> list[list[str]]:
        """A seat's mistakes as text, under their headings."""
        own = self.mistakes[self.mistakes["seat"] == seat].itertuples(index=False)
        return [
            [f"{seat_names(self.replay.agents)[seat]} played", "Better", "At", "Chance lost"],
            *(
                [move, better, str(step), points_within(*loss) + " proven" * proven]
                for step, _, move, better, *loss, proven in own
            ),
        ]

    def luck_rows(self) -> list[list[str]]:
        """How each seat's chance came from the start to the end, under headings."""

        def part(row: Any, name: str) -> str:
            return points_within(row[name], row[f"{name}_low"], row[f"{name}_high"], signed=True)

        return [
            ["Seat", "Start", "Own play", "Others' play", "Luck", "End"],
            *(
                [
                    name,
                    percent(row["start"]),
                    *(part(row, cause) for cause in ("own", "others", "luck")),
                    percent(row["end"]),
                ]
                for name, (_, row) in zip(
                    seat_names(self.replay.agents), self.seats.iterrows(), strict=True
                )
            ),
        ]

    def summary(self) -> list[str]:
        names, erring = seat_names(self.replay.agents), set(self.mistakes["seat"])
        blameless = [
            f"No move of {name} is shown to be a mistake; a larger budget finds smaller ones."
            for seat, name in enumerate(names)
            if seat not in erring
        ]
        return [*blameless, *self.remarks()]

    def remarks(self) -> list[str]:
        lines = ["Losses, play and luck are in points of chance. Brackets hold 95% intervals."]
        if self.unsolved:
            count = counted(len(self.unsolved), "move")
            lines.append(f"Without more budget, the solver leaves {count} of the endgame unjudged.")
        return [*lines, *verdict(self.judge, Ruleset.of(self.replay.rules))]

    def __repr__(self) -> str:
        return f"<Review by {self.judge}: {counted(len(self.mistakes), 'mistake')}>"

    def _repr_html_(self) -> str:
        mistakes = map(self.mistake_rows, range(len(self.seats)))
        return html_of([], *mistakes, self.luck_rows()) + html_of(self.summary())


def review(
    replay: SavedGame | PathLike,
    *,
    top: int = 5,
    agent: Any = None,
    budget: float = REVIEW_SECONDS,
    seed: int | None = 0,
    solver: bool = True,
) -> Review:
    """Each seat's `top` worst moves, and how much of the result was play and how much luck."""
    if isinstance(replay, str | os.PathLike):
        replay = SavedGame.load(replay)
    if not isinstance(replay, SavedGame):
        raise CardEnvsError(f"expected a Replay or its path, not {quoted(replay)}")
    top, tables = whole_number("top", top, 1, 1000), list(replay.tables())
    judge = Judge(Ruleset.of(replay.rules), agent, seed, budget, solver)
    losses = find_losses(judge, tables, replay.moves, top)
    mistakes = worst_of_each_seat([loss for loss in losses.confirmed if loss.low > 0], top)

    seats = range(judge.rules.players)
    starts = _chances(judge, [Spot.at(tables[0], seat) for seat in seats], _FOR_STARTS)
    later = _chances(judge, [Spot.at(t, seat) for t in tables[1:] for seat in seats], _FOR_CURVES)
    curves = [[starts[seat], *later[seat :: len(seats)]] for seat in seats]

    return Review(
        replay,
        pd.DataFrame(mistakes, columns=Loss._fields),
        pd.DataFrame([_luck_and_play(seat, curves, losses.totals) for seat in seats]),
        pd.DataFrame(
            [(step, seat, *chance) for seat in seats for step, chance in enumerate(curves[seat])],
            columns=["step", "seat", "chance", "low", "high"],
        ),
        losses.unsolved,
        judge.credit(tables),
    )


def _chances(judge: Judge, spots: Sequence[Spot], share: float) -> list[Interval]:
    trials = [Trial(spot) for spot in spots]
    playouts = judge.affordable(trials, share * judge.budget, looks_ahead=True)
    return judge.chances(spots, playouts, looks_ahead=True)


def _luck_and_play(
    seat: int, curves: Sequence[Sequence[Interval]], lost: Sequence[Interval]
) -> dict[str, float]:
    """What a move loses goes to the other seats in equal parts. What is left over is luck."""
    start, end = curves[seat][0], curves[seat][-1]
    own = _sum([lost[seat]], -1)
    others = _sum([*lost[:seat], *lost[seat + 1 :]], 1 / (len(curves) - 1))
    left = end.estimate - start.estimate - own.estimate - others.estimate
    margins = [(part.high - part.low) / 2 for part in (start, end, own, others)]
    parts = {"own": own, "others": others, "luck": Interval(left, left, left).widened(margins)}
    return {"seat": seat, "start": start.estimate, "end": end.estimate} | {
        f"{name}{suffix}": figure
        for name, part in parts.items()
        for suffix, figure in zip(("", "_low", "_high"), part, strict=True)
    }


def _sum(parts: Sequence[Interval], factor: float) -> Interval:
    total = factor * sum(part.estimate for part in parts) + 0.0  # never -0.0
    return Interval(total, total, total).widened(factor * (x.high - x.low) / 2 for x in parts)
