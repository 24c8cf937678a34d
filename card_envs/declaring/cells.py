"""Kernels that work on any declared state, by tables of where its values lie."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from card_envs.declaring.fields import EVERYBODY, Kind
from card_envs.declaring.piles import cards_in, random_card
from card_envs.engine.cards import NO_CARD, count, only
from card_envs.engine.jit import compiled_as, kernel
from card_envs.engine.plain import PlainArray, record_of
from card_envs.engine.state import Array, State
from card_envs.errors import CardEnvsError

CARD_SET, CARD, PILE = int(Kind.CARD_SET), int(Kind.CARD), int(Kind.PILE)


@intrinsic  # type: ignore[untyped-decorator]
def _as_array(typing: Any, game: Any) -> Any:
    kind = types.Array(types.int64, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cells = context.make_array(kind)(context, builder)
        data = builder.bitcast(values[0], cells.data.type)
        size, step = (context.get_constant(types.intp, n) for n in (game.size // 8, 8))
        context.populate_array(
            cells, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
        )
        return cells._getvalue()

    return kind(game), emit


@compiled_as(lambda game: _as_array(game))
def cells_of(game: Any) -> Array:
    """The record itself, as one array."""
    return record_of(game).view(np.int64).view(PlainArray)


@kernel
def cards_at(cells: Array, kind: int, cell: int) -> int:
    """The cards of a set, a single card or a pile, as a set."""
    if kind == CARD_SET:
        return int(cells[cell])
    if kind == CARD:
        return 0 if cells[cell] == NO_CARD else only(cells[cell])
    return cards_in(cells[cell:])


@kernel
def size_at(cells: Array, kind: int, cell: int) -> int:
    """How many cards that is."""
    return int(cells[cell]) if kind == PILE else count(cards_at(cells, kind, cell))


@kernel
def redeal_hidden(game: State, seat: int, places: Array, deck: int) -> None:
    """Fill each hidden place, to the size that it has, from the cards that the seat cannot see.

    `places` has the kind, cell and viewer of each place that holds cards.
    """
    cells, unseen = cells_of(game), deck
    for place in range(len(places)):
        if places[place, 2] == EVERYBODY or places[place, 2] == seat:
            unseen &= ~cards_at(cells, places[place, 0], places[place, 1])
    for place in range(len(places)):
        kind, cell, viewer = places[place, 0], places[place, 1], places[place, 2]
        if viewer == EVERYBODY or viewer == seat:  # noqa: SIM109
            continue
        size, dealt = count(cards_at(cells, kind, cell)), 0
        if size > count(unseen):
            raise CardEnvsError("a hidden card is in two fields: give register_game a redeal=")
        for index in range(size):
            card = random_card(game, unseen & ~dealt)
            dealt |= only(card)
            if kind == CARD_SET:
                cells[cell] = dealt
            else:
                cells[cell if kind == CARD else cell + 1 + index] = card
        unseen &= ~dealt
