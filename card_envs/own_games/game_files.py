"""Games given as the path of a Python file. A path must come from the user, never from a file."""

import runpy
import sys

from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError
from card_envs.own_games.mistakes import failure
from card_envs.registry import GAME_FILES, GAMES, find_game
from card_envs.storage.files import PathLike, reading


def load_game(path: PathLike) -> str:
    """Run a Python file that registers one game, and return the game's name."""
    with reading(path) as given:
        given.open("rb").close()
        file = given.resolve()
    earlier = dict(GAMES)
    sys.path.append(folder := str(file.parent))  # it may import its neighbours
    try:
        runpy.run_path(str(file), run_name="<game file>")
    except SyntaxError as error:
        where = f"{error.filename or path}, line {error.lineno or 1}"
        raise CardEnvsError(f"{where}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise CardEnvsError(failure(error, [str(file)])) from error
    finally:
        sys.path.remove(folder)
    names = [name for name, game in GAMES.items() if game is not earlier.get(name)]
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
