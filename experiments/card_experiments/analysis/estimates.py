"""Means with their 95% intervals, for rows that come in games."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.errors import number, quoted, unknown
from card_envs.registry import game_names
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import TAIL, UNBOUNDED, Bounds, Z
from card_experiments.recordings.derived_columns import Ranks
from card_experiments.recordings.recording import COLUMN_BOUNDS
from card_experiments.reporting import NumberFormat

SHARE: Bounds = (0, 1)
SIGNED: Bounds = (-1, 1)
# What one game can give: a share of the win among up to six sides, or a loss to as many.
_GAME_RESULTS = np.round([0, *(sign / sides for sides in range(1, 7) for sign in (1, -1))], 4)
_FARTHEST = 10**15  # of a user's bounds


def estimate(
    rows: pd.DataFrame,
    column: str,
    by: str | Sequence[str] = (),
    *,
    bounds: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """A column's `mean`, `low` and `high` for each group, and how many `games` they rest on.

    Rows of one `game` are not independent, and the interval allows for that. Without that column
    each row is one observation, such as a game or a training seed. Rows with a missing value are
    left out.

    `bounds` are the least and the most that a row could hold. The interval then allows for rare
    values that the sample lacks. By default a recording's rewards have the game's bounds, and
    games' results that all lie within 0 to 1, or -1 to 1, are taken to have those.
    """
    keys = [by] if isinstance(by, str) else list(by)
    for name in (column, *keys):
        if name not in rows.columns:
            raise unknown("column", name, map(str, rows.columns))
    if not pd.api.types.is_numeric_dtype(rows[column]):
        raise CardEnvsError(f"the column {quoted(column)} does not hold numbers")
    is_known = rows[column].notna().to_numpy()
    values = rows[column][is_known].to_numpy(float)
    # In a table of results, that column holds the game's name.
    has_games = "game" in rows.columns and not _are_names(rows["game"])
    games = rows["game"].to_numpy() if has_games else np.arange(len(rows))
    sample = rows[keys][is_known].assign(_value=values, _game=games[is_known])
    interval: Callable[[Array], Interval]
    if bounds is None:
        declared = rows.attrs.get(COLUMN_BOUNDS, {}).get(column)
        interval = _default_method(values, declared, has_games=has_games)
    else:
        interval = functools.partial(interval_of, bounds=_checked_bounds(bounds, column, values))
    groups = sample.groupby(keys, observed=True) if keys else [((), sample)]
    found = pd.DataFrame(
        [(*key, *_by_game(group, interval)) for key, group in groups if len(group)],
        columns=[*keys, "mean", "low", "high", "games"],
    )
    ranks = (key for key in keys if isinstance(rows[key].array, Ranks))
    return found.assign(**{key: Ranks(found[key], rows[key].cat.categories) for key in ranks})


def quote(row: pd.DataFrame | pd.Series, column: str = "mean", style: str = ".1%") -> str:
    """One estimate with its interval, for a sentence: "62.2% (61.2% to 63.1%)"."""
    found = row.to_frame().T if isinstance(row, pd.Series) else row
    if len(found) != 1 or not {column, "low", "high"} <= set(found.columns):
        raise CardEnvsError(f"quote takes one row, with the columns {column}, low and high")
    return NumberFormat(style).with_interval(*(found[n].iloc[0] for n in (column, "low", "high")))


def interval_of(values: Array, bounds: Bounds | None) -> Interval:
    return mean_interval(Moments.of(values), bounds)


def simultaneous(values: Array, bounds: Bounds | None, claims: int) -> Interval:
    """An interval so wide that `claims` of them all hold 95% of the time (Bonferroni)."""
    mean, low, high = interval_of(values, bounds)
    single, joint = stdtrit(len(values) - 1, 1 - TAIL / np.array([1, claims]))
    low, high = (mean + (end - mean) * float(joint / single) for end in (low, high))
    least, most = bounds or (low, high)
    return Interval(mean, max(low, least), min(high, most))


def count_for_margin(values: Array, bounds: Bounds | None, claims: int, margin: float) -> float:
    """About how many such values would narrow `simultaneous` to `margin` either way."""
    deviations = float(ndtri(1 - TAIL / claims)) / margin
    reach = 0 if bounds is None else (bounds[1] - bounds[0]) / 2
    # The second term is for the observations that a bounded interval adds at its bounds.
    return deviations**2 * float(values.var(ddof=1)) + deviations * Z * reach


def _checked_bounds(given: object, column: str, values: Array) -> Bounds:
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise CardEnvsError(f"bounds must be a pair (least, most), not {quoted(given)}")
    least, most = (number("each of the bounds", end, -_FARTHEST, _FARTHEST) for end in given)
    if least >= most:
        raise CardEnvsError(f"bounds must rise from the least to the most, not {quoted(given)}")
    if not _holds((least, most), values):
        raise CardEnvsError(
            f"the column {quoted(column)} runs from {values.min():g} to {values.max():g}, which is "
            f"outside the bounds {quoted(given)}"
        )
    return least, most


def _are_names(games: pd.Series) -> bool:
    """A user's game need not be registered where its results are read."""
    is_one_text = games.nunique() == 1 and isinstance(games.iloc[0], str)
    return is_one_text or bool(games.isin(game_names()).any())


def _default_method(
    values: Array, declared: Bounds | None, *, has_games: bool
) -> Callable[[Array], Interval]:
    """All that is inferred from a column's values, if the caller gives no bounds."""
    # A user may have rescaled a column since its bounds were declared.
    bounds = next((b for b in (declared, SHARE, SIGNED) if b and _holds(b, values)), None)
    # Training seeds' scores lie within 0 to 1 too, but are means, and so seldom far apart.
    are_games = has_games or bool(np.isin(values.round(4), _GAME_RESULTS).all())
    extremes = values.min(initial=np.inf), values.max(initial=-np.inf)
    return functools.partial(_interval, extremes=extremes, bounds=bounds, are_games=are_games)


def _holds(bounds: Bounds, values: Array) -> bool:
    return bool(np.all((bounds[0] <= values) & (values <= bounds[1])))


def _interval(values: Array, extremes: Bounds, bounds: Bounds | None, are_games: bool) -> Interval:
    """Of one group. Without bounds, games may still lack the extremes that their column has."""
    if are_games and bounds:
        return interval_of(values, bounds)
    least, most = bounds or UNBOUNDED
    mean, low, high = interval_of(values, None)
    if extremes[0] == extremes[1]:  # nothing shows how far another value might lie
        low, high = least, most
    elif are_games or not np.ptp(values):
        allowing = interval_of(values, extremes)
        low, high = min(low, allowing.low), max(high, allowing.high)
    return Interval(mean, max(low, least), min(high, most))


def _by_game(
    group: pd.DataFrame, interval: Callable[[Array], Interval]
) -> tuple[float, float, float, int]:
    """The mean is a ratio of two sums over games; the delta method makes it a mean over them."""
    games = pd.factorize(group["_game"], use_na_sentinel=False)[0]
    totals, counts = np.bincount(games, group["_value"]), np.bincount(games)
    mean = totals.sum() / counts.sum()
    _, low, high = interval(mean + (totals - mean * counts) / counts.mean())
    return float(mean), low, high, len(counts)
