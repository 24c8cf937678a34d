"""What a stored file records of a user's game, and whether the game is still that one.

Survive! and Supply need no record, since their rules never change under their names.
"""

import itertools
import warnings
from collections.abc import Mapping
from typing import Any

from card_envs.declaring.declaration import Declared
from card_envs.declaring.fields import Kind, StateField
from card_envs.engine.layout import Field
from card_envs.engine.reading import read_list, read_object, require
from card_envs.errors import CardEnvsError, quoted
from card_envs.registry import Game

# The parts that give a file's numbers their meaning, and what one entry of each is called.
_MEANING = {
    "moves": "the move",
    "deck": "the card",
    "seats": "the most players",
    "fields": "the field",
    "features": "the feature",
}
_DECLARED_BY = {Kind.CARD: "one_card"}


def define(declared: Declared, code: str) -> dict[str, Any]:
    """The definition that stored files record. `code` is the fingerprint of the functions."""
    schema, deck = declared.schema, declared.schema.deck
    rows = {"observe": "observation", "describe_move": "move", "summarise": "summary"}
    layouts = {row: declared.layouts.get(function) for function, row in rows.items()}
    return {
        "moves": list(declared.moves.declared),
        "deck": [deck.names[card] + f" x{n}" * (n > 1) for card, n in deck.counted().items()],
        "seats": [str(schema.seats)],
        "fields": [_field(name, field) for name, field in schema.fields.items()],
        "features": [_feature(row, f) for row, own in layouts.items() if own for f in own.fields],
        "options": [f"{o.name} = {int(o.low)}..{int(o.high)}" for o in declared.options],
        "code": code,
    }


def has_other_code(stored: object, game: Game, *, reads_options: bool = False) -> bool:
    """Whether the functions have changed since a file's definition. A changed meaning is refused.

    A file from before definitions were recorded has None, and passes. The options' order and ranges
    matter only to a network that `reads_options`.
    """
    if stored is None:
        return False
    require(game.definition, f"it is of a user's game called {game.name}")
    now: Mapping[str, Any] = game.definition or {}
    then = read_object("its definition", stored, [*_MEANING, "code"], ["options"])
    for part, noun in (_MEANING | ({"options": "the option"} if reads_options else {})).items():
        if (entries := read_list(f"its definition's {part}", then.get(part))) != now[part]:
            change = _change(noun, entries, now[part])
            raise CardEnvsError(f"{game.title} has changed since it was stored: {change}")
    return bool(then["code"] != now["code"])


def check_definition(what: str, stored: object, game: Game, *, reads_options: bool = False) -> None:
    """Refuse a changed meaning, and warn of changed code."""
    try:
        if has_other_code(stored, game, reads_options=reads_options):
            warnings.warn(f"{what}: {other_code(game)}", stacklevel=1)
    except CardEnvsError as error:
        raise CardEnvsError(f"cannot use {what}: {error}") from None


def other_code(game: Game) -> str:
    return f"the code of {game.title} has changed since it was stored"


def _change(noun: str, then: list[Any], now: list[Any]) -> str:
    gone, new = ([quoted(e, 120) for e in a if e not in b] for a, b in ((then, now), (now, then)))
    if gone and new:
        return f"{noun} {gone[0]} is now {new[0]}"
    if gone or new:
        return f"{noun} {gone[0]} is gone" if gone else f"{noun} {new[0]} is new"
    old, other = next(pair for pair in itertools.zip_longest(then, now) if pair[0] != pair[1])
    return f"{noun} {quoted(other, 120)} now stands where {quoted(old, 120)} stood"


def _field(name: str, field: StateField) -> str:
    given = {Kind.NUMBER: [field.low, field.high], Kind.CHOICE: field.names}.get(field.kind, ())
    keywords = [
        *["per_seat=True"] * field.per_seat,
        *[f"size={field.size}"] * bool(field.size),
        *[f"seen_by={field.seen_by}"] * (not field.is_public),
        *["memory=True"] * field.memory,
    ]
    kind = _DECLARED_BY.get(field.kind, field.kind.name.lower())
    return f"{name} = {kind}({', '.join([*map(str, given), *keywords])})"


def _feature(row: str, field: Field) -> str:
    scale = f", unit={field.unit}, low={field.low}, high={field.high}" * (field.kind == "number")
    return f"{row} {field.name} = {field.kind}(size={field.size}{scale})"
