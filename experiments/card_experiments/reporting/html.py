"""The writer for notebooks and pages. All text is escaped."""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from html import escape

from card_envs.errors import printable
from card_experiments.reporting.blocks import Block, Bold, Bullet, Cell, Row, Subheading, TextTable

# A browser would break a line between a flag's dashes and its name.
_FLAG = re.compile(r"--[a-z-]+ \d+")


class Reportable(ABC):
    """A result that the command line prints with `show`, and that a notebook shows as HTML."""

    @abstractmethod
    def report(self) -> Iterable[Block]:
        """What was found, as tables and prose."""

    def _repr_html_(self) -> str:
        # The classes keep a notebook from reading text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{to_html(self.report())}</div>'


def to_html(report: Iterable[Block]) -> str:
    """A report as a fragment of HTML. The page or notebook around it has the style sheet."""
    parts = []
    for are_bullets, blocks in itertools.groupby(report, lambda block: isinstance(block, Bullet)):
        text = "\n".join(map(_block, blocks))
        parts.append(f"<ul>{text}</ul>" if are_bullets else text)
    return "\n".join(parts)


def _block(block: Block) -> str:
    match block:
        case str():
            return f"<p>{_prose(block)}</p>" if block else ""
        case Bold(text):
            return f"<p><b>{_prose(text)}</b></p>"
        case Bullet(lead, text):
            return f"<li><b>{_text(lead)}</b> {_prose(text)}</li>"
        case TextTable():
            return "\n".join(_table(block)) if block.rows else ""


def _table(table: TextTable) -> Iterator[str]:
    yield "<table>" + (table.title and f"<caption>{_text(table.title)}</caption>")
    headings = "".join(f'<th scope="col">{_text(heading)}</th>' for heading in table.headings)
    yield f"<thead><tr>{headings}</tr></thead><tbody>"
    for place, row in enumerate(table.rows):
        if isinstance(row, Subheading):
            heading = f'<th scope="rowgroup" colspan="{len(table.headings)}">{_text(row.text)}</th>'
            yield "</tbody><tbody>" * (place > 0) + f'<tr class="group">{heading}</tr>'
        else:
            yield _row(row, table.labels)
    yield "</tbody></table>"


def _row(row: Row, labels: int) -> str:
    cells = [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]
    texts = [_text(c.text) + (c.note and f" <small>{_text(c.note)}</small>") for c in cells]
    classes = " ".join(cell.row_class for cell in cells if cell.row_class)
    return (
        (f'<tr class="{_text(classes)}">' if classes else "<tr>")
        + "".join(f'<th scope="row">{text}</th>' for text in texts[:labels])
        + "".join(f"<td>{text}</td>" for text in texts[labels:])
        + "</tr>"
    )


def _prose(text: str) -> str:
    return _FLAG.sub(r"<code>\g<0></code>", _text(text))


def _text(text: str) -> str:
    return escape(printable(text))
