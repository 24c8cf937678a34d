"""The cross-table as a picture."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np

from card_envs.errors import printable
from card_experiments.common.extras import require_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

INCHES_A_CELL, LETTERS_AN_INCH = 0.55, 10
LONGEST_NAME = 28


def heat_map(cross_table: "DataFrame", ratings: list[float], title: str, caption: str) -> "Figure":
    try:
        from card_experiments.reporting.figures import Plot, shortened
    except ImportError:
        require_extra("analysis", "A heat map")
        raise

    scores = cross_table.to_numpy()
    size = len(scores)
    names = [shortened(printable(name), LONGEST_NAME) for name in cross_table.index]
    rated = [f"{n} ({r:+z.0f})" for n, r in zip(names, ratings, strict=True)]
    side = max(size, 6) * INCHES_A_CELL + 0.07 * max(map(len, names))
    figure = Plot((side + 2.2, side + 1.2), layout="constrained")
    axes = figure.add_subplot()
    image = axes.imshow(
        np.ma.masked_array(scores, np.eye(size, dtype=bool)), cmap="RdBu", vmin=0, vmax=1
    )
    axes.set_xticks(range(size), names, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(size), rated)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), score in np.ndenumerate(scores):
        if row != column:
            ink = "white" if abs(score - 0.5) > 0.3 else "black"
            axes.text(column, row, f"{score:.2f}", ha="center", va="center", color=ink, size=9)
    figure.colorbar(image, shrink=0.8, label="score of the row against the column")
    # matplotlib's own wrapping reads formulas, whatever it is told.
    figure.suptitle(textwrap.fill(title, int(LETTERS_AN_INCH * figure.get_figwidth())))
    figure.supxlabel(f"Ratings in brackets. {caption}", size=9, color="dimgray")
    figure.keep_text_as_text()
    return figure
