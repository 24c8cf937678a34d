"""Cards, and sets of cards. All bit tricks on card sets live here.

A card is `13 * suit + rank`, with ranks from 0 (Ace) to 12 (King); 52 and 53 are the jokers.
A set is an int64 with a bit for each card: signed, as uint64 mixed with a literal becomes a float.
"""

import numpy as np

from card_envs.engine.intrinsics import (
    as_word,
    bit_length,
    bits_under,
    count_ones,
    nth_one,
    trailing_zeros,
)
from card_envs.engine.jit import kernel

RANKS, SUITS, DECK, DECK_WITH_JOKERS = 13, 4, 52, 54
SPADE, HEART, DIAMOND, CLUB, NO_SUIT = range(5)
ACE, JACK, QUEEN, KING = 0, 10, 11, 12
NO_CARD = -1

SPADES, HEARTS, DIAMONDS, CLUBS = (((1 << RANKS) - 1) << RANKS * suit for suit in range(SUITS))
ACES = sum(1 << RANKS * suit for suit in range(SUITS))
JACKS, QUEENS, KINGS = ACES << JACK, ACES << QUEEN, ACES << KING
JOKERS = 0b11 << DECK
FULL_DECK = (1 << DECK) - 1

_SUIT = np.arange(64, dtype=np.int64) // RANKS
_RANK = np.arange(64, dtype=np.int64) % RANKS
# The cards whose number (Ace 1 to King 13) has the binary digit 1, 2, 4 or 8.
_ONES, _TWOS, _FOURS, _EIGHTS = (
    sum(ACES << rank for rank in range(RANKS) if (rank + 1) & digit) for digit in (1, 2, 4, 8)
)
_TOTALS = (np.arange(1 << RANKS)[:, None] >> np.arange(RANKS) & 1) @ np.arange(1, RANKS + 1)
_TOTALS = _TOTALS.astype(np.int8)  # for each set of ranks


@kernel
def suit_of(card: int) -> int:
    """A standard card's suit: SPADE, HEART, DIAMOND or CLUB, which are 0 to 3."""
    return int(_SUIT[card & 63])


@kernel
def rank_of(card: int) -> int:
    """A standard card's rank, from 0 (Ace) to 12 (King). So the rank of a 7 is 6."""
    return int(_RANK[card & 63])


@kernel
def only(card: int) -> int:
    """The set that holds just this card, which must not be NO_CARD."""
    return as_word(1 << card)


@kernel
def has(cards: int, card: int) -> bool:
    """Whether a set has this card, which must not be NO_CARD."""
    return cards >> card & 1 == 1


@kernel
def count(cards: int) -> int:
    """The number of cards in a set."""
    return count_ones(cards)


@kernel
def first(cards: int) -> int:
    """The lowest card of a set that is not empty. Within a suit, that is the lowest rank."""
    return trailing_zeros(cards)


@kernel
def last(cards: int) -> int:
    """The highest card of a set, or NO_CARD. Within a suit, that is the highest rank."""
    return bit_length(cards) - 1


@kernel
def without_first(cards: int) -> int:
    """A set without its lowest card, which is the one that `first` gives."""
    return as_word(cards & (cards - 1))


@kernel
def only_nth(cards: int, index: int) -> int:
    """The set that holds the card at `index`, counting up from 0; empty if there is none."""
    return nth_one(cards, index)


@kernel
def places_in(deck: int, cards: int) -> int:
    """A set with its cards numbered by their places in a deck, which may lack some cards."""
    return as_word(bits_under(cards, deck))


@kernel
def before(card: int) -> int:
    """Every card that comes before this one in the deck's order."""
    return as_word(only(card) - 1)


@kernel
def whole_suit(suit: int) -> int:
    """The set of the 13 cards of a suit."""
    return SPADES << RANKS * suit


@kernel
def whole_rank(rank: int) -> int:
    """The set of the four cards of a rank, where the Ace is 0."""
    return ACES << rank


@kernel
def ranks_in(cards: int, suit: int) -> int:
    """One suit of a set, as a set of ranks."""
    return cards >> RANKS * suit & SPADES


@kernel
def ranks_below(rank: int) -> int:
    """The cards of every suit whose rank is strictly lower."""
    return ACES * before(rank)


@kernel
def top_number(cards: int, suit: int) -> int:
    """The number (Ace 1 to King 13) of a set's highest card in one suit, or 0."""
    return bit_length(ranks_in(cards, suit))


@kernel
def below_in_suit(cards: int) -> int:
    """The cards that some card of this set outranks in its own suit."""
    below = cards >> 1 & ranks_below(RANKS - 1)
    below |= below >> 1 & ranks_below(RANKS - 1)
    below |= below >> 2 & ranks_below(RANKS - 2)
    below |= below >> 4 & ranks_below(RANKS - 4)
    return below | below >> 8 & ranks_below(RANKS - 8)


@kernel
def above_in_suit(cards: int) -> int:
    """The cards that outrank some card of this set in its own suit."""
    above = (cards & ranks_below(RANKS - 1)) << 1
    above |= (above & ranks_below(RANKS - 1)) << 1
    above |= (above & ranks_below(RANKS - 2)) << 2
    above |= (above & ranks_below(RANKS - 4)) << 4
    return above | (above & ranks_below(RANKS - 8)) << 8


@kernel
def suit_total(cards: int, suit: int) -> int:
    """The sum of the numbers of a set's cards in one suit."""
    return int(_TOTALS[ranks_in(cards, suit)])


@kernel
def sum_of_numbers(cards: int) -> int:
    """The total of a set's cards: Ace 1, numbers at face value, Jack 11, Queen 12, King 13."""
    low = count(cards & _ONES) + 2 * count(cards & _TWOS)
    return low + 4 * count(cards & _FOURS) + 8 * count(cards & _EIGHTS)
