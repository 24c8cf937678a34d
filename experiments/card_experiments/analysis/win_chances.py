"""The chance of winning: after each legal move, along a game, and lost by its worst moves.

A chance is a seat's expected share of the win, so a draw between two counts a half. It is
measured by play-outs from that seat's view, in which one agent plays every seat.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from card_agents import Agent
from card_agents.loading import load_for
from card_envs import CardEnvsError, Table
from card_envs.engine.records import Array
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.engine.verbs import NO_ACTION
from card_envs.errors import whole_number
from card_experiments.analysis.playouts import MAX_PLAYOUTS, shares_after

DEFAULT_AGENT = "greedy"
MISTAKE_COLUMNS = ["step", "seat", "move", "better", "loss", "low", "high"]
_Z = float(stats.norm.ppf(0.975))


def move_chances(
    table: Table, *, agent: Any = DEFAULT_AGENT, playouts: int = 1000, seed: int | None = 0
) -> pd.DataFrame:
    """The mover's chance after each legal move, best first: `move`, `chance`, `low`, `high`."""
    judge = _Judge([table], agent, playouts, seed)
    if table.to_move is None:
        raise CardEnvsError("the game is over, so there are no moves to compare")
    moves = table.legal_moves()
    shares = judge.shares([(0, table.to_move, move) for move in moves], "moves")
    chances = pd.DataFrame({"move": moves, **_chances(shares)})
    return chances.sort_values("chance", ascending=False, kind="stable", ignore_index=True)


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
    judge = _Judge(tables, agent, playouts, seed)
    seat = whole_number("seat", seat, 0, tables[0].players - 1)
    shares = judge.shares([(step, seat, None) for step in range(len(tables))], "curve")
    curve = pd.DataFrame({"step": range(len(tables)), "move": ["", *names], **_chances(shares)})
    if tables[-1].to_move is None:
        curve.loc[len(names), ["chance", "low", "high"]] = shares[-1, 0]
    return curve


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
        judge.shares(list(suspects[["step", "seat", column]].itertuples(False)), "retrial", 5)
        for column in ("better", "move")
    )
    losses = better - made
    loss, margin = losses.mean(axis=1), _Z * losses.std(axis=1, ddof=1) / losses.shape[1] ** 0.5
    found = suspects.assign(loss=loss, low=loss - margin, high=loss + margin)[loss > 0]
    return found[MISTAKE_COLUMNS].sort_values("loss", ascending=False, ignore_index=True)


class _Judge:
    """Plays on from the tables of one game."""

    def __init__(self, tables: Sequence[Table], agent: Any, playouts: int, seed: int | None):
        _check_tables(tables)
        self.tables, self._rules = tables, tables[0].rules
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
        records = np.concatenate([table._states.view(np.uint8) for table in tables])
        return shares_after(
            self._rules,
            self._agent,
            records.view(self._rules.game.state),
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
    """Wilson's interval, which draws only make safer."""
    chance, pull = shares.mean(axis=1), _Z**2 / shares.shape[1]
    centre = (chance + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * chance * (1 - chance) + pull**2 / 4) / (1 + pull)
    low, high = np.clip(centre - margin, 0, chance), np.clip(centre + margin, chance, 1)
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
        raise CardEnvsError("the tables of one game must have the same rules")
