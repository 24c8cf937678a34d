"""What a report is made of: paragraphs, bullets and tables, all of plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Bold:
    """A paragraph that stands out: a verdict, or a heading."""

    text: str


class Bullet(NamedTuple):
    """An item of a list, whose opening words are bold. Neighbouring bullets make one list."""

    lead: str
    text: str


@dataclass(frozen=True)
class Cell:
    """A table's cell that needs more than a string."""

    text: str
    note: str = ""  # follows the text, in smaller type where there is any
    row_class: str = ""  # for a page's style sheet

    def __str__(self) -> str:
        return f"{self.text} {self.note}".strip()


@dataclass(frozen=True)
class Subheading:
    """In the place of a table's row, it heads the rows that follow."""

    text: str


Row = Sequence[str | Cell]


@dataclass(frozen=True)
class TextTable:
    """Its first `labels` columns are set left, and the figures right. Without rows it is not shown.

    A table that `can_split` is printed in several parts if it is wider than the terminal.
    """

    headings: Sequence[str]
    rows: Sequence[Row | Subheading]
    title: str = ""
    labels: int = 1
    can_split: bool = False

    def plain_rows(self) -> list[list[str]]:
        """For formats without subheadings: each is a row, and the labels below it are indented."""
        rows, indent = [], ""
        for row in self.rows:
            if isinstance(row, Subheading):
                rows.append([row.text, *[""] * (len(self.headings) - 1)])
                indent = "  "
            else:
                rows.append([f"{indent}{row[0]}", *map(str, row[1:])])
        return rows


Block = str | Bold | Bullet | TextTable  # a string is a paragraph
