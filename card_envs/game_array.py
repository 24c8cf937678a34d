"""Arrays of game records, as the rest of the suite uses them from Python. Not public interface."""

from typing import Any

import numpy as np

from card_envs.engine import loops
from card_envs.engine.game import Record
from card_envs.engine.layout import Encoding
from card_envs.engine.state import GAME_OVER, Array, States
from card_envs.engine.threads import split_rows, threads_worth_using
from card_envs.errors import CardEnvsError, IllegalMoveError
from card_envs.ruleset import Ruleset

MAX_BATCH = 2**24


def record(states: States, row: int) -> Record:
    """One game's record, with fields as attributes. Writing to it writes to `states`."""
    return states.view(np.recarray)[row]


def new_games(rules: Ruleset, seeds: Array) -> States:
    states = rules.blank_states(len(seeds))
    loops.deal(states, np.arange(len(seeds)), seeds)
    return states


def to_move(states: States) -> Array:
    """The seat to move in each game, or GAME_OVER."""
    return states["to_move"].astype(np.int64)


def returns(rules: Ruleset, states: States, rows: Array) -> Array:
    rewards = np.empty((len(rows), rules.players))
    loops.write_rewards(states, rows, rewards)
    return rewards


def observe(
    encoding: Encoding, states: States, rows: Array, seats: Array, threads: int = 1
) -> tuple[Array, Array]:
    """Fresh observations and masks. The mask of a seat that is not to move is all false."""
    observations = np.empty((len(rows), encoding.size), np.float32)
    masks = np.empty((len(rows), encoding.actions), np.bool_)
    if threads == 1:
        observe_into(encoding, states, rows, seats, observations, masks)
        return observations, masks

    def write(start: int, stop: int) -> None:
        own = slice(start, stop)
        observe_into(encoding, states, rows[own], seats[own], observations[own], masks[own])

    split_rows(write, len(rows), threads_worth_using(len(rows), threads))
    return observations, masks


def observe_into(
    encoding: Encoding, states: States, rows: Array, seats: Array, observations: Array, masks: Array
) -> None:
    if encoding.by_index:
        loops.observe_moves(states, rows, seats, observations, masks, encoding.head.size)
    else:
        loops.observe_cards(states, rows, seats, observations, masks)


def legal_moves(rules: Ruleset, states: States, row: int) -> dict[str, int]:
    """The action id of each legal move by its name, in order of id."""
    game = record(states, row)
    ids = np.empty(rules.encoding("moves").actions, np.int64)
    indices = np.arange(len(ids))
    loops.check_actions(states, np.full(len(ids), row), indices, True, ids)
    return {rules.game.move_name(game, action): action for action in ids[ids >= 0].tolist()}


def as_actions(actions: Any, size: int) -> Array:
    """A user's actions as an int64 array with one for each game."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise CardEnvsError(f"actions must be an array of whole numbers: {error}") from None
    if array.dtype.kind not in "iu":
        raise CardEnvsError(f"actions must be whole numbers, not of type {array.dtype}")
    if array.shape != (size,):
        raise CardEnvsError(f"actions must have shape ({size},), one a game, not {array.shape}")
    return np.require(array, np.int64, ["C", "W"]) if _needs_copy(array) else array


def _needs_copy(array: Array) -> bool:
    # Any other kind of array would make numba compile again.
    return not (array.dtype == np.int64 and array.flags.carray)


def legal_ids(
    rules: Ruleset, encoding: Encoding, states: States, rows: Array, actions: Any
) -> Array:
    """The action ids for a user's actions in `rows`, all of which must be legal."""
    actions = as_actions(actions, len(rows))
    ids = np.empty(len(rows), np.int64)
    illegal = loops.check_actions(states, rows, actions, encoding.by_index, ids)
    if illegal != loops.ALL_LEGAL:
        raise illegal_action(rules, encoding, states, int(rows[illegal]), int(actions[illegal]))
    return ids


def illegal_action(
    rules: Ruleset, encoding: Encoding, states: States, row: int, action: int
) -> IllegalMoveError:
    """The error that names the game, the action and the legal ones."""
    game = record(states, row)
    where = rules.game.title + (f" game {row}" if len(states) > 1 else "")
    if game.to_move == GAME_OVER:
        return IllegalMoveError(f"{where} is over, so action {action} is not legal")
    moves = legal_moves(rules, states, row)
    numbers = range(len(moves)) if encoding.by_index else moves.values()
    legal = ", ".join(f"{number} ({name})" for number, name in zip(numbers, moves, strict=True))
    if not 0 <= action < encoding.actions:
        problem = f"action {action} is out of range (0 to {encoding.actions - 1})"
    elif encoding.by_index:
        problem = f"action {action} is not legal"
    else:
        problem = f"action {action} ({rules.game.move_name(game, action)}) is not legal"
    return IllegalMoveError(f"{problem} in {where}. The action mask allows: {legal}")
