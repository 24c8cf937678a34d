"""Where a game is saved, so that none is lost and no other file is written over."""

import itertools
import os
import shlex
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from card_envs.errors import CardEnvsError
from card_experiments.play.sitting import Sitting
from card_experiments.replays.story import shipped_agent

FOLDER = Path("runs/play")
_STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def unused_path(sitting: Sitting, folder: Path = FOLDER) -> Path:
    stem = f"{sitting.table.game}-{datetime.now():%Y%m%d-%H%M%S}"
    paths = (folder / f"{stem}{f'-{n}' * (n > 1)}.json" for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def save(sitting: Sitting, path: Path) -> str:
    """Write the replay, and say what to do with it."""
    sitting.replay().save(path)
    if sitting.is_over:
        return f"Saved. To watch it: {shlex.join(['card-envs', 'replay', str(path)])}"
    command = ["card-envs", "play", "--resume", str(path)]
    if not shipped_agent(sitting.opponent_name, sitting.table.game):
        command += ["--opponent", sitting.opponent_name]
    return f"Saved. To go on: {shlex.join(command)}"


def save_somewhere(sitting: Sitting, path: Path | None) -> str:
    """Save when there is no second chance: if `path` fails, the temporary folder has to do."""
    try:
        return save(sitting, path or unused_path(sitting))
    except CardEnvsError as error:
        folder = Path(tempfile.mkdtemp(prefix="card-envs-"))
        return f"{error}\n{save(sitting, unused_path(sitting, folder))}"


@contextmanager
def always_ending_with(save_games: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C, the end of input, a kill or a closed window ends the block, but not the saving."""
    handlers = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    try:
        for number, handler in handlers.items():
            if handler == signal.SIG_DFL:  # one that is ignored, as under nohup, stays so
                signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt, EOFError):
            yield
    finally:
        for number in handlers:
            signal.signal(number, signal.SIG_IGN)
        try:
            save_games()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
