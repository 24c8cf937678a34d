"""The record of one game of Survive!, and its action ids."""

import numpy as np

from card_envs.declaring.fields import State, card_set, number, one_card, pile, schema_of, stored
from card_envs.engine.cards import DECK, FULL_DECK
from card_envs.engine.notation import CARD_NAMES
from card_envs.engine.state import Ints
from card_envs.games.survive.options import MAX_HAND_SIZE, MAX_PLACES, MAX_PLAYERS, OPTIONS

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


class SurviveState(State):
    hands: Ints = card_set(per_seat=True, seen_by="owner")
    pools: Ints = card_set(per_seat=True)
    common: int = card_set()
    draw_pile: Ints = stored(pile(seen_by="nobody"), np.int8, sized_by="pile_size")
    pile_size: int = stored(number(0, DECK), np.int8, key=None)
    discards: int = card_set()
    cards_played: int = stored(number(0, MAX_HAND_SIZE), np.int8)
    pair_for: int = stored(one_card(memory=True), np.int8)


SCHEMA = schema_of(SurviveState, OPTIONS, FULL_DECK, MAX_PLAYERS)
STATE = SCHEMA.packed_dtype(OPTIONS, legal_words=END + 1)
