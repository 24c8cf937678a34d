"""Survive! as columns of numbers: see `card_envs.engine.columns.ColumnSource`."""

import numpy as np

from card_envs.engine.cards import DECK, NO_CARD, SUITS
from card_envs.engine.columns import (
    Choice,
    Columns,
    Ending,
    FieldReader,
    adding_up,
    of_seats,
    sizes,
)
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.options import Options
from card_envs.engine.state import Array, States
from card_envs.games.survive.options import MAX_PLACES
from card_envs.games.survive.rules import points
from card_envs.games.survive.state import DISCARD, END, END_ACTION

PHASES: tuple[str, ...] = ("first card", "more cards", "pair")
OFFERS: tuple[str, ...] = (
    "keep",
    "discard",
    *(f"place_{place}" for place in range(MAX_PLACES)),
    "end",
)
IDS_PER_OFFER = DECK
LATE_PILE = 6

_points = adding_up(points)


def phases(states: States) -> Array:
    return np.where(states["pair_for"] != NO_CARD, PHASES.index("pair"), states["cards_played"] > 0)


def stages(states: States) -> Array:
    """Early until half of the deck is dealt or drawn; late from the last six cards of the pile."""
    pile = states["pile_size"]
    return np.where(pile <= LATE_PILE, 2, pile <= states["ranks"] * (SUITS // 2))


def turns(field: FieldReader, firsts: Array) -> Array:
    begun = np.cumsum(field("cards_played") == 0)
    return np.asarray(begun - begun[firsts])


def standings(states: States) -> Array:
    return _points(np.ascontiguousarray(states["pools"][:, : states["players"].max(initial=1)]))


def table_counters(rules: Options, states: States) -> Columns:
    return {name: states[name] for name in ("pile_size", "cards_played", "common")}


def seat_counters(rules: Options, states: States, seats: Array) -> Columns:
    pools = of_seats(states["pools"], seats)
    return {
        "points": _points(pools),
        "pool_size": sizes(pools),
        "hand_size": sizes(of_seats(states["hands"], seats)),
    }


def _is_scoreless(states: States) -> Array:
    return np.asarray(standings(states).max(axis=1) == 0)


def _discard_it(states: States, keeps: Array, made: Array) -> Array:
    return np.where(states["cards_played"] == 0, DISCARD * DECK + keeps % DECK, NO_ACTION)


def _hold_it(states: States, keeps: Array, made: Array) -> Array:
    return np.where(states["legal"][:, END] != 0, END_ACTION, NO_ACTION)


AMOUNTS = {"points": "{0} points", "hand_size": "{0} cards in hand"}
ENDINGS = {"scoreless": Ending("0-0 games", "Games that end with every pool empty.", _is_scoreless)}
CHOICES = {
    "keep": Choice("keep", _discard_it, ends_turn=True),
    "keep another": Choice("keep", _hold_it, ends_turn=True),
}
