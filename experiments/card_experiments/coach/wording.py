"""The coach's figures in the units that matter in a game: chances, or the game's own points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from card_envs.engine.outcome import Outcome
from card_experiments.reporting import NumberFormat, percent, percentage_points, points

_WIDEST_CLEAR = 0.5  # an interval of half the scale


@dataclass(frozen=True)
class Units:
    """Turns merits, and gaps between them, into what a reader is shown."""

    outcome: Outcome

    @property
    def figure(self) -> str:
        """What a merit is called."""
        return "mean return" if self.outcome.counts_points else "chance"

    @property
    def unit(self) -> str:
        """Of a gap."""
        return "points" if self.outcome.counts_points else "percentage points"

    def shown(self, merit: Any) -> Any:
        """A merit, or an array of them, as a chance or a return."""
        outcome = self.outcome
        return (2 * merit - 1) * outcome.largest_return if outcome.counts_points else merit

    def level(self, merit: float) -> str:
        return self._level_format(self.shown(merit))

    def span(self, low: float, high: float) -> str:
        return self._level_format.span(self.shown(low), self.shown(high))

    def within(self, merit: float, low: float, high: float) -> str:
        """With its interval in brackets, unless it is exact."""
        return self.level(merit) + f" ({self.span(low, high)})" * (low < high)

    def gap(self, gap: float, low: float, high: float, *, signed: bool = False) -> str:
        """With its interval in brackets, unless it is exact."""
        if self.outcome.counts_points:
            form, scale = points(self._decimals, signed=signed), 2 * self.outcome.largest_return
        else:
            form, scale = percentage_points(signed=signed), 1
        figures = (scale * figure for figure in (gap, low, high))
        return form(scale * gap) if low == high else form.with_interval(*figures)

    def change(self, figures: Sequence[float]) -> str:
        """A signed gap. One that may well have the other sign shows only its interval."""
        gap, low, high = figures
        text = self.gap(gap, low, high, signed=True)
        is_unclear = low < 0 < high and high - low > _WIDEST_CLEAR
        return f"unclear {text.partition(' ')[2]}" if is_unclear else text

    def cost(self, loss: float, low: float, high: float) -> str:
        """The same, with its unit before the brackets."""
        figure, _, brackets = self.gap(loss, low, high).partition(" ")
        return f"{figure} {self.unit.removesuffix('s' * (figure == '1'))} {brackets}".strip()

    def with_returns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """In a game for points, a frame's `chance` or `loss` is also given in those points."""
        if not self.outcome.counts_points:
            return frame
        if "chance" in frame:
            name, figures = "mean_return", self.shown(frame[["chance", "low", "high"]])
        else:
            name, figures = "return_lost", frame[["loss", "low", "high"]]
            figures = figures * 2 * self.outcome.largest_return
        return frame.join(figures.set_axis([name, f"{name}_low", f"{name}_high"], axis=1))

    def meaning(self, judge: str, player: str) -> str:
        """Who judged, and what a figure is an estimate of."""
        if self.outcome.counts_points:
            figure = "A mean return is in the game's points"
        else:
            whose = "the team's" if self.outcome.has_teams else "the"
            figure = f"A chance is {whose} share of the win, with a draw between two as 50%"
        played = f"if unseen cards are dealt at random and {player} plays every seat from there"
        return f"Judged by {judge}. {figure}" + (f", {played}." if player in judge else ".")

    @property
    def _decimals(self) -> int:
        return 1 if self.outcome.largest_return >= 20 else 2

    @property
    def _level_format(self) -> NumberFormat:
        return points(self._decimals) if self.outcome.counts_points else percent()


TOO_LONG = (
    "Some play-outs were too long to finish within the budget. Intervals allow for any result."
)
