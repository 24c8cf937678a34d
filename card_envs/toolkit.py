"""The names that a user's own game is written with: see docs/toolkit.md."""

from card_envs.declaring.fields import (
    State,
    card_counts,
    card_set,
    choice,
    flag,
    number,
    one_card,
    pile,
)
from card_envs.declaring.observation_writing import put, put_cards, put_one
from card_envs.declaring.piles import (
    card_at,
    cards_in,
    draw,
    draw_cards,
    kinds_in,
    pile_size,
    put_on_top,
    random_below,
    random_card,
    shuffle,
    shuffle_deck,
    shuffle_pile,
    take_all,
    top_card,
    total_of,
)
from card_envs.declaring.redeal import redeal_cards
from card_envs.engine.cards import (
    ACE,
    ACES,
    CLUB,
    CLUBS,
    DIAMOND,
    DIAMONDS,
    FULL_DECK,
    HEART,
    HEARTS,
    JACK,
    JACKS,
    JOKERS,
    KING,
    KINGS,
    NO_CARD,
    QUEEN,
    QUEENS,
    SPADE,
    SPADES,
    count,
    first,
    has,
    last,
    only,
    rank_of,
    ranks_below,
    suit_of,
    sum_of_numbers,
    whole_rank,
    whole_suit,
    without_first,
)  # fmt: skip
from card_envs.engine.hooks import reward_of_winners
from card_envs.engine.layout import Layout
from card_envs.engine.notation import card_name, card_names
from card_envs.engine.options import Option
from card_envs.engine.reading import cards_named
from card_envs.engine.state import GAME_OVER

__all__ = [
    "ACE", "ACES", "CLUB", "CLUBS", "DIAMOND", "DIAMONDS", "FULL_DECK", "GAME_OVER", "HEART",
    "HEARTS", "JACK", "JACKS", "JOKERS", "KING", "KINGS", "NO_CARD", "QUEEN", "QUEENS", "SPADE",
    "SPADES", "Layout", "Option", "State", "card_at",
    "card_counts", "card_name", "card_names", "card_set",
    "cards_in", "cards_named", "choice", "count", "draw", "draw_cards", "first", "flag", "has",
    "kinds_in", "last", "number", "one_card", "only", "pile", "pile_size", "put", "put_cards",
    "put_on_top", "put_one", "random_below", "random_card", "rank_of", "ranks_below",
    "redeal_cards", "reward_of_winners", "shuffle", "shuffle_deck", "shuffle_pile", "suit_of",
    "sum_of_numbers", "take_all", "top_card", "total_of", "whole_rank", "whole_suit",
    "without_first",
]  # fmt: skip
