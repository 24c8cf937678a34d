"""The one way to show a result. Not public interface.

A result says what it found as blocks of plain text, and knows nothing of terminals or HTML:

    class Advice(Reportable):
        def report(self) -> Iterator[Block]:
            chance = percent()
            rows = [[m.name, chance(m.mean), chance.span(m.low, m.high)] for m in self.moves]
            yield TextTable(["move", "chance", "95% interval"], rows)
            yield Bold(f"It gains {percentage_points().with_interval(*self.gain)} points.")
            yield "A plain string is a paragraph."

`show(console, advice.report())` prints that, and a notebook shows a `Reportable` as HTML. Both
writers escape every string, so users' names stay text.
"""

from card_experiments.reporting.blocks import Block, Bold, Bullet, Cell, Subheading, TextTable
from card_experiments.reporting.html import Reportable, to_html
from card_experiments.reporting.number_formats import (
    RETURN,
    SCORE,
    NumberFormat,
    percent,
    percentage_points,
    points,
)
from card_experiments.reporting.terminal import say, show

__all__ = [
    "RETURN",
    "SCORE",
    "Block",
    "Bold",
    "Bullet",
    "Cell",
    "NumberFormat",
    "Reportable",
    "Subheading",
    "TextTable",
    "percent",
    "percentage_points",
    "points",
    "say",
    "show",
    "to_html",
]
