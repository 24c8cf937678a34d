"""Calling a user's function so that no mistake in it can lead the engine out of its arrays."""

from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any, NamedTuple

from card_envs.engine.jit import compiled_as, kernel
from card_envs.engine.mistakes import failure, start_of
from card_envs.engine.safeguards import attempting, mark_stack
from card_envs.engine.state import GAME_OVER, GameState
from card_envs.errors import CardEnvsError

_problems: dict[str, str] = {}


class FunctionError(CardEnvsError):
    """Cached code outlives edits to comments, so it holds a key and not the function's line."""

    def __init__(self, key: str) -> None:
        super().__init__(_problems.get(key, key))


@kernel
def abandon(game: GameState) -> None:
    """End a game that went wrong, since whoever catches the error may go on using it."""
    game.to_move, game.truncated = GAME_OVER, True
    for word in range(len(game.legal)):
        game.legal[word] = 0


class Guard(NamedTuple):
    """No function may change `players`, and only one that `moves_on` `to_move` or `legal`."""

    moves_on: bool
    ends_on_failure: bool
    may_reach_legal: bool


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
def _went_wrong(game: GameState, guard: Guard, before: Trusted, has_failed: bool) -> bool:
    """If so, the game is left safe to use."""
    is_changed = _trusted(game, guard) != before
    if is_changed or (has_failed and guard.ends_on_failure):
        game.players = before[0]
        abandon(game)
    return is_changed or has_failed


def guarded(
    function: FunctionType,
    result: Callable[[Any], Any],
    files: Collection[str],
    hint: str,
    guard: Guard,
    *,
    is_watched: bool,
) -> Any:
    """A kernel that calls a user's function, and passes what it returns through `result`."""
    where, key = f"{start_of(function)}: {function.__name__}", function.__qualname__
    _problems[key] = f"{where} failed. {hint}"
    fixed = "game.players" if guard.moves_on else "game.players, game.to_move or game.legal"
    attempt = attempting(function, result)

    def compiled(*arguments: Any) -> Any:
        before = _trusted(arguments[0], guard)
        if is_watched:
            mark_stack()
        returned, has_raised = attempt(arguments)
        if _went_wrong(arguments[0], guard, before, has_raised):
            raise FunctionError(key)  # compiled code cannot tell which exception it was
        return returned

    @compiled_as(compiled)
    def call(*arguments: Any) -> Any:
        game, before = arguments[0], _trusted(arguments[0], guard)
        try:
            returned = function(*arguments)
        except (Exception, SystemExit) as error:
            _went_wrong(game, guard, before, True)
            raise CardEnvsError(failure(error, files)) from error
        if _went_wrong(game, guard, before, False):
            raise CardEnvsError(f"{where} must not change {fixed}")
        try:
            return result(returned)
        except (TypeError, ValueError):
            _went_wrong(game, guard, before, True)
            raise CardEnvsError(f"{where} returned {returned!r}") from None

    return call
