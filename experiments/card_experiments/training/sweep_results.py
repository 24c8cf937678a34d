"""What a sweep found, and its files."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from card_envs.rendering.phrases import counted, listed
from card_envs.storage.files import write_file
from card_experiments.common.shell import command_line
from card_experiments.reporting import RETURN, SCORE, Block, Reportable, TextTable
from card_experiments.reporting.table_files import csv_text, latex_table, markdown_table
from card_experiments.training.sweep_arms import Arm, shown, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FILES = JSON, CSV, MARKDOWN, LATEX, *PICTURES = tuple(
    f"sweep.{suffix}" for suffix in ("json", "csv", "md", "tex", "png", "pdf")
)


@dataclass(frozen=True, eq=False)
class Sweep(Reportable):
    """Its DataFrames are indexed by the values that were varied."""

    out: Path
    arms: tuple[Arm, ...]

    @property
    def table(self) -> "DataFrame":
        """A row for each mix, with 95% intervals over both the deals and the seeds."""
        return self._frame([(arm, arm.row()) for arm in self.arms])

    @property
    def runs(self) -> "DataFrame":
        """A row for each run: its `seed`, `score`, `mean_return`, and the `agent` that loads it."""
        return self._frame([(arm, row) for arm in self.arms for row in arm.runs()])

    @property
    def curves(self) -> "DataFrame":
        """The rows of every run's curve.csv, with its `seed`."""
        return self._frame([
            (arm, {"seed": seed, **point})
            for arm in self.arms
            for seed, curve in zip(arm.seeds, arm.curves, strict=True)
            for point in curve.to_dict("records")
        ])  # fmt: skip

    def _frame(self, rows: Sequence[tuple[Arm, dict[Any, Any]]]) -> "DataFrame":
        import pandas as pd

        keys = pd.DataFrame([arm.values for arm, _ in rows])
        index = keys.set_index([*keys]).index if keys.size else None
        return pd.DataFrame([row for _, row in rows], index)

    def figure(self) -> "Figure":
        """The learning curves and the final scores, as a matplotlib figure."""
        from card_experiments.training.sweep_figure import draw  # matplotlib is slow to import

        return draw(self.arms)

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        scores = sorted((s for arm in self.arms for s in arm.scores), key=lambda s: s.checkpoint)
        table = [
            {"values": a.values, **a.row(), "runs": a.runs(), "evaluation": a.evaluation.to_json()}
            for a in self.arms
        ]
        return {"runs": [score.to_json() for score in scores], "table": table, "out": str(self.out)}

    def report(self) -> Iterator[Block]:
        yield _text_table(self)
        runs = [score for arm in self.arms for score in arm.scores]
        if mixing := sum(score.needs_mixed_play for score in runs):
            yield f"{mixing} of the agents need mixed play, and were scored so."
        example = max(runs, key=lambda score: score.needs_mixed_play)
        yield f"Use an agent as, for example: {command_line(example.evaluation.agent['name'])}"
        yield f"The figure and the table are in {self.out}: {listed(FILES)}."

    def __repr__(self) -> str:
        runs = counted(sum(len(arm.seeds) for arm in self.arms), "run")
        return f"<Sweep of {title_of(self.arms)}: {runs} in {self.out}>"


def _caption(result: Sweep) -> str:
    first = result.arms[0]
    found, figure = first.evaluation, first.column.replace("_", " ")
    rival = f" against {found.opponent['name']}" * (found.payoff != "shared")
    games = sorted({arm.row()["games_each"] for arm in result.arms})
    each = f"{games[0]:,}" + f" to {games[-1]:,}" * (len(games) > 1)
    starts = "positions" if found.positions else "deals"
    covers = (
        f"allow for the {starts} and for the training seeds"
        if first.seeds[1:]
        else "are those of single runs, and say nothing of other training seeds"
    )
    return (
        f"{title_of(result.arms)}: {figure}{rival}. Each run played {each} games on the same "
        f"{starts} (seed {found.seed}). The 95% intervals {covers}."
    )


def _text_table(result: Sweep) -> TextTable:
    first = result.arms[0]
    form, has_seeds = SCORE if first.column == "score" else RETURN, bool(first.seeds[1:])
    has_par = first.column == "score" and any(arm.evaluation.par != 0.5 for arm in result.arms)
    headings = [*first.values, "seeds", first.column.replace("_", " "), "95% interval"]
    headings += [*["SD of seeds"] * has_seeds, *["par"] * has_par, "steps trained"]
    rows = [
        [
            *map(shown, arm.values.values()),
            str(len(arm.seeds)),
            form(arm.interval.estimate),
            form.span(arm.interval.low, arm.interval.high),
            *([f"{arm.spread(arm.column):.3f}"] if has_seeds else []),
            *[f"{arm.evaluation.par:.3f}"] * has_par,
            f"{arm.mean_at_end('steps'):,.0f}",
        ]
        for arm in result.arms
    ]
    return TextTable(headings, rows, _caption(result), labels=len(first.values))


def write_outputs(result: Sweep) -> None:
    from card_experiments.reporting.figures import picture_of

    folder, table = result.out, _text_table(result)
    write_file(folder / JSON, json.dumps(result.to_json(), indent=2, allow_nan=False) + "\n")
    write_file(folder / CSV, csv_text(result.table, index=bool(result.arms[0].values)))
    write_file(folder / MARKDOWN, markdown_table(table))
    write_file(folder / LATEX, latex_table(table))
    figure = result.figure()
    for name in PICTURES:
        write_file(folder / name, picture_of(figure, 160, name.rpartition(".")[2]))
