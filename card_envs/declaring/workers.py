"""How a user's game reaches other processes.

A pickle of anything that holds the game carries it whole. For a worker that is told only a name or
an environment's id, each process leaves its games in a folder, which its descendants learn of
through the environment.
"""

import contextlib
import functools
import os
import pickle
import platform
import re
import secrets
import shutil
import site
import sys
import time
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from card_envs.declaring.fingerprints import is_users
from card_envs.engine.cache import cache_root
from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError
from card_envs.registry import GAMES, Game, register, register_environments
from card_envs.storage.files import write_file

FOLDERS = "CARD_ENVS_PARENTS"
_NEVER_BESIDE = "card_agents", "card_experiments", "__main__"
_SITE_PACKAGES = [*site.getsitepackages(), site.getusersitepackages()]


class Stamp(NamedTuple):
    """When and by which process a game was registered."""

    time: int
    process: str


STAMPS: dict[Game, Stamp] = {}
_inherited: dict[tuple[Path, int, int], Game] = {}


def new_stamp() -> Stamp:
    latest = max((stamp.time for stamp in STAMPS.values()), default=0)
    return Stamp(max(time.time_ns(), latest + 1), _own_folder().name)


def classic_stamp(name: str) -> Stamp:
    """The same in every process, and older than that of any game which replaces it."""
    return Stamp(0, name)


def stamped(stamp: Stamp) -> list[Game]:
    """The game in this process that has this stamp, in a list of one or none."""
    return [game for game, other in list(STAMPS.items()) if other == stamp]


def is_registered_here(name: str) -> bool:
    stamp = STAMPS.get(GAMES[name])
    return stamp is None or stamp.process == _own_folder().name


def register_if_newer(game: Game) -> None:
    """Register a game that has arrived, unless this process has its own, or a later one."""
    name = game.name
    if name not in GAMES or (not is_registered_here(name) and STAMPS[GAMES[name]] < STAMPS[game]):
        register(game)


def pack(value: object, files: Iterable[str]) -> bytes:
    """A pickle that needs no module from beside these files, which a worker may not find."""
    folders = tuple({f"{Path(file).absolute().parent}{os.sep}" for file in files})
    already = cloudpickle.list_registry_pickle_by_value()
    beside = {
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and str(vars(module).get("__file__")).startswith(folders)
        and name == module.__name__
        and name not in already
    }
    libraries = set(filter(is_library, {module.__name__.partition(".")[0] for module in beside}))
    with contextlib.ExitStack() as stack:
        for module in beside:
            if module.__name__.partition(".")[0] not in libraries:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(value))
        except Exception as error:
            raise CardEnvsError(f"this cannot be sent to another process: {error}") from error


class Parcel:
    """A registered agent, which is pickled with its game and unpickled only when it is used."""

    def __init__(self, value: object, files: Iterable[str], path: Path | None = None) -> None:
        """Modules beside `files` are pickled by value. `path` is the agent's file, if any."""
        self.time, self._files, self.path = time.time_ns(), tuple(files), path
        self._value, self._packed = [value], b""

    def opened(self) -> Any:
        self._value = self._value or [pickle.loads(self._packed)]
        if isinstance(self._value[0], CardEnvsError):
            raise self._value[0]
        return self._value[0]

    def __getstate__(self) -> dict[str, Any]:
        try:
            self._packed = self._packed or pack(self._value[0], self._files)
        except CardEnvsError as error:  # the game must still travel
            self._packed = pickle.dumps(error)
        return {**vars(self), "_value": []}


def is_library(name: str) -> bool:
    """Whether a top-level module is Python's, ours, or installed."""
    is_known = name in _NEVER_BESIDE or not is_users(name)
    return is_known or PathFinder.find_spec(name, _SITE_PACKAGES) is not None


def save_for_workers(game: Game) -> None:
    """Save a game for the processes that this one starts, or has started."""
    folder = _own_folder()
    file = folder / f"{game.name}.pickle"
    try:
        if not folder.exists():
            _clear_after_ended_processes(folder.parent)
            folder.mkdir(mode=0o700, parents=True)
        write_file(file, pickle.dumps(game))
    except (OSError, CardEnvsError):
        # The game still plays here. An empty file keeps workers from playing its older rules.
        with contextlib.suppress(OSError):
            file.write_bytes(b"")


def register_inherited(name: str) -> None:
    """Register the latest game of this name that an ancestor of this process has saved."""
    if name not in GAMES or not is_registered_here(name):
        for game in inherited_games(name):
            register_if_newer(game)


def inherited_games(name: str) -> list[Game]:
    """The games of this name that this process's ancestors have saved.

    Unpickling one also gives a game that is already known here the agents registered there.
    """
    games = []
    for folder in _ancestors():
        file = folder / f"{name}.pickle"
        with contextlib.suppress(OSError):
            status = file.stat()
            require(
                status.st_size,
                f"the game {name!r} could not be left for this process: it holds something that "
                f"cannot be pickled, or {folder.parent} cannot be written",
            )
            if (key := (file, status.st_ino, status.st_mtime_ns)) not in _inherited:
                _inherited[key] = pickle.loads(file.read_bytes())
            games.append(_inherited[key])
    return games


def register_inherited_environments() -> None:
    for folder in _ancestors():
        for file in folder.glob("[a-z]*.pickle"):
            register_environments(file.stem)


def _ancestors() -> list[Path]:
    own, listed = str(_own_folder()), os.environ.get(FOLDERS, "").split(os.pathsep)
    return [Path(folder) for folder in listed if folder not in (own, "")]


def _own_folder() -> Path:
    return _folder_of(os.getpid())


@functools.cache
def _folder_of(process: int) -> Path:
    folder = cache_root() / "games" / f"{platform.node()}-{process}-{secrets.token_hex(8)}"
    os.environ[FOLDERS] = os.pathsep.join(filter(None, [str(folder), os.environ.get(FOLDERS)]))
    return folder


def _clear_after_ended_processes(root: Path) -> None:
    import psutil  # it is slow to import

    for folder in root.glob("*"):
        own = re.fullmatch(re.escape(platform.node()) + r"-(\d+)-[0-9a-f]{16}", folder.name)
        if own and not psutil.pid_exists(int(own[1])):
            shutil.rmtree(folder, ignore_errors=True)
