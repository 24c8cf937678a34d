"""The observations that follow from a state's fields and the list of moves."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from card_envs.declaring.cells import CARD, cards_at, cells_of, size_at
from card_envs.declaring.fields import Kind, Place, Schema
from card_envs.declaring.moves import Moves
from card_envs.declaring.piles import top_card
from card_envs.engine.cards import (
    NO_CARD,
    RANKS,
    SUITS,
    before,
    count,
    first,
    only,
    rank_of,
    suit_of,
    without_first,
)
from card_envs.engine.intrinsics import unrolled
from card_envs.engine.jit import kernel
from card_envs.engine.layout import Layout, Slot, put
from card_envs.engine.notation import card_names
from card_envs.engine.options import Option
from card_envs.engine.state import Array, Floats, State

CARDS, TOP_CARD, CARD_COUNT, NUMBER, ONE_HOT = range(5)  # what is shown of a value
MOST_UNROLLED = 48  # values; more would take long to compile

Target = tuple[Array, int, Floats, int]  # a game's cells; a seat; a row of zeros; an offset in it


class Showing:
    """A layout, and the entries by which `show` fills it."""

    def __init__(self, schema: Schema) -> None:
        self.layout, self._schema = Layout(), schema
        self._entries: list[tuple[int, ...]] = []

    def writer(self) -> Callable[[Target], None]:
        """The kernel that shows every value."""
        if len(self._entries) <= MOST_UNROLLED:
            return unrolled(show, self._entries)
        table = np.array(self._entries, np.int64)

        @kernel
        def show_each(target: Target) -> None:
            for index in range(len(table)):
                show(table[index], target)

        return show_each

    def add_value(self, place: Place, name: str) -> None:
        field, deck = place.field, tuple(card_names(self._schema.deck))
        if field.holds_cards:
            self._add(CARDS, place, self.layout.cards(name, "", len(deck), deck))
            if field.kind == Kind.PILE:
                self._add(TOP_CARD, place, self.layout.cards(f"{name}_top", "", len(deck), deck))
        elif field.kind == Kind.CHOICE:
            self._add(ONE_HOT, place, self.layout.choice(name, "", len(field.names)))
        else:
            unit = max(-field.low, field.high, 1)
            slot = self.layout.number(name, "", unit, low=field.low, high=field.high)
            self._add(NUMBER, place, slot)

    def add_count(self, place: Place, name: str) -> None:
        most = 1 if place.field.kind == Kind.CARD else count(self._schema.deck)
        self._add(CARD_COUNT, place, self.layout.number(f"{name}_size", "", most))

    def _add(self, shown: int, place: Place, slot: Slot) -> None:
        where = int(place.field.kind), place.cell, self._schema.seat_width(place.field)
        scale = self.layout.fields[-1].unit, slot.low, slot.high
        self._entries.append((shown, *where, slot.start, *scale, self._schema.deck))


@kernel
def show(entry: Any, target: Target) -> None:
    """Write one value. If it is kept by seat, it is that of the target's seat."""
    cells, seat, row, offset = target
    shown, kind, deck = entry[0], entry[1], entry[8]
    cell, start = entry[2] + seat * entry[3], offset + entry[4]
    if shown == ONE_HOT:
        if not 0 <= cells[cell] < len(row) - start:
            raise IndexError("a choice is outside its range")
        row[start + cells[cell]] = 1
    elif shown >= CARD_COUNT:
        value = cells[cell] if shown == NUMBER else size_at(cells, kind, cell)
        put(row, Slot(start, 1 / entry[5], entry[6], entry[7]), value)
    elif kind == CARD or shown == TOP_CARD:
        card = cells[cell] if kind == CARD else top_card(cells[cell:])
        # Without a card it writes a zero over a zero, which is quicker than a branch.
        found = (card != NO_CARD) * only(card & 63) & deck
        row[start + (found != 0) * count(deck & found - 1)] = found != 0
    else:
        cards = cards_at(cells, kind, cell) & deck
        while cards:
            row[start + count(deck & before(first(cards)))] = 1
            cards = without_first(cards)


def seen_fields(schema: Schema) -> tuple[Layout, Layout, Callable[..., None]]:
    """A head, a block for each seat from the observer's on, and the kernel that writes them."""
    head, block = Showing(schema), Showing(schema)
    for place in schema.places():
        if place.owner:
            continue
        field, name = place.field, place.name + ("" if place.entry is None else f"_{place.entry}")
        public = block if field.per_seat else head
        if field.seen_by != "nobody":
            (public if field.seen_by == "all" else head).add_value(place, name)
        if field.seen_by != "all" and field.holds_cards:
            public.add_count(place, name)
    own_seat = head.layout.choice("seat", "The observer's seat.", schema.seats).start
    moving = block.layout.number("to_move", "1 if the player is to move.").start
    show_head, head_size = head.writer(), head.layout.size
    show_block, block_size = block.writer(), block.layout.size

    @kernel
    def observe(game: State, seat: int, row: Floats) -> None:
        cells = cells_of(game)
        show_head((cells, seat, row, 0))
        row[own_seat + seat] = 1
        for step in range(game.players):
            player = seat + step - (game.players if seat + step >= game.players else 0)
            show_block((cells, player, row, head_size + step * block_size))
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

    def show_options(game: State, seat: int, row: Floats) -> None:
        cells = cells_of(game)
        for index in range(len(table)):
            entry = table[index]
            start, cell, low, span = entry[0], entry[1], entry[2], entry[3]
            row[start] = ((game.players if cell < 0 else cells[cell]) - low) / span

    return layout, show_options


def move_fields(moves: Moves, deck: int) -> tuple[Layout, Callable[..., None]]:
    """A move's row: which of the declared moves it is, and its card."""
    layout = Layout()
    layout.choice("move", ", ".join(moves.declared), len(moves.declared))
    card_at, rank, suit_at = 0, Slot(0, 1.0, 0, 0), 0
    if moves.takes_card.any():
        card_at = layout.cards("card", "Its card.", count(deck), tuple(card_names(deck))).start
        rank = layout.number("number", "Ace 1 to King 13.", RANKS)
        suit_at = layout.choice("suit", "Spades, hearts, diamonds, clubs, none.", SUITS + 1).start

    @kernel
    def describe(game: Any, move: int, card: int, row: Floats) -> None:
        row[move] = 1
        if card != NO_CARD:
            row[card_at + count(deck & before(card))] = 1
            put(row, rank, rank_of(card) + 1)
            row[suit_at + suit_of(card)] = 1

    return layout, describe
