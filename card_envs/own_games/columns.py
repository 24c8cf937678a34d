"""The columns of a recording that follow from a state's public fields."""

import numpy as np

from card_envs.engine import loops
from card_envs.engine.cards import NO_CARD
from card_envs.engine.columns import Choice, Columns, Ending, FieldReader, sizes
from card_envs.engine.options import Options
from card_envs.engine.state import Array, States
from card_envs.own_games.fields import EVERYBODY, Kind, Schema

# A recording has columns of these names already.
_TAKEN = {
    *("step", "turn", "turns", "stage", "phase", "move", "verb", "card", "rank", "suit", "covered"),
    *("action", "choices", "reward", "share", "seed", "winner", "agent"),
}


class FieldColumns:
    """A `ColumnSource`: each public number, and how many cards each place holds."""

    PHASES: tuple[str, ...] = ("play",)

    def __init__(self, schema: Schema, legal_words: int, ids_per_word: int) -> None:
        self.OFFERS: tuple[str, ...] = tuple(map(str, range(legal_words)))
        self.IDS_PER_OFFER = ids_per_word
        self.ENDINGS: dict[str, Ending] = {}
        self.CHOICES: dict[str, Choice] = {}
        self._places = [place for place in schema.places() if not place.owner]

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
        for place in self._places:
            if place.field.per_seat != (seats is not None):
                continue
            name, kind, values = place.name, place.field.kind, states[place.name]
            if seats is not None:
                values = values[np.arange(len(states)), seats]
            if place.entry is not None:
                name, values = f"{name}_{place.entry}", values[:, place.entry]
            if kind == Kind.CARD_SET:
                columns[f"{name}_size"] = sizes(values)
            elif kind == Kind.PILE:
                columns[f"{name}_size"] = values[:, 0].astype(np.int8)
            elif place.viewer == EVERYBODY:
                columns[f"state_{name}" if name in _TAKEN else name] = values.astype(np.int32)
            elif kind == Kind.CARD:
                columns[f"{name}_size"] = (values != NO_CARD).astype(np.int8)
        return columns
