"""Hearts' `greedy` avoids the trick at hand, and sheds its most dangerous cards."""

from card_envs.games.hearts import PASS, QUEEN_OF_SPADES, Hearts, above, gone, points_in, winner
from card_envs.toolkit import SPADES, count, has, only, suit_of


def greedy(game: Hearts, move: int, card: int) -> float:
    height, points = 12 - count(above(card)), points_in(only(card))
    draws_the_queen = has(SPADES, card) and not above(card) & QUEEN_OF_SPADES
    danger = height + 2 * points + 20 * (draws_the_queen and not gone(game) & QUEEN_OF_SPADES)
    if move == PASS:
        return danger
    if game.to_move == game.leader:
        return -danger
    best = game.trick[winner(game)]
    if suit_of(card) != suit_of(best) or not has(above(best), card):
        return 100 + danger
    is_last = (game.to_move + 1) % 4 == game.leader
    return (height if is_last else -height) - 2 * points
