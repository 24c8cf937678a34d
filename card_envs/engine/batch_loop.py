"""One step of a batch in one pass over its records, so that each is fetched once."""

from card_envs.engine import verbs
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.records import Array, Floats, States
from card_envs.engine.streams import advanced, scrambled


@kernel
def following_seed(seed: int) -> int:
    """The seed of the game that takes a finished one's place."""
    return scrambled(advanced(seed))


@entry_point
def advance_seeds(seeds: Array, rows: Array) -> None:
    for row in rows:
        seeds[row] = following_seed(seeds[row])


@entry_point
def step(
    states: States,
    start: int,
    stop: int,
    seeds: Array,
    action_ids: Array,
    with_cards: bool,
    observations: Floats,
    masks: Floats,
    to_move: Array,
    rewards: Floats,
    terminated: Array,
    truncated: Array,
) -> None:
    """Play, pay, restart and, if `with_cards`, observe the games from `start` up to `stop`."""
    for row in range(start, stop):
        game = states[row]
        verbs.play(game, action_ids[row])
        over = verbs.is_over(game)
        terminated[row], truncated[row] = over and not game.truncated, game.truncated
        for seat in range(rewards.shape[1]):
            rewards[row, seat] = verbs.reward(game, seat) if over else 0.0
        if over:
            seeds[row] = following_seed(seeds[row])
            verbs.deal(game, seeds[row])
        to_move[row] = game.to_move
        if with_cards:
            verbs.observe(game, game.to_move, observations[row])
            verbs.write_mask(game, masks[row])
