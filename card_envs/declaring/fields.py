"""The fields that a user declares a state with, and where they lie in its record.

Every value is one int64, called a cell. A pile is its size, and then its cards from the bottom up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from card_envs.engine.cards import NO_CARD, count
from card_envs.engine.options import Option
from card_envs.engine.reading import require
from card_envs.errors import one_of, quoted, whole_number

MAX_NUMBER, MAX_SIZE = 10**9, 1000
EVERYBODY, NOBODY = -1, -2  # who sees a value, where that is not one seat
RESERVED = (
    *("stream", "legal", "players", "to_move", "truncated"),
    *("game", "rules", "version", "chance", "seat", "moves"),
)


class Kind(IntEnum):
    CARD_SET, CARD, PILE, NUMBER, FLAG, CHOICE = range(6)


class State:
    """Declare a game's state as a subclass, with a field for each class attribute.

    The game's functions get a record with those fields, one for each option, and the three below.
    """

    players: int
    to_move: int
    truncated: bool

    if TYPE_CHECKING:

        def __getattr__(self, option: str) -> Any: ...


@dataclass(frozen=True)
class StateField:
    kind: Kind
    per_seat: bool
    size: int | None
    seen_by: str
    low: int = 0
    high: int = 1
    names: tuple[str, ...] = ()

    @property
    def holds_cards(self) -> bool:
        return self.kind <= Kind.PILE

    @property
    def start(self) -> int:
        """Its value when `set_up` begins."""
        return NO_CARD if self.kind == Kind.CARD else min(max(0, self.low), self.high)


def _field(kind: Kind, per_seat: bool, size: int | None, seen_by: str, **values: Any) -> Any:
    seen_by = one_of("seen_by", seen_by, ("all", "owner", "nobody"))
    require(per_seat or seen_by != "owner", 'seen_by="owner" needs per_seat=True')
    size = None if size is None else whole_number("a field's size", size, 1, MAX_SIZE)
    return StateField(kind, bool(per_seat), size, seen_by, **values)


def card_set(*, per_seat: bool = False, size: int | None = None, seen_by: str = "all") -> Any:
    """Cards in no order."""
    return _field(Kind.CARD_SET, per_seat, size, seen_by)


def one_card(*, per_seat: bool = False, size: int | None = None, seen_by: str = "all") -> Any:
    """A card, or NO_CARD."""
    return _field(Kind.CARD, per_seat, size, seen_by)


def pile(*, per_seat: bool = False, size: int | None = None, seen_by: str = "all") -> Any:
    """Cards in order."""
    return _field(Kind.PILE, per_seat, size, seen_by)


def number(
    low: int, high: int, *, per_seat: bool = False, size: int | None = None, seen_by: str = "all"
) -> Any:
    """A whole number from `low` to `high`."""
    low = whole_number("a number's low", low, -MAX_NUMBER, MAX_NUMBER)
    high = whole_number("a number's high", high, low, MAX_NUMBER)
    return _field(Kind.NUMBER, per_seat, size, seen_by, low=low, high=high)


def flag(*, per_seat: bool = False, size: int | None = None, seen_by: str = "all") -> Any:
    """True or false."""
    return _field(Kind.FLAG, per_seat, size, seen_by)


def choice(
    *names: str, per_seat: bool = False, size: int | None = None, seen_by: str = "all"
) -> Any:
    """The index of one of the names."""
    are_words = all(isinstance(name, str) and name == name.strip().lower() for name in names)
    require(
        names and are_words and len(set(names)) == len(names),
        f"a choice takes different names in lower case, not {quoted(names)}",
    )
    return _field(Kind.CHOICE, per_seat, size, seen_by, high=len(names) - 1, names=names)


class Place(NamedTuple):
    """One value: a whole field, or one entry of it."""

    name: str
    field: StateField
    owner: int | None
    entry: int | None
    cell: int

    @property
    def viewer(self) -> int:
        if self.field.seen_by == "owner":
            return self.owner or 0
        return EVERYBODY if self.field.seen_by == "all" else NOBODY

    def __str__(self) -> str:
        return self.name + "".join(f"[{n}]" for n in (self.owner, self.entry) if n is not None)


@dataclass(frozen=True)
class Schema:
    """A state's fields, for a game with this deck and at most this many seats."""

    fields: dict[str, StateField]
    deck: int
    seats: int

    def width(self, field: StateField) -> int:
        """The cells of one value."""
        return 1 + count(self.deck) if field.kind == Kind.PILE else 1

    def seat_width(self, field: StateField) -> int:
        """The cells from one seat's value to the next seat's."""
        return self.width(field) * (field.size or 1) * field.per_seat

    def places(self) -> Iterator[Place]:
        cell = 0
        for name, field in self.fields.items():
            for owner in range(self.seats) if field.per_seat else [None]:
                for entry in range(field.size) if field.size else [None]:
                    yield Place(name, field, owner, entry, cell)
                    cell += self.width(field)

    def blank_cells(self) -> np.ndarray[Any, Any]:
        fields = [place.field for place in self.places()]
        return np.repeat([f.start for f in fields], [self.width(f) for f in fields])

    def dtype(self, options: Sequence[Option], legal_words: int, mark: str) -> np.dtype[np.void]:
        """The cells come first. `mark` names a spare byte, which tells this game from any other."""
        columns: list[tuple[Any, ...]] = []
        for name, field in self.fields.items():
            room = self.width(field) if field.kind == Kind.PILE else None
            shape = self.seats if field.per_seat else None, field.size, room
            columns.append((name, np.int64, tuple(filter(None, shape))))
        columns += [("stream", np.int64), ("legal", np.int64, (legal_words,))]
        columns += [(option.name, np.int64) for option in options if option.name != "players"]
        columns += [("players", np.int8), ("to_move", np.int8), ("truncated", np.bool_)]
        return np.dtype([*columns, (f"_{mark}", np.int8)], align=True)


def declared_fields(state: type, options: Sequence[Option]) -> dict[str, StateField]:
    fields: dict[str, Any] = {}
    for base in reversed(state.__mro__):
        fields |= {name: value for name, value in vars(base).items() if not name.startswith("_")}
    require(fields, f"the state {state.__name__} has no fields")
    for name, field in fields.items():
        require(
            isinstance(field, StateField),
            f"{state.__name__}.{name} must be declared with card_set(), one_card(), pile(), "
            f"number(), flag() or choice(), not as {quoted(field)}",
        )
    names = [*fields, *(option.name for option in options if option.name != "players")]
    for name in names:
        require(
            name.isidentifier() and name == name.lower() and name not in RESERVED,
            f"a field or option cannot be called {quoted(name)}: use a word in lower case, and "
            f"none of {', '.join(RESERVED)}",
        )
        require(names.count(name) == 1, f"two fields or options are called {name!r}")
    return fields
