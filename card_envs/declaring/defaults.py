"""The parts of a `Game` that follow from a declaration."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numba
import numpy as np

from card_envs.declaring import kernels
from card_envs.declaring.columns import FieldColumns
from card_envs.declaring.kernels import Declared
from card_envs.declaring.narration import DeclaredLooks
from card_envs.declaring.positions import PositionFormat
from card_envs.declaring.redeal import implement_redeal, knowledge_functions
from card_envs.declaring.views import ViewDealer
from card_envs.engine.jit import compile_alone, explain_refusals, users_kernel
from card_envs.engine.mistakes import refusal, start_of
from card_envs.engine.plain import PlainRecord
from card_envs.engine.reading import Position, require
from card_envs.engine.safeguards import watched_kernel
from card_envs.engine.state import record
from card_envs.errors import CardEnvsError
from card_envs.registry import Game
from card_envs.rendering import any_table
from card_envs.rendering.viewpoint import Looks
from card_envs.ruleset import Ruleset

_HEADING = "game", "rules", "version"  # the keys that every position may start with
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


def default_parts(
    declared: Declared,
    rules: str,
    secret_moves: Sequence[str],
    narrators: Mapping[str, Callable[..., Any]],
    game: Callable[[], Game],
) -> dict[str, Any]:
    """Implement the engine's hooks, and return the fields of `Game`, which `game` will give."""
    schema, calls = declared.schema, guarded_calls(declared, declared.state, declared.state)
    kernels.implement_rules(declared, calls)
    implement_redeal(declared.name, schema, declared.state, calls)
    cards, *moves = kernels.implement_encodings(declared, calls)

    hides_cards = any(f.holds_cards and not f.is_public for f in schema.fields.values())
    form = PositionFormat(schema, is_dealt_whole=hides_cards and "redeal" not in calls)

    def state_at(position: Position) -> Any:
        """The game as a user's functions get it in plain Python."""
        states = Ruleset(game(), position.get("rules")).blank_states(1)
        form.read(record(states, 0), {k: v for k, v in position.items() if k not in _HEADING})
        return PlainRecord(states)

    looks = DeclaredLooks(rules, form, declared.moves, state_at, narrators)
    return {
        "state": declared.state,
        "deck": schema.deck,
        "declared": declared,
        "files": declared.files,
        "move_names": declared.moves.names,
        "secret_moves": declared.moves.heard(secret_moves),
        "encodings": lambda given: (
            replace(cards, blocks=given.get("players", cards.blocks)),
            *moves,
        ),
        "write_position": form.write,
        "read_position": form.read,
        "deal_view": ViewDealer(form, state_at, knowledge_functions(calls)).deal_view,
        "looks": Looks(
            looks.view, looks, any_table.scene, any_table.text, looks.clicks, looks.outline
        ),
        "columns": FieldColumns(schema, declared.legal_words, kernels.IDS_PER_WORD),
    }


def guarded_calls(declared: Declared, state: np.dtype[Any], mark: np.dtype[Any]) -> dict[str, Any]:
    """A kernel for each function. If numba refuses code over arrays of `mark`, they are blamed."""
    watched = declared.watched
    for number, function in enumerate(declared.reached):
        # Cached code is linked by name, and an edited function must not pass for its old self.
        function.__qualname__ = f"{function.__name__}_{number}_{declared.fingerprint}"
        # Loading cached code imports the module that is named here, so it must not be the user's.
        function.__module__ = function.__globals__["__name__"] = __name__
        (watched_kernel if function in watched else users_kernel)(function)
    explain_refusals(mark, functools.partial(_compile_each, declared, state))
    return {
        name: kernels.call_of(declared, name, _left_out(declared, name))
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
            is_number or name not in kernels.RESULTS,
            f"{start_of(function)}: {name} must return a number on every path, not {result}",
        )
