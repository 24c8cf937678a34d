"""The parts of a `Game` that follow from a declaration."""

import functools
import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numba

from card_envs.declaring import kernels
from card_envs.declaring.columns import FieldColumns
from card_envs.declaring.kernels import Declared
from card_envs.declaring.narration import PlainNarration
from card_envs.declaring.positions import Positions
from card_envs.engine.jit import compile_alone, explain_refusals, users_kernel
from card_envs.engine.mistakes import refusal, start_of
from card_envs.engine.reading import require
from card_envs.engine.safeguards import watched_kernel
from card_envs.errors import CardEnvsError
from card_envs.rendering import any_table
from card_envs.rendering.viewpoint import Looks

ARGUMENTS = {
    "set_up": ("game",),
    "legal": ("game", "move"),
    "play": ("game", "move", "card"),
    "returns": ("game", "seat"),
    "observe": ("game", "seat", "row"),
    "describe_move": ("game", "move", "card", "row"),
    "redeal": ("game", "seat"),
    "lead": ("game", "seat"),
}


def default_parts(declared: Declared, rules: str, secret_moves: Sequence[str]) -> dict[str, Any]:
    """Implement the engine's hooks, and return the fields of `Game`."""
    watched = declared.watched
    for number, function in enumerate(declared.reached):
        # Cached code is linked by name, and an edited function must not pass for its old self.
        function.__qualname__ = f"{function.__name__}_{number}_{declared.fingerprint}"
        # Loading cached code imports the module that is named here, so it must not be the user's.
        function.__module__ = function.__globals__["__name__"] = __name__
        (watched_kernel if function in watched else users_kernel)(function)
    calls = {
        name: kernels.call_of(declared, name, without_card=_arguments(declared, name) != wanted)
        for name, wanted in ARGUMENTS.items()
        if name in declared.functions
    }
    explain_refusals(declared.state, functools.partial(_compile_each, declared))
    kernels.implement_rules(declared, calls)
    kernels.implement_redeal(declared, calls)
    cards, *moves = kernels.implement_encodings(declared, calls)

    schema, heard = declared.schema, declared.moves.heard(secret_moves)
    hides_cards = any(f.holds_cards and f.seen_by != "all" for f in schema.fields.values())
    positions = Positions(schema, is_dealt_whole=hides_cards and "redeal" not in calls)
    narration = PlainNarration(rules, positions, heard)
    return {
        "state": declared.state,
        "files": declared.files,
        "move_names": declared.moves.names,
        "secret_moves": heard,
        "encodings": lambda given: (
            replace(cards, blocks=given.get("players", cards.blocks)),
            *moves,
        ),
        "write_position": positions.write,
        "read_position": positions.read,
        "deal_view": positions.deal_view,
        "looks": Looks(positions.view, narration, any_table.scene, any_table.text),
        "columns": FieldColumns(schema, declared.legal_words, kernels.IDS_PER_WORD),
    }


def _arguments(declared: Declared, name: str) -> tuple[str, ...]:
    """What the user's function takes. It may leave out the card, if no move has one."""
    function, wanted = declared.functions[name], ARGUMENTS[name]
    taken = len(inspect.signature(function).parameters)
    if taken != len(wanted) and not declared.moves.takes_card.any():
        wanted = tuple(argument for argument in wanted if argument != "card")
    require(taken == len(wanted), f"{start_of(function)}: {name} must take ({', '.join(wanted)})")
    return wanted


def _compile_each(declared: Declared) -> None:
    """Raise for the first function that numba refuses."""
    kinds = {"game": numba.from_dtype(declared.state), "row": numba.float32[::1]}
    for name, function in declared.functions.items():
        types = tuple(kinds.get(argument, numba.int64) for argument in _arguments(declared, name))
        try:
            result = compile_alone(function, types)
        except Exception as error:
            raise CardEnvsError(refusal(error, function, declared.reached)) from None
        is_number = isinstance(result, numba.types.Number | numba.types.Boolean)
        require(
            is_number or name not in kernels.RESULTS,
            f"{start_of(function)}: {name} must return a number on every path, not {result}",
        )
