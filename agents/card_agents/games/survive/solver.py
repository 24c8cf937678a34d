"""The exact result of a two-player endgame.

Once the draw pile is empty, each player can deduce the other's hand, and nothing is hidden. The
search asks whether seat 0 can reach a given result, depth first, and remembers what it proves.
"""

import numpy as np

from card_envs.engine import hooks
from card_envs.engine.cards import count
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, States
from card_envs.engine.streams import scrambled
from card_envs.games.survive.heuristics import supporters
from card_envs.games.survive.options import MAX_HAND_SIZE, MAX_PLACES
from card_envs.games.survive.rules import after_move, points, supported_by
from card_envs.games.survive.state import SurviveState
from card_envs.ruleset import Ruleset

LOSS, DRAW, WIN, UNKNOWN = -1, 0, 1, 2
NO, YES, OPEN = range(3)
MAX_DEPTH = 4 * (MAX_HAND_SIZE + 1)  # every card of both hands, each followed by `end`
MEMORY = 2**19
PROOF = np.dtype([("key", np.int64), ("at_least", np.int8), ("at_most", np.int8)])

# A game for each depth; its moves; how many are left; their ratings; what is proved.
Room = tuple[States, Array, Array, Array, Array]


def is_endgame(states: States, rows: Array) -> Array:
    return np.asarray(states["pile_size"][rows] == 0)


def new_room(rules: Ruleset) -> Room:
    most = rules.encoding("moves").actions
    moves, left = np.empty((MAX_DEPTH, most), np.int64), np.empty(MAX_DEPTH, np.int64)
    return (
        rules.blank_states(MAX_DEPTH),
        moves,
        left,
        np.empty(moves.shape),
        np.zeros(MEMORY, PROOF),
    )


@kernel
def key_of(game: SurviveState) -> int:
    """A 63-bit hash that is the same for positions which differ in nothing that matters."""
    key = scrambled(game.to_move + 2 * (game.cards_played > 0) + 4 * game.pair_for)
    for seat in range(2):
        key = scrambled(scrambled(key ^ game.hands[seat]) ^ game.pools[seat])
    if game.cover_same_suit or game.one_per_suit:
        return scrambled(key ^ game.common)
    # Otherwise a showing card matters only by which of the cards still in play it supports.
    live, showing = game.hands[0] | game.hands[1] | game.pools[0] | game.pools[1], game.common
    for _ in range(MAX_PLACES):
        key = scrambled(key ^ supported_by(showing) & live)
        showing &= supported_by(showing)
    return key


@kernel
def points_range(game: SurviveState, seat: int) -> tuple[int, int]:
    """The points that a seat keeps by merely discarding, and the most that it could reach."""
    uncovered = game.common
    for _ in range(min(count(game.hands[1 - seat]), MAX_PLACES)):
        uncovered &= supported_by(uncovered)
    possible = supported_by(game.common | game.hands[0] | game.hands[1])
    safe = game.pools[seat] & supported_by(uncovered)
    return points(safe), points((game.pools[seat] | game.hands[seat]) & possible)


@kernel
def remembered(game: SurviveState, memory: Array) -> int:
    """The row that bounds this position's result. It takes the place of any other position's."""
    key = key_of(game)
    row = key & len(memory) - 1
    if memory[row].key != key:
        (least, most), (rivals_least, rivals_most) = points_range(game, 0), points_range(game, 1)
        memory[row].key = key
        memory[row].at_least = np.sign(least - rivals_most)
        memory[row].at_most = np.sign(most - rivals_least)
    return row


@kernel
def known_answer(game: SurviveState, goal: int, memory: Array) -> int:
    if hooks.is_over(game):
        return YES if hooks.reward(game, 0) >= goal else NO
    proof = memory[remembered(game, memory)]
    return YES if proof.at_least >= goal else NO if proof.at_most < goal else OPEN


@kernel
def promise(game: SurviveState, action: int) -> float:
    """A guess at a move's worth. Trying good moves first cuts the search short."""
    hand, pool, common = after_move(game, action)
    rivals_hand, rivals_pool = game.hands[1 - game.to_move], game.pools[1 - game.to_move]
    supported = supported_by(common)
    lead = points(pool & supported) - points(rivals_pool & supported)
    shelter = supporters(pool, common) - supporters(rivals_pool, common)
    in_hand = 2 * count(hand) + count(hand & supported_by(hand))
    return 0.2 * lead + 0.7 * shelter + in_hand - 3 * supporters(rivals_pool | rivals_hand, common)


@kernel
def list_moves(game: SurviveState, moves: Array, ratings: Array) -> int:
    action = hooks.NO_ACTION
    for place in range(hooks.count_legal(game)):
        action = hooks.next_legal(game, action)
        moves[place], ratings[place] = action, promise(game, action)
    return hooks.count_legal(game)


@kernel
def take_best(game: SurviveState, moves: Array, ratings: Array) -> int:
    """The most promising move not yet tried. Sorting would be wasted where the first one serves."""
    best, most = 0, -np.inf
    for place in range(hooks.count_legal(game)):
        best, most = place if ratings[place] >= most else best, max(ratings[place], most)
    ratings[best] = -np.inf
    return int(moves[best])


@kernel
def can_reach(goal: int, room: Room, budget: int) -> tuple[int, int]:
    """Whether seat 0 can force `goal` from the room's first game, and the budget that is left."""
    games, moves, left, ratings, memory = room
    depth, answer = 0, known_answer(games[0], goal, memory)
    while budget:
        if answer == OPEN:
            left[depth] = list_moves(games[depth], moves[depth], ratings[depth])
        elif depth == 0:
            return answer, budget
        else:
            depth -= 1
            suits_mover = (answer == YES) == (games[depth].to_move == 0)
            if suits_mover or left[depth] == 0:
                row = remembered(games[depth], memory)
                if answer == YES:
                    memory[row].at_least = goal
                else:
                    memory[row].at_most = goal - 1
                continue
        left[depth] -= 1
        games[depth + 1] = games[depth]
        hooks.play(games[depth + 1], take_best(games[depth], moves[depth], ratings[depth]))
        depth, budget = depth + 1, budget - 1
        answer = known_answer(games[depth], goal, memory)
    return OPEN, 0


@entry_point
def solve(states: States, row: int, action: int, room: Room, budget: int) -> tuple[int, int]:
    """The mover's result with best play, after `action` unless that is NO_ACTION.

    It is UNKNOWN if that takes more than `budget` positions. What is left of those comes with it.
    """
    room[0][0] = states[row]
    if action != hooks.NO_ACTION:
        hooks.play(room[0][0], action)
    result = LOSS
    for goal in (DRAW, WIN):
        answer, budget = can_reach(goal, room, budget)
        if answer == OPEN:
            return UNKNOWN, budget
        if answer == NO:
            break
        result = goal
    return result if states[row].to_move == 0 else -result, budget
