"""Finding, naming and calling what a user wrote: a player, a network or a reward."""

import functools
import importlib
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from card_envs import CardEnvsError
from card_envs.errors import quoted

_LIBRARIES = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Any failure in the block becomes one line, since the command line shows no traceback."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise CardEnvsError(f"{culprit} {failed_with(error)}") from error


def failed_with(error: BaseException) -> str:
    cause = str(error).strip().partition("\n")[0]
    return f"failed with {type(error).__name__}: {cause}{_failing_line(error)}"


def _failing_line(error: BaseException) -> str:
    frames = list(traceback.extract_tb(error.__traceback__))
    frames = frames[2:] if frames[0].filename == __file__ else frames  # less `blamed_on`'s caller
    return users_line(frames)


def users_line(frames: Sequence[traceback.FrameSummary]) -> str:
    """The last line that ran outside this package and any library."""
    own = (*_LIBRARIES, str(Path(__file__).parent), "<")
    users = [frame for frame in frames if not frame.filename.startswith(own)]
    return f" ({users[-1].filename}, line {users[-1].lineno})" if users else ""


def import_object(kind: str, text: str) -> Any:
    """What "module:attribute" names."""
    module, _, attribute = (part.strip() for part in text.partition(":"))
    if "=" in attribute:
        raise CardEnvsError(f"in {quoted(text)}, put a comma and not a colon between two settings")
    if not (module and attribute) or module.endswith(".py"):
        raise CardEnvsError(
            f"name the {kind} as module:attribute, such as mine:Mine for Mine in mine.py, "
            f"not as {quoted(text)}"
        )
    try:
        return functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
    except (Exception, SystemExit) as error:
        problem = f"{type(error).__name__}: {error}"
        raise CardEnvsError(f"cannot import {kind} {text!r}: {problem}") from error


def import_path(thing: object) -> str | None:
    """The "module:attribute" by which another program finds a class or function, if it can."""
    module, name = getattr(thing, "__module__", None), getattr(thing, "__name__", "")
    is_found = module != "__main__" and getattr(sys.modules.get(module or ""), name, None) is thing
    return f"{module}:{name}" if is_found else None


def name_of(thing: object) -> str:
    inner = thing.func if isinstance(thing, functools.partial) else thing
    return import_path(thing) or getattr(inner, "__name__", type(inner).__name__)
