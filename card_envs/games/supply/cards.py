"""What Supply's cards are worth, and what they cost."""

from card_envs.engine.cards import (
    ACES,
    CLUBS,
    DIAMONDS,
    FULL_DECK,
    HEART,
    HEARTS,
    JACKS,
    JOKERS,
    KINGS,
    QUEENS,
    RANKS,
    SPADES,
    count,
    has,
    rank_of,
    sum_of_numbers,
)
from card_envs.engine.jit import kernel
from card_envs.games.supply.state import SupplyState

MONEY, ATTACK, DEFENCE = SPADES | CLUBS, DIAMONDS, HEARTS
SPECIAL = ACES | JACKS | QUEENS | KINGS | JOKERS
_TWO_THREE_FOUR = ACES * 0b1110
STARTING_HANDS = (_TWO_THREE_FOUR & SPADES, _TWO_THREE_FOUR & CLUBS)


@kernel
def cards_in_play(game: SupplyState) -> int:
    return FULL_DECK & ~(ACES & MONEY) | (JOKERS if game.jokers else 0)


@kernel
def value(game: SupplyState, cards: int) -> int:
    """The sum of the cards' values, each in its own suit."""
    total = sum_of_numbers(cards & ~SPECIAL)
    if cards & SPECIAL:
        total += count(cards & ACES) * int(game.ace_value)
        total += count(cards & JACKS) * int(game.jack_value)
        total += count(cards & QUEENS) * int(game.queen_value)
        total += count(cards & KINGS) * int(game.king_value)
    return total


@kernel
def cost(game: SupplyState, card: int) -> int:
    return game.special_cost if has(SPECIAL, card) else rank_of(card) + 1


@kernel
def barrier_cards(game: SupplyState, seat: int, name: int) -> int:
    """The cards of the barrier whose highest card has the rank `name`."""
    return int(game.barriers[seat, name]) << RANKS * HEART


@kernel
def barrier_strength(game: SupplyState, seat: int, name: int) -> int:
    return value(game, barrier_cards(game, seat, name))
