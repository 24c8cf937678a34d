"""The observations that follow from a state's fields and the list of moves."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from card_envs.declaring.cells import CARD, CARD_COUNTS, cards_at, cells_of, copies_at, size_at
from card_envs.declaring.fields import Kind, Place, Schema
from card_envs.declaring.moves import Moves
from card_envs.declaring.piles import top_card
from card_envs.declaring.positions import members
from card_envs.engine.cards import (
    NO_CARD,
    RANKS,
    SUITS,
    before,
    count,
    first,
    has,
    only,
    places_in,
    rank_of,
    suit_of,
    without_first,
)
from card_envs.engine.deck import Deck
from card_envs.engine.intrinsics import bit_spreader, for_each, unsigned
from card_envs.engine.jit import kernel
from card_envs.engine.layout import Layout, Slot, clear, put, put_choice
from card_envs.engine.options import Option
from card_envs.engine.state import Array, Floats, GameState

CARDS, TOP_CARD, COPIES, CARD_COUNT, NUMBER, ONE_HOT = range(6)  # what is shown of a value
_SHOWN_TO = {"others": 1, "team": 2}  # bits for how the observer stands to a value's owner
# An entry says how to show one value: which of the above; where the value is in the record, and
# how far on the next seat's is; the bits of `_SHOWN_TO` that it needs; and its field in the row.
SHOWN, ENTRY_KIND, ENTRY_CELL, ENTRY_WIDTH, SEAT_WIDTH, NEEDS = range(6)
ENTRY_START, UNIT, LOW, HIGH, SIZE = range(6, 11)

# A game's cells; a seat; how the observer stands to it; a row; an offset in the row.
Target = tuple[Array, int, int, Floats, int]


class FieldEncoder:
    """Builds the layout of some of a state's values, and the kernel that writes them to a row."""

    def __init__(self, schema: Schema) -> None:
        self.layout, self._schema = Layout(), schema
        self._entries: list[tuple[int, ...]] = []

    def writer(self) -> Callable[[Target], None]:
        """The kernel that shows every value."""
        return for_each(_value_writer(self._schema.deck.cards), self._entries)

    def add_value(self, place: Place, name: str) -> None:
        field, deck = place.field, self._schema.deck
        names = tuple(deck.named(deck.kinds))
        if field.names_cards:
            may_repeat = field.kind == Kind.PILE and (deck.has_copies or field.memory)
            if may_repeat or field.kind == Kind.CARD_COUNTS:
                unit = max(deck.copies)
                high = deck.size if field.memory else unit
                self._add(COPIES, place, self.layout.counts(name, "", names, unit, high))
            else:
                self._add(CARDS, place, self.layout.cards(name, "", len(names), names))
            if field.kind == Kind.PILE:
                self._add(TOP_CARD, place, self.layout.cards(f"{name}_top", "", len(names), names))
        elif field.kind == Kind.CHOICE:
            self._add(ONE_HOT, place, self.layout.choice(name, "", len(field.names)))
        else:
            unit = max(-field.low, field.high, 1)
            slot = self.layout.number(name, "", unit, low=field.low, high=field.high)
            self._add(NUMBER, place, slot)

    def add_count(self, place: Place, name: str) -> None:
        most = 1 if place.field.kind == Kind.CARD else self._schema.deck.size
        self._add(CARD_COUNT, place, self.layout.number(f"{name}_size", "", most))

    def _add(self, shown: int, place: Place, slot: Slot) -> None:
        field, schema = place.field, self._schema
        in_record = int(field.kind), place.cell, schema.width(field), schema.seat_width(field)
        needs = 0 if shown == CARD_COUNT else _SHOWN_TO.get(field.seen_by, 0)
        in_row = slot.start, self.layout.fields[-1].unit, slot.low, slot.high, slot.size
        self._entries.append((shown, *in_record, needs, *in_row))


@functools.cache
def _value_writer(deck: int) -> Callable[[Any, Target], None]:
    kinds = count(deck)
    put_cards, in_order = bit_spreader(kinds), np.array(members(deck))

    @kernel
    def show(entry: Any, target: Target) -> None:
        """Write one value. If it is kept by seat, it is that of the target's seat."""
        cells, seat, standing, row, offset = target
        shown, kind, width = entry[SHOWN], entry[ENTRY_KIND], entry[ENTRY_WIDTH]
        cell = unsigned(entry[ENTRY_CELL] + seat * entry[SEAT_WIDTH])
        start, is_hidden = unsigned(offset + entry[ENTRY_START]), entry[NEEDS] & ~standing
        slot = Slot(start, 1 / entry[UNIT], entry[LOW], entry[HIGH], entry[SIZE])
        if is_hidden or shown in (ONE_HOT, COPIES):
            clear(row, start, slot.size)
        if is_hidden:
            return
        if shown == ONE_HOT:
            if not 0 <= cells[cell] < slot.size:
                raise IndexError("a choice is outside its range")
            row[start + cells[cell]] = 1
        elif shown >= CARD_COUNT:
            put(row, slot, cells[cell] if shown == NUMBER else size_at(cells, kind, cell, width))
        elif kind == CARD or shown == TOP_CARD:
            card = cells[cell] if kind == CARD else top_card(cells[cell:])
            put_cards(row, start, places_in(deck, (card != NO_CARD) * only(card & 63)))
        elif shown == CARDS:
            put_cards(row, start, places_in(deck, cards_at(cells, kind, cell, width)))
        elif kind == CARD_COUNTS:
            for place in range(kinds):
                put(row, slot, cells[unsigned(cell + in_order[place])], place)
        else:
            cards = cards_at(cells, kind, cell, width) & deck
            for _ in range(count(cards)):
                card, cards = first(cards), without_first(cards)
                copies = copies_at(cells, kind, cell, width, card)
                put(row, slot, copies, count(deck & before(card)))

    return show


def seen_fields(schema: Schema, has_every_seat: bool) -> tuple[Layout, Layout, Callable[..., None]]:
    """A head, a block for each seat from the observer's on, and the kernel that writes them.

    It writes every entry, so the row need not be cleared.
    """
    head, block = FieldEncoder(schema), FieldEncoder(schema)
    for place in schema.places():
        if place.owner:
            continue
        field, name = place.field, place.name + ("" if place.entry is None else f"_{place.entry}")
        public = block if field.per_seat else head
        if field.seen_by != "nobody":
            (head if field.seen_by == "owner" else public).add_value(place, name)
        if not field.is_public and field.holds_cards:
            public.add_count(place, name)
    own_seat = head.layout.choice("seat", "The observer's seat.", schema.seats)
    moving = block.layout.number("to_move", "1 if the player is to move.").start
    show_head, head_size = head.writer(), head.layout.size
    show_block, block_size = block.writer(), block.layout.size
    teams = np.array([schema.team_of(seat) for seat in range(schema.seats)])
    (to_others, to_team), seats = _SHOWN_TO.values(), schema.seats

    @kernel
    def observe(game: GameState, seat: int, row: Floats) -> None:
        cells, players = cells_of(game), seats if has_every_seat else game.players
        show_head((cells, seat, 0, row, 0))
        put_choice(row, own_seat, seats, seat)
        for step in range(players):
            player = seat + step - (players if seat + step >= players else 0)
            standing = to_others * (step > 0) | to_team * has(teams[seat], player)
            show_block((cells, player, standing, row, head_size + step * block_size))
            row[head_size + step * block_size + moving] = player == game.to_move

    return head.layout, block.layout, observe


def flattened(head: Layout, block: Layout, blocks: int) -> Layout:
    """One layout with room for every block, so that a network serves any number of players."""
    layout = head.copy()
    for step in range(blocks):
        for field in block.fields:
            layout.append(replace(field, name=f"{field.name}+{step}", start=layout.size))
    return layout


def option_fields(
    summary: Layout, options: Sequence[Option], state: np.dtype[Any]
) -> tuple[Layout, Callable[..., None]]:
    """The summary followed by the rules in force, and the hook that writes those."""
    layout, entries = summary.copy(), []
    fields: Any = state.fields
    for option in options:
        low, span = int(option.low), max(int(option.high) - int(option.low), 1)
        slot = layout.number(f"option_{option.name}", "How far above its lowest value.", span)
        cell = -1 if option.name == "players" else fields[option.name][1] // 8
        entries.append((slot.start, cell, low, span))
    table = np.array(entries, np.int64)

    def show_options(game: GameState, seat: int, row: Floats) -> None:
        cells = cells_of(game)
        for index in range(len(table)):
            entry = table[index]
            start, cell, low, span = entry[0], entry[1], entry[2], entry[3]
            row[start] = ((game.players if cell < 0 else cells[cell]) - low) / span

    return layout, show_options


def move_fields(moves: Moves, deck: Deck) -> tuple[Layout, Callable[..., None]]:
    """A move's row: which of the declared moves it is, and its card."""
    layout, cards, has_suits = Layout(), deck.cards, deck.is_standard
    layout.choice("move", ", ".join(moves.declared), len(moves.declared))
    card_at, rank, suit_at = 0, Slot(0, 1.0, 0, 0), 0
    if moves.takes_card.any():
        card_at = layout.cards("card", "Its card.", count(cards), (*deck.named(deck.kinds),)).start
    if moves.takes_card.any() and has_suits:
        rank = layout.number("number", "Ace 1 to King 13.", RANKS)
        suit_at = layout.choice("suit", "Spades, hearts, diamonds, clubs, none.", SUITS + 1).start

    @kernel
    def describe(game: Any, move: int, card: int, row: Floats) -> None:
        row[move] = 1
        if card != NO_CARD:
            row[card_at + count(cards & before(card))] = 1
        if card != NO_CARD and has_suits:
            put(row, rank, rank_of(card) + 1)
            row[suit_at + suit_of(card)] = 1

    return layout, describe
