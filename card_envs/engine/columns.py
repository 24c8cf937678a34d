"""What an analysis may ask of a game, for many records at once. Not public interface.

Each game's `columns` module answers, and takes the rules that it needs from the game's own kernels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from card_envs.engine.cards import DECK_WITH_JOKERS, only
from card_envs.engine.options import Options
from card_envs.engine.state import Array, States

STAGES = ("early", "middle", "late")
_BITS = 14  # a set's sum is looked up in four parts of this size

Columns = dict[str, Array]
FieldReader = Callable[[str], Array]  # gives one field of many records, by its name


@dataclass(frozen=True)
class Ending:
    """A way for a game to end with no winner."""

    title: str
    meaning: str
    applies: Callable[[States], Array]


@dataclass(frozen=True)
class Choice:
    """A kind of move that can be valued, by forcing it and then forcing another in its place."""

    verb: str
    # (states, a legal action of the verb, the action made) -> the other move, or NO_ACTION
    instead: Callable[[States, Array, Array], Array]
    ends_turn: bool  # so that no later move of the turn adds to the value


class ColumnSource(Protocol):
    PHASES: tuple[str, ...]
    OFFERS: tuple[str, ...]  # a name for each word of a record's `legal`
    IDS_PER_OFFER: int
    AMOUNTS: dict[str, str]  # a phrase for each seat counter that can be averaged: "{0} points"
    ENDINGS: dict[str, Ending]
    CHOICES: dict[str, Choice]  # the first is the usual way to get a card

    def phases(self, states: States) -> Array:
        """Indices into PHASES."""

    def stages(self, states: States) -> Array:
        """Indices into STAGES."""

    def turns(self, field: FieldReader, firsts: Array) -> Array:
        """Finished turns, for whole games in order. `firsts` has each record's game's first row."""

    def standings(self, states: States) -> Array:
        """A number for each seat, in shape (records, players). The highest leads."""

    def table_counters(self, rules: Options, states: States) -> Columns:
        """Public numbers that belong to no seat."""

    def seat_counters(self, rules: Options, states: States, seats: Array) -> Columns:
        """Public numbers of one seat in each record."""


def adding_up(worth: Callable[[int], int]) -> Callable[[Array], Array]:
    """A kernel that sums over one set of cards, as a function of an array of sets."""
    by_card = np.array([worth(only(card)) for card in range(DECK_WITH_JOKERS)] + [0, 0])
    subsets = np.arange(1 << _BITS) >> np.arange(_BITS)[:, None] & 1
    tables = (by_card.reshape(-1, _BITS) @ subsets).astype(np.int16)

    def add_up(sets: Array) -> Array:
        total = np.zeros(sets.shape, np.int16)
        for place, table in enumerate(tables):
            total += table.take(sets >> _BITS * place & len(table) - 1)
        return total

    return add_up


def sizes(sets: Array) -> Array:
    """How many cards each set holds."""
    return np.bitwise_count(sets).astype(np.int8)


def of_seats(by_seat: Array, seats: Array) -> Array:
    """One seat's entry of each row."""
    if by_seat.shape[1] == 2:  # far quicker than indexing
        return np.where(seats, by_seat[:, 1], by_seat[:, 0])
    return np.asarray(by_seat[np.arange(len(seats)), seats])
