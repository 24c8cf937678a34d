"""Games given as the path of a Python file. A path must come from the user, never from a file."""

import importlib
import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from card_envs.declaring.workers import is_library, is_registered_here
from card_envs.engine.reading import require
from card_envs.engine.user_code_errors import failure
from card_envs.errors import CardEnvsError
from card_envs.registry import GAME_FILES, GAMES, find_game
from card_envs.storage.files import PathLike, reading


def load_game(path: PathLike) -> str:
    """Run a Python file that registers one game, and return the game's name."""
    with reading(path) as given:
        given.open("rb").close()
        file = given.resolve()
    earlier, neighbours = dict(GAMES), _Neighbours(file.parent)
    try:
        with neighbours.imported_afresh():
            runpy.run_path(str(file), run_name="<game file>")
    except SyntaxError as error:
        where = f"{error.filename or path}, line {error.lineno or 1}"
        raise CardEnvsError(f"{where}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise CardEnvsError(failure(error, [str(file), *neighbours.files])) from error
    names = [n for n, game in GAMES.items() if game is not earlier.get(n) and is_registered_here(n)]
    require(
        len(names) == 1,
        f"{path} must call card_envs.register_game for one game, and it registers {len(names)}",
    )
    GAME_FILES[names[0]] = str(path)
    return names[0]


def game_named(argument: str) -> str:
    """The name for a command's GAME, which is a name or the path of a .py file."""
    is_path = argument.strip().lower().endswith(".py")
    return load_game(argument.strip()) if is_path else find_game(argument).name


class _Neighbours:
    """The finder of the modules beside a game's file. They belong to one load of that game."""

    def __init__(self, folder: Path) -> None:
        self.files: list[str] = []
        self._folder = folder
        names = {path.stem for path in (*folder.glob("*.py"), *folder.glob("*/"))}
        self._names = {name for name in names if name.isidentifier() and not is_library(name)}

    @contextmanager
    def imported_afresh(self) -> Iterator[None]:
        hidden = self._take_modules()
        sys.path.append(str(self._folder))
        sys.meta_path.insert(0, self)
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            sys.path.remove(str(self._folder))
            self._take_modules()
            sys.modules.update(hidden)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._names:
            return None
        spec = PathFinder.find_spec(name, path or [str(self._folder)])
        if spec and isinstance(spec.loader, SourceFileLoader):
            self.files.append(spec.loader.path)
            spec.loader = _SourceOnly(name, spec.loader.path)
        return spec

    def _take_modules(self) -> dict[str, ModuleType]:
        own = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        return {name: sys.modules.pop(name) for name in own}


class _SourceOnly(SourceFileLoader):
    """Python's cached bytecode misses an edit of the same size within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)
