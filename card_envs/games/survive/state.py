"""The record of one game of Survive!, and its action ids."""

from typing import Annotated, Protocol

import numpy as np

from card_envs.engine.cards import DECK
from card_envs.engine.notation import CARD_NAMES
from card_envs.engine.state import CardSet, Flag, Int8, Ints, State, state_dtype
from card_envs.games.survive.options import MAX_PLACES, MAX_PLAYERS

# An action id is `verb * 52 + card`. COMMON + n plays to place n: the showing cards fill the
# places in the deck's order, and the place after the last of them is the empty one.
KEEP, DISCARD, COMMON = range(3)
END = COMMON + MAX_PLACES
END_ACTION = END * DECK
ACTIONS = END_ACTION + 1

# A move that covers nothing is named by its id, with all empty places as one. The covers follow.
_CARDS = CARD_NAMES[:DECK]
MOVE_NAMES = (
    *(f"{verb} {card}" for verb in ("keep", "discard", "common") for card in _CARDS),
    *(f"common {card} over {covered}" for covered in _CARDS for card in _CARDS),
    "end",
)


class SurviveState(State, Protocol):
    legal: Annotated[Ints, np.int64, END + 1]
    hands: Annotated[Ints, np.int64, MAX_PLAYERS]
    pools: Annotated[Ints, np.int64, MAX_PLAYERS]
    common: CardSet
    discards: CardSet
    draw_pile: Annotated[Ints, np.int8, DECK]  # top card last
    pile_size: Int8
    cards_played: Int8
    pair_for: Int8

    one_card_per_turn: Flag
    pair_to_change: Flag
    one_per_suit: Flag
    cover_same_suit: Flag
    hand_size: Int8
    common_places: Int8
    ranks: Int8


STATE = state_dtype(SurviveState)
