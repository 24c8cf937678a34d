"""The judge's answers as DataFrames: after each legal move, along a game, and its worst moves.

By default the strongest agent for the rules plays the play-outs. `solver=False` keeps the solver
out. Each frame says who judged in `attrs["judge"]`; an exact figure has `low` equal to `high`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from card_envs import CardEnvsError, Table
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset
from card_experiments.analysis.judging.judge import Judge, Spot
from card_experiments.analysis.judging.losses import Loss, find_losses
from card_experiments.analysis.judging.ranking import estimated_moves, proven_moves
from card_experiments.analysis.playouts import MAX_PLAYOUTS

RETRIAL_EFFORT = 5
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
    spot = Spot.at(table)
    ranked = proven_moves(judge, spot) or estimated_moves(judge, spot, playouts, playouts)
    return _credited(pd.DataFrame(ranked).drop(columns="proven"), judge, [table])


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

    The luck goes by a table's place in the list, so two lists of edited positions share theirs.
    """
    listed = list(tables) if isinstance(tables, Iterable) else [tables]
    judge = _judge(listed, agent, playouts, seed, solver)
    seat = whole_number("seat", seat, 0, listed[0].players - 1)
    found = judge.chances([Spot.at(t, seat, place) for place, t in enumerate(listed)], playouts)
    return _credited(pd.DataFrame(found, columns=["chance", "low", "high"]), judge, listed)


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
    """The `top` moves that cost their mover most, largest first. `game` is as in `win_curve`.

    The columns are `step` (moves made before it), `seat`, `move`, the `better` move, and the
    chance lost: `loss`, `low`, `high`. A mistake is beyond doubt only if `low` is above 0.
    """
    tables, names = _walk(game, moves)
    judge, top = _judge(tables, agent, playouts, seed, solver), whole_number("top", top, 1, 1000)
    worst = find_losses(judge, tables, names, top, RETRIAL_EFFORT * playouts).confirmed[:top]
    found = pd.DataFrame(worst, columns=Loss._fields).drop(columns="proven")
    return _credited(found, judge, tables)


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
    return Judge(Ruleset.of(tables[0].rules), agent, seed, min(budget, Judge.MAX_BUDGET), solver)


def _credited(found: pd.DataFrame, judge: Judge, tables: Sequence[Table]) -> pd.DataFrame:
    found.attrs["judge"] = judge.credit(tables)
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
    if any(table.rules != tables[0].rules for table in tables):
        raise CardEnvsError("the tables must all have the same rules")
