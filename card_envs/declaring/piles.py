"""The toolkit's functions for piles, `card_counts` fields and random numbers.

In a record, a pile is its size, followed by its cards from the bottom up.
"""

from card_envs.engine.cards import NO_CARD, count, first, only, only_nth
from card_envs.engine.jit import checked_kernel, hook
from card_envs.engine.state import GameState, Ints
from card_envs.engine.streams import advanced, number_below


@checked_kernel
def random_below(game: GameState, limit: int) -> int:
    """A uniformly random integer from 0 to `limit - 1`, for a `limit` of up to 2**31."""
    game.stream = advanced(game.stream)
    return number_below(game.stream, limit)


@checked_kernel
def random_card(game: GameState, cards: int) -> int:
    """A uniformly random card of a set, or NO_CARD if it is empty."""
    return first(only_nth(cards, random_below(game, count(cards)))) if cards else NO_CARD


@checked_kernel
def shuffle(game: GameState, pile: Ints, cards: int) -> None:
    """Replace a pile's cards with the set `cards`, in random order."""
    take_all(pile)
    while cards:
        card = random_card(game, cards)
        put_on_top(pile, card)
        cards &= ~only(card)


@hook
def shuffle_deck(game: GameState, pile: Ints) -> None:
    """Replace a pile's cards with the game's whole deck, with every copy, in random order."""
    raise NotImplementedError


@checked_kernel
def shuffle_pile(game: GameState, pile: Ints) -> None:
    """Put the cards that a pile has in random order."""
    for size in range(pile[0], 1, -1):
        other = 1 + random_below(game, size)
        pile[size], pile[other] = pile[other], pile[size]


@checked_kernel
def put_on_top(pile: Ints, card: int) -> None:
    """Add a card to the top of a pile."""
    if pile[0] + 1 >= len(pile):
        raise IndexError("a pile cannot hold more cards than the deck has")
    pile[0] += 1
    pile[pile[0]] = card


@checked_kernel
def top_card(pile: Ints) -> int:
    """A pile's top card, which stays there, or NO_CARD if the pile is empty."""
    return pile[pile[0]] if pile[0] else NO_CARD


@checked_kernel
def card_at(pile: Ints, depth: int) -> int:
    """The card at this depth in a pile, where the top card is 0, or NO_CARD if there is none."""
    return pile[pile[0] - depth] if 0 <= depth < pile[0] else NO_CARD


@checked_kernel
def draw(pile: Ints) -> int:
    """Remove a pile's top card, and return it. An empty pile is an error."""
    if not pile[0]:
        raise IndexError("the pile is empty")
    card, pile[pile[0]] = top_card(pile), 0  # a card left behind would outlast a redeal
    pile[0] -= 1
    return card


@checked_kernel
def draw_cards(pile: Ints, number: int) -> int:
    """Remove up to `number` cards from the top, and return them as a set, which has no copies."""
    cards = 0
    for _ in range(min(number, pile[0])):
        cards |= only(draw(pile))
    return cards


@checked_kernel
def take_all(pile: Ints) -> int:
    """Empty a pile, and return its cards as a set, which has no copies."""
    return draw_cards(pile, pile[0])


@checked_kernel
def pile_size(pile: Ints) -> int:
    """The number of cards in a pile."""
    return pile[0]


@checked_kernel
def cards_in(pile: Ints) -> int:
    """The set of a pile's cards. The pile stays as it is."""
    cards = 0
    for place in range(pile[0]):  # to a bot, each card of a hidden pile is NO_CARD
        cards |= 0 if pile[place + 1] == NO_CARD else only(pile[place + 1])
    return cards


@checked_kernel
def kinds_in(counts: Ints) -> int:
    """The set of the cards of which a `card_counts` value has at least one."""
    cards = 0
    for card in range(len(counts)):
        cards |= only(card) if counts[card] else 0
    return cards


@checked_kernel
def total_of(counts: Ints) -> int:
    """The number of cards in a `card_counts` value, counting every copy."""
    total = 0
    for card in range(len(counts)):
        total += counts[card]
    return total
