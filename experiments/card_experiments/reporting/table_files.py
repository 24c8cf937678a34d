"""Tables for spreadsheets and papers, in which users' text stays text."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from card_envs.errors import printable
from card_experiments.reporting.blocks import TextTable

if TYPE_CHECKING:
    from pandas import DataFrame

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or they would belong to a \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def csv_text(table: "DataFrame", *, index: bool = True) -> str:
    safe = table.rename(index=_inert, columns=_inert)
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map(_inert)
    return safe.to_csv(index=index, lineterminator="\n")


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet will not take for a formula."""
    if not isinstance(cell, str):
        return cell
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def markdown_table(table: TextTable) -> str:
    """Its title follows it, as a caption."""

    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))

    head, *body = ([*map(escaped, row)] for row in (table.headings, *table.plain_rows()))
    rule = ["---"] * table.labels + ["---:"] * (len(head) - table.labels)
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))
    return f"{lines}\n{escaped(table.title)}\n"


def latex_table(table: TextTable) -> str:
    """For a document that uses booktabs."""
    headings, rows, labels = table.headings, table.plain_rows(), table.labels

    def line(row: Sequence[str]) -> str:
        cells = [printable(cell).translate(_LATEX) for cell in row]
        figures = (re.sub(r"[+-](?=\d)", r"$\g<0>$", cell) for cell in cells[labels:])
        return f"    {' & '.join([*cells[:labels], *figures])} \\\\"

    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{printable(table.title).translate(_LATEX)}}}",
        r"  \smallskip",
        rf"  \begin{{tabular}}{{{'l' * labels}{'r' * (len(headings) - labels)}}}",
        *(r"    \toprule", line(headings), r"    \midrule", *map(line, rows), r"    \bottomrule"),
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
