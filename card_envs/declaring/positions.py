"""Positions and views that follow from a state's fields.

What is kept by seat stands under "players". "chance" is the game's stream, so that a replay meets
the same shuffles.
"""

import copy
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from card_envs.declaring.fields import Kind, Place, Schema, StateField
from card_envs.engine.cards import NO_CARD
from card_envs.engine.intrinsics import as_word
from card_envs.engine.reading import (
    Position,
    as_set,
    read_list,
    read_object,
    read_seat_to_move,
    require,
)
from card_envs.engine.state import GAME_OVER, Array, Record
from card_envs.errors import CardEnvsError, one_of, quoted, whole_number
from card_envs.rendering.viewpoint import face_down


class PositionFormat:
    """With `is_dealt_whole`, every card of the deck is in a field, and a hidden one in only one."""

    def __init__(self, schema: Schema, is_dealt_whole: bool) -> None:
        self.schema, self.is_dealt_whole = schema, is_dealt_whole
        self._places, self._deck = list(schema.places()), schema.deck
        self._widths = {name: schema.width(field) for name, field in schema.fields.items()}
        self._kinds = schema.deck.kinds

    def located(self, position: Position) -> Iterator[tuple[Place, Any, Any]]:
        """Each place, with the object or list that holds its value, and its key there."""
        for place in self._places:
            if (place.owner or 0) < len(position["players"]):
                holder = position if place.owner is None else position["players"][place.owner]
                if place.entry is None:
                    yield place, holder, place.name
                else:
                    yield place, holder[place.name], place.entry

    def write(self, game: Record) -> Position:
        def blank(per_seat: bool) -> Position:
            return {name: [None] * (f.size or 0) for name, f in self._fields(per_seat).items()}

        position = {
            "to_move": None if game["to_move"] == GAME_OVER else int(game["to_move"]),
            "players": [blank(True) for _ in range(game["players"])],
            **blank(False),
            "truncated": bool(game["truncated"]),
            "chance": f"{int(game['stream']) % 2**64:016x}",
        }
        for place, holder, key in self.located(position):
            holder[key] = self.written(place, cells_at(game, place))
        return position

    def read(self, game: Record, given: Position) -> None:
        position = self.shaped("the position", given, ("game", "rules"))
        players = read_list("players", position["players"], int(game["players"]))
        for name, field in self.schema.fields.items():
            game[name] = field.start
        for place, holder, key in self.located(position):
            store(game, place, self._read(place, holder[key]))
        game["to_move"] = read_seat_to_move(position["to_move"], len(players))
        game["truncated"] = _flag("truncated", position.get("truncated", False))
        require(
            not game["truncated"] or position["to_move"] is None,
            "in a truncated game, to_move is null",
        )
        if (chance := position.get("chance")) is not None:
            is_stream = isinstance(chance, str) and re.fullmatch("(?i)[0-9a-f]{16}", chance.strip())
            require(is_stream, f"chance must be 16 hexadecimal digits, not {quoted(chance)}")
            game["stream"] = np.uint64(int(chance, 16)).astype(np.int64)
        if self.is_dealt_whole:
            self._count_cards(game)

    def view(self, position: Position, seat: int, shown: Collection[int] = ()) -> Position:
        """The seats in `shown` have turned their cards face up."""
        view = copy.deepcopy(position)
        del view["chance"]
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
        keys = "to_move", "players", *self._fields(False)
        position = read_object(what, given, keys, ("truncated", "chance", *also))
        players = read_list("players", position["players"])
        require(len(players) <= self.schema.seats, f"{what} has too many players")
        position["players"] = [
            read_object(f"players[{seat}]", player, self._fields(True))
            for seat, player in enumerate(players)
        ]
        for holder in (position, *position["players"]):
            for name, field in self._fields(holder is not position).items():
                if field.size:
                    holder[name] = read_list(name, holder[name], field.size)
        return position

    def cards(self, position: Position) -> Iterator[tuple[Place, str]]:
        """Each card that a position or a view names, with its place."""
        for place, holder, key in self.located(position):
            if place.field.names_cards:
                value = holder[key]
                for card in filter(None, value if isinstance(value, list) else [value]):
                    yield place, card

    def cards_at(self, place: Place, cells: Array) -> list[int]:
        """In a position's order, which has a pile's top card first."""
        kind, value = place.field.kind, int(cells[0])
        if kind == Kind.CARD_SET:
            require(not value & ~self._deck.cards, f"{place} is not a set of the deck's cards")
            return [card for card in self._kinds if value >> card & 1]
        if kind == Kind.CARD_COUNTS:
            for card in np.flatnonzero((cells < 0) | (cells > self._deck.size))[:1]:
                raise CardEnvsError(f"{place} has {cells[card]} of {self._deck.names[card]}")
            cards = np.repeat(np.arange(len(cells)), cells).tolist()
        else:
            cards = cells[1 : 1 + value][::-1].tolist() if kind == Kind.PILE else [value]
            cards = [] if kind == Kind.CARD and value == NO_CARD else cards
        for card in set(cards).difference(self._kinds):
            raise CardEnvsError(f"{place} holds {card}, which is not a card of the deck")
        return list(cards)

    def cells_for(self, place: Place, cards: list[int]) -> list[int]:
        """The reverse."""
        kind, width = place.field.kind, self._widths[place.name]
        if kind == Kind.CARD_COUNTS:
            return [cards.count(card) for card in range(width)]
        if kind == Kind.PILE:
            return [len(cards), *cards[::-1], *[0] * (width - 1 - len(cards))]
        return (cards or [NO_CARD]) if kind == Kind.CARD else [as_word(as_set(cards))]

    def written(self, place: Place, cells: Array) -> Any:
        field, value = place.field, int(cells[0])
        if field.names_cards:
            names = self._deck.named(self.cards_at(place, cells))
            return "".join(names) if field.kind == Kind.CARD else names
        whole_number(str(place), value, field.low, field.high)
        if field.kind == Kind.CHOICE:
            return field.names[value]
        return bool(value) if field.kind == Kind.FLAG else value

    def read_cards(self, what: str, names: object) -> list[int]:
        listed = read_list(what, names)
        require(len(listed) <= self._deck.size, f"{what} has more cards than the deck")
        try:
            cards = [self._deck.read(name) for name in listed]
        except CardEnvsError as error:
            raise CardEnvsError(f"{what} has an {error}") from None
        strays = ", ".join(self._deck.named(sorted(set(cards).difference(self._kinds))))
        require(not strays, f"{what} has cards that are not in the deck: {strays}")
        return cards

    def _fields(self, per_seat: bool) -> dict[str, StateField]:
        return {n: field for n, field in self.schema.fields.items() if field.per_seat == per_seat}

    def _read(self, place: Place, value: object) -> list[int]:
        field, what = place.field, str(place)
        if field.kind == Kind.NUMBER:
            return [whole_number(what, value, field.low, field.high)]
        if field.kind == Kind.FLAG:
            return [_flag(what, value)]
        if field.kind == Kind.CHOICE:
            return [field.names.index(one_of(what, value, field.names))]
        if field.kind == Kind.CARD:
            value = [] if value == "" else [value]
        cards = self.read_cards(what, value)
        for card, copies in Counter(cards).items():
            most = 1 if field.kind == Kind.CARD_SET else self._deck.copies[card]
            is_allowed = copies <= most or (field.memory and field.kind != Kind.CARD_SET)
            times = "twice" if copies == 2 else f"{copies} times"
            require(is_allowed, f"{what} has a card {times}: {self._deck.names[card]}")
        return self.cells_for(place, cards)

    def _count_cards(self, game: Record) -> None:
        """Without copies, public fields may repeat a card: that cannot mislead a redeal."""
        found: dict[int, list[Place]] = {card: [] for card in self._kinds}
        for place in self._places:
            if place.field.holds_cards and (place.owner or 0) < game["players"]:
                for card in self.cards_at(place, cells_at(game, place)):
                    found[card].append(place)
        for card, places in found.items():
            copies, name = self._deck.copies[card], self._deck.names[card]
            is_harmless = not self._deck.has_copies and all(p.field.is_public for p in places)
            if len(places) > copies and not is_harmless:
                raise CardEnvsError(
                    f"{name} is in {' and in '.join(dict.fromkeys(map(str, places)))}, "
                    f"{len(places)} times in all, and the deck has {copies}. A field that only "
                    "remembers cards needs memory=True"
                )
        missing = self._deck.counted() - Counter({c: len(places) for c, places in found.items()})
        names = ", ".join(self._deck.named(missing.elements()))
        require(not missing, f"cards of the deck are in no field: {names}")


def cells_at(game: Record, place: Place) -> Array:
    return np.atleast_1d(game[place.name][place.index_in_field])


def store(game: Record, place: Place, cells: list[int]) -> None:
    value = cells if place.field.kind in (Kind.PILE, Kind.CARD_COUNTS) else cells[0]
    if place.index_in_field:
        game[place.name][place.index_in_field] = value
    else:
        game[place.name] = value


def _flag(what: str, value: object) -> bool:
    require(isinstance(value, bool), f"{what} is true or false, not {quoted(value)}")
    return bool(value)
