"""The loops of `Batch`. Each works on the games from `start` up to `stop`, for one thread."""

from card_envs.engine import hooks
from card_envs.engine.intrinsics import prefetch, unsigned
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.loops import action_id
from card_envs.engine.state import Array, Floats, States
from card_envs.engine.streams import advanced, scrambled

GAMES_AT_A_TIME = 16


@kernel
def following_seed(seed: int) -> int:
    """The seed of the game that takes a finished one's place."""
    return scrambled(advanced(seed))


@entry_point
def advance_seeds(seeds: Array, rows: Array) -> None:
    for row in rows:
        seeds[row] = following_seed(seeds[row])


@entry_point
def random_actions(
    states: States, start: int, stop: int, streams: Array, by_index: bool, actions: Array
) -> None:
    for row in range(unsigned(start), stop):
        streams[row] = advanced(streams[row])
        choice = hooks.random_index(states[row], streams[row])
        actions[row] = choice if by_index else hooks.nth_legal(states[row], choice)


@entry_point
def check(
    states: States, start: int, stop: int, actions: Array, by_index: bool, action_ids: Array
) -> int:
    """Turn actions into ids, and return the lowest, which is NO_ACTION if any is illegal."""
    lowest = 0
    for row in range(unsigned(start), stop):
        action_ids[row] = action_id(states[row], actions[row], by_index)
        lowest = min(lowest, action_ids[row])
    return lowest


@entry_point
def step(
    states: States,
    seeds: Array,
    endings: States,
    start: int,
    stop: int,
    action_ids: Array,
    with_cards: bool,
    observations: Floats,
    masks: Floats,
    to_move: Array,
    rewards: Floats,
    terminated: Array,
    truncated: Array,
) -> None:
    """Make the moves, restart finished games and, if `with_cards`, write "cards" observations.

    It takes a few games at a time. Their records then stay in the processor's cache, and the
    stores of a move have finished before the observation reads them.
    """
    rewards[start:stop] = 0
    for first in range(start, stop, GAMES_AT_A_TIME):
        rows = range(unsigned(first), min(first + GAMES_AT_A_TIME, stop))
        for row in rows:
            game = states[row]
            hooks.play(game, action_ids[row])
            over = hooks.is_over(game)
            terminated[row], truncated[row] = over and not game.truncated, game.truncated
            if over:
                for seat in range(rewards.shape[1]):
                    rewards[row, seat] = hooks.reward(game, seat)
                if len(endings):
                    endings[row] = game
                seeds[row] = following_seed(seeds[row])
                hooks.deal(game, seeds[row])
            to_move[row] = game.to_move
        if with_cards:
            for row in rows:
                prefetch(observations[min(row + 1, stop - 1)])
                prefetch(masks[min(row + 1, stop - 1)])
                hooks.observe(states[row], states[row].to_move, observations[row])
                hooks.write_mask(states[row], masks[row])
