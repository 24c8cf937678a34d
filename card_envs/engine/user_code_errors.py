"""Mistakes in a user's functions, told in one line that names their file and line."""

import dis
import re
import traceback
from collections.abc import Callable, Collection, Iterator, Sequence
from types import FunctionType
from typing import Any

from card_envs.errors import CardEnvsError

_LOCATION = re.compile(r'(File "|(at|from) )(?P<file>((?! at ).)+?)(", line | \()(?P<line>\d+)[:)]')
_UNKNOWN_NAME = re.compile(
    r"(KeyError: )?'(?P<field>\w+)'|NameError: name '(?P<name>\w+)' is not defined"
)
_NOISE = re.compile(
    r"Failed in nopython|No implementation of function Function\(<function|>>>|There are \d|"
    r"- Of which|Overload (in|of) function|With argument|Rejected as|raised from|During:|File \"|"
    r"<source (elided|missing)|No match"
)
_TERMS = {
    r"\x1b\[[\d;]*m": "",
    r"Record\(.*?;\d+;True\)": "game",
    r"\w*TypingError: ": "",
    r"Literal\[\w+\]\((.*?)\)": r"\1",
    r"Function\(<built-in function (\w+)>\)": r"\1",
}


def failure(error: BaseException, files: Collection[str]) -> str:
    """An exception, with the last line that ran of one of these files."""
    problem = str(error) if isinstance(error, CardEnvsError) else f"{type(error).__name__}: {error}"
    own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
    return f"{own[-1].filename}, line {own[-1].lineno}: {problem}" if own else problem


def call_reporting(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function in plain Python. It may refuse its input with a CardEnvsError."""
    try:
        return function(*arguments)
    except CardEnvsError:
        raise
    except (Exception, SystemExit) as error:
        problem = failure(error, [function.__code__.co_filename])
        raise CardEnvsError(f"{name} failed: {problem}") from error


def refusal(error: Exception, function: FunctionType, reached: Sequence[FunctionType]) -> str:
    """The place and the cause, out of the pages in which numba declines a function."""
    text = str(error)
    for term, plain in _TERMS.items():
        text = re.sub(term, plain, text)
    lines = [line.strip() for line in text.partition('\nFile "')[0].splitlines()]
    calls = [f"cannot do {line[4:]}" for line in lines if line.startswith(">>> ")]
    causes = [line for line in lines if line and not _NOISE.search(line)]
    cause = (causes or calls[::-1] or [repr(error)])[0]
    if cause.startswith(("No implementation", "Cannot bind")) and calls:
        cause = calls[-1]
    if "reflected" in text:
        cause = "a constant cannot be a list or a set. Make it a tuple, or a numpy array"
    if not text:
        cause = (
            "numba gives no reason. One known cause is a choice between a shared field and a "
            "seat's, as in `game.heap if x else game.own[seat]`: use an if statement"
        )
    if unknown := _UNKNOWN_NAME.fullmatch(cause):
        name = unknown["field"] or unknown["name"]
        problem = "the state has no field" if unknown["field"] else "nothing is called"
        for place in _uses_of(name, reached):
            return f"{place}: {problem} {name!r}"
    files = {function.__code__.co_filename for function in reached}
    places = (
        f"{file}, line {found['line']}"
        for found in _LOCATION.finditer(text)
        for file in files
        if file.endswith(found["file"].lstrip("./\\"))  # numba may show a relative path
    )
    return f"{next(places, start_of(function))}: this cannot be compiled: {cause[:300]}"


def start_of(function: FunctionType) -> str:
    return f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"


def _uses_of(name: str, functions: Sequence[FunctionType]) -> Iterator[str]:
    for function in functions:
        for step in dis.get_instructions(function):
            if step.opcode in dis.hasname and step.argval == name and step.positions:
                yield f"{function.__code__.co_filename}, line {step.positions.lineno}"
