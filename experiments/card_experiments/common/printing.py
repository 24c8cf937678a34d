"""Lines and tables for the terminal, in which users' text stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from card_envs.errors import printable


def say(console: Console, line: str, style: str = "") -> None:
    console.print(Text(printable(line), style), soft_wrap=True)


def plain_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Labels on the left and figures on the right. No cell is read as markup, or cut short."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1))
    for place, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="right" if place else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def span(low: float, high: float, form: str = ".3f") -> str:
    return f"{low:{form}} to {high:{form}}"
