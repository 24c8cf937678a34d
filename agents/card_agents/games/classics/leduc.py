"""Leduc hold'em's `greedy` bets what its card is worth."""

from card_envs.games.leduc import CALL, FOLD, PAIR, RAISE, Leduc
from card_envs.toolkit import JACK, KING, rank_of

TEMPERATURE = 1.0  # a player who never mixes its moves gives its card away


def greedy(game: Leduc, move: int) -> float:
    rank = rank_of(game.hand[game.to_move])
    strength = PAIR if game.rounds_done and rank == rank_of(game.board) else rank
    wanted = RAISE if strength >= KING + game.rounds_done else FOLD if strength == JACK else CALL
    return -abs(move - wanted)
