"""What one seat sees of a game's records, by the fields that the game declares."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from card_envs.declaring.fields import Kind, Place, StateField
from card_envs.declaring.positions import PositionFormat, value_at
from card_envs.engine import loops
from card_envs.engine.cards import NO_CARD, has
from card_envs.engine.plain import PlainRecord, in_python
from card_envs.engine.reading import Position, as_set
from card_envs.engine.state import GAME_OVER, Array, States, copy_states
from card_envs.errors import CardEnvsError
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

Holdings = dict[Place, list[int]]


def format_of(rules: Ruleset) -> PositionFormat:
    form = getattr(rules.game.write_position, "__self__", None)
    if not isinstance(form, PositionFormat):
        raise CardEnvsError(
            f"a game of {rules.game.title} cannot be typed: it writes its own positions, so its "
            "fields do not say where the cards lie and who sees them"
        )
    return form


def names_cards(field: StateField) -> bool:
    """A packed game may keep a set of something smaller than cards, such as ranks."""
    return field.names_cards and (field.kind != Kind.CARD_SET or field.storage is np.int64)


def shows_cards(field: StateField) -> bool:
    """A memory that is not pictured is an inference, such as the suits that a hand lacks."""
    return names_cards(field) and (field.holds_cards or field.pictured)


def is_unordered(place: Place) -> bool:
    return place.field.kind in (Kind.CARD_SET, Kind.CARD_COUNTS)


class Sight:
    """A `state` is an array of one record, and `states` one of many."""

    def __init__(self, rules: Ruleset, seat: int) -> None:
        self.rules, self.seat, self.deck = rules, seat, rules.game.deck
        self._form = format_of(rules)
        self.places = [
            p for p in self._form.schema.places() if p.key and (p.owner or 0) < rules.players
        ]
        self.seen = [p for p in self.places if p.is_seen_by(seat)]
        self.seen_cards = [p for p in self.seen if shows_cards(p.field)]
        self.hidden = [p for p in self.places if p.field.holds_cards and not p.is_seen_by(seat)]
        self._place_of_byte = np.full(rules.game.state.itemsize, -1)
        for index, place in enumerate(self.places):
            self._place_of_byte[self._bytes_of(place)] = index
        self._outlined: dict[str, list[int]] = {}
        for place in self.places:
            if place.is_seen_by(seat) or place.field.holds_cards:
                self._outlined.setdefault(place.name, []).append(_index_in_field(place))

    def _bytes_of(self, place: Place) -> slice:
        columns: Any = self.rules.game.state.fields
        column, offset = columns[place.name]
        values = (self._form.schema.seats if place.field.per_seat else 1) * (place.field.size or 1)
        width = column.itemsize // values
        start = offset + width * _index_in_field(place)
        return slice(start, start + width)

    def cards(self, state: States, place: Place) -> list[int]:
        """A pile's are in a position's order, top first."""
        return self._form.cards_at(state[0], place)

    def holdings(self, state: States) -> Holdings:
        """The cards of each hidden place."""
        return {place: self.cards(state, place) for place in self.hidden}

    def with_cards(self, state: States, holdings: Holdings) -> States:
        changed = copy_states(state)
        for place, cards in holdings.items():
            self._form.lay(changed[0], place, cards)
        loops.find_legal_moves(changed)
        return changed

    def differing(self, states: States) -> list[Place]:
        """The places, hidden ones too, that are not the same in all of the states."""
        rows = states.view(np.uint8).reshape(len(states), -1)
        indices = set(self._place_of_byte[(rows != rows[0]).any(axis=0)].tolist())
        return [self.places[index] for index in sorted(indices - {-1})]

    def outlines(self, states: States) -> Array:
        """For each state, a row of all that the seat sees but the cards' faces."""
        columns = [states["to_move"][:, None]]
        if (columns[0] == GAME_OVER).any():
            columns.append(GameArray(self.rules, states).returns(np.arange(len(states))))
        for name, indices in self._outlined.items():
            columns.append(self._sizes(states, name).reshape(len(states), -1)[:, indices])
        return np.concatenate(columns, axis=1)

    def _sizes(self, states: States, name: str) -> Array:
        """How many cards there are, or the values of a field that has none."""
        field, values = self._form.schema.fields[name], states[name]
        match field.kind:
            case Kind.PILE:
                return self._sizes(states, field.sized_by) if field.sized_by else values[..., 0]
            case Kind.CARD_SET:
                return np.bitwise_count(values.astype(np.uint64))
            case Kind.CARD_COUNTS:
                return values.sum(axis=-1)  # type: ignore[no-any-return]
            case Kind.CARD:
                return values != NO_CARD  # type: ignore[no-any-return]
        return values

    def words(self, state: States, name: str, owner: int | None) -> list[str]:
        """A field's value as it is typed. For cards that is their number."""
        places = [p for p in self.places if p.name == name and p.owner == owner]
        field = places[0].field
        if field.names_cards:
            return [str(sum(len(self.cards(state, place)) for place in places))]
        values = [int(value_at(state[0], place)) for place in places]
        if field.kind == Kind.FLAG and field.size:
            return [str(entry) for entry, value in enumerate(values, 1) if value] or ["none"]
        names = ("no", "yes") if field.kind == Kind.FLAG else field.names
        return [names[value] if names else str(value) for value in values]

    def view(self, state: States) -> Position:
        game = self.rules.game
        position = {"game": game.name, "rules": dict(self.rules), **self._form.write(state[0])}
        return game.looks.view(position, self.seat)

    def named(self, state: States) -> Iterator[tuple[Place, list[str | None]]]:
        """Each place that holds cards, with them as the view has them."""
        for place, holder, key in self._form.located(self.view(state)):
            if place.field.holds_cards:
                yield place, list(_flat(holder[key]))

    def places_of_cards(self, state: States) -> dict[str, Place]:
        """Where each card lies that the view names."""
        return {card: place for place, cards in self.named(state) for card in cards if card}

    def shown(self, state: States) -> list[Place]:
        """The hidden places that the game's end has turned face up."""
        return [p for p, cards in self.named(state) if p in self.hidden and cards and all(cards)]

    def allows(self, state: States, changed: States, places: Sequence[Place]) -> bool:
        """Whether the seat cannot rule out a change of the cards in some hidden places."""
        if (declared := self.rules.game.declared) is None:
            return len(set(places)) == 1 or self.view(state) == self.view(changed)
        may_hold, must_hold = map(declared.functions.get, ("may_hold", "must_hold"))
        for place in (place for place in places if place.owner is not None):
            asked = PlainRecord(changed), self.seat, place.owner, place.entry or 0
            allowed = _ask(may_hold, asked) if may_hold else -1
            if not all(has(allowed, card) for card in self.cards(changed, place)):
                return False
            own = [p for p in self.hidden if p.owner == place.owner]
            had, held = (as_set(c for p in own for c in self.cards(s, p)) for s in (state, changed))
            if must_hold and _ask(must_hold, asked) & had & ~held:
                return False
        return True


def _ask(function: Any, arguments: tuple[Any, ...]) -> int:
    return int(call_in_python(function, *arguments))


def call_in_python(function: Any, *arguments: Any) -> Any:
    """One of a game's functions, which may do without the last arguments."""
    return in_python(function)(*arguments[: len(inspect.signature(function).parameters)])


def _index_in_field(place: Place) -> int:
    return (place.owner or 0) * (place.field.size or 1) + (place.entry or 0)


def _flat(value: Any) -> Iterable[str | None]:
    if isinstance(value, list):
        return (card for item in value for card in _flat(item))
    return [] if value == "" else [value]
