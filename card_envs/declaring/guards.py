"""Calling a user's function so that no mistake in it can lead the engine out of its arrays."""

from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any

from card_envs.engine.jit import compiled_as, kernel
from card_envs.engine.mistakes import failure, start_of
from card_envs.engine.safeguards import mark_stack
from card_envs.engine.state import GAME_OVER, State
from card_envs.errors import CardEnvsError

_problems: dict[str, str] = {}


class FunctionError(CardEnvsError):
    """Cached code outlives edits to comments, so it holds a key and not the function's line."""

    def __init__(self, key: str) -> None:
        super().__init__(_problems.get(key, key))


@kernel
def abandon(game: State) -> None:
    """End a game that went wrong, since whoever catches the error may go on using it."""
    game.to_move, game.truncated = GAME_OVER, True
    for word in range(len(game.legal)):
        game.legal[word] = 0


def guarded(
    function: FunctionType,
    result: Callable[[Any], Any],
    files: Collection[str],
    hint: str,
    *,
    moves_on: bool,
    ends_on_failure: bool,
    may_reach_legal: bool,
    is_watched: bool,
) -> Any:
    """A kernel that calls a user's function, and passes what it returns through `result`.

    No function may change `players`, and only one that `moves_on` may change `to_move` or `legal`.
    """
    where, key = f"{start_of(function)}: {function.__name__}", function.__qualname__
    _problems[key] = f"{where} failed. {hint}"
    fixed = "game.players" if moves_on else "game.players, game.to_move or game.legal"

    def trusted(game: State) -> tuple[int, int, int]:
        if moves_on:
            return game.players, 0, 0
        legal = 0
        for word in range(len(game.legal) if may_reach_legal else 0):
            legal = legal * 31 + game.legal[word]
        return game.players, int(game.to_move), legal

    def recover(game: State, before: tuple[int, int, int]) -> None:
        if ends_on_failure or trusted(game) != before:
            game.players = before[0]
            abandon(game)

    def compiled(*arguments: Any) -> Any:
        before = trusted(arguments[0])
        if is_watched:
            mark_stack()
        try:
            returned = result(function(*arguments))
            if trusted(arguments[0]) == before:
                return returned
        except Exception:
            pass  # compiled code cannot tell which exception it was
        recover(arguments[0], before)
        raise FunctionError(key)

    for part in (trusted, recover, compiled):
        # Cached code is linked by name.
        part.__qualname__ = f"{part.__name__}_{moves_on:d}{ends_on_failure:d}_{key}"
    kernel(trusted)
    kernel(recover)

    @compiled_as(compiled)
    def call(*arguments: Any) -> Any:
        before = trusted(arguments[0])
        try:
            returned = function(*arguments)
        except (Exception, SystemExit) as error:
            recover(arguments[0], before)
            raise CardEnvsError(failure(error, files)) from error
        if trusted(arguments[0]) != before:
            recover(arguments[0], before)
            raise CardEnvsError(f"{where} must not change {fixed}")
        try:
            return result(returned)
        except (TypeError, ValueError):
            recover(arguments[0], before)
            raise CardEnvsError(f"{where} returned {returned!r}") from None

    return call
