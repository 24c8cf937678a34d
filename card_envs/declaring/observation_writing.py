"""The toolkit's functions for writing an observation. Each stays inside its slot's field."""

from card_envs.engine import layout
from card_envs.engine.cards import first, without_first
from card_envs.engine.jit import kernel
from card_envs.engine.layout import Slot
from card_envs.engine.state import Floats


@kernel
def _check_index(row: Floats, slot: Slot, index: int) -> None:
    if not 0 <= index < slot.size:
        raise IndexError("the index is outside its field of the layout")
    if not 0 <= slot.start + index < len(row):
        raise IndexError("the field is not in this row's layout")


@kernel
def put(row: Floats, slot: Slot, value: float, index: int = 0) -> None:
    """Write a value to a field that `Layout.number` declared, at `index` if it has several.

    The value is clipped to the field's range, and divided by its unit.
    """
    _check_index(row, slot, index)
    layout.put(row, slot, value, index)


@kernel
def put_one(row: Floats, slot: Slot, chosen: int) -> None:
    """Set the entry `chosen` of a one-hot field to 1. The row starts as zeros."""
    _check_index(row, slot, chosen)
    row[slot.start + chosen] = 1


@kernel
def put_cards(row: Floats, slot: Slot, cards: int) -> None:
    """Set the entry of each card of a set to 1, in a field that `Layout.cards` declared."""
    while cards:
        put_one(row, slot, first(cards))
        cards = without_first(cards)
