"""The columns of a recording that follow from a state's public fields."""

import re

import numpy as np

from card_envs.declaring.fields import Kind, Place, Schema
from card_envs.engine import loops
from card_envs.engine.cards import NO_CARD
from card_envs.engine.columns import Choice, Columns, Ending, FieldReader, sizes
from card_envs.engine.options import Options
from card_envs.engine.state import Array, States

# The columns that recordings, their offers and card values have already. Some end in a number.
_TAKEN = re.compile(
    "step|turns?|stage|phase|move|verb|card|rank|suit|covered|action|choices|seed|winner|chosen|"
    r"gain|instead|instead_verb|differ|offer_\d+|(agent|reward|share)(_\d+)?"
)


class FieldColumns:
    """A `ColumnSource`: each public number, and how many cards each place holds."""

    PHASES: tuple[str, ...] = ("play",)

    def __init__(self, schema: Schema, legal_words: int, ids_per_word: int) -> None:
        self.OFFERS: tuple[str, ...] = tuple(map(str, range(legal_words)))
        self.IDS_PER_OFFER = ids_per_word
        self.ENDINGS: dict[str, Ending] = {}
        self.CHOICES: dict[str, Choice] = {}
        self._names = _column_names(schema)
        self.AMOUNTS = {
            name: ("{0} %s" if name.endswith("s") else "a %s of {0}") % place.name.replace("_", " ")
            for place, name in self._names.items()
            if place.field.per_seat and place.entry is None
            if place.field.kind == Kind.NUMBER and not place.field.memory
        }
        self._size_type = np.min_scalar_type(-schema.deck.size - 1)

    def phases(self, states: States) -> Array:
        return np.zeros(len(states), np.int8)

    stages = phases

    def turns(self, field: FieldReader, firsts: Array) -> Array:
        """A turn ends when another seat is to move."""
        seats = field("to_move")
        changes = np.cumsum(np.diff(seats, prepend=seats[:1]) != 0)
        return np.asarray(changes - changes[firsts])

    def standings(self, states: States) -> Array:
        leads = np.zeros((states["players"].max(initial=1), len(states)))
        for seat, own in enumerate(leads):
            loops.write_leads(states, np.arange(len(states)), np.full(len(states), seat), own)
        return leads.T

    def table_counters(self, rules: Options, states: States) -> Columns:
        return self._counters(states, None)

    def seat_counters(self, rules: Options, states: States, seats: Array) -> Columns:
        return self._counters(states, seats)

    def _counters(self, states: States, seats: Array | None) -> Columns:
        columns = {}
        for place, name in self._names.items():
            if place.field.per_seat != (seats is not None):
                continue
            kind, values = place.field.kind, states[place.name]
            if seats is not None:
                values = values[np.arange(len(states)), seats]
            if place.entry is not None:
                values = values[:, place.entry]
            if kind == Kind.CARD_SET:
                columns[name] = sizes(values)
            elif kind == Kind.PILE:
                columns[name] = values[:, 0].astype(self._size_type)
            elif kind == Kind.CARD_COUNTS:
                columns[name] = values.sum(axis=1).astype(self._size_type)
            elif place.field.is_public:
                columns[name] = values.astype(np.int32)
            else:
                columns[name] = (values != NO_CARD).astype(np.int8)
        return columns


def _column_names(schema: Schema) -> dict[Place, str]:
    """A name for each place that has a column. One that is in use gets "state_" in front."""
    wanted = {}
    for place in schema.places():
        field = place.field
        is_value = field.is_public and (field.kind == Kind.CARD or not field.names_cards)
        if not place.owner and (field.is_public or field.holds_cards):
            entry = "" if place.entry is None else f"_{place.entry}"
            wanted[place] = place.name + entry + "_size" * (not is_value)

    def columns(place: Place, name: str) -> set[tuple[str, str]]:
        """In both tables."""
        if not place.field.per_seat:
            return {("moves", name), ("games", name)}
        by_seat = (("games", f"{name}_{seat}") for seat in range(schema.seats))
        return {("moves", name), ("moves", f"rival_{name}"), *by_seat}

    used: set[tuple[str, str]] = set()
    # Of two that clash, recordings have always given the name to a seat's, or else the later.
    for place in reversed(sorted(wanted, key=lambda place: place.field.per_seat)):  # noqa: C413
        while used & (own := columns(place, wanted[place])) or _is_taken(own):
            wanted[place] = f"state_{wanted[place]}"
        used |= own
    return wanted


def _is_taken(columns: set[tuple[str, str]]) -> bool:
    return any(_TAKEN.fullmatch(name) for _, name in columns)
