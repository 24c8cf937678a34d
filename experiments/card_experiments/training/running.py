"""Carrying out a plan: the progress bar, the saving, and Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stable_baselines3.common.logger import Logger, configure

from card_experiments.common.progress import progress_bar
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
    last_save, shown = time.monotonic(), 0

    def after_update() -> None:
        nonlocal last_save, shown
        steps, seconds = session.history.steps, session.history.seconds
        status = f"{session.progress:.0%}, {steps:,} steps, {steps / seconds:,.0f}/s"
        status += "" if session.score is None else f", score {session.score:.3f}"
        before, shown = shown, int(1000 * session.progress)
        advance(shown - before, status)
        if folder and time.monotonic() - last_save > SAVE_EVERY_SECONDS:
            _save(session, folder)
            last_save = time.monotonic()

    try:
        with (
            progress_bar("Training" if progress else None, 1000) as advance,
            _stopping_on_interrupt(session),
        ):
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
