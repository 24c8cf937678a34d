"""Kernels over a single game, so that a move costs one compiled call and a look another."""

from card_envs.engine import hooks
from card_envs.engine.jit import entry_point
from card_envs.engine.loops import action_id
from card_envs.engine.state import GAME_OVER, Floats, GameState, States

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
