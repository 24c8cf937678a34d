"""A game cut into turns, so that each is judged by where it ends.

A turn ends when another seat is to move, and also when the mover is shown something new, such as
a card: no move is judged by what was seen after it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from card_envs import Table
from card_envs.engine.state import Array
from card_experiments.coach.judge import Judge
from card_experiments.coach.playouts import InfoState, Line

LONGEST_TURN = 16  # a longer one is cut
_MOST_DEAD_ENDS = 64  # in the search for a turn's order; past them, it stays as it was played
_PROBES = np.arange(32)  # the seeds of the redeals that tell whether a move shows anything

Moves = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Turn:
    step: int  # the moves made before it
    start: InfoState  # on a redeal, so that nothing depends on the true hidden cards
    played: Moves
    # The same moves in the order that the judge likes best, among those that end alike. Only this
    # order is judged, so all of them are charged the same.
    order: Moves

    @property
    def seat(self) -> int:
        return self.start.seat


def turns_in(judge: Judge, tables: Sequence[Table], moves: Moves, steps: range) -> Iterator[Turn]:
    """The turns that offered a choice, within some moves that one seat made in a row."""
    first = steps.start
    for step in steps:
        state, played = InfoState.at(tables[step]), moves[first : step + 1]
        goes_on = step + 1 < steps.stop and len(played) < LONGEST_TURN
        if not (goes_on and is_blind(state, moves[step], InfoState.at(tables[step + 1]))):
            if any(len(table.legal_moves()) > 1 for table in tables[first : step + 1]):
                start = redealt(InfoState.at(tables[first]))
                order = _liked_order(judge, start, played, end_of(start, played), set())
                yield Turn(first, start, played, order or played)
            first = step + 1


def redealt(state: InfoState, count: int = 1) -> InfoState:
    logged = state.games.history(0) is not None
    return InfoState(state.redealt(_PROBES[:count], logged=logged), state.seat)


def is_blind(state: InfoState, move: str, known_result: InfoState | None = None) -> bool:
    """Whether the seat is sure to move again after this move, having seen nothing new."""
    games = state.redealt(_PROBES, logged=False)
    games.play(games.rows, np.full(len(games), state.moves[move]))
    if (games.to_move(games.rows) != state.seat).any():
        return False
    seen = _observations(InfoState(games, state.seat))
    return bool((seen == (seen if known_result is None else _observations(known_result))[0]).all())


def _observations(state: InfoState) -> Array:
    games = state.games
    return games.observe(games.rules.encoding("cards"), games.rows, games.to_move(games.rows))[0]


def walk(state: InfoState, moves: Moves) -> Iterator[tuple[InfoState, str]]:
    """Each move with the position before it, for as long as the seat can make them."""
    for move in moves:
        if move not in state.moves or state.games.to_move(state.games.rows)[0] != state.seat:
            return
        yield state, move
        state = state.after(move)


def line_of(state: InfoState, moves: Moves) -> Line:
    return tuple(before.moves[move] for before, move in walk(state, moves))


def end_of(state: InfoState, moves: Moves) -> bytes | None:
    """The record of the game after these moves, or None if they cannot be made."""
    steps = list(walk(state, moves))
    if len(steps) < len(moves):
        return None
    return (steps[-1][0].after(moves[-1]) if moves else state).games.states.tobytes()


def _liked_order(
    judge: Judge, state: InfoState, moves: Moves, end: bytes | None, failed: set[bytes]
) -> Moves | None:
    if len(moves) == 1:
        return moves if end_of(state, moves) == end else None
    if (key := state.games.states.tobytes()) not in failed and len(failed) < _MOST_DEAD_ENDS:
        for move in judge.liking(state):
            if move in moves and is_blind(state, move):
                rest = _liked_order(judge, state.after(move), _without(moves, move), end, failed)
                if rest:
                    return move, *rest
        failed.add(key)
    return None


def _without(moves: Moves, move: str) -> Moves:
    place = moves.index(move)
    return moves[:place] + moves[place + 1 :]


def finished(judge: Judge, start: InfoState, moves: Moves) -> Moves:
    """These moves, and the judge's own from there to the end of the turn."""
    state = start
    for place in range(LONGEST_TURN + len(moves)):
        if place == len(moves):
            moves += (next(iter(judge.liking(state))),)
        if not is_blind(state, moves[place]):
            return moves[: place + 1]
        state = state.after(moves[place])
    return moves


def parting(turn: Turn, other: Moves) -> tuple[int, Moves]:
    """How many of the moves that were played also lead towards `other`, and its moves from there.

    Those begin, if they can, with one that was not played.
    """
    state, end, shared = turn.start, end_of(turn.start, other), 0

    def can_come_first(move: str) -> bool:
        return move in other and end_of(state, (move, *_without(other, move))) == end

    for move in turn.played[:-1]:
        if len(other) == 1 or not can_come_first(move):
            break
        state, other, shared = state.after(move), _without(other, move), shared + 1
    new = (move for move in other[:-1] if move not in turn.played and is_playable(state, move))
    first = next(filter(can_come_first, new), other[0])
    return shared, (first, *_without(other, first))


def is_playable(state: InfoState, move: str) -> bool:
    return move in state.moves and is_blind(state, move)
