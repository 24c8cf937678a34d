"""Finding out whose decision each game waits for."""

from card_envs.engine import hooks
from card_envs.engine.jit import entry_point
from card_envs.engine.loops import play_logged
from card_envs.engine.state import Array, States
from card_envs.engine.streams import advanced, scrambled

NOBODY = -1


@entry_point
def group_by_chooser(
    states: States,
    rows: Array,
    seating: Array,
    streams: Array,
    skips_forced: Array,
    log: Array,
    lengths: Array,
    grouped: Array,
    seeds: Array,
    ends: Array,
) -> bool:
    """Sort the rows that wait for a chooser by that chooser, and draw a seed for each decision.

    `ends` comes in as zeros, and says where each chooser's rows end in `grouped`.
    `skips_forced` has an entry for each chooser, and a last one for NOBODY. If a forced move fills
    the log, nothing is sorted and the answer is False.
    """
    for row in rows:
        game = states[row]
        while hooks.count_legal(game) == 1 and skips_forced[seating[row, game.to_move]]:
            # The stream moves on as if asked, so that skipping changes no later choice.
            streams[row, game.to_move] = advanced(streams[row, game.to_move])
            if play_logged(states, row, hooks.nth_legal(game, 0), log, lengths):
                return False
        if not hooks.is_over(game) and seating[row, game.to_move] != NOBODY:
            ends[seating[row, game.to_move]] += 1
    start = 0
    for chooser in range(len(ends)):
        ends[chooser], start = start, start + ends[chooser]
    for row in rows:
        seat = states[row].to_move
        if not hooks.is_over(states[row]) and seating[row, seat] != NOBODY:
            place = ends[seating[row, seat]]
            streams[row, seat] = advanced(streams[row, seat])
            grouped[place], seeds[place] = row, scrambled(streams[row, seat])
            ends[seating[row, seat]] += 1
    return True
