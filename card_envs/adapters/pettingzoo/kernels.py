"""Kernels over a single game, so that a move costs one compiled call and a look another."""

from typing import Any

import numpy as np

from card_envs.engine import hooks
from card_envs.engine.jit import entry_point, exact_version
from card_envs.engine.loops import action_id
from card_envs.engine.state import GAME_OVER, Floats, GameState, States, copy_states

ILLEGAL = GAME_OVER - 1


@entry_point
def try_move(states: States, action: int, by_index: bool) -> int:
    """Make a move if it is legal. Return the next seat to move, GAME_OVER or ILLEGAL."""
    game: GameState = states[0]
    move = action_id(game, action, by_index)
    if move == hooks.NO_ACTION:
        return ILLEGAL
    hooks.play(game, move)
    return game.to_move


@entry_point
def observe_cards(states: States, seat: int, observation: Floats, mask: Floats) -> None:
    """Write a seat's observation, and the mask of the seat to move."""
    hooks.observe(states[0], seat, observation)
    hooks.write_mask(states[0], mask)


class DirectCalls:
    """Both kernels for one type of state, without numba's dispatch on the arguments' types.

    Dispatch is half the cost of a call. Nothing checks the types in its place.
    """

    def __init__(self, states: States) -> None:
        self._example = copy_states(states)
        observation, mask = np.empty(1, np.float32), np.empty(1, np.int8)
        self.try_move = exact_version(try_move, states, 0, False)
        self.observe_cards = exact_version(observe_cards, states, 0, observation, mask)

    def __reduce__(self) -> tuple[Any, ...]:
        return DirectCalls, (self._example,)
