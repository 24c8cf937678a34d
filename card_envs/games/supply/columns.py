"""Supply as columns of numbers: see `card_envs.engine.columns.ColumnSource`."""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import cast

import numpy as np

from card_envs.engine.cards import DECK_WITH_JOKERS, HEART, RANKS, before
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
from card_envs.games.supply.cards import ATTACK, DEFENCE, MONEY, value
from card_envs.games.supply.state import (
    END_ACTION,
    OTHER,
    OVER,
    SCRAP_ROW,
    SKIP,
    SupplyState,
)
from card_envs.games.supply.state import PHASES as ALL_PHASES

PHASES: tuple[str, ...] = ALL_PHASES[:OVER]
OFFERS: tuple[str, ...] = ("discard", "play", "scrap", "pick", "buy", "other")
IDS_PER_OFFER = DECK_WITH_JOKERS
STAGE_STARTS = (4, 12)

_SKIP_ACTION, _SCRAP_ROW_ACTION = (OTHER * IDS_PER_OFFER + move for move in (SKIP, SCRAP_ROW))


def phases(states: States) -> Array:
    return states["phase"]


def stages(states: States) -> Array:
    return np.digitize(states["turn"], STAGE_STARTS)


def turns(field: FieldReader, firsts: Array) -> Array:
    return field("turn")


def standings(states: States) -> Array:
    return states["life"]


def table_counters(rules: Options, states: States) -> Columns:
    pools = {name: states[name].astype(np.int16) for name in ("money", "attack")}
    return pools | {name: states[name] for name in ("plays_left", "supply_size", "row")}


def seat_counters(rules: Options, states: States, seats: Array) -> Columns:
    hands, decks, discards = (
        of_seats(states[name], seats) for name in ("hands", "deck_cards", "discards")
    )
    ranks = np.bitwise_or.reduce(np.ascontiguousarray(states["barriers"].T)).T
    wall = of_seats(ranks, seats).astype(np.int64) << RANKS * HEART
    # The blow that ends a game leaves its cards in play, and the turn's number as it was.
    played = np.where(states["turn"] % 2 == seats, states["played"], 0)
    owned, worth = hands | decks | discards | played | wall, _values(rules)
    return {
        "health": of_seats(states["life"], seats),
        "hand_size": sizes(hands),
        "cards_owned": sizes(owned),
        "money_owned": worth(owned & MONEY),
        "attack_owned": worth(owned & ATTACK),
        "defence_owned": worth(owned & DEFENCE),
        "barriers": sizes(of_seats(states["barrier_names"], seats)),
        "barrier_strength": worth(wall),
    }


@functools.lru_cache(maxsize=64)
def _values(rules: Options) -> Callable[[Array], Array]:
    return adding_up(functools.partial(value, cast(SupplyState, SimpleNamespace(**rules))))


def _buy_nothing(states: States, buys: Array, made: Array) -> Array:
    """Only once no barrier is left to break, or ending the turn would waste the attack."""
    return np.where(states["legal"][:, OTHER] & before(SKIP), NO_ACTION, END_ACTION)


def _skip(states: States, scraps: Array, made: Array) -> Array:
    return np.full(len(states), _SKIP_ACTION)


def _leave_the_row(states: States, scraps: Array, made: Array) -> Array:
    """Only where the agent wants nothing from the row as it stands."""
    return np.where(np.isin(made, (_SCRAP_ROW_ACTION, END_ACTION)), END_ACTION, NO_ACTION)


AMOUNTS = {
    "health": "{0} health",
    "money_owned": "{0} points of money cards",
    "attack_owned": "{0} points of attack cards",
    "defence_owned": "{0} points of defence cards",
    "barrier_strength": "{0} points of barriers",
}
ENDINGS = {
    "stalls": Ending(
        "Stalls", "Games stopped by the turn limit.", lambda states: states["truncated"]
    )
}
CHOICES = {
    "buy": Choice("buy", _buy_nothing, ends_turn=True),
    "scrap": Choice("scrap", _skip, ends_turn=False),
    "scrap row": Choice("scrap row", _leave_the_row, ends_turn=False),
}
