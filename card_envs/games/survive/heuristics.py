"""Ways to size up a Survive! position, shared by the "moves" encoding and the bots."""

from card_envs.engine.cards import (
    SUITS,
    above_in_suit,
    count,
    suit_total,
    top_number,
)
from card_envs.engine.jit import kernel
from card_envs.games.survive.rules import next_seat, points, supported_by
from card_envs.games.survive.state import SurviveState


@kernel
def exposure(pool: int, common: int) -> tuple[int, int]:
    """The most points that a pool can lose to one cover, and to two."""
    # Covering a suit's highest card leaves the showing cards that it supported.
    second_best = common & supported_by(common)
    third_best = common & supported_by(second_best)
    standing = pool & supported_by(common)
    lost_to_one, lost_to_two = (
        standing & ~supported_by(second_best),
        standing & ~supported_by(third_best),
    )
    worst = second = whole = 0
    for suit in range(SUITS):
        loss = suit_total(lost_to_one, suit)
        worst, second = max(worst, loss), max(second, min(worst, loss))
        whole = max(whole, suit_total(lost_to_two, suit))
    return worst, max(worst + second, whole)


@kernel
def supporters(cards: int, among: int) -> int:
    """How many of `among` would support some of these cards: the covers needed to leave none."""
    return count(among & above_in_suit(cards))


@kernel
def potential(hand: int, common: int) -> int:
    """The points that a hand could keep in one turn, if it may show its best card of each suit."""
    keepable = supported_by(common)
    return points(hand & (keepable | supported_by(hand)))


@kernel
def strength(hand: int) -> int:
    """The sum of the hand's highest number in each suit: how much support it can give."""
    total = 0
    for suit in range(SUITS):
        total += top_number(hand, suit)
    return total


@kernel
def leading_rival(game: SurviveState, seat: int, supported: int) -> int:
    """The other seat with the most supported points; among equals, the next to move."""
    leader = rival = next_seat(game, seat)
    for _ in range(game.players - 2):
        rival = next_seat(game, rival)
        if points(game.pools[rival] & supported) > points(game.pools[leader] & supported):
            leader = rival
    return leader


@kernel
def turns_to_spare(game: SurviveState, seat: int, held: int) -> int:
    """How many turns a seat outlasts every rival by, if all now play one card a turn.

    `held` is the seat's hand size at the end of this turn. Above 0, it has the last move.
    """
    draws, early_draws = divmod(game.pile_size, game.players)
    longest, rival = 0, seat
    for order in range(game.players - 1):
        rival = next_seat(game, rival)
        longest = max(longest, count(game.hands[rival]) + draws + (order < early_draws))
    return held + draws - longest + 1


@kernel
def best_of(cards: int) -> int:
    """The most points that one of these cards is worth."""
    best = 0
    for suit in range(SUITS):
        best = max(best, top_number(cards, suit))
    return best
