"""Kernels that read any declared value, by its kind and its place in the record."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from card_envs.declaring.fields import Kind, Schema, StateField
from card_envs.declaring.piles import cards_in, kinds_in, total_of
from card_envs.engine.cards import NO_CARD, count, only
from card_envs.engine.intrinsics import word_array
from card_envs.engine.jit import compiled_as, kernel
from card_envs.engine.plain import PlainArray, record_of
from card_envs.engine.state import Array

CARD_SET, CARD, PILE, CARD_COUNTS = map(
    int, (Kind.CARD_SET, Kind.CARD, Kind.PILE, Kind.CARD_COUNTS)
)
CHANCE = from_dtype(np.dtype([("stream", np.int64)], align=True))
NO_OWNER = -1
KIND, CELL, WIDTH, VIEWERS, OWNER, ENTRY, START, HOLDS_CARDS = range(8)  # a place table's columns


def place_table(schema: Schema, chosen: Callable[[StateField], bool] = lambda field: True) -> Array:
    """The places of the chosen fields, a row each, for kernels to loop over."""
    rows = [
        (
            p.field.kind, p.cell, schema.width(p.field), p.viewers,
            NO_OWNER if p.owner is None else p.owner, p.entry or 0, p.field.start,
            p.field.holds_cards,
        )
        for p in schema.places()
        if chosen(p.field)
    ]  # fmt: skip
    return np.array(rows, np.int64).reshape(-1, HOLDS_CARDS + 1)


@intrinsic  # type: ignore[untyped-decorator]
def _as_array(typing: Any, game: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return word_array(context, builder, values[0], game.size // 8)

    return types.int64[::1](game), emit


@compiled_as(lambda game: _as_array(game))
def cells_of(game: Any) -> Array:
    """The record itself, as one array."""
    return record_of(game).view(np.int64).view(PlainArray)


@intrinsic  # type: ignore[untyped-decorator]
def _as_chance(typing: Any, game: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.get_data_type(CHANCE)
        return cgutils.get_record_member(builder, values[0], game.offset("stream"), kind)

    return CHANCE(game), emit


@compiled_as(lambda game: _as_chance(game))
def chance_of(game: Any) -> Any:
    """The game's `stream` alone, as a record whose type is the same for every game."""
    return game


@kernel
def cards_at(cells: Array, kind: int, cell: int, width: int) -> int:
    """The different cards of a value, as a set."""
    if kind == CARD_SET:
        return int(cells[cell])
    if kind == CARD:
        return 0 if cells[cell] == NO_CARD else only(cells[cell])
    own = cells[cell : cell + width]
    return cards_in(own) if kind == PILE else kinds_in(own)


@kernel
def size_at(cells: Array, kind: int, cell: int, width: int) -> int:
    """How many cards it has, counting copies."""
    if kind == CARD_COUNTS:
        return total_of(cells[cell : cell + width])
    return int(cells[cell]) if kind == PILE else count(cards_at(cells, kind, cell, width))


@kernel
def copies_at(cells: Array, kind: int, cell: int, width: int, card: int) -> int:
    """How often a pile or counts have one card."""
    if kind == CARD_COUNTS:
        return int(cells[cell + card])
    copies = 0
    for place in range(min(cells[cell], width - 1)):
        copies += cells[cell + 1 + place] == card
    return copies
