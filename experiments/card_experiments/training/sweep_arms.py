"""An arm of a sweep: the runs of one mix of the varied values, which differ only in their seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from card_envs.ruleset import Ruleset
from card_experiments.common.statistics import Interval
from card_experiments.evaluation import Evaluation
from card_experiments.training.scoring import FinalScore

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Arm:
    values: dict[str, Any]
    evaluation: Evaluation  # on the sweep's deals
    seeds: tuple[int, ...]
    scores: tuple[FinalScore, ...]  # each run's own
    curves: tuple["DataFrame", ...]
    yardstick: str  # the opponent of the curves

    @property
    def column(self) -> str:
        """The figure that matters."""
        return "score" if self.evaluation.payoff == "win" else "mean_return"

    @property
    def interval(self) -> Interval:
        found = self.evaluation
        if self.column == "score":
            return Interval(found.score, found.low, found.high)
        return Interval(found.mean_return, found.mean_return_low, found.mean_return_high)

    def by_seed(self, column: str) -> list[float]:
        return [run[column] for run in self.evaluation.members or [vars(self.evaluation)]]

    def spread(self, column: str) -> float | None:
        """The standard deviation between seeds."""
        return float(np.std(self.by_seed(column), ddof=1)) if self.seeds[1:] else None

    def mean_at_end(self, column: str) -> float:
        return float(np.mean([curve[column].iloc[-1] for curve in self.curves]))

    def row(self) -> dict[str, Any]:
        found = self.evaluation
        returns = "mean_return", "mean_return_low", "mean_return_high"
        return {
            "seeds": len(self.seeds),
            **{name: getattr(found, name) for name in ("score", "low", "high")},
            "sd": self.spread("score"),
            "par": found.par,
            **{name: getattr(found, name) for name in returns},
            "mean_return_sd": self.spread("mean_return"),
            "par_return": found.par_return,
            "against": found.opponent["name"],
            "games_each": found.games // len(self.seeds),
            "trained_steps": round(self.mean_at_end("steps")),
            "trained_seconds": round(self.mean_at_end("seconds"), 1),
        }

    def runs(self) -> list[dict[str, Any]]:
        names = [score.evaluation.agent["name"] for score in self.scores]
        figures = {column: self.by_seed(column) for column in ("score", "mean_return")}
        columns: dict[str, Sequence[Any]] = {"seed": self.seeds, **figures, "agent": names}
        return [dict(zip(columns, run, strict=True)) for run in zip(*columns.values(), strict=True)]


def shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def title_of(arms: Sequence[Arm]) -> str:
    """The game, with the changes to its rules that all arms share."""
    first, *others = {arm.evaluation.rules for arm in arms}
    shared = ", ".join(
        f"{name}={shown(value)}"
        for name, value in first.changed().items()
        if all(other[name] == value for other in others)
    )
    return Ruleset.of(first).game.title + f" ({shared})" * bool(shared)
