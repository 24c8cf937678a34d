"""What `equilibrium` gives, and the folder that keeps it."""

import functools
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from card_agents.networks.checkpoint import FILE_NAME
from card_agents.tabular import TabularAgent
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.rendering.phrases import counted
from card_envs.storage.files import PathLike, write_file, writing
from card_envs.storage.outputs import claim_folder
from card_experiments.common.extras import has_extra, require_extra
from card_experiments.common.provenance import provenance
from card_experiments.equilibria.tree import Tree
from card_experiments.reporting import Block, Bold, Reportable, TextTable, points
from card_experiments.reporting.table_files import csv_text

if TYPE_CHECKING:  # both are slow to import
    import pandas as pd

    from card_experiments.reporting.figures import Plot

KIND, FILES = "strategy", (FILE_NAME, "result.json", "curve.csv", "curve.png", "strategy.csv")
MOST_ROWS = 200_000  # of a strategy's table
SITUATIONS_SHOWN, MOST_WORDED = 24, 20_000
ENDINGS = {
    "target": "The target was reached",
    "iterations": "The iterations ran out before the target was reached",
    "stalled": "The exploitability stopped falling before the target was reached",
    "interrupted": "Interrupted before the target was reached",
}


class CurvePoint(NamedTuple):
    iterations: int
    seconds: float
    exploitability: float


def claim(path: PathLike, **terms: Any) -> AbstractContextManager[Path]:
    return claim_folder(path, KIND, FILES, **terms)


def gains_table(values: Sequence[float], gains: Sequence[float]) -> TextTable:
    rows = [
        [f"seat {seat}", points(4)(value), points(4, signed=False)(gain)]
        for seat, (value, gain) in enumerate(zip(values, gains, strict=True))
    ]
    return TextTable(["", "value", "gain from a best response"], rows)


def why_no_guarantee(tree: Tree) -> str | None:
    """CFR is known to converge for one seat, or for two whose returns always have the same sum."""
    outcome, players = tree.rules.outcome, tree.rules.players
    if players == 1 or (players == 2 and tree.is_constant_sum):
        return None
    if outcome.is_shared or outcome.has_teams:
        return (
            "Where seats are partners, CFR is not guaranteed to find their best joint play, so try "
            "several seeds. Each gain is that of one seat's changing alone, and partners may gain "
            "more together."
        )
    cause = "more than two sides" if players > 2 else "returns that do not add up to a constant"
    return (
        f"With {cause}, CFR is not guaranteed to reach an equilibrium, and another equilibrium "
        "may give the seats other values. Each seat's gain is still exact."
    )


class Equilibrium(Reportable):
    """A strategy for every seat, with exact figures for how close to an equilibrium it is."""

    def __init__(
        self, tree: Tree, policy: Array, values: Array, gains: Array, curve: list[CurvePoint],
        target: float, seed: int, stopped: str,
    ) -> None:  # fmt: skip
        self._tree, self._policy, self._curve = tree, policy, curve
        self.rules, self.target, self.seed = tree.rules.public, target, seed
        self.values, self.gains = tuple(values.tolist()), tuple(gains.tolist())
        self.exploitability = float(gains.mean())
        self.information_states, self.histories = tree.size, tree.histories
        self.iterations, self.seconds = curve[-1].iterations, curve[-1].seconds
        self.stopped = stopped  # "target", "iterations", "stalled" or "interrupted"
        self.warning = why_no_guarantee(tree)

    def __repr__(self) -> str:
        values = ", ".join(f"{value:+.4f}" for value in self.values)
        return (
            f"<Equilibrium of {self._tree.rules}: values {values}, "
            f"exploitability {self.exploitability:.3g}>"
        )

    @functools.cached_property
    def agent(self) -> TabularAgent:
        return self._tree.agent("equilibrium", self._policy)

    @functools.cached_property
    def strategy(self) -> "pd.DataFrame":
        """A row for each information state, in plain words, and a column for each move."""
        from card_experiments.equilibria.strategy_table import strategy_table

        require(
            self.information_states <= MOST_ROWS,
            f"{self._tree.rules} has {self.information_states:,} information states, and a table "
            f"lists at most {MOST_ROWS:,}. Ask the agent for its probabilities at a table instead",
        )
        return strategy_table(self._tree, self._policy)

    @property
    def curve(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._curve)

    def plot(self) -> "Plot":
        """The curve, on logarithmic axes."""
        require_extra("analysis", "A plot")
        return self._drawn()

    def to_json(self) -> dict[str, Any]:
        origin = provenance(self.rules, self.seed)
        names = (
            "exploitability", "information_states", "histories", "iterations", "seconds", "target",
            "stopped", "warning",
        )  # fmt: skip
        by_seat = {"values": [*self.values], "gains": [*self.gains]}
        return {**origin, **by_seat, **{name: getattr(self, name) for name in names}}

    def report(self) -> Iterator[Block]:
        sizes = f"{self.histories:,} histories and {self.information_states:,} information states"
        yield f"{self.rules} has {sizes}."
        effort = f"{counted(self.iterations, 'iteration')} in {self.seconds:,.1f} s"
        yield f"{ENDINGS[self.stopped]}: {effort}."
        yield gains_table(self.values, self.gains)
        yield Bold(f"Exploitability: {self.exploitability:.3g}, the mean of the gains.")
        if self.warning:
            yield self.warning
        if self.information_states <= MOST_WORDED:
            yield from self._report_strategy()

    def _report_strategy(self) -> Iterator[str]:
        table = self.strategy
        choices = table[table.iloc[:, 4:].count(axis="columns") > 1]  # the columns of moves
        shown = choices.nlargest(SITUATIONS_SHOWN, "reached").sort_index()
        part = f", in the {len(shown)} commonest of its {len(choices):,} choices"
        yield ""
        yield f"The strategy{part if len(shown) < len(choices) else ''}:"
        for seat, situation, strategy in shown.iloc[:, :3].itertuples(index=False):
            yield f"  Seat {seat}, {situation}: {strategy}"

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a folder that is an agent."""
        with claim(path, overwrite=overwrite) as folder:
            self.write_to(folder)

    def write_to(self, folder: Path) -> None:
        """It must have been claimed."""
        result, curve, picture, table = (folder / name for name in FILES[1:])
        write_strategy(folder, self.agent)
        write_file(result, json.dumps(self.to_json(), indent=2) + "\n")
        write_file(curve, csv_text(self.curve, index=False))
        if has_extra("analysis") or has_extra("train"):
            from card_experiments.reporting.figures import picture_of

            write_file(picture, picture_of(self._drawn(), dpi=120))
        if self.information_states <= MOST_ROWS:
            write_file(table, csv_text(self.strategy.round(6), index=False))
        else:
            warnings.warn(
                f"{table} is left out: it would have over {MOST_ROWS:,} rows", stacklevel=1
            )

    def _drawn(self) -> "Plot":
        from card_experiments.reporting.figures import Plot

        figure = Plot(figsize=(7, 4), layout="constrained")
        axes, (iterations, _, exploitability) = figure.subplots(), zip(*self._curve, strict=True)
        axes.plot(iterations, exploitability, marker=".")
        axes.set(xscale="log", yscale="log" if max(exploitability) > 0 else "linear")
        axes.set(xlabel="Iterations", ylabel="Exploitability")
        axes.set_title(f"{self._tree.rules}: discounted CFR")
        axes.grid(alpha=0.3)
        figure.keep_text_as_text()
        return figure


def write_strategy(folder: Path, agent: TabularAgent) -> None:
    """Into a claimed folder. What described an earlier strategy there is removed."""
    write_file(folder / FILE_NAME, agent.to_bytes())
    for name in FILES[1:]:
        with writing(folder / name) as path:
            path.unlink(missing_ok=True)
