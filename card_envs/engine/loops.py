"""The hooks over many games, for Python to call. They trust their arguments.

`rows` picks the records to work on; the other arrays have an entry for each of `rows`.
"""

from card_envs.engine import hooks
from card_envs.engine.intrinsics import prefetch
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, Floats, GameState, States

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
def play(states: States, rows: Array, actions: Array, log: Array, lengths: Array) -> bool:
    """Make a move in each game. Return whether a game has filled its row of the log."""
    is_full = False
    for index in range(len(rows)):
        is_full |= play_logged(states, rows[index], actions[index], log, lengths)
    return is_full


@kernel
def play_logged(states: States, row: int, action: int, log: Array, lengths: Array) -> bool:
    hooks.play(states[row], action)
    if not len(log):
        return False
    log[row, lengths[row]] = action
    lengths[row] += 1
    return bool(lengths[row] == log.shape[1])


@entry_point
def retrace(states: States, lengths: Array, actions: Array, before: States) -> bool:
    """Replay `lengths[row]` of the actions in each game, saving the state `before` every move.

    Return False at the first illegal action.
    """
    move = 0
    for row in range(len(states)):
        for _ in range(lengths[row]):
            if not hooks.is_legal(states[row], actions[move]):
                return False
            before[move] = states[row]
            hooks.play(states[row], actions[move])
            move += 1
    return True


@entry_point
def play_and_name(states: States, row: int, actions: Array, seats: Array, names: Array) -> None:
    """Make some moves in one game, noting who made each and what it is called."""
    game = states[row]
    for move in range(len(actions)):
        action = actions[move]
        seats[move], names[move] = game.to_move, hooks.name_of(game, action)
        hooks.play(game, action)


@entry_point
def list_legal(states: States, row: int, actions: Array, names: Array) -> int:
    game, action = states[row], hooks.NO_ACTION
    moves = min(hooks.count_legal(game), len(actions))
    for move in range(moves):
        action = hooks.next_legal(game, action)
        actions[move], names[move] = action, hooks.name_of(game, action)
    return moves


@entry_point
def count_moves(states: States, rows: Array, counts: Array) -> None:
    for index in range(len(rows)):
        counts[index] = hooks.count_legal(states[rows[index]])


@entry_point
def name_moves(states: States, rows: Array, actions: Array, names: Array) -> None:
    for index in range(len(rows)):
        names[index] = hooks.name_of(states[rows[index]], actions[index])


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
def action_id(game: GameState, action: int, by_index: bool) -> int:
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
        prefetch(observations[min(index + 1, len(rows) - 1)])
        hooks.observe(game, seats[index], observations[index])
        if seats[index] == game.to_move:
            hooks.write_mask(game, masks[index])
        else:
            masks[index] = 0
