"""The verbs over many games, for Python to call. They trust their arguments.

`rows` picks the records to work on; the other arrays have an entry for each of `rows`.
"""

from card_envs.engine import hooks
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, Floats, State, States

ALL_LEGAL = -1


@entry_point
def deal(states: States, rows: Array, seeds: Array) -> None:
    for index in range(len(rows)):
        hooks.deal(states[rows[index]], seeds[index])


@entry_point
def redeal(states: States, rows: Array, seats: Array, seeds: Array) -> None:
    for index in range(len(rows)):
        hooks.redeal(states[rows[index]], seats[index], seeds[index])


@entry_point
def find_legal_moves(states: States) -> None:
    for row in range(len(states)):
        hooks.find_legal_moves(states[row])


@entry_point
def play(states: States, rows: Array, actions: Array) -> None:
    for index in range(len(rows)):
        hooks.play(states[rows[index]], actions[index])


@entry_point
def check_actions(
    states: States, rows: Array, actions: Array, by_index: bool, action_ids: Array
) -> int:
    """Turn actions into ids, NO_ACTION if illegal. Return the first illegal index or ALL_LEGAL."""
    first_illegal = ALL_LEGAL
    for index in range(len(rows)):
        action_ids[index] = action_id(states[rows[index]], actions[index], by_index)
        if action_ids[index] == hooks.NO_ACTION and first_illegal == ALL_LEGAL:
            first_illegal = index
    return first_illegal


@kernel
def action_id(game: State, action: int, by_index: bool) -> int:
    if by_index:
        return hooks.nth_legal(game, action)
    return action if hooks.is_legal(game, action) else hooks.NO_ACTION


@entry_point
def ids_to_indices(states: States, rows: Array, actions: Array) -> None:
    for index in range(len(rows)):
        actions[index] = hooks.index_of_legal(states[rows[index]], actions[index])


@entry_point
def write_rewards(states: States, rows: Array, rewards: Floats) -> None:
    for index in range(len(rows)):
        for seat in range(rewards.shape[1]):
            rewards[index, seat] = hooks.reward(states[rows[index]], seat)


@entry_point
def write_leads(states: States, rows: Array, seats: Array, leads: Floats) -> None:
    """Each seat's lead, which is 0 in a finished game."""
    for index in range(len(rows)):
        game = states[rows[index]]
        leads[index] = 0.0 if hooks.is_over(game) else hooks.lead(game, seats[index])


@entry_point
def observe_cards(
    states: States, rows: Array, seats: Array, observations: Floats, masks: Floats
) -> None:
    for index in range(len(rows)):
        game = states[rows[index]]
        hooks.observe(game, seats[index], observations[index])
        if seats[index] == game.to_move:
            hooks.write_mask(game, masks[index])
        else:
            masks[index] = 0


@entry_point
def observe_moves(
    states: States, rows: Array, seats: Array, observations: Floats, masks: Floats, head: int
) -> None:
    """`head` is the size of the summary; a row for each entry of the mask follows it."""
    width = (observations.shape[1] - head) // masks.shape[1]
    for index in range(len(rows)):
        game, observation = states[rows[index]], observations[index]
        hooks.summarise(game, seats[index], observation)
        moves = hooks.count_legal(game) if seats[index] == game.to_move else 0
        action = hooks.NO_ACTION
        for move in range(moves):
            action = hooks.next_legal(game, action)
            hooks.describe_move(game, action, observation[head + move * width :])
        observation[head + moves * width :] = 0
        masks[index, :moves] = 1
        masks[index, moves:] = 0
