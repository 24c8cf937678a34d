"""An observation's named fields, declared once for the encoder, bounds, decoder and docs."""

import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from card_envs.engine.cards import DECK
from card_envs.engine.intrinsics import holds_floats, unsigned
from card_envs.engine.jit import kernel
from card_envs.engine.notation import CARD_NAMES
from card_envs.engine.state import Floats

MAX_BYTE = 255


class Slot(NamedTuple):
    """What a kernel needs to write a field."""

    start: int
    per_unit: float
    low: int
    high: int
    size: int = 1


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    # "cards": 1 for each card of a set; "counts": a number for each card; "choice": 1 at one
    # index, or none; or "number".
    kind: str
    start: int
    size: int
    unit: int = 1  # a number is stored divided by this, after clipping to `low` and `high`
    low: int = 0
    high: int = 1
    cards: tuple[str, ...] = CARD_NAMES  # what the entries of a set stand for

    def decode(self, row: Floats) -> Any:
        values = row[self.start : self.start + self.size]
        if self.kind == "cards":
            return [self.cards[card] for card in np.flatnonzero(values)]
        if self.kind == "choice":
            return int(values.argmax()) if values.any() else None
        unit = 1 if row.dtype == np.uint8 else self.unit
        numbers = [round(float(value) * unit) for value in values]
        if self.kind == "counts":
            return [card for card, n in zip(self.cards, numbers, strict=True) for _ in range(n)]
        return numbers[0] if self.size == 1 else numbers


class Layout:
    """A row of fields. Each declaring method appends one, and returns the slot to write it to."""

    def __init__(self) -> None:
        self.fields: list[Field] = []
        self.size = 0

    def copy(self) -> "Layout":
        """A layout that starts with the same fields, so that their slots serve for both."""
        return copy.deepcopy(self)

    def capped(self, name: str, high: int) -> "Layout":
        """The same fields, for rules under which one of them stays lower than declared."""
        layout = copy.copy(self)
        layout.fields = [replace(f, high=high) if f.name == name else f for f in self.fields]
        return layout

    def cards(
        self, name: str, meaning: str, size: int = DECK, cards: tuple[str, ...] = CARD_NAMES
    ) -> Slot:
        """Declare a 0 or 1 for each of the cards 0 to `size - 1`. Write it with `put_cards`."""
        return self.append(Field(name, meaning, "cards", self.size, size, cards=cards))

    def counts(self, name: str, meaning: str, cards: tuple[str, ...], unit: int, high: int) -> Slot:
        """The number of copies of each card, divided by `unit`."""
        size = len(cards)
        return self.append(Field(name, meaning, "counts", self.size, size, unit, 0, high, cards))

    def choice(self, name: str, meaning: str, size: int) -> Slot:
        """Declare a one-hot field of `size` entries. Write it with `put_one`."""
        return self.append(Field(name, meaning, "choice", self.size, size))

    def number(
        self,
        name: str,
        meaning: str,
        unit: int = 1,
        *,
        low: int = 0,
        high: int | None = None,
        size: int = 1,
    ) -> Slot:
        """Declare `size` numbers. Write each with `put`.

        A value is clipped to the range from `low` to `high`, and then divided by `unit`. By default
        `high` is `unit`.
        """
        high = unit if high is None else high
        return self.append(Field(name, meaning, "number", self.size, size, unit, low, high))

    def append(self, field: Field) -> Slot:
        self.fields.append(field)
        self.size += field.size
        return Slot(field.start, 1 / field.unit, field.low, field.high, field.size)

    def bounds(self) -> Floats:
        """The lowest and the highest value of each entry, as two rows."""
        limits = [(f.low * (1 / f.unit), f.high * (1 / f.unit)) for f in self.fields]
        sizes = [field.size for field in self.fields]
        return np.repeat(np.array(limits, np.float32).reshape(-1, 2), sizes, axis=0).T

    def decode(self, row: Floats) -> dict[str, Any]:
        return {field.name: field.decode(row) for field in self.fields}


@dataclass(frozen=True)
class Encoding:
    """An observation: one head, then a block repeated for each seat or for each move."""

    name: str
    version: int
    head: Layout
    block: Layout
    blocks_are: str
    blocks: int
    actions: int

    @property
    def size(self) -> int:
        return self.head.size + self.blocks * self.block.size

    @property
    def key(self) -> str:
        """What users call it. A bare name means version 1."""
        return self.name if self.version == 1 else f"{self.name}:version={self.version}"

    @property
    def by_index(self) -> bool:
        """Whether an action is the index of a legal move, and not an action id."""
        return self.name == "moves"

    def bounds(self) -> Floats:
        return np.hstack([self.head.bounds(), np.tile(self.block.bounds(), self.blocks)])

    def field_at(self, entry: int) -> Field:
        layout = self.head
        if entry >= self.head.size:
            layout, entry = self.block, (entry - self.head.size) % self.block.size
        return next(field for field in layout.fields if entry < field.start + field.size)

    def decode(self, observation: Floats) -> dict[str, Any]:
        blocks = observation[self.head.size :].reshape(self.blocks, self.block.size)
        decoded = [self.block.decode(block) for block in blocks]
        return {**self.head.decode(observation), self.blocks_are: decoded}


@kernel
def put(row: Floats, slot: Slot, value: float, index: int = 0) -> None:
    """Write a number, or the entry at `index` of a field of several. Bytes hold it undivided."""
    place = unsigned(slot.start + index)
    if holds_floats(row):
        row[place] = min(max(value + 0, slot.low), slot.high) * slot.per_unit
    else:
        row[place] = min(max(value + 0, 0), slot.high, MAX_BYTE)


@kernel
def clear(row: Floats, start: int, size: int) -> None:
    """If the size is a constant this is a few stores, where a slice would call a library."""
    for index in range(size):
        row[unsigned(start + index)] = 0


@kernel
def put_choice(row: Floats, slot: Slot, size: int, chosen: int) -> None:
    for index in range(size):
        row[slot.start + index] = index == chosen
