"""`estimate`, over recordings, training seeds and card values."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from card_experiments.analysis import card_values, compare_moves, estimate, record

from . import Case, Checks, holds
from .truths import FOR_2, FOR_6, LEDUC, SOLO, TEAMS, Small

TRUTH_SEED, TIMES_AS_MANY = 10**9, 200  # no trial has that seed
Rows = Callable[[int, int], pd.DataFrame]  # from a number of games and a seed


def _is_held(rows: pd.DataFrame, column: str, truth: float) -> bool | None:
    [(_, low, high, _)] = estimate(rows, column).itertuples(index=False)
    return holds(low, truth, high) if np.isfinite(high - low) else None


@functools.cache
def _of_random_play(small: Small) -> tuple[float, float]:
    found = small.figures(["random"] * small.tree.rules.players)
    return found.share[0], found.mean_return[0]


def _recorded(small: Small, games: int, seed: int) -> Checks:
    rows = record(small.game, "random", games=games, seed=seed, workers=1, **small.options).games
    share, mean_return = _of_random_play(small)
    checks = {"estimate of a reward": _is_held(rows, "reward_0", mean_return)}
    if not small.tree.rules.outcome.is_shared:
        checks["estimate of a share"] = _is_held(rows, "share_0", share)
    return checks


def _seeds(count: int, seed: int) -> Checks:
    scores = np.random.default_rng(seed).beta(380, 20, count)
    return {"estimate over seeds": _is_held(pd.DataFrame({"score": scores}), "score", 0.95)}


@functools.cache
def _lead(small: Small) -> float:
    return float(small.against("last", "random").share - small.against("random", "random").share)


def _gains(small: Small, games: int, seed: int) -> Checks:
    """Each game's gains add up to the agent's lead."""
    rows = compare_moves(small.game, "last", "random", games=games, seed=seed, **small.options)
    totals = rows.groupby("game", as_index=False)["gain"].sum()
    return {"gains of moves": _is_held(totals, "gain", _lead(small))}


def _by_group(
    figure: str, rows_of: Rows, column: str, by: list[str], games: int
) -> Callable[[int], Checks]:
    @functools.cache
    def truths() -> pd.DataFrame:
        rows = rows_of(games * TIMES_AS_MANY, TRUTH_SEED).assign(whole=0)
        return rows.groupby(["whole", *by], observed=True)[column].mean().reset_index(name="truth")

    def trial(seed: int) -> Checks:
        found = estimate(rows_of(games, seed).assign(whole=0), column, ["whole", *by]).merge(
            truths()
        )
        told = found[np.isfinite(found.high - found.low)]
        return {figure: [*map(holds, told.low, told.truth, told.high)] or None}

    return trial


def _table(game: str, agent: str, table: str) -> Rows:
    return lambda games, seed: getattr(
        record(game, agent, games=games, seed=seed, workers=1), table
    )


def _trials(game: str) -> Rows:
    return lambda games, seed: card_values(game, agent="greedy", games=games, seed=seed)


def _exact(trial: Callable[[Small, int, int], Checks], *grid: tuple[Small, int]) -> list[Case]:
    return [
        Case(f"{small.title}, {games:,} games", "exact sum", functools.partial(trial, small, games))
        for small, games in grid
    ]


def _long_run(figure: str, game: str, rows: Rows, games: int, column: str, *by: str) -> Case:
    conditions = f"{game}, {games} games, {column}" + f" by {' and '.join(by)}" * bool(by)
    trial = _by_group(figure, rows, column, [*by], games)
    return Case(conditions, f"{TIMES_AS_MANY} times the games", trial)


CASES = [
    *_exact(_recorded, (SOLO, 20), (SOLO, 2000), (LEDUC, 10), (FOR_6, 20), (TEAMS, 500)),
    *_exact(_gains, (FOR_2, 200), (FOR_6, 30), (TEAMS, 200)),
    Case("3 seeds near 0.95", "known mean", functools.partial(_seeds, 3), is_quick=True),
    Case("10 seeds near 0.95", "known mean", functools.partial(_seeds, 10)),
    _long_run("estimate by game", "supply", _table("supply", "random", "games"), 15, "turns"),
    _long_run("estimate by game", "survive", _table("survive", "greedy", "games"), 100, "moves"),
    _long_run(
        "estimate by move", "supply", _table("supply", "greedy", "moves"), 20, "share", "verb"
    ),
    _long_run(
        "estimate by move", "supply", _table("supply", "greedy", "moves"), 20, "money", "suit"
    ),
    _long_run("card values", "supply", _trials("supply"), 30, "gain", "suit", "stage"),
    _long_run("card values", "survive", _trials("survive"), 30, "gain", "rank"),
]
