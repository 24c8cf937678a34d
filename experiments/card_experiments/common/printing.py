"""Lines and tables for the terminal, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from card_envs.errors import printable

_SPAN = re.compile(r"[-+\d.,%]+ to [-+\d.,%]+")


def say(console: Console, line: str, style: str = "") -> None:
    console.print(Text(printable(line), style), soft_wrap=True)


class _Table(Table):
    """Intervals, being widest, would wrap first. They do so only if headings cannot make room."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        texts = [[str(cell) for cell in (c.header, *c.cells)] for c in self.columns]
        are_spans = [any(map(_SPAN.fullmatch, own)) for own in texts]
        least = sum(
            2 + max(map(len, own if is_span else " ".join(own).split()), default=0)
            for own, is_span in zip(texts, are_spans, strict=True)
        )
        for column, is_span in zip(self.columns, are_spans, strict=True):
            column.no_wrap = is_span and least <= options.max_width
        return super().__rich_console__(console, options)


def plain_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Labels on the left and figures on the right. No cell is read as markup, or cut short."""
    table = _Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1))
    for place, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="right" if place else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def span(low: float, high: float, form: str = ".3f") -> str:
    return f"{low:{form}} to {high:{form}}"
