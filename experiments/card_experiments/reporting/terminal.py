"""The writer for terminals. No text is read as markup, can steer the terminal, or is cut short."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from card_envs.errors import printable
from card_experiments.reporting.blocks import Block, Bold, Bullet, TextTable

_SPAN = re.compile(r"[-+\d.,%]+ to [-+\d.,%]+")
_GAP = 2  # between columns
_WIDEST_LABEL = 24  # in a table that is split; longer ones wrap

_Columns = Sequence[Sequence[str]]  # each with its heading first


def say(console: Console, line: str, style: str = "") -> None:
    """Print one line. The terminal wraps it, so that a path or a command can be copied whole."""
    console.print(Text(printable(line), style), soft_wrap=True)


def show(console: Console, report: Iterable[Block]) -> None:
    """Print a report."""
    for block, following in itertools.pairwise([*report, None]):
        match block:
            case str():
                say(console, block)
            case Bold(text):
                say(console, text, "bold")
            case Bullet(lead, text):
                item = Table.grid(Column(width=2), Column(overflow="fold"))
                item.add_row("- ", Text.assemble((printable(lead), "bold"), " ", printable(text)))
                console.print(item)
                if not isinstance(following, Bullet):
                    console.print()
            case TextTable() if block.rows:
                if block.title:
                    say(console, block.title)
                for columns in _parts(block, console.width):
                    console.print(_rich_table(columns, block.labels, console.width))


def _parts(table: TextTable, width: int) -> Iterator[_Columns]:
    """Each part of a table that is split repeats the labels."""
    columns = [
        [printable(cell) for cell in column]
        for column in zip(table.headings, *table.plain_rows(), strict=True)
    ]
    if not table.can_split:
        yield columns
        return
    labels, figures = columns[: table.labels], columns[table.labels :]
    room = width - sum(min(_widest(column), _WIDEST_LABEL) + _GAP for column in labels)
    fitting = max(room // (max(map(_widest, figures)) + _GAP), 1)
    for start in range(0, len(figures), fitting):
        yield labels + figures[start : start + fitting]


def _rich_table(columns: _Columns, labels: int, width: int) -> Table:
    """Intervals, being widest, would wrap first. They do so only if headings cannot make room."""
    are_spans = [any(map(_SPAN.fullmatch, column)) for column in columns]
    least_width = sum(
        _GAP + _widest(column if is_span else " ".join(column).split())
        for column, is_span in zip(columns, are_spans, strict=True)
    )
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1))
    for place, (column, is_span) in enumerate(zip(columns, are_spans, strict=True)):
        table.add_column(
            Text(column[0]),
            justify="left" if place < labels else "right",
            overflow="fold",
            no_wrap=is_span and least_width <= width,
        )
    for row in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*map(Text, row))
    return table


def _widest(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)
