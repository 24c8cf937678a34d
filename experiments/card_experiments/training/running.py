"""Carrying out a plan: the progress bar, the saving, and Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from stable_baselines3.common.logger import Logger, configure

from card_experiments.training.curve import draw_curve, save_curve
from card_experiments.training.folder import RunFolder
from card_experiments.training.plan import Plan
from card_experiments.training.resuming import restore_state, save_state
from card_experiments.training.session import Session

SAVE_EVERY_SECONDS = 10


def carry_out(plan: Plan, folder: RunFolder | None, *, resume: bool, progress: bool) -> Session:
    """Train, saving as it goes. After Ctrl-C all is saved, and then KeyboardInterrupt is raised."""
    session = Session(plan)
    if folder:
        if not resume:
            folder.clear()
        elif folder.state.exists():  # a run may have been killed before it first saved
            restore_state(session, folder.state)
        folder.write_plan(plan.to_json())
    logger = configure(str(folder.logs), ["tensorboard"]) if folder else Logger(None, [])
    bar = _Bar(session, shown=progress)
    last_save = time.monotonic()

    def after_update() -> None:
        nonlocal last_save
        bar.update()
        if folder and time.monotonic() - last_save > SAVE_EVERY_SECONDS:
            _save(session, folder)
            last_save = time.monotonic()

    try:
        with bar.display, _stopping_on_interrupt(session):
            if session.progress < 1:
                session.run(logger, after_update)
            if folder:
                _save(session, folder)
                draw_curve(session, folder)
    finally:
        logger.close()
        session.ppo.set_logger(Logger(None, []))
    if session.stop_requested:
        raise KeyboardInterrupt
    return session


def _save(session: Session, folder: RunFolder) -> None:
    save_state(session, folder.state)
    session.checkpoint().save(folder.agent)
    save_curve(session, folder)


@contextmanager
def _stopping_on_interrupt(session: Session) -> Iterator[None]:
    """The first Ctrl-C stops the run between two steps; a second stops it at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def request_stop(*_: object) -> None:
        session.stop_requested = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, request_stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


class _Bar:
    """A bar on a terminal; in a log, a line for each tenth of the run."""

    def __init__(self, session: Session, *, shown: bool) -> None:
        console = Console(stderr=True, markup=False, highlight=False, quiet=not shown)
        self._is_live = console.is_terminal or console.is_jupyter
        status = TextColumn("{task.description}", markup=False)
        columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), status
        self.display = Progress(
            *columns, console=console, refresh_per_second=4, disable=not (shown and self._is_live)
        )
        self._task = self.display.add_task("starting", total=1)
        self._session, self._tenths = session, 0

    def update(self) -> None:
        session, history = self._session, self._session.history
        if not history.steps:
            return
        status = f"{history.steps:,} steps, {history.steps / history.seconds:,.0f}/s"
        if session.score is not None:
            status += f", score {session.score:.3f}"
        self.display.update(self._task, completed=session.progress, description=status)
        if not self._is_live and int(session.progress * 10) > self._tenths:
            self._tenths = int(session.progress * 10)
            self.display.console.print(f"{session.progress:4.0%} {status}")
