"""The record of one game of Supply, and its action ids."""

from typing import Annotated, Protocol

import numpy as np

from card_envs.engine.cards import DECK_WITH_JOKERS, RANKS
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES
from card_envs.engine.state import CardSet, Flag, Int8, Int16, Int64, Ints, State, state_dtype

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


class SupplyState(State, Protocol):
    legal: Annotated[Ints, np.int64, OTHER + 1]

    # By seat.
    life: Annotated[Ints, np.int32, 2]  # `health` is the option
    hands: Annotated[Ints, np.int64, 2]
    known: Annotated[Ints, np.int64, 2]
    discards: Annotated[Ints, np.int64, 2]
    deck_cards: Annotated[Ints, np.int64, 2]
    deck_order: Annotated[Ints, np.int8, (2, DECK_WITH_JOKERS)]  # top card last
    barrier_names: Annotated[Ints, np.int16, 2]  # the rank of each barrier's highest card
    barriers: Annotated[Ints, np.int16, (2, RANKS)]  # under that rank, the ranks of its hearts
    jacks: Annotated[Ints, np.int8, 2]

    turn: Int16
    phase: Int8
    played: CardSet
    plays_left: Int8
    money: Int64
    attack: Int64
    row_scrapped: Flag
    row: CardSet
    supply: Annotated[Ints, np.int8, DECK_WITH_JOKERS]  # top card last
    supply_size: Int8
    scrap: CardSet
    shuffled_seat: Int8  # if the last move shuffled a new deck: whose,
    shuffled_size: Int8  # and how many cards; otherwise 0

    jack_picks: Flag
    ace_value: Int8
    jack_value: Int8
    queen_value: Int8
    king_value: Int8
    king_heal: Int8
    special_cost: Int8
    health: Int16
    jokers: Flag
    merge_barriers: Flag
    scrap_barriers: Flag
    max_turns: Int16
    hand_size: Int8
    row_size: Int8
    plays: Int8
    bonus_health: Int8
    bonus_money: Int8


STATE = state_dtype(SupplyState)
