"""Survive! as columns of numbers: see `card_envs.engine.columns.Facts`."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from card_envs.engine.cards import DECK, NO_CARD, SUITS, only
from card_envs.engine.columns import Choice, Columns, Ending, Field, adding_up, of_seats, sizes
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import Array, States
from card_envs.games.survive import rules as kernels
from card_envs.games.survive.moves import move_name
from card_envs.games.survive.options import MAX_PLACES
from card_envs.games.survive.state import COMMON, DISCARD, END, END_ACTION
from card_envs.ruleset import Ruleset

PHASES = ("first card", "more cards", "pair")
OFFERS = ("keep", "discard", *(f"place_{place}" for place in range(MAX_PLACES)), "end")
IDS_PER_OFFER = DECK
LATE_PILE = 6

# Moves that cover nothing keep their ids, with all empty places as one. The covers follow.
_COVERS = (COMMON + 1) * DECK
MOVES = (
    *(move_name(SimpleNamespace(common=0), action) for action in range(_COVERS)),
    *(
        move_name(SimpleNamespace(common=only(covered)), COMMON * DECK + card)
        for covered in range(DECK)
        for card in range(DECK)
    ),
    "end",
)

_points = adding_up(kernels.points)


def moves(counters: Any, actions: Array) -> Array:
    verb, card = np.divmod(actions, DECK)
    showing = np.array(counters["common"])
    for place in range(1, MAX_PLACES):
        showing = np.where(verb - COMMON >= place, showing & (showing - 1), showing)
    covered = sizes((showing & -showing) - 1).astype(np.int64)
    return np.select(
        [verb == END, verb < COMMON, showing == 0],
        [len(MOVES) - 1, actions, COMMON * DECK + card],
        _COVERS + covered * DECK + card,
    )


def phases(states: States) -> Array:
    return np.where(states["pair_for"] != NO_CARD, PHASES.index("pair"), states["cards_played"] > 0)


def stages(states: States) -> Array:
    """Early until half of the deck is dealt or drawn; late from the last six cards of the pile."""
    pile = states["pile_size"]
    return np.where(pile <= LATE_PILE, 2, pile <= states["ranks"] * (SUITS // 2))


def turns(field: Field, firsts: Array) -> Array:
    begun = np.cumsum(field("cards_played") == 0)
    return np.asarray(begun - begun[firsts])


def standings(states: States) -> Array:
    return _points(np.ascontiguousarray(states["pools"][:, : states["players"].max(initial=1)]))


def table_counters(rules: Ruleset, states: States) -> Columns:
    return {name: states[name] for name in ("pile_size", "cards_played", "common")}


def seat_counters(rules: Ruleset, states: States, seats: Array) -> Columns:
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


ENDINGS = {"scoreless": Ending("0-0 games", "Games that end with every pool empty.", _is_scoreless)}
CHOICES = {
    "keep": Choice("keep", _discard_it, ends_turn=True),
    "keep another": Choice("keep", _hold_it, ends_turn=True),
}
