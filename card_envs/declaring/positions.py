"""Positions and views that follow from a state's fields.

What is kept by seat stands under "players". "chance" is the game's stream, so that a replay meets
the same shuffles.
"""

import copy
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from card_envs.declaring.fields import EVERYBODY, Kind, Place, Schema, StateField
from card_envs.engine.cards import NO_CARD
from card_envs.engine.dealing import Dealer, fill, typed_cards
from card_envs.engine.notation import CARD_NAMES, card_names, read_card
from card_envs.engine.reading import (
    Position,
    as_set,
    pile_names,
    read_cards,
    read_list,
    read_object,
    read_seat_to_move,
    require,
)
from card_envs.engine.state import GAME_OVER, Array, Record
from card_envs.errors import CardEnvsError, one_of, quoted, whole_number
from card_envs.rendering.viewpoint import face_down


class Positions:
    """With `is_dealt_whole`, every card of the deck is in a field, and a hidden one in only one."""

    def __init__(self, schema: Schema, is_dealt_whole: bool) -> None:
        self.schema, self._is_dealt_whole = schema, is_dealt_whole
        self._places = list(schema.places())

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
            holder[key] = self._written(place, _cells(game, place))
        return position

    def read(self, game: Record, given: Position) -> None:
        position = self._shaped("the position", given)
        players = read_list("players", position["players"], int(game["players"]))
        for name, field in self.schema.fields.items():
            game[name] = field.start
        for place, holder, key in self.located(position):
            values = self._read(place, holder[key])
            _store(game, place, values + [0] * (self.schema.width(place.field) - len(values)))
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
        if self._is_dealt_whole:
            self._count_cards(self.write(game))

    def view(self, position: Position, seat: int) -> Position:
        view = copy.deepcopy(position)
        del view["chance"]
        for place, holder, key in self.located(view):
            if place.viewer in (EVERYBODY, seat):
                continue
            if isinstance(holder[key], list):
                holder[key] = face_down(holder[key])
            elif holder[key] or place.field.kind != Kind.CARD:
                holder[key] = None
        return view

    def deal_view(self, view: Position, seed: int) -> Position:
        """A position in which the cards that a view names nowhere fill its hidden places."""
        position = self._shaped("the view", view, ("game", "rules", "version"))
        places: dict[Place, list[Any]] = {}
        for place, holder, key in self.located(position):
            if place.field.holds_cards:
                is_hidden = holder[key] is None and place.field.kind == Kind.CARD
                places[place] = [None] if is_hidden else typed_cards(str(place), holder[key])
            require(
                holder[key] is not None or place in places,
                f"the view hides {place}, which cannot be dealt: fill it in, or give register_game "
                "a function deal_view(view, seed)",
            )
        named = [card for cards in places.values() for card in cards if card is not None]
        left = self.schema.deck & ~as_set(map(read_card, named))
        shuffled = Dealer(left, seed).shuffled(card_names(left))
        spare: list[str | None] | None = None if self._is_dealt_whole else []
        fill({str(place): cards for place, cards in places.items()}, shuffled, spare, "are left")
        for place, holder, key in self.located(position):
            if place in places:
                is_single = place.field.kind == Kind.CARD
                holder[key] = " ".join(places[place]) if is_single else places[place]
        return position

    def _shaped(self, what: str, given: Position, also: tuple[str, ...] = ()) -> Position:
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
            if place.field.holds_cards:
                value = holder[key]
                for card in filter(None, value if isinstance(value, list) else [value]):
                    yield place, card

    def _fields(self, per_seat: bool) -> dict[str, StateField]:
        return {n: field for n, field in self.schema.fields.items() if field.per_seat == per_seat}

    def _written(self, place: Place, cells: Array) -> Any:
        field, value = place.field, int(cells[0])
        if not field.holds_cards:
            whole_number(str(place), value, field.low, field.high)
            if field.kind == Kind.CHOICE:
                return field.names[value]
            return bool(value) if field.kind == Kind.FLAG else value
        if field.kind == Kind.CARD_SET:
            require(not value & ~self.schema.deck, f"{place} is not a set of the deck's cards")
            return card_names(value)
        cards = cells[1 : 1 + value].tolist() if field.kind == Kind.PILE else {value} - {NO_CARD}
        for card in cards:
            is_card = card >= 0 and self.schema.deck >> card & 1
            require(is_card, f"{place} holds {card}, which is not a card of the deck")
        if field.kind == Kind.PILE:
            return pile_names(cells[1:], value)
        return CARD_NAMES[value] if cards else ""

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
        cards = read_cards(what, value)
        strays = card_names(as_set(cards) & ~self.schema.deck)
        require(not strays, f"{what} has cards that are not in the deck: {', '.join(strays)}")
        require(len(set(cards)) == len(cards), f"{what} has a card twice")
        if field.kind == Kind.CARD:
            return cards or [NO_CARD]
        return [len(cards), *cards[::-1]] if field.kind == Kind.PILE else [as_set(cards)]

    def _count_cards(self, position: Position) -> None:
        found: dict[str, Place] = {}
        for place, card in self.cards(position):
            other = found.setdefault(card, place)
            if other is not place and not other.viewer == place.viewer == EVERYBODY:
                raise CardEnvsError(f"{card} is in {other} and in {place}, and hidden in one")
        missing = [card for card in card_names(self.schema.deck) if card not in found]
        require(not missing, f"cards of the deck are in no field: {', '.join(missing)}")


def _index(place: Place) -> tuple[int, ...]:
    return tuple(index for index in (place.owner, place.entry) if index is not None)


def _cells(game: Record, place: Place) -> Array:
    return np.atleast_1d(game[place.name][_index(place)])


def _store(game: Record, place: Place, cells: list[int]) -> None:
    value = cells if place.field.kind == Kind.PILE else cells[0]
    if _index(place):
        game[place.name][_index(place)] = value
    else:
        game[place.name] = value


def _flag(what: str, value: object) -> bool:
    require(isinstance(value, bool), f"{what} is true or false, not {quoted(value)}")
    return bool(value)
