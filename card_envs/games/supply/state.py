"""The record of one game of Supply, and its action ids."""

import numpy as np

from card_envs.declaring.fields import (
    MAX_NUMBER,
    State,
    card_set,
    choice,
    flag,
    number,
    pile,
    schema_of,
    stored,
)
from card_envs.engine.cards import DECK_WITH_JOKERS, FULL_DECK, JACKS, JOKERS, RANKS, count
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES
from card_envs.engine.state import Ints
from card_envs.games.supply.options import MAX_PLAYS, MAX_TURNS, OPTIONS

PHASES = ("discard", "play", "scrap", "pick", "spend", "over")
DISCARD, PLAY, SCRAP, PICK, SPEND, OVER = range(len(PHASES))

# An action id is `verb * 54 + card`. Each phase's verb has the phase's number; in `spend` it is
# `buy`. The last verb holds the rest: `break` for each rank of hearts, then three single moves.
BUY, OTHER = SPEND, SPEND + 1
SKIP, SCRAP_ROW, END = range(RANKS, RANKS + 3)
END_ACTION = OTHER * DECK_WITH_JOKERS + END
ACTIONS = END_ACTION + 1
MOVE_NAMES = (
    *(f"{verb} {card}" for verb in (*PHASES[:BUY], "buy") for card in CARD_NAMES),
    *(f"break {rank}H" for rank in RANK_NAMES),
    *("skip", "scrap row", "end"),
)


MAX_JACKS, MAX_HEALTH = count(JACKS), 1_000_000  # legal play reaches no more, under any options


class SupplyState(State):
    # `health` is the option.
    life: Ints = stored(number(-MAX_HEALTH, MAX_HEALTH, per_seat=True), np.int32, key="health")
    hands: Ints = stored(card_set(per_seat=True, seen_by="owner"), key="hand")
    known: Ints = card_set(per_seat=True, memory=True)
    deck_order: Ints = stored(
        pile(per_seat=True, seen_by="nobody"), np.int8, key="deck", sized_by="deck_cards"
    )
    deck_cards: Ints = stored(card_set(per_seat=True, seen_by="nobody"), key=None)
    discards: Ints = stored(card_set(per_seat=True), key="discard")
    # The rank of each barrier's highest card; and under that rank, the ranks of its hearts.
    barrier_names: Ints = stored(card_set(per_seat=True), np.int16, key="barriers")
    barriers: Ints = stored(card_set(per_seat=True, size=RANKS), np.int16, key=None)
    jacks: Ints = stored(number(0, MAX_JACKS, per_seat=True), np.int8)

    turn: int = stored(number(0, MAX_TURNS), np.int16)
    phase: int = stored(choice(*PHASES), np.int8)
    played: int = card_set()
    plays_left: int = stored(number(0, MAX_PLAYS), np.int8)
    money: int = number(0, MAX_NUMBER)
    attack: int = number(0, MAX_NUMBER)
    row_scrapped: bool = stored(flag(), np.bool_)
    row: int = card_set()
    supply: Ints = stored(pile(seen_by="nobody"), np.int8, sized_by="supply_size")
    supply_size: int = stored(number(0, DECK_WITH_JOKERS), np.int8, key=None)
    scrap: int = card_set()
    # If the last move shuffled a new deck: whose, and how many cards. Otherwise the size is 0.
    shuffled_seat: int = stored(number(0, 1), np.int8, key=None)
    shuffled_size: int = stored(number(0, DECK_WITH_JOKERS), np.int8, key=None)


SCHEMA = schema_of(SupplyState, OPTIONS, FULL_DECK | JOKERS, seats=2)
STATE = SCHEMA.packed_dtype(OPTIONS, legal_words=OTHER + 1)
