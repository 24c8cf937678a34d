"""The moves of one position, best first, and the best way on from there to the end of the turn."""

from typing import NamedTuple

import numpy as np

from card_envs.seam import table_at
from card_experiments.analysis.estimates import SHARE
from card_experiments.analysis.judging.judge import Judge, Spot, Trial
from card_experiments.common.statistics import Interval

_LONGEST_LINE, _LINE_DEALS = 16, 32


class RankedMove(NamedTuple):
    move: str
    chance: float
    low: float
    high: float
    proven: bool


class Line(NamedTuple):
    moves: list[str]
    certain: int | None  # after so many of them, a card is turned up that may open other moves


def proven_moves(judge: Judge, spot: Spot) -> list[RankedMove] | None:
    """Best first, and among equals the agent's favourite; None if the solver cannot do them all."""
    ranked = []
    for move in judge.favourites(spot):
        if (chance := judge.exact(spot, move)) is None:
            return None
        ranked.append(RankedMove(move, chance, chance, chance, True))
    return sorted(ranked, key=lambda move: -move.chance)


def estimated_moves(judge: Judge, spot: Spot, playouts: int, whole: int) -> list[RankedMove]:
    """Best first, from `playouts` for each move.

    Where those are look-aheads they give only the gaps between moves, and `whole` play-outs to
    the game's end give the chance of the best one.
    """
    moves = judge.favourites(spot)
    [tried] = judge.play_out([Trial(spot, moves)], playouts, "moves", looks_ahead=True, solving=1)
    order = np.argsort(-tried.shares.mean(axis=1), kind="stable").tolist()
    chances = [tried.chance(n) for n in order]
    if judge.has_values and not tried.is_solved:
        [best] = judge.play_out([Trial(spot, [moves[order[0]]])], whole, "best move", solving=0.3)
        level = best.chance()
        chances = [level, *(_below(level, tried.lead(order[0], n)) for n in order[1:])]
    return [RankedMove(moves[n], *chance, False) for n, chance in zip(order, chances, strict=True)]


def _below(level: Interval, gap: Interval) -> Interval:
    shifted = Interval(*(end - gap.estimate for end in level))
    widened = shifted.widened([(gap.high - gap.low) / 2])
    return Interval(*np.clip(widened, *SHARE).tolist())


def best_line(judge: Judge, spot: Spot, first: str, seconds: float) -> Line:
    """Once a move has turned up a card, the next is the best of those that any card allows."""
    moves, certain = [first], None
    while len(moves) < _LONGEST_LINE and (after := _after(judge, spot, moves[-1])):
        spot = after
        options = (spot.games.legal_moves(row) for row in range(len(spot.games)))
        if certain is None and any(legal != spot.moves for legal in options):
            certain = len(moves)
        if not spot.moves:
            break
        proven = proven_moves(judge, spot)
        share = seconds / (len(moves) + 1) ** 2
        moves.append(proven[0].move if proven else judge.best_moves([spot], share)[0])
    return Line(moves, certain)


def _after(judge: Judge, spot: Spot, move: str) -> Spot | None:
    """Where the seat stands after its move, if the turn is sure to go on."""
    deals = judge.deals(spot, _LINE_DEALS, "line")[0]
    deals.play(deals.rows, np.full(len(deals), spot.moves[move]))
    seats = deals.to_move(deals.rows)
    if (seats != spot.seat).any():
        return None
    seen = deals.observe(deals.rules.encoding("cards"), deals.rows, seats)[0]
    if (seen != seen[0]).any():
        return Spot(deals, spot.seat, spot.place + 1)
    table = table_at(spot.games, 0)
    table.play(move)
    return Spot.at(table, place=spot.place + 1)
