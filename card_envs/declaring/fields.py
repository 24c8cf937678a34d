"""The fields that a state is declared with, and where they lie in its record.

A field has a value for each seat and index, called a place. A value is made of cells, which are
int64 unless its field names a narrower `storage`. A pile is its size, and then its cards from the
bottom up. Counts have a cell for each card.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

import numpy as np

from card_envs.engine.cards import NO_CARD
from card_envs.engine.deck import Deck
from card_envs.engine.options import Option
from card_envs.engine.outcome import Sides
from card_envs.engine.reading import as_set, require
from card_envs.errors import one_of, quoted, unknown, whole_number

MAX_NUMBER, MAX_SIZE = 10**9, 1000
RESERVED = (
    *("stream", "legal", "players", "to_move", "truncated"),
    *("game", "rules", "version", "chance", "seat", "moves"),
)


class Kind(IntEnum):
    CARD_SET, CARD, PILE, CARD_COUNTS, NUMBER, FLAG, CHOICE = range(7)


class State:
    """Declare a game's state as a subclass, with a field for each class attribute.

    A field is a `card_set()`, `card_counts()`, `one_card()`, `pile()`, `number()`, `flag()` or
    `choice()`. Each takes these keywords: `per_seat=True` gives every seat its own value; `size=N`
    makes an array of N values; `seen_by` is "all", "owner", "team", "others" or "nobody";
    `memory=True` marks a record of cards that lie in other fields; and `pictured=False` leaves it
    out of pictures.

    The game's functions get a record with those fields, one for each option, and the three below.
    """

    players: int
    to_move: int
    truncated: bool

    if TYPE_CHECKING:

        def __getattr__(self, option: str) -> Any: ...


class Keywords(TypedDict, total=False):
    """What every kind of field takes: see `State`."""

    per_seat: bool
    size: int | None
    seen_by: str
    memory: bool
    pictured: bool


@dataclass(frozen=True)
class StateField:
    """One declared field of a `State`."""

    kind: Kind
    per_seat: bool = False
    size: int | None = None
    seen_by: str = "all"
    memory: bool = False  # it records cards that lie in other fields, or is a seat's own note
    pictured: bool = True
    low: int = 0
    high: int = 1
    names: tuple[str, ...] = ()
    storage: type = np.int64
    key: str | None = ""  # in a position: by default its name, and None if it is in none
    sized_by: str = ""  # for a pile without a size of its own: the field that has it, or its set

    @property
    def names_cards(self) -> bool:
        return self.kind <= Kind.CARD_COUNTS

    @property
    def holds_cards(self) -> bool:
        return self.names_cards and not self.memory

    @property
    def is_public(self) -> bool:
        return self.seen_by == "all"

    @property
    def start(self) -> int:
        """Its value when `set_up` begins."""
        return NO_CARD if self.kind == Kind.CARD else min(max(0, self.low), self.high)


def _field(kind: Kind, keywords: Keywords, **values: Any) -> Any:
    given: dict[str, Any] = dict(keywords)
    for name, value in given.items():
        if name not in Keywords.__annotations__:
            raise unknown("keyword of a field", name, Keywords.__annotations__)
        if name == "seen_by":
            given[name] = one_of(name, value, ("all", "owner", "team", "others", "nobody"))
        elif name == "size" and value is not None:
            given[name] = whole_number("a field's size", value, 1, MAX_SIZE)
        elif name != "size":
            given[name] = bool(value)
    field = StateField(kind, **given, **values)
    has_viewers = field.per_seat or field.seen_by in ("all", "nobody")
    require(has_viewers, f'seen_by="{field.seen_by}" needs per_seat=True')
    return field


def card_set(**keywords: Unpack[Keywords]) -> Any:
    """A field that holds different cards in no order, as a bit mask. It starts empty."""
    return _field(Kind.CARD_SET, keywords)


def card_counts(**keywords: Unpack[Keywords]) -> Any:
    """A field that holds cards with copies: `game.hand[card]` is how many. It starts empty."""
    return _field(Kind.CARD_COUNTS, keywords)


def one_card(**keywords: Unpack[Keywords]) -> Any:
    """A field that holds one card. It starts as NO_CARD."""
    return _field(Kind.CARD, keywords)


def pile(**keywords: Unpack[Keywords]) -> Any:
    """A field that holds cards in order, for `shuffle`, `draw` and the like. It starts empty."""
    return _field(Kind.PILE, keywords)


def number(low: int, high: int, **keywords: Unpack[Keywords]) -> Any:
    """A field for a whole number from `low` to `high`. It starts at 0, or the nearest bound."""
    low = whole_number("a number's low", low, -MAX_NUMBER, MAX_NUMBER)
    high = whole_number("a number's high", high, low, MAX_NUMBER)
    return _field(Kind.NUMBER, keywords, low=low, high=high)


def flag(**keywords: Unpack[Keywords]) -> Any:
    """A field that is true or false. It starts false."""
    return _field(Kind.FLAG, keywords)


def choice(*names: str, **keywords: Unpack[Keywords]) -> Any:
    """A field that holds the index of one of the names, and starts at 0. People see the name."""
    are_words = all(isinstance(name, str) and name == name.strip().lower() for name in names)
    require(
        names and are_words and len(set(names)) == len(names),
        f"a choice takes different names in lower case, not {quoted(names)}",
    )
    return _field(Kind.CHOICE, keywords, high=len(names) - 1, names=names)


def stored(field: StateField, storage: type = np.int64, **form: Any) -> Any:
    """A field of a game that implements the engine's hooks itself, and so may pack its record."""
    return replace(field, storage=storage, **form)


class Place(NamedTuple):
    """One value: a whole field, or one entry of it."""

    name: str
    field: StateField
    owner: int | None
    entry: int | None
    cell: int
    viewers: int  # a bit for each seat that sees it
    key: str  # in a position, or "" if it is in none

    def is_seen_by(self, seat: int) -> bool:
        return bool(self.viewers >> seat & 1)

    @property
    def index_in_field(self) -> tuple[int, ...]:
        return tuple(index for index in (self.owner, self.entry) if index is not None)

    def __str__(self) -> str:
        return self.name + "".join(f"[{index}]" for index in self.index_in_field)


@dataclass(frozen=True)
class Schema:
    """A state's fields, for a game with this deck and at most this many seats."""

    fields: dict[str, StateField]
    deck: Deck
    seats: int
    sides: Sides

    def width(self, field: StateField) -> int:
        """The cells of one value."""
        widths = {
            Kind.PILE: self.deck.size + (not field.sized_by),
            Kind.CARD_COUNTS: self.deck.kinds[-1] + 1,
        }
        return widths.get(field.kind, 1)

    def seat_width(self, field: StateField) -> int:
        """The cells from one seat's value to the next seat's."""
        return self.width(field) * (field.size or 1) * field.per_seat

    def team_of(self, seat: int) -> int:
        """The seats of this seat's team, a bit each. Without teams, that is the seat alone."""
        return as_set(next(side for side in self.sides if seat in side))

    def places(self) -> Iterator[Place]:
        cell, everybody = 0, as_set(range(self.seats))
        for name, field in self.fields.items():
            width, key = self.width(field), name if field.key == "" else field.key or ""
            for owner in range(self.seats) if field.per_seat else [None]:
                own, team = 1 << (owner or 0), self.team_of(owner or 0)
                viewers = {"all": everybody, "owner": own, "team": team, "others": everybody - own}
                for entry in range(field.size) if field.size else [None]:
                    yield Place(name, field, owner, entry, cell, viewers.get(field.seen_by, 0), key)
                    cell += width

    def blank_cells(self) -> np.ndarray[Any, Any]:
        fields = [place.field for place in self.places()]
        return np.repeat([f.start for f in fields], [self.width(f) for f in fields])

    def dtype(self, options: Sequence[Option], legal_words: int, mark: str) -> np.dtype[np.void]:
        """The record of a user's game. Its fields' cells come first.

        `mark` names a spare byte, so that no two games have the same type, and numba compiles each.
        """
        rules = [(option.name, np.int64) for option in options if option.name != "players"]
        return np.dtype([*self._columns(legal_words, rules), (f"_{mark}", np.int8)], align=True)

    def packed_dtype(self, options: Sequence[Option], legal_words: int) -> np.dtype[np.void]:
        """For `stored` fields. Options take the least room, and the widest columns come first."""
        rules = [
            (o.name, np.bool_ if o.is_switch else np.min_scalar_type(min(o.low, -o.high - 1)))
            for o in options
            if o.name != "players"
        ]
        columns = self._columns(legal_words, rules)
        return np.dtype(sorted(columns, key=lambda c: -np.dtype(c[1]).itemsize), align=True)

    def _columns(self, legal_words: int, rules: list[Any]) -> list[tuple[Any, ...]]:
        columns: list[tuple[Any, ...]] = []
        for name, field in self.fields.items():
            room = self.width(field) if field.kind in (Kind.PILE, Kind.CARD_COUNTS) else None
            shape = self.seats if field.per_seat else None, field.size, room
            columns.append((name, field.storage, tuple(filter(None, shape))))
        columns += [("stream", np.int64), ("legal", np.int64, (legal_words,)), *rules]
        return [*columns, ("players", np.int8), ("to_move", np.int8), ("truncated", np.bool_)]


def schema_of(state: type, options: Sequence[Option], deck: int, seats: int) -> Schema:
    """For a game with standard cards and no teams."""
    sides = tuple((seat,) for seat in range(seats))
    return Schema(declared_fields(state, options), Deck.declared(deck), seats, sides)


def declared_fields(state: type, options: Sequence[Option]) -> dict[str, StateField]:
    fields: dict[str, Any] = {}
    for base in reversed(state.__mro__):
        fields |= {name: value for name, value in vars(base).items() if not name.startswith("_")}
    require(fields, f"the state {state.__name__} has no fields")
    for name, field in fields.items():
        require(
            isinstance(field, StateField),
            f"{state.__name__}.{name} must be declared with card_set(), card_counts(), one_card(), "
            f"pile(), number(), flag() or choice(), not as {quoted(field)}",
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
