"""The moves of one position, best first, and the way on from the best to the end of the turn."""

from collections import Counter
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from card_experiments.coach.judge import Judge
from card_experiments.coach.losses import best_proven_move
from card_experiments.coach.playouts import MERIT, InfoState, Playouts, Question
from card_experiments.coach.turns import LONGEST_TURN, is_blind, redealt
from card_experiments.common.statistics import Interval
from card_experiments.common.statistics.intervals import TAIL, Z

_FOR_SCREENING = 0.12  # of the time
_MOST_MEASURED = 6  # of the moves that were screened
_TRUST = 0.002  # the merit that screening gives a move for each unit of the agent's logit
_ROUNDS = (0.25, 0.3, 0.45)  # their shares of the time
_DROPPED_AT = 2.0  # standard errors below the leader
_LINE_DEALS = range(32)


class RankedMove(NamedTuple):
    move: str
    chance: float
    low: float
    high: float
    proven: bool = False
    measured: bool = (
        True  # if not, `chance` is only a guess that orders it, and the interval is all
    )


class Ranking(NamedTuple):
    moves: list[RankedMove]
    reason: str = ""  # why the first is better than the second


class BestLine(NamedTuple):
    moves: list[str]
    certain: int | None  # after so many of them, the mover sees something new


def proven_moves(judge: Judge, state: InfoState) -> Ranking | None:
    """Best first, and among equals the agent's favourite; None if the solver cannot do them all."""
    ranked = []
    for move in judge.liking(state):
        if (chance := judge.exact(state, move)) is None:
            return None
        ranked.append(RankedMove(move, chance, chance, chance, proven=True))
    return Ranking(sorted(ranked, key=lambda move: -move.chance))


def all_moves(judge: Judge, state: InfoState, playouts: int) -> Ranking:
    """Every move is played out equally often."""
    moves = list(judge.liking(state))
    [lines] = judge.play_out([_question(state, moves)], "moves", range(playouts))
    found = dict(zip(moves, lines, strict=True))
    return Ranking(_measured(found, _contenders(found)))


def raced_moves(judge: Judge, state: InfoState, seconds: float) -> Ranking:
    """The moves that screen best are played out, and after each round the beaten ones drop out."""
    guesses = _screened(judge, state, _FOR_SCREENING * seconds)
    contenders = list(guesses)[:_MOST_MEASURED] or list(judge.liking(state))
    seconds *= 1 - _FOR_SCREENING * bool(guesses)
    found: dict[str, Playouts] = {}
    for number, share in enumerate(_ROUNDS):
        if found and judge.spent >= judge.budget:  # a slow agent's first two deals may take it all
            break
        if found:
            contenders = _contenders({move: found[move] for move in contenders})
        question = _question(state, contenders)
        [lines] = judge.play_for([question], f"round {number}", share * seconds, explain=True)
        for move, line in zip(contenders, lines, strict=True):
            found[move] = Playouts.joined([found[move], line]) if move in found else line
    ranked = _measured(found, contenders)
    # A guess has no level of its own, so those that were not measured go below those that were.
    lowest = min(move.chance for move in ranked)
    shift = lowest - min((guesses[move] for move in found if guesses), default=0)
    unmeasured = [
        RankedMove(move, max(guess + shift, 0), 0.0, 1.0, measured=False)
        for move, guess in guesses.items()
        if move not in found
    ]
    best, *others = (found[move.move] for move in ranked[:2] if move.move in contenders)
    is_ahead = bool(others) and best.lead_over(others[0]).low > 0
    reason = judge.facts.explain(best, others[0], None) if is_ahead else ""
    return Ranking([*ranked, *unmeasured], reason)


def _question(state: InfoState, moves: list[str]) -> Question:
    return Question(state, [(state.moves[move],) for move in moves])


def _screened(judge: Judge, state: InfoState, seconds: float) -> dict[str, float]:
    """A guess for each move, best first; none if there are too few to choose among."""
    if not judge.can_screen or len(state.moves) <= _MOST_MEASURED:
        return {}
    liking = judge.liking(state)
    [merits] = judge.screen([_question(state, list(liking))], seconds)
    guesses = merits + _TRUST * np.log(np.maximum([*liking.values()], 1e-12))
    guesses[0] = guesses.max()  # the agent's own move is always measured
    return dict(sorted(zip(liking, guesses.tolist(), strict=True), key=lambda pair: -pair[1]))


def _contenders(found: dict[str, Playouts]) -> list[str]:
    """The best two of these moves, which met the same deals, and any other that may be the best."""
    first, *others = sorted(found, key=lambda move: -found[move].merits.mean())

    def is_close(move: str) -> bool:
        gap, low, _ = found[first].lead_over(found[move])
        return gap <= (gap - low) * _DROPPED_AT / Z

    kept = {first, *others[:1], *filter(is_close, others)}
    return [move for move in found if move in kept]


def _measured(found: dict[str, Playouts], contenders: list[str]) -> list[RankedMove]:
    """The best of several estimates is likely too high, so intervals widen with the contenders."""
    factor = NormalDist().inv_cdf(1 - 2 * TAIL / max(len(contenders), 2)) / Z
    ranked = []
    for move, line in found.items():
        mean, low, high = line.mean()
        ends = np.clip([mean + factor * (end - mean) for end in (low, high)], *MERIT)
        ranked.append(RankedMove(move, *Interval(mean, *ends.tolist())))
    winner = max(contenders, key=lambda move: found[move].merits.mean())
    return sorted(ranked, key=lambda move: (move.move != winner, -move.chance))


def best_line(judge: Judge, state: InfoState, first: str) -> BestLine:
    """The move, and how the judge goes on from it, as its play-outs did.

    Once a card has been turned up, the next move is the judge's commonest that any card allows.
    """
    moves, certain = [first], None
    while len(moves) < 2 * LONGEST_TURN:
        if turns_up := not is_blind(redealt(state), moves[-1]):
            seeds = judge.seeds("line", len(moves), _LINE_DEALS)
            state = InfoState(state.redealt(seeds, logged=judge.agent.remembers), state.seat)
        state = state.after(moves[-1])
        goes_on = state.games.to_move(state.games.rows) == state.seat
        if certain is None and turns_up and goes_on.any():
            certain = len(moves)
        if not goes_on.all():
            break
        if not (move := best_proven_move(judge, state) or _commonest(judge, state)):
            break
        moves.append(move)
    return BestLine(moves, certain)


def _commonest(judge: Judge, state: InfoState) -> str | None:
    games = state.games.take(state.games.rows, logged=judge.agent.remembers)
    actions = judge.agent.decide(games, games.rows, judge.seeds("votes", 0, range(len(games))))
    votes = Counter(map(games.move_name, range(len(games)), actions.tolist()))
    return next((move for move, _ in votes.most_common() if move in state.moves), None)
