"""The coach's chances and losses in small poker games, against exact sums."""

import functools
import random
from collections.abc import Sequence

import numpy as np

import card_agents
from card_agents import Agent
from card_envs import Table
from card_envs.engine.state import GAME_OVER, Array
from card_envs.seam import games_of
from card_experiments.analysis import advise, review
from card_experiments.replays import Replay
from coverage_cases import Case, Checks, holds
from coverage_cases.truths import KUHN_FOR_3, LEDUC, Small

_REDEALS = 3000  # enough to meet each order of five unseen cards


def exact_merits(table: Table, seat: int, line: Sequence[str], agent: Agent) -> Array:
    """All seats' merits after one's line, summed over all deals that it cannot rule out.

    It is for games whose only chance is the order of a few cards, so that each deal is as likely.
    """
    games = games_of(table).take(np.zeros(_REDEALS, np.int64))
    games.redeal(games.rows, np.full(_REDEALS, seat), games.rows)
    games.states["stream"] = 0
    games = games.take(np.unique(games.states.view(f"V{games.states.itemsize}"), True)[1])
    for move in line:
        games.play(games.rows, np.full(len(games), games.legal_moves(0)[move]))
    chances, total = np.full(len(games), 1 / len(games)), 0.0
    while len(games):
        is_over = games.to_move(games.rows) == GAME_OVER
        ends, rows = games.rows[is_over], games.rows[~is_over]
        total += chances[ends] @ games.rules.outcome.merits(games.returns(ends))
        strategy = agent.strategy(games, rows, rows)
        assert strategy is not None
        places, moves = np.nonzero(strategy)
        games, chances = games.take(rows[places]), chances[rows[places]] * strategy[places, moves]
        games.play(games.rows, games.legal_ids(games.rules.encoding("moves"), games.rows, moves))
    return np.asarray(total)


def _trial(small: Small, judge: str, budget: float, seed: int) -> Checks:
    """A game of random moves: advice at one of them, and its review."""
    start, luck = Table(small.game, seed=seed, **small.options), random.Random(seed)
    table, agent = start.copy(), card_agents.load(judge, small.game)
    while table.to_move is not None:
        table.play(luck.choice(table.legal_moves()))
    replay = Replay(start, [move for _, move in table.history()])
    tables, settings = list(replay.tables()), {"agent": agent, "budget": budget, "seed": seed}
    movers = [table.to_move or 0 for table in tables[:-1]]
    asked, found = luck.randrange(len(movers)), review(replay, top=1, **settings)

    def exact(step: int, seat: int, line: Sequence[str] = ()) -> float:
        return float(exact_merits(tables[step], seat, line, agent)[seat])

    moves = [
        holds(move.low, exact(asked, movers[asked], [move.move]), move.high)
        for move in advise(tables[asked], **settings).moves.itertuples()
    ]
    [point] = found.curves.query("low < high and measured").sample(random_state=seed).itertuples()
    losses = [
        holds(m.low, exact(m.step, m.seat, m.better_line) - exact(m.step, m.seat, m.line), m.high)
        for m in found.mistakes.itertuples()
    ]
    effects = np.array([
        exact_merits(table, mover, [move], agent) - exact_merits(table, mover, [], agent)
        for table, mover, move in zip(tables, movers, replay.moves, strict=False)
    ])[:, 0]  # fmt: skip
    first, is_own = found.seats.iloc[0], np.equal(movers, 0)
    parts = {
        "own": effects[is_own].sum(),
        "others": effects[~is_own].sum(),
        "luck": first["end"] - exact(0, 0) - effects.sum(),
    }
    return {
        "`review`: own play, others' play and luck": [
            holds(first[f"{part}_low"], truth, first[f"{part}_high"])
            for part, truth in parts.items()
        ],
        "`advise`: the best move": moves[0],
        "`advise`: the other moves": moves[1:] or None,
        "`review`: a curve": holds(point.low, exact(point.step, point.seat), point.high),
        "`review`: a listed loss": losses or None,
    }


CASES = [
    Case(
        f"{small.title}, judged by {judge} in {budget} s",
        "exact sum",
        functools.partial(_trial, small, judge, budget),
        is_quick=small is KUHN_FOR_3,
    )
    for small, judge, budget in (
        (LEDUC, "ppo", 0.01),
        (LEDUC, "ppo", 0.3),
        (KUHN_FOR_3, "random", 0.02),
    )
]
