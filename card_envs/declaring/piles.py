"""Piles, counts and chance, for a user's functions.

A pile is its size, then its cards from the bottom up. Counts say how many there are of each card.
"""

from card_envs.engine.cards import NO_CARD, count, first, only, only_nth
from card_envs.engine.jit import checked_kernel, hook
from card_envs.engine.state import GameState, Ints
from card_envs.engine.streams import advanced, number_below


@checked_kernel
def random_below(game: GameState, limit: int) -> int:
    """One of 0 to `limit - 1`, from the game's own random numbers."""
    game.stream = advanced(game.stream)
    return number_below(game.stream, limit)


@checked_kernel
def random_card(game: GameState, cards: int) -> int:
    """Any card of a set, or NO_CARD if it is empty."""
    return first(only_nth(cards, random_below(game, count(cards)))) if cards else NO_CARD


@checked_kernel
def shuffle(game: GameState, pile: Ints, cards: int) -> None:
    """Make the pile hold these cards and no others, in random order."""
    take_all(pile)
    while cards:
        card = random_card(game, cards)
        put_on_top(pile, card)
        cards &= ~only(card)


@hook
def shuffle_deck(game: GameState, pile: Ints) -> None:
    """Make the pile hold the game's whole deck, with every copy, in random order."""
    raise NotImplementedError


@checked_kernel
def shuffle_pile(game: GameState, pile: Ints) -> None:
    """Put the cards that a pile has in random order."""
    for size in range(pile[0], 1, -1):
        other = 1 + random_below(game, size)
        pile[size], pile[other] = pile[other], pile[size]


@checked_kernel
def put_on_top(pile: Ints, card: int) -> None:
    if pile[0] + 1 >= len(pile):
        raise IndexError("a pile cannot hold more cards than the deck has")
    pile[0] += 1
    pile[pile[0]] = card


@checked_kernel
def top_card(pile: Ints) -> int:
    return pile[pile[0]] if pile[0] else NO_CARD


@checked_kernel
def card_at(pile: Ints, depth: int) -> int:
    """The card that lies under `depth` others, or NO_CARD."""
    return pile[pile[0] - depth] if 0 <= depth < pile[0] else NO_CARD


@checked_kernel
def draw(pile: Ints) -> int:
    """Take the top card."""
    if not pile[0]:
        raise IndexError("the pile is empty")
    card, pile[pile[0]] = top_card(pile), 0  # a card left behind would outlast a redeal
    pile[0] -= 1
    return card


@checked_kernel
def draw_cards(pile: Ints, number: int) -> int:
    """Take up to `number` cards from the top, as a set."""
    cards = 0
    for _ in range(min(number, pile[0])):
        cards |= only(draw(pile))
    return cards


@checked_kernel
def take_all(pile: Ints) -> int:
    return draw_cards(pile, pile[0])


@checked_kernel
def pile_size(pile: Ints) -> int:
    return pile[0]


@checked_kernel
def cards_in(pile: Ints) -> int:
    cards = 0
    for place in range(pile[0]):
        cards |= 0 if pile[place + 1] == NO_CARD else only(pile[place + 1])  # a bot's is blank
    return cards


@checked_kernel
def kinds_in(counts: Ints) -> int:
    """The set of the cards of which there is at least one."""
    cards = 0
    for card in range(len(counts)):
        cards |= only(card) if counts[card] else 0
    return cards


@checked_kernel
def total_of(counts: Ints) -> int:
    total = 0
    for card in range(len(counts)):
        total += counts[card]
    return total
