"""Positions and views that follow from a state's fields."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from card_envs.declaring.fields import Kind, Place, Schema, StateField
from card_envs.engine.cards import NO_CARD
from card_envs.engine.intrinsics import as_word
from card_envs.engine.reading import Position, as_set, read_list, read_object, require
from card_envs.engine.state import GAME_OVER, Record
from card_envs.errors import CardEnvsError, one_of, quoted, whole_number
from card_envs.rendering.viewpoint import face_down

HEADING = "game", "rules", "version"  # the keys that every position may start with


class PositionFormat:
    """Writes a record as a position, reads it back, and hides what a seat cannot see.

    With `is_dealt_whole`, a position must have every card of the deck, and a hidden card only once.
    Survive! and Supply extend this with their own checks, and keep the forms of their stored files.
    """

    GROUPS_BY_SEAT = True  # under "players". Otherwise each field has a list, an entry for a seat
    ENGINE_KEYS: tuple[str, ...] = ("truncated", "chance")  # the stream, so that shuffles repeat
    NO_CARD_WRITTEN: str | None = ""
    MAY_REPEAT_PUBLIC_CARDS = True  # without copies, that cannot mislead a redeal

    def __init__(self, schema: Schema, is_dealt_whole: bool) -> None:
        self.schema, self.is_dealt_whole, self._deck = schema, is_dealt_whole, schema.deck
        self._places = [place for place in schema.places() if place.key]
        self._widths = {name: schema.width(field) for name, field in schema.fields.items()}
        self._kinds, self._every_card = frozenset(schema.deck.kinds), schema.deck.cards
        by_key = {place.key: place.field for place in self._places}
        self.seat_keys = {k: f for k, f in by_key.items() if f.per_seat and self.GROUPS_BY_SEAT}
        self._table_keys = {key: f for key, f in by_key.items() if key not in self.seat_keys}
        self.keys = "to_move", *["players"] * self.GROUPS_BY_SEAT, *self._table_keys

    def located(self, position: Position) -> Iterator[tuple[Place, Any, Any]]:
        """Each place, with the object or list that holds its value, and its key there."""
        for place in self._places:
            holder: Any = position
            key: Any = place.key
            if place.owner is not None:
                seats = position["players" if self.GROUPS_BY_SEAT else key]
                if place.owner >= len(seats):
                    continue
                holder, key = (
                    (seats[place.owner], key) if self.GROUPS_BY_SEAT else (seats, place.owner)
                )
            yield (place, holder, key) if place.entry is None else (place, holder[key], place.entry)

    def write(self, game: Record) -> Position:
        values = {
            name: _plain(value) for name, value in zip(game.dtype.names, game.item(), strict=True)
        }
        position = self._blank(values["players"])
        position["to_move"] = None if values["to_move"] == GAME_OVER else values["to_move"]
        if self.ENGINE_KEYS:
            position["truncated"] = values["truncated"]
            position["chance"] = f"{values['stream'] % 2**64:016x}"
        for place, holder, key in self.located(position):
            holder[key] = self.written(values, place)
        return position

    def read(self, game: Record, given: Position) -> None:
        position, players = self.shaped("the position", given), int(game["players"])
        for key in ["players"] if self.GROUPS_BY_SEAT else self._table_keys:
            if key == "players" or self._table_keys[key].per_seat:
                read_list(key, position[key], players)
        for name, field in self.schema.fields.items():
            game[name] = field.start
        found: dict[Place, list[int]] = {}
        for place, holder, key in self.located(position):
            cards = self.read_value(game, place, holder[key])
            if place.field.holds_cards:
                found[place] = cards
        if self.is_dealt_whole:
            self._count_cards(found, self.in_play(game))
        seat = position["to_move"]
        game["to_move"] = (
            GAME_OVER if seat is None else whole_number("to_move", seat, 0, players - 1)
        )
        game["truncated"] = _flag("truncated", position.get("truncated", False))
        require(not game["truncated"] or seat is None, "in a truncated game, to_move is null")
        if (chance := position.get("chance")) is not None:
            is_stream = isinstance(chance, str) and re.fullmatch("(?i)[0-9a-f]{16}", chance.strip())
            require(is_stream, f"chance must be 16 hexadecimal digits, not {quoted(chance)}")
            game["stream"] = as_word(int(chance, 16))

    def view(self, position: Position, seat: int, shown: Collection[int] = ()) -> Position:
        """The seats in `shown` have turned their cards face up."""
        view: Position = _copied(position)
        view.pop("chance", None)
        for place, holder, key in self.located(view):
            if place.is_seen_by(seat) or (place.owner in shown and not place.field.memory):
                continue
            if not place.field.holds_cards:
                holder[key] = None
            elif isinstance(holder[key], list):
                holder[key] = face_down(holder[key])
            elif holder[key]:
                holder[key] = None
        return view

    def shaped(self, what: str, given: Position, also: tuple[str, ...] = ()) -> Position:
        """A copy that has every key, and lists of the right lengths."""
        position = read_object(what, given, self.keys, (*self.ENGINE_KEYS, *also))
        holders = [(position, self._table_keys)]
        if self.GROUPS_BY_SEAT:
            players = read_list("players", position["players"])
            require(len(players) <= self.schema.seats, f"{what} has too many players")
            position["players"] = [
                read_object(f"players[{seat}]", player, self.seat_keys)
                for seat, player in enumerate(players)
            ]
            holders += [(player, self.seat_keys) for player in position["players"]]
        for holder, fields in holders:
            for key, field in fields.items():
                if field.size:
                    holder[key] = read_list(key, holder[key], field.size)
        return position

    def cards(self, position: Position) -> Iterator[tuple[Place, str]]:
        """Each card that a position or a view names, with its place."""
        for place, holder, key in self.located(position):
            if place.field.names_cards:
                value = holder[key]
                for card in filter(None, value if isinstance(value, list) else [value]):
                    yield place, card

    def in_play(self, game: Record) -> Counter[int]:
        return self._deck.counted()

    def label(self, place: Place) -> str:
        """What an error calls it."""
        return str(place)

    def cards_at(self, game: Record, place: Place) -> list[int]:
        """In a position's order, which has a pile's top card first."""
        field, value = place.field, value_at(game, place)
        if field.kind == Kind.CARD_SET:
            require(not value & ~self._every_card, f"{place} is not a set of the deck's cards")
            return members(value)
        if field.kind == Kind.CARD_COUNTS:
            for card, copies in enumerate(value):
                if not 0 <= copies <= self._deck.size:
                    raise CardEnvsError(f"{place} has {copies} of {self._deck.names[card]}")
            cards = [card for card, copies in enumerate(value) for _ in range(copies)]
        elif field.sized_by:
            size = value_at(game, place._replace(name=field.sized_by))
            is_set = self.schema.fields[field.sized_by].names_cards
            cards = value[: size.bit_count() if is_set else size][::-1]
        elif field.kind == Kind.PILE:
            cards = value[1 : 1 + value[0]][::-1]
        else:
            cards = [] if value == NO_CARD else [value]
        for card in set(cards) - self._kinds:
            raise CardEnvsError(f"{place} holds {card}, which is not a card of the deck")
        return list(cards)

    def lay(self, game: Record, place: Place, cards: list[int]) -> None:
        """Store cards in a place, in the order that `cards_at` gives them."""
        field, width = place.field, self._widths[place.name]
        value: Any = cards[0] if cards else NO_CARD
        if field.kind == Kind.CARD_SET:
            value = as_word(as_set(cards))
        elif field.kind == Kind.CARD_COUNTS:
            value = [cards.count(card) for card in range(width)]
        elif field.kind == Kind.PILE:
            value = [*[len(cards)] * (not field.sized_by), *cards[::-1], *[0] * width][:width]
        if field.sized_by:
            is_set = self.schema.fields[field.sized_by].names_cards
            _store(
                game, place._replace(name=field.sized_by), as_set(cards) if is_set else len(cards)
            )
        _store(game, place, value)

    def written(self, game: Record, place: Place) -> Any:
        """A place's value, as a position has it."""
        field = place.field
        if field.names_cards:
            names = self._deck.named(self.cards_at(game, place))
            return next(iter(names), self.NO_CARD_WRITTEN) if field.kind == Kind.CARD else names
        value = int(value_at(game, place))
        if not field.low <= value <= field.high:
            whole_number(self.label(place), value, field.low, field.high)
        if field.kind == Kind.CHOICE:
            return field.names[value]
        return bool(value) if field.kind == Kind.FLAG else value

    def read_value(self, game: Record, place: Place, value: object) -> list[int]:
        """Store one value of a position. Return the cards that it names."""
        field, what = place.field, self.label(place)
        if not field.names_cards:
            _store(game, place, _read_number(what, field, value))
            return []
        if field.kind == Kind.CARD:
            value = [] if value == self.NO_CARD_WRITTEN else [value]
        cards = self.read_cards(what, value)
        for card, copies in Counter(cards).items() if len(set(cards)) < len(cards) else ():
            is_set = field.kind == Kind.CARD_SET
            is_allowed = copies == 1 or (
                not is_set and (field.memory or copies <= self._deck.copies[card])
            )
            require(is_allowed, f"{self._deck.names[card]} appears {_times(copies)} in {what}")
        self.lay(game, place, cards)
        return cards

    def read_cards(self, what: str, names: object) -> list[int]:
        listed = read_list(what, names)
        require(len(listed) <= self._deck.size, f"{what} has more cards than the deck")
        try:
            cards = [self._deck.read(name) for name in listed]
        except CardEnvsError as error:
            raise CardEnvsError(f"{what} has an {error}") from None
        for card in set(cards) - self._kinds:
            raise CardEnvsError(f"{self._deck.names[card]} in {what} is not in play")
        return cards

    def _blank(self, players: int) -> Position:
        def lists(fields: dict[str, StateField], seats: int) -> Position:
            return {key: [None] * (f.size or seats * f.per_seat) for key, f in fields.items()}

        seats = {"players": [lists(self.seat_keys, 0) for _ in range(players)]}
        return {
            "to_move": None,
            **(seats if self.GROUPS_BY_SEAT else {}),
            **lists(self._table_keys, players),
        }

    def _count_cards(self, found: dict[Place, list[int]], in_play: Counter[int]) -> None:
        counted = Counter(card for cards in found.values() for card in cards)
        for card in counted - in_play:
            places, name = (
                [p for p, cards in found.items() if card in cards],
                self._deck.names[card],
            )
            where = " and in ".join(map(self.label, places))
            require(in_play[card], f"{name} in {where} is not in play under these rules")
            is_harmless = not self._deck.has_copies and all(p.field.is_public for p in places)
            require(
                is_harmless and self.MAY_REPEAT_PUBLIC_CARDS,
                f"{name} appears {_times(counted[card])}: in {where}"
                + f". The deck has {in_play[card]}" * self._deck.has_copies
                + ". A field that only remembers cards needs memory=True"
                * self.MAY_REPEAT_PUBLIC_CARDS,
            )
        missing = ", ".join(self._deck.named(sorted((in_play - counted).elements())))
        require(not missing, f"cards are missing: {missing}")


def value_at(game: Record, place: Place) -> Any:
    """A place's value, from a record or from a dict of its fields."""
    value = game[place.name]
    if place.owner is not None:
        value = value[place.owner]
    return _plain(value if place.entry is None else value[place.entry])


def _store(game: Record, place: Place, value: Any) -> None:
    if place.index_in_field:
        game[place.name][place.index_in_field] = value
    else:
        game[place.name] = value


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def members(cards: int) -> list[int]:
    """The cards of a set, lowest first."""
    cards, found = cards % 2**64, []
    while cards:
        found.append(cards.bit_length() - 1)
        cards ^= 1 << found[-1]
    return found[::-1]


def _copied(value: Any) -> Any:
    """Several times as quick as `deepcopy`."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    if isinstance(value, list):
        return (
            [_copied(item) for item in value]
            if value and isinstance(value[0], list | dict)
            else [*value]
        )
    return value


def _times(copies: int) -> str:
    return "twice" if copies == 2 else f"{copies} times"


def _read_number(what: str, field: StateField, value: object) -> int:
    if field.kind == Kind.CHOICE:
        return field.names.index(one_of(what, value, field.names))
    if field.kind == Kind.FLAG:
        return _flag(what, value)
    return whole_number(what, value, field.low, field.high)


def _flag(what: str, value: object) -> bool:
    require(isinstance(value, bool), f"{what} is true or false, not {quoted(value)}")
    return bool(value)
