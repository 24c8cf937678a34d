"""Progress on standard error: a bar at a terminal, and now and then a line in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar(label: str | None, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """A function to call with each amount finished. Without a label, nothing is shown."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    if label is None:
        yield lambda amount: None
    elif console.is_interactive:
        title = TextColumn("{task.description}", markup=False)
        columns = title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task(label, total=total, completed=done)
            yield lambda amount: bar.advance(task, amount)
    else:
        last_line = time.monotonic()

        def advance(amount: int) -> None:
            nonlocal done, last_line
            done += amount
            if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                console.print(f"{label}: {done:,} of {total:,}")

        yield advance
