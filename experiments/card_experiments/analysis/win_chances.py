"""The chance of winning: after each legal move, along a game, and lost by its worst moves.

A chance is a seat's expected share of the win, so a draw between two counts a half. It is
measured by play-outs from that seat's view, in which one agent plays every seat.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from card_agents import Agent
from card_agents.loading import load_for
from card_envs import CardEnvsError, Table
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import whole_number
from card_envs.seam import GameArray, games_of
from card_experiments.analysis.estimates import SHARE, SIGNED, interval_of
from card_experiments.analysis.playouts import DEFAULT_AGENT, MAX_PLAYOUTS, shares_after

MISTAKE_COLUMNS = ["step", "seat", "move", "better", "loss", "low", "high"]
RETRIAL_EFFORT = 5


def move_chances(
    table: Table, *, agent: Any = DEFAULT_AGENT, playouts: int = 1000, seed: int | None = 0
) -> pd.DataFrame:
    """The mover's chance after each legal move, best first: `move`, `chance`, `low`, `high`."""
    judge = _Judge([table], agent, playouts, seed)
    if table.to_move is None:
        raise CardEnvsError("the game is over, so there are no moves to compare")
    moves = table.legal_moves()
    shares = judge.shares([(0, table.to_move, move) for move in moves], "moves")
    found = pd.DataFrame({"move": moves, **_chances(shares)})
    return found.sort_values("chance", ascending=False, kind="stable", ignore_index=True)


def chances(
    tables: Iterable[Table],
    *,
    seat: int = 0,
    agent: Any = DEFAULT_AGENT,
    playouts: int = 200,
    seed: int | None = 0,
) -> pd.DataFrame:
    """A seat's `chance`, `low` and `high` at each table, as that seat sees it.

    The luck goes by a table's place in the list, so two lists of edited positions share theirs.
    """
    listed = list(tables) if isinstance(tables, Iterable) else [tables]
    judge = _Judge(listed, agent, playouts, seed)
    seat = whole_number("seat", seat, 0, listed[0].players - 1)
    shares = judge.shares([(place, seat, None) for place in range(len(listed))], "tables")
    found = pd.DataFrame(_chances(shares))
    over = np.array([table.to_move is None for table in listed])
    return found.assign(
        low=found["low"].mask(over, found["chance"]), high=found["high"].mask(over, found["chance"])
    )


def win_curve(
    game: Table | Iterable[Table],
    moves: Iterable[str],
    *,
    seat: int = 0,
    agent: Any = DEFAULT_AGENT,
    playouts: int = 200,
    seed: int | None = 0,
) -> pd.DataFrame:
    """A seat's chance, as that seat sees it, at the start and after each move.

    `game` is the table before the first move, or the tables before each move and after the last.
    The columns are `step` (moves made so far), `move` (the last one), `chance`, `low` and `high`.
    """
    tables, names = _walk(game, moves)
    found = chances(tables, seat=seat, agent=agent, playouts=playouts, seed=seed)
    return pd.DataFrame({"step": range(len(tables)), "move": ["", *names]}).join(found)


def mistakes(
    game: Table | Iterable[Table],
    moves: Iterable[str],
    *,
    top: int = 5,
    agent: Any = DEFAULT_AGENT,
    playouts: int = 200,
    seed: int | None = 0,
) -> pd.DataFrame:
    """The `top` moves that cost their mover most, largest first. `game` is as in `win_curve`.

    The columns are `step` (moves made before it), `seat`, `move`, the `better` move, and the
    chance lost: `loss`, `low`, `high`. A mistake is proven only if `low` is above 0.
    """
    tables, names = _walk(game, moves)
    judge = _Judge(tables, agent, playouts, seed)
    suspects = _suspects(judge, names).head(whole_number("top", top, 1, 1000))
    if suspects.empty:
        return pd.DataFrame(columns=MISTAKE_COLUMNS)
    # The largest of many noisy losses is too large, so these are measured again, on fresh luck.
    better, made = (
        judge.shares(
            list(suspects[["step", "seat", column]].itertuples(False)), "retrial", RETRIAL_EFFORT
        )
        for column in ("better", "move")
    )
    loss, low, high = np.array([interval_of(row, SIGNED) for row in better - made]).T
    found: pd.DataFrame = suspects.assign(loss=loss, low=low, high=high)[loss > 0]
    return found[MISTAKE_COLUMNS].sort_values("loss", ascending=False, ignore_index=True)


class _Judge:
    """Plays on from tables that have the same rules."""

    def __init__(self, tables: Sequence[Table], agent: Any, playouts: int, seed: int | None):
        _check_tables(tables)
        self.tables, self._rules = tables, games_of(tables[0]).rules
        self._agent: Agent = load_for(agent, self._rules)
        self._playouts = whole_number("playouts", playouts, 2, MAX_PLAYOUTS)
        self._seed = checked_seed(seed)

    def shares(self, trials: Sequence[Any], purpose: str, effort: int = 1) -> Array:
        """A row of play-outs for each (step, seat, move or None). A step's rows share luck."""
        steps, seats, moves = zip(*trials, strict=True)
        tables = [self.tables[step] for step in steps]
        actions = [
            NO_ACTION if move is None else table.action_id(move)
            for table, move in zip(tables, moves, strict=True)
        ]
        return shares_after(
            self._agent,
            GameArray.joined([games_of(table) for table in tables]),
            np.array(seats, np.int64),
            np.array(actions, np.int64),
            np.array([derived_seed(self._seed, purpose, step) for step in steps]),
            self._playouts * effort,
        )


def _suspects(judge: _Judge, moves: Sequence[str]) -> pd.DataFrame:
    """The moves that another seemed to beat, by how much."""
    trials = [
        (step, table.to_move, move)
        for step, table in enumerate(judge.tables[: len(moves)])
        if len(legal := table.legal_moves()) > 1
        for move in legal
    ]
    options = pd.DataFrame(trials, columns=["step", "seat", "move"])
    if options.empty:
        return options
    options["chance"] = judge.shares(trials, "screening").mean(axis=1)
    best = options.loc[options.groupby("step")["chance"].idxmax()]
    made = options[options["move"] == np.array(moves)[options["step"]]]
    suspects = made.assign(
        better=best["move"].to_numpy(), loss=best["chance"].to_numpy() - made["chance"]
    )
    return suspects[suspects["loss"] > 0].sort_values("loss", ascending=False, kind="stable")


def _chances(shares: Array) -> dict[str, Array]:
    chance, low, high = np.array([interval_of(row, SHARE) for row in shares]).T
    return {"chance": chance, "low": low, "high": high}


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
