"""Plots of estimates with their intervals, which stay readable in black and white."""

import itertools
import math
import textwrap
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from card_envs import CardEnvsError
from card_envs.errors import printable, unknown
from card_experiments.reporting.figures import Plot

__all__ = ["plot"]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#222222", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "osD^vPX"
_DASHES = ("-", "--", "-.", ":")
_MOST_MARKED, _MOST_PANELS, _MOST_LABELS = 40, 24, 200
_LABEL_WIDTH, _INCHES_A_LINE = 32, 0.17
_LETTERS_AN_INCH = 5.5  # of the figure's width, so that labels take under half of it


def plot(
    estimates: pd.DataFrame,
    x: str,
    y: str = "mean",
    *,
    hue: str | None = None,
    panels: str | None = None,
    title: str = "",
    xlabel: str | None = None,
    ylabel: str | None = None,
    percent: bool = False,
    reference: float | None = None,
) -> Figure:
    """`y` with its interval `low` to `high`: a line over numbers, or dots beside names.

    `hue` and `panels` name columns to split by, and `reference` is a value of `y` to mark.
    """
    for name in filter(None, (x, y, "low", "high", hue, panels)):
        if name not in estimates.columns:
            raise unknown("column", name, map(str, estimates.columns))
    parts = split(estimates, panels)
    names = names_along(estimates, x)
    if estimates.empty or len(parts) > _MOST_PANELS or len(names or ()) > _MOST_LABELS:
        raise CardEnvsError(
            f"a plot needs at least one row, and takes at most {_MOST_PANELS} panels "
            f"and {_MOST_LABELS} names"
        )
    series = list(split(estimates, hue))
    figure, grid = canvas(len(parts), names, len(series), shared=True)
    for axes, (panel, rows) in zip(grid, parts.items(), strict=True):
        draw(axes, rows, x, y, hue, series, names, percent=percent, reference=reference)
        axes.set_title(panel, fontsize=10)
    labels = [x if xlabel is None else xlabel, y if ylabel is None else ylabel]
    across, upwards = reversed(labels) if names else labels
    for axes in grid:
        axes.set_xlabel(across)
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(upwards)
    return finish(figure, title, series)


def split(rows: pd.DataFrame, column: str | None) -> dict[str, pd.DataFrame]:
    """The rows for each value of a column, in order of appearance."""
    if column is None:
        return {"": rows}
    return {str(key): part for key, part in rows.groupby(column, observed=True, sort=False)}


def names_along(rows: pd.DataFrame, x: str) -> list[str] | None:
    """The names that a column holds, or None if it holds numbers."""
    is_number = pd.api.types.is_numeric_dtype(rows[x]) and not pd.api.types.is_bool_dtype(rows[x])
    return None if is_number else list(split(rows, x))


def canvas(
    panels: int, names: list[str] | None, series: int, *, shared: bool, width: float = 0
) -> tuple[Plot, list[Axes]]:
    columns = 2 if panels == 4 else min(panels, 3)
    rows = math.ceil(panels / columns)
    height = 2.8 if panels > 1 or width else 3.6
    width = width or 5.6 + 1.6 * columns
    if names:
        lines = max(_wrapped(name, width).count("\n") + 1 for name in names)
        height = 0.9 + len(names) * max(0.14 + 0.07 * series, _INCHES_A_LINE * lines)
    figure = Plot(figsize=(width, 0.8 + rows * height), layout="constrained")
    grid = figure.subplots(
        rows, columns, squeeze=False, sharex=shared, sharey=shared or bool(names)
    ).ravel()
    for spare in grid[panels:]:
        spare.remove()
    for axes in grid[:panels]:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelbottom=True)
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure, list(grid[:panels])


def draw(
    axes: Axes,
    rows: pd.DataFrame,
    x: str,
    y: str,
    hue: str | None,
    series: list[str],
    names: list[str] | None,
    *,
    percent: bool,
    reference: float | None,
) -> None:
    parts = split(rows, hue)
    for place, (label, look) in enumerate(_looks(series).items()):
        if label not in parts:
            continue
        if names:
            shift = 0.7 * ((place + 0.5) / len(series) - 0.5)
            _dots(axes, parts[label], parts[label][x].map(str).map(names.index), shift, y, look)
        else:
            _line(axes, parts[label].sort_values(x), x, y, look)
    if names:
        width = _inches_across(axes.figure)
        axes.set_yticks(range(len(names)), [_wrapped(name, width) for name in names])
        axes.set_ylim(len(names) - 0.5, -0.5)
    is_whole = not names and pd.api.types.is_integer_dtype(rows[x])
    label_ticks(axes, is_whole=is_whole, percent=percent, sideways=bool(names))
    if reference is not None:
        (axes.axvline if names else axes.axhline)(reference, color="#777777", linewidth=0.9)


def label_ticks(axes: Axes, *, is_whole: bool, percent: bool, sideways: bool = False) -> None:
    """Whole numbers along the bottom, and percentages for the values."""
    if is_whole:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if percent:
        values = axes.xaxis if sideways else axes.yaxis
        values.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        values.set_major_formatter(
            lambda value, _: f"{round(100 * value, 6):zg}%".replace("-", "−")
        )


def finish(figure: Plot, title: str, series: list[str], shown: Collection[str] = ()) -> Plot:
    """With `shown`, the legend leaves out the other series."""
    if title:
        figure.suptitle(title, fontweight="bold")
    if any(series):
        looks = {k: look for k, look in _looks(series).items() if k in (shown or series)}
        keys = [Line2D([], [], **look) for look in looks.values()]
        letters = 2 * _LETTERS_AN_INCH * _inches_across(figure)
        labels = [textwrap.fill(label, int(letters) - 6) for label in looks]
        columns = max(min(len(keys), 5, int(letters / (6 + max(map(len, looks))))), 1)
        figure.legend(keys, labels, loc="outside lower center", ncols=columns, frameon=False)
    figure.keep_text_as_text()
    return figure


def _wrapped(name: str, figure_inches: float) -> str:
    return textwrap.fill(
        printable(name), min(_LABEL_WIDTH, round(_LETTERS_AN_INCH * figure_inches))
    )


def _inches_across(figure: Figure | SubFigure) -> float:
    return figure.bbox.width / figure.dpi


def _looks(series: list[str]) -> dict[str, dict[str, Any]]:
    looks = zip(series, *map(itertools.cycle, (_COLOURS, _MARKERS, _DASHES)), strict=False)
    return {
        label: {"color": colour, "marker": marker, "ls": dashes, "markersize": 4.5}
        for label, colour, marker, dashes in looks
    }


def _dots(axes: Axes, rows: pd.DataFrame, places: Any, shift: float, y: str, look: Any) -> None:
    whiskers = np.abs([rows[y] - rows["low"], rows["high"] - rows[y]])
    axes.errorbar(rows[y], np.asarray(places, float) + shift, xerr=whiskers, **look | {"ls": ""})


def _line(axes: Axes, rows: pd.DataFrame, x: str, y: str, look: Any) -> None:
    axes.plot(rows[x], rows[y], **(look | {"marker": ""} if len(rows) > _MOST_MARKED else look))
    axes.fill_between(rows[x], rows["low"], rows["high"], color=look["color"], alpha=0.15, lw=0)
