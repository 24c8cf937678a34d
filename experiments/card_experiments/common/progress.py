"""Progress on standard error: a bar at a terminal, and now and then a line in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from card_envs.errors import printable

SECONDS_BETWEEN_LINES = 10


class Advance(Protocol):
    def __call__(self, amount: int, status: str = "") -> None: ...


@contextmanager
def progress_bar(label: str | None, total: int, done: int = 0) -> Iterator[Advance]:
    """A function to call with each amount finished. Without a label, nothing is shown.

    A `status` takes the place of the count.
    """
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, quiet=label is None)
    is_live = label is not None and (console.is_interactive or console.is_jupyter)
    columns = BarColumn(20), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=4)
    task = bar.add_task(printable(label or ""), total=total, completed=done)
    last_line = time.monotonic()

    def advance(amount: int, status: str = "") -> None:
        nonlocal done, last_line
        done += amount
        line = printable(f"{label}: {status or f'{done:,} of {total:,}'}")
        bar.update(task, completed=done, description=line)
        if not is_live and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            console.print(line)

    with bar if is_live else nullcontext():
        yield advance
