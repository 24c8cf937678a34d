"""Games that installed packages name under our entry point."""

import importlib.metadata
import warnings

from card_envs.registry import GAMES, NAME, register_environments

ENTRY_POINTS = "card_envs.games"
_waiting: list[importlib.metadata.EntryPoint] = []


def register_installed_games() -> None:
    """Import each module. One that needs a module which is still being imported has to wait."""
    for entry in importlib.metadata.entry_points(group=ENTRY_POINTS):
        error = _load(entry)
        if type(error) in (ImportError, AttributeError):
            _waiting.append(entry)
            if NAME.fullmatch(entry.name):
                register_environments(entry.name)
        elif error:
            _warn(entry, error)


def register_waiting_games(name: str | None = None) -> None:
    """Import the modules that had to wait, until the game called `name` is known."""
    while _waiting and name not in GAMES:
        if error := _load(entry := _waiting.pop()):
            _warn(entry, error)


def _load(entry: importlib.metadata.EntryPoint) -> BaseException | None:
    try:
        entry.load()
    except (Exception, SystemExit) as error:
        return error
    return None


def _warn(entry: importlib.metadata.EntryPoint, error: BaseException) -> None:
    problem = f"{type(error).__name__}: {error}"
    warnings.warn(f"cannot load the game {entry.name!r}: {problem}", stacklevel=1)
