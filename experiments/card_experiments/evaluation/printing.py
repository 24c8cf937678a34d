"""Evaluations as terminal tables."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from card_experiments.evaluation.match import Evaluation, SeatCounts

COUNTS = ("wins", "draws", "losses", "truncated")


def printable(name: str) -> str:
    """A user's text, with anything that a terminal would obey spelt out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)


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


def counts_of(games: Evaluation | SeatCounts) -> list[str]:
    return [f"{getattr(games, name):,}" for name in COUNTS]


def print_evaluation(result: Evaluation, console: Console) -> None:
    names = f"{result.agent['name']} against {result.opponent['name']}"
    say(console, f"{result.rules}: {names}")
    say(console, f"{result.games:,} games on {result.deals:,} deals, seed {result.seed}")
    seats: list[tuple[str, Evaluation | SeatCounts]] = [
        *((str(number), seat) for number, seat in enumerate(result.seats)),
        ("all", result),
    ]
    rows = [[label, f"{games.score:.3f}", *counts_of(games)] for label, games in seats]
    console.print(plain_table(["seat", "score", *COUNTS], rows))
    interval = f"95% interval {result.low:.3f} to {result.high:.3f}"
    say(console, f"Score {result.score:.3f} ({interval})", "bold")
    if result.rules.players > 2:
        say(console, f"Par is {result.par:.3f}: what the opponent scores against its own copies.")
        say(console, f"Mean return {result.mean_return:+.3f} (par is 0).")
