"""Spades' `greedy` bids its likely tricks, and wins each trick as cheaply as it can."""

from card_envs.games.spades import BID, Spades, above, beats, gone, winner
from card_envs.toolkit import ACES, KINGS, QUEENS, SPADES, count, has


def greedy(game: Spades, move: int, card: int) -> float:
    seat, hand = game.to_move, game.hand[game.to_move]
    if move >= BID:
        honours = count(hand & ACES) + 0.7 * count(hand & KINGS) + 0.3 * count(hand & QUEENS)
        return -abs(move - BID - max(honours + 0.7 * max(count(hand & SPADES) - 2, 0), 1))
    cost = 12 - count(above(card)) + 13 * has(SPADES, card)
    is_top = not above(card) & ~hand & ~gone(game)
    if seat == game.leader:
        return 100 * is_top - cost
    best, is_last = winner(game), (seat + 1) % 4 == game.leader
    takes_it = best != (seat + 2) % 4 and beats(card, game.trick[best])
    return takes_it * (50 + 50 * (is_top or is_last)) - cost
