"""Compiling and calling a user's functions, so that no mistake in one can corrupt the engine."""

import functools
import inspect
from typing import Any, NamedTuple

import numba
import numpy as np

from card_envs.declaring.declaration import Declared
from card_envs.engine.intrinsics import as_word
from card_envs.engine.jit import compile_alone, compiled_as, explain_refusals, kernel, users_kernel
from card_envs.engine.reading import require
from card_envs.engine.safeguards import attempting, mark_stack, watched_kernel
from card_envs.engine.state import GAME_OVER, GameState
from card_envs.engine.user_code_errors import failure, refusal, start_of
from card_envs.errors import CardEnvsError

ARGUMENTS = {
    "set_up": ("game",),
    "legal": ("game", "move"),
    "play": ("game", "move", "card"),
    "returns": ("game", "seat"),
    "observe": ("game", "seat", "row"),
    "summarise": ("game", "seat", "row"),
    "describe_move": ("game", "move", "card", "row"),
    "redeal": ("game", "seat"),
    "may_hold": ("game", "viewer", "seat", "entry"),
    "must_hold": ("game", "viewer", "seat"),
    "lead": ("game", "seat"),
    "rate": ("game", "move", "card"),
}
MOVING_ON = ("set_up", "play", "redeal")  # after which the legal moves are found again

_problems: dict[str, str] = {}


class FunctionError(CardEnvsError):
    """A user's function failed in compiled code.

    Cached code outlives edits to comments, so it holds a key and not the function's line.
    """

    def __init__(self, key: str) -> None:
        super().__init__(_problems.get(key, key))


@kernel
def abandon(game: GameState) -> None:
    """End a game that went wrong, since whoever catches the error may go on using it."""
    game.to_move, game.truncated = GAME_OVER, True
    for word in range(len(game.legal)):
        game.legal[word] = 0


@kernel
def _ignored(result: Any) -> None:
    """What is done with the result of a function that should have none."""


@kernel
def _as_set(result: Any) -> int:
    return as_word(result)


@kernel
def _as_float(result: Any) -> float:
    """numba's `float` takes no bool."""
    return float(result * 1.0)


RESULTS = {  # the other functions have none
    **dict.fromkeys(("legal", "may_hold", "must_hold"), _as_set),
    **dict.fromkeys(("returns", "lead", "rate"), _as_float),
}


def guarded_calls(declared: Declared, state: np.dtype[Any], mark: np.dtype[Any]) -> dict[str, Any]:
    """A kernel for each of the declared functions, which takes all of its `ARGUMENTS`.

    If numba later refuses an entry point that is given an array of `mark`, each function is
    compiled alone, so that the error names the one at fault.
    """
    watched = declared.watched
    for number, function in enumerate(declared.reached):
        # Cached code is linked by name, and an edited function must not pass for its old self.
        function.__qualname__ = f"{function.__name__}_{number}_{declared.fingerprint}"
        # Loading cached code imports the module that is named here, so it must not be the user's.
        function.__module__ = function.__globals__["__name__"] = __name__
        (watched_kernel if function in watched else users_kernel)(function)
    explain_refusals(mark, functools.partial(_compile_each, declared, state))
    return {
        name: _with_all_arguments(_guarded(declared, name), _left_out(declared, name))
        for name in declared.functions
    }


def _left_out(declared: Declared, name: str) -> str | None:
    """The argument that a function does without: `entry`, or `card` if no move has one."""
    function, wanted = declared.functions[name], ARGUMENTS[name]
    taken = len(inspect.signature(function).parameters)
    optional = {"entry"} if declared.moves.takes_card.any() else {"entry", "card"}
    if taken == len(wanted):
        return None
    needed = [argument for argument in wanted if argument not in optional]
    require(taken == len(needed), f"{start_of(function)}: {name} must take ({', '.join(needed)})")
    return next(argument for argument in wanted if argument in optional)


def _with_all_arguments(call: Any, left_out: str | None) -> Any:
    if left_out == "card":
        return kernel(lambda game, move, card, *rest: call(game, move, *rest))
    if left_out == "entry":
        return kernel(lambda game, viewer, seat, entry: call(game, viewer, seat))
    return call


def _compile_each(declared: Declared, state: np.dtype[Any]) -> None:
    """Raise for the first function that numba refuses."""
    kinds = {"game": numba.from_dtype(state), "row": numba.float32[::1]}
    for name, function in declared.functions.items():
        arguments = (a for a in ARGUMENTS[name] if a != _left_out(declared, name))
        try:
            result = compile_alone(function, tuple(kinds.get(a, numba.int64) for a in arguments))
        except Exception as error:
            raise CardEnvsError(refusal(error, function, declared.reached)) from None
        is_number = isinstance(result, numba.types.Number | numba.types.Boolean)
        require(
            is_number or name not in RESULTS,
            f"{start_of(function)}: {name} must return a number on every path, not {result}",
        )


class Guard(NamedTuple):
    """What is checked round one function. None may change `game.players`."""

    moves_on: bool  # it may change `to_move` and `legal`
    ends_on_failure: bool  # if it raises, the game cannot go on
    may_reach_legal: bool  # the game's code mentions `legal`, so a change to it is looked for


Trusted = tuple[int, int, int]


@kernel
def _trusted(game: GameState, guard: Guard) -> Trusted:
    """What the function must leave as it is: the players, the mover, and a hash of the moves."""
    if guard.moves_on:
        return game.players, 0, 0
    legal = 0
    for word in range(len(game.legal) if guard.may_reach_legal else 0):
        legal = legal * 31 + game.legal[word]
    return game.players, int(game.to_move), legal


@kernel
def _make_safe(game: GameState, guard: Guard, before: Trusted) -> None:
    """After a function has raised, or changed what it must not, end the game if need be."""
    if guard.ends_on_failure or _trusted(game, guard) != before:
        game.players = before[0]
        abandon(game)


def _guarded(declared: Declared, name: str) -> Any:
    """A kernel that calls one of the user's functions, and converts what it returns."""
    function, result = declared.functions[name], RESULTS.get(name, _ignored)
    guard = Guard(name in MOVING_ON, name in (*MOVING_ON, "legal"), declared.mentions("legal"))
    files, is_watched = declared.files, bool(declared.watched)
    hint = f"`card-envs check` or check_game({declared.name!r}) finds the line, and the moves."
    if name == "rate":
        hint = "Let that bot play by its own name, and the error gives the line."
    where, key = f"{start_of(function)}: {function.__name__}", function.__qualname__
    _problems[key] = f"{where} failed. {hint}"
    fixed = "game.players" if guard.moves_on else "game.players, game.to_move or game.legal"
    attempt = attempting(function, result)

    def compiled(*arguments: Any) -> Any:
        before = _trusted(arguments[0], guard)
        if is_watched:
            mark_stack()
        returned, has_raised = attempt(arguments)
        # One branch for all failures, so that LLVM sees no store on the way to the next call.
        if has_raised or _trusted(arguments[0], guard) != before:
            _make_safe(arguments[0], guard, before)
            raise FunctionError(key)  # compiled code cannot tell which exception it was
        return returned

    @compiled_as(compiled)
    def call(*arguments: Any) -> Any:
        game, before = arguments[0], _trusted(arguments[0], guard)
        try:
            returned = function(*arguments)
        except (Exception, SystemExit) as error:
            _make_safe(game, guard, before)
            raise CardEnvsError(failure(error, files)) from error
        if _trusted(game, guard) != before:
            _make_safe(game, guard, before)
            raise CardEnvsError(f"{where} must not change {fixed}")
        try:
            return result(returned)
        except (TypeError, ValueError):
            _make_safe(game, guard, before)
            raise CardEnvsError(f"{where} returned {returned!r}") from None

    return call
