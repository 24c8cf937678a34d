"""The exact result of a two-player endgame.

Once the draw pile is empty, each player can deduce the other's hand, and nothing is hidden. The
search asks whether seat 0 can reach a given result, depth first, and remembers what it proves.
"""

import numpy as np

from card_agents.scripted.bot import style_now
from card_agents.survive.script import appeal
from card_envs.engine import verbs
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.records import Array, States
from card_envs.engine.streams import scrambled
from card_envs.rules import Rules
from card_envs.survive.options import MAX_HAND_SIZE
from card_envs.survive.rules import supported_by
from card_envs.survive.state import SurviveState

LOSS, DRAW, WIN, UNKNOWN = -1, 0, 1, 2
NO, YES, OPEN = range(3)
MAX_DEPTH = 4 * (MAX_HAND_SIZE + 1)  # every card of both hands, each followed by `end`
KEY_WORDS, AT_LEAST, AT_MOST = 5, 5, 6  # the columns of what is remembered
MEMORY = 2**17

# A game for each depth; its moves, best last; how many are left; their ratings; what is proved.
Room = tuple[States, Array, Array, Array, Array]


def is_endgame(states: States, rows: Array) -> Array:
    return np.equal(states["pile_size"][rows], 0)


def new_room(rules: Rules) -> Room:
    most = rules.encoding("moves").actions
    moves, memory = np.empty((MAX_DEPTH, most), np.int64), np.zeros((MEMORY, 8), np.int64)
    return (
        rules.blank_states(MAX_DEPTH),
        moves,
        np.empty(MAX_DEPTH, np.int64),
        np.empty(most),
        memory,
    )


@kernel
def remembered(game: SurviveState, memory: Array) -> int:
    """The row that bounds this position's result. It takes the place of any other position's."""
    turn = 1 + game.to_move + 2 * (game.cards_played > 0) + 4 * (game.pair_for + 1)
    key = game.hands[0], game.hands[1], game.pools[0], game.pools[1], game.common | turn << 52
    mixed = 0
    for word in key:
        mixed = scrambled(mixed ^ word)
    row, found = mixed % len(memory), True
    for column in range(KEY_WORDS):
        found &= memory[row, column] == key[column]
        memory[row, column] = key[column]
    if not found:
        # A player who has no card that could ever be supported cannot win.
        possible = supported_by(game.common | game.hands[0] | game.hands[1])
        memory[row, AT_LEAST] = LOSS if (game.hands[1] | game.pools[1]) & possible else DRAW
        memory[row, AT_MOST] = WIN if (game.hands[0] | game.pools[0]) & possible else DRAW
    return row


@kernel
def known_answer(game: SurviveState, goal: int, memory: Array) -> int:
    if verbs.is_over(game):
        return YES if verbs.reward(game, 0) >= goal else NO
    row = remembered(game, memory)
    return YES if memory[row, AT_LEAST] >= goal else NO if memory[row, AT_MOST] < goal else OPEN


@kernel
def list_moves(game: SurviveState, styles: Array, moves: Array, ratings: Array) -> int:
    """Sort the legal moves, the most appealing last: trying it first cuts the search short."""
    action = verbs.NO_ACTION
    for size in range(verbs.count_legal(game)):
        action = verbs.next_legal(game, action)
        place, rating = size, appeal(game, action, style_now(game, styles))
        while place and ratings[place - 1] > rating:
            moves[place], ratings[place] = moves[place - 1], ratings[place - 1]
            place -= 1
        moves[place], ratings[place] = action, rating
    return verbs.count_legal(game)


@kernel
def can_reach(goal: int, room: Room, styles: Array, budget: int) -> tuple[int, int]:
    """Whether seat 0 can force `goal` from the room's first game, and the budget that is left."""
    games, moves, left, ratings, memory = room
    depth, answer = 0, known_answer(games[0], goal, memory)
    while budget:
        if answer == OPEN:
            left[depth] = list_moves(games[depth], styles, moves[depth], ratings)
        elif depth == 0:
            return answer, budget
        else:
            depth -= 1
            suits_mover = (answer == YES) == (games[depth].to_move == 0)
            if suits_mover or left[depth] == 0:
                row = remembered(games[depth], memory)
                if answer == YES:
                    memory[row, AT_LEAST] = goal
                else:
                    memory[row, AT_MOST] = goal - 1
                continue
        left[depth] -= 1
        games[depth + 1] = games[depth]
        verbs.play(games[depth + 1], moves[depth, left[depth]])
        depth, budget = depth + 1, budget - 1
        answer = known_answer(games[depth], goal, memory)
    return OPEN, 0


@entry_point
def solve(states: States, row: int, action: int, room: Room, styles: Array, budget: int) -> int:
    """The mover's result with best play, after `action` unless that is NO_ACTION.

    It is UNKNOWN if that takes more than `budget` positions.
    """
    room[0][0] = states[row]
    if action != verbs.NO_ACTION:
        verbs.play(room[0][0], action)
    result = LOSS
    for goal in (DRAW, WIN):
        answer, budget = can_reach(goal, room, styles, budget)
        if answer == OPEN:
            return UNKNOWN
        if answer == NO:
            break
        result = goal
    return result if states[row].to_move == 0 else -result
