"""Who won. Each function takes returns with the seats on the last axis: the highest wins."""

import numpy as np

from card_envs.engine.state import Array

LOSS, DRAW, WIN = range(3)  # what each is worth in half points
NO_WINNER = -1


def win_shares(returns: Array) -> Array:
    """Each seat's share of the win: 1 alone, 1/k among k equals, 1/players in a truncated game."""
    leads = returns == returns.max(axis=-1, keepdims=True)
    return np.asarray(leads / leads.sum(axis=-1, keepdims=True)).round(12)


def half_points(returns: Array) -> Array:
    """WIN for a win alone, DRAW for a shared one or a truncation, and otherwise LOSS."""
    shares = win_shares(returns)
    return np.asarray((shares > 0).astype(np.int64) + (shares == 1))


def edges(returns: Array) -> Array:
    """A share of the win on a scale where 1 is a win alone, and 0 a fair share."""
    players = returns.shape[-1]
    return np.asarray((win_shares(returns) * players - 1) / (players - 1)).round(10)


def winners(returns: Array) -> Array:
    """The seat that won alone, or NO_WINNER."""
    won_alone = win_shares(returns).max(axis=-1) == 1
    return np.where(won_alone, returns.argmax(axis=-1), NO_WINNER).astype(np.int8)
