"""The observations that follow from a state's fields and the list of moves."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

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
from card_envs.engine.jit import kernel
from card_envs.engine.layout import Layout, Slot, put
from card_envs.engine.notation import card_names
from card_envs.engine.state import Array, Floats, State
from card_envs.own_games.cells import cards_at, cells_of
from card_envs.own_games.fields import Kind, Place, Schema
from card_envs.own_games.moves import Moves
from card_envs.own_games.piles import top_card

CARDS, TOP_CARD, CARD_COUNT, NUMBER, ONE_HOT = range(5)  # what is shown of a value


class Showing:
    """A layout, and the table by which `show` fills it."""

    def __init__(self, schema: Schema) -> None:
        self.layout, self._schema = Layout(), schema
        self._rows: list[tuple[int, ...]] = []

    @property
    def table(self) -> Array:
        return np.array(self._rows, np.int64).reshape(-1, 8)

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
        where = place.field.kind, place.cell, self._schema.seat_width(place.field)
        self._rows.append((shown, *where, slot.start, self.layout.fields[-1].unit, *slot[2:]))


@kernel
def show(cells: Array, seat: int, table: Array, deck: int, row: Floats, offset: int) -> None:
    """Write the values of a table into a row of zeros. Those kept by seat are `seat`'s."""
    for index in range(len(table)):
        shown, kind, start = table[index, 0], table[index, 1], offset + table[index, 4]
        cell = table[index, 2] + seat * table[index, 3]
        if shown == ONE_HOT:
            if not 0 <= cells[cell] < len(row) - start:
                raise IndexError("a choice is outside its range")
            row[start + cells[cell]] = 1
        elif shown >= CARD_COUNT:
            value = cells[cell] if shown == NUMBER else count(cards_at(cells, kind, cell))
            put(row, Slot(start, 1 / table[index, 5], table[index, 6], table[index, 7]), value)
        else:
            cards = cards_at(cells, kind, cell) & deck
            if shown == TOP_CARD and cards:
                cards &= only(top_card(cells[cell:]))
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
    head_table, head_size, deck = head.table, head.layout.size, schema.deck
    block_table, block_size = block.table, block.layout.size

    @kernel
    def observe(game: State, seat: int, row: Floats) -> None:
        cells = cells_of(game)
        show(cells, seat, head_table, deck, row, 0)
        row[own_seat + seat] = 1
        for step in range(game.players):
            player = seat + step - (game.players if seat + step >= game.players else 0)
            show(cells, player, block_table, deck, row, head_size + step * block_size)
            row[head_size + step * block_size + moving] = player == game.to_move

    return head.layout, block.layout, observe


def flattened(head: Layout, block: Layout, blocks: int) -> Layout:
    """One layout with room for every block, so that a network serves any number of players."""
    layout = head.copy()
    for step in range(blocks):
        for field in block.fields:
            layout.append(replace(field, name=f"{field.name}+{step}", start=layout.size))
    return layout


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
