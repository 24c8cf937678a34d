"""The "moves" encoding: a summary of the position, then a row of features for each legal move.

Version 2 of each part starts with all the fields of version 1, and adds its own after them.
"""

from card_envs.engine import hooks
from card_envs.engine.jit import entry_point, hook, kernel
from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array, Floats, GameState, States


@hook
def summarise(game: GameState, seat: int, row: Floats) -> None:
    """Write the summary with which the observation starts."""
    raise NotImplementedError


@hook
def describe_move(game: GameState, action: int, row: Floats) -> None:
    """Write one legal move's row."""
    raise NotImplementedError


@hook
def extend_summary(game: GameState, seat: int, row: Floats) -> None:
    """Write what version 2 adds to the summary."""


@hook
def extend_move(game: GameState, action: int, row: Floats) -> None:
    """Write what version 2 adds to a move's row."""


@kernel
def write_summary(game: GameState, version: int, row: Floats) -> None:
    """The mover's summary."""
    summarise(game, game.to_move, row)
    if version > 1:
        extend_summary(game, game.to_move, row)


@kernel
def write_move(game: GameState, action: int, version: int, row: Floats) -> None:
    describe_move(game, action, row)
    if version > 1:
        extend_move(game, action, row)


def observe(
    encoding: Encoding, states: States, rows: Array, seats: Array, observed: Floats, masks: Floats
) -> None:
    observe_moves(states, rows, seats, observed, masks, encoding.head.size)
    if encoding.version > 1:
        extend_observations(states, rows, seats, observed, encoding.head.size, encoding.block.size)


@entry_point
def observe_moves(
    states: States, rows: Array, seats: Array, observations: Floats, masks: Floats, head: int
) -> None:
    """`head` is the size of the summary; a row for each entry of the mask follows it."""
    width = (observations.shape[1] - head) // masks.shape[1]
    for index in range(len(rows)):
        game, observation = states[rows[index]], observations[index]
        summarise(game, seats[index], observation)
        moves = hooks.count_legal(game) if seats[index] == game.to_move else 0
        action = hooks.NO_ACTION
        for move in range(moves):
            action = hooks.next_legal(game, action)
            describe_move(game, action, observation[head + move * width :])
        observation[head + moves * width :] = 0
        masks[index, :moves] = 1
        masks[index, moves:] = 0


@entry_point
def extend_observations(
    states: States, rows: Array, seats: Array, observations: Floats, head: int, width: int
) -> None:
    for index in range(len(rows)):
        game, observation = states[rows[index]], observations[index]
        extend_summary(game, seats[index], observation)
        action = hooks.NO_ACTION
        for move in range(hooks.count_legal(game) if seats[index] == game.to_move else 0):
            action = hooks.next_legal(game, action)
            extend_move(game, action, observation[head + move * width :])
