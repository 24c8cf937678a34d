"""The judge's answers as DataFrames: after each legal move, along a game, and its worst moves.

By default the strongest agent for the rules plays the play-outs. `solver=False` keeps the solver
out. Each frame says who judged in `attrs["judge"]`; an exact figure has `low` equal to `high`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from card_agents.search.lookahead import MAX_PLAYOUTS, TO_THE_END, require_affordable
from card_envs import CardEnvsError, Table
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset
from card_experiments.coach.judge import MAX_BUDGET, SOLVER, Judge
from card_experiments.coach.losses import Loss, find_losses
from card_experiments.coach.playouts import InfoState, Question
from card_experiments.coach.ranking import RankedMove, all_moves, proven_moves
from card_experiments.coach.wording import Units
from card_experiments.common.statistics import Interval

_MEASURING = 5  # play-outs of a listed mistake, for each that a call asks for
# A call's budget for searching and solving, for each play-out that it asks for.
_SECONDS_FOR_A_TABLE, _SECONDS_FOR_A_GAME = 0.003, 0.05


def move_chances(
    table: Table,
    *,
    agent: Any = None,
    playouts: int = 1000,
    seed: int | None = 0,
    solver: bool = True,
) -> pd.DataFrame:
    """The mover's chance after each legal move, best first: `move`, `chance`, `low`, `high`."""
    judge = _judge([table], agent, playouts, seed, solver, _SECONDS_FOR_A_TABLE)
    if table.to_move is None:
        raise CardEnvsError("the game is over, so there are no moves to compare")
    state = InfoState.at(table)
    ranked = (proven_moves(judge, state) or all_moves(judge, state, playouts)).moves
    found = pd.DataFrame(ranked, columns=RankedMove._fields).drop(columns=["proven", "measured"])
    return _finished(found, judge, SOLVER if ranked[0].proven else judge.name)


def chances(
    tables: Iterable[Table],
    *,
    seat: int = 0,
    agent: Any = None,
    playouts: int = 200,
    seed: int | None = 0,
    solver: bool = True,
) -> pd.DataFrame:
    """A seat's `chance`, `low` and `high` at each table, as that seat sees it.

    The n-th table always meets the same random numbers, so two lists can be compared row by row.
    """
    listed = list(tables) if isinstance(tables, Iterable) else [tables]
    judge = _judge(listed, agent, playouts, seed, solver)
    seat = whole_number("seat", seat, 0, listed[0].players - 1)
    states = [InfoState.at(table, seat) for table in listed]
    # From the last, since what is proved of a game's end shortens the search before it.
    known = [judge.exact(state) for state in reversed(states)][::-1]
    questions = [Question(states[n], luck=n) for n, merit in enumerate(known) if merit is None]
    answers = iter(judge.play_out(questions, "chances", range(playouts)))
    found = [next(answers)[0].mean() if m is None else Interval(m, m, m) for m in known]
    return _finished(pd.DataFrame(found, columns=["chance", "low", "high"]), judge, judge.credit)


def win_curve(
    game: Table | Iterable[Table],
    moves: Iterable[str],
    *,
    seat: int = 0,
    agent: Any = None,
    playouts: int = 200,
    seed: int | None = 0,
    solver: bool = True,
) -> pd.DataFrame:
    """A seat's chance, as that seat sees it, at the start and after each move.

    `game` is the table before the first move, or the tables before each move and after the last.
    The columns are `step` (moves made so far), `move` (the last one), `chance`, `low` and `high`.
    """
    tables, names = _walk(game, moves)
    found = chances(tables, seat=seat, agent=agent, playouts=playouts, seed=seed, solver=solver)
    found.insert(0, "move", ["", *names])
    found.insert(0, "step", range(len(tables)))
    return found


def mistakes(
    game: Table | Iterable[Table],
    moves: Iterable[str],
    *,
    top: int = 5,
    agent: Any = None,
    playouts: int = 200,
    seed: int | None = 0,
    solver: bool = True,
) -> pd.DataFrame:
    """The `top` turns that cost their mover most, largest first. `game` is as in `win_curve`.

    The columns are `step` (moves made before it), `seat`, `move`, the `better` move, the chance
    lost (`loss`, `low`, `high`), the rest of both turns (`line`, `better_line`) and a `reason`.
    A mistake is beyond doubt only if `low` is above 0.
    """
    tables, names = _walk(game, moves)
    judge, top = _judge(tables, agent, playouts, seed, solver), whole_number("top", top, 1, 1000)
    require_affordable(2 * _MEASURING * playouts * min(top, len(names)))
    seats: dict[int, str | None] = {seat: f"seat {seat}" for seat in range(judge.rules.players)}
    losses = find_losses(judge, tables, names, seats, top, judge.budget, _MEASURING * playouts)
    found = pd.DataFrame(losses.listed[:top], columns=Loss._fields).drop(columns=["proven", "sure"])
    return _finished(found, judge, judge.credit)


def _judge(
    tables: Sequence[Table],
    agent: Any,
    playouts: int,
    seed: int | None,
    solver: bool,
    seconds: float = _SECONDS_FOR_A_GAME,
) -> Judge:
    _check_tables(tables)
    budget = max(0.1, seconds * whole_number("playouts", playouts, 2, MAX_PLAYOUTS))
    judge = Judge(Ruleset.of(tables[0].rules), agent, seed, min(budget, MAX_BUDGET), solver)
    judge.most_moves = TO_THE_END  # these calls count play-outs, however long they take
    return judge


def _finished(found: pd.DataFrame, judge: Judge, credit: str) -> pd.DataFrame:
    found = Units(judge.rules.outcome).with_returns(found)
    found.attrs["judge"] = credit
    return found


def _walk(game: Table | Iterable[Table], moves: Iterable[str]) -> tuple[list[Table], list[str]]:
    """The table before each move and after the last, and the moves in their own spelling."""
    if isinstance(moves, str) or not isinstance(moves, Iterable):
        raise CardEnvsError("moves must be a list of move names")
    given = list(moves)
    tables = list(game) if isinstance(game, Iterable) else [game]
    _check_tables(tables)
    if not isinstance(game, Table) and len(tables) != len(given) + 1:
        raise CardEnvsError(f"{len(given)} moves need {len(given) + 1} tables, not {len(tables)}")
    names = []
    for step, move in enumerate(given):
        table = tables[step]
        try:
            action = table.action_id(move)
        except CardEnvsError as error:
            raise type(error)(f"move {step + 1}: {error}") from None
        names.append(next(name for name in table.legal_moves() if table.action_id(name) == action))
        if isinstance(game, Table):
            tables.append(table.copy())
            tables[-1].play(action)
    return tables, names


def _check_tables(tables: Sequence[Table]) -> None:
    if not tables or not all(isinstance(table, Table) for table in tables):
        raise CardEnvsError("expected a Table, such as card_envs.Table('survive', seed=1)")
    if any((table.game, table.rules) != (tables[0].game, tables[0].rules) for table in tables):
        raise CardEnvsError("the tables must all have the same rules")
