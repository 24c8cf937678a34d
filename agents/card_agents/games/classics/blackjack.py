"""Blackjack's `greedy` plays as the dealer does."""

from card_envs.games.blackjack import DEALER_STANDS, HIT, Blackjack


def greedy(game: Blackjack, move: int) -> float:
    return (move == HIT) == (game.total[0] < DEALER_STANDS)
