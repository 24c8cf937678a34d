"""From samples to estimates, differences and verdicts."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from card_envs.engine.state import Array
from card_experiments.analysis.estimates import SIGNED, count_for_margin, interval_of, simultaneous
from card_experiments.balance.measures import Measure
from card_experiments.balance.sampling import Evidence
from card_experiments.common.statistics import Interval
from card_experiments.common.statistics.intervals import Bounds

HIGHER, LOWER, SAME, INCONCLUSIVE = "higher", "lower", "about the same", "inconclusive"
FAIRER, LESS_FAIR, REVERSED = "fairer", "less fair", "reversed"
NO_STYLE = "none"

_KEYS = ["rules", "agent", "measure"]


def estimates(evidence: Mapping[str, Evidence], measures: Mapping[str, Measure]) -> pd.DataFrame:
    rows = []
    for label, found in evidence.items():
        for (agent, name), sample in found.measures.items():
            estimate = interval_of(sample, _limits(measures[name], name, len(sample), found))
            is_rough = measures[name].is_rough(len(sample))
            rows.append((label, agent, name, *estimate, len(sample), is_rough))
    return pd.DataFrame(rows, columns=[*_KEYS, "mean", "low", "high", "deals", "is_rough"])


def differences(evidence: Mapping[str, Evidence], measures: Mapping[str, Measure]) -> pd.DataFrame:
    """Each rule set less the first, deal by deal. All the intervals hold at once."""
    (_, base), *others = evidence.items()
    claims, rows = len(base.measures) * len(others), []
    for label, found in others:
        for (agent, name), sample in found.measures.items():
            measure, before = measures[name], base.measures[agent, name]
            limits = _limits(measure, name, len(sample), base, found)
            compared = _compared(measure, before, sample, limits, claims)
            rows.append((label, agent, name, *compared, measure.is_rough(len(sample))))
    figures = ["base", "mean", "difference", "low", "high"]
    said = ["verdict", "meaning", "games_needed", "is_rough"]
    table = pd.DataFrame(rows, columns=[*_KEYS, *figures, *said])
    disagree = {
        (label, name): levels_disagree(measures[str(name)], part)
        for (label, name), part in table.groupby(["rules", "measure"])
    }
    return table.assign(levels_disagree=np.array([disagree[row[0], row[2]] for row in rows], bool))


def _limits(measure: Measure, name: str, deals: int, *sides: Evidence) -> Bounds | None:
    """One agent's long games show what another's can come to."""
    if measure.is_rough(deals):
        return None
    return measure.limits(
        it for side in sides for key, it in side.measures.items() if key[1] == name
    )


def _compared(
    measure: Measure, base: Array, other: Array, limits: Bounds | None, claims: int
) -> tuple[object, ...]:
    before, after = float(base.mean(dtype=float)), float(other.mean(dtype=float))
    changes, span = other.astype(float) - base, float(np.ptp(limits or 0))
    bounds, negligible = (-span, span) if span else None, measure.negligible(before)
    change = simultaneous(changes, bounds, claims)
    said = meaning = verdict(change, negligible)
    games = 0
    if said == INCONCLUSIVE:
        # An interval this narrow leaves out 0 or is negligible, wherever it falls.
        deals = max(count_for_margin(changes, bounds, claims, negligible / 2), 1.2 * len(changes))
        games = rounded_up(deals * measure.games_a_deal)
    elif said != SAME and measure.seat:
        edges = (simultaneous(it, limits, claims) for it in (base, other, (base + other) / 2))
        meaning = _fairness(measure.seat, change, *edges)
    elif said != SAME:
        meaning = measure.rise if said == HIGHER else measure.fall
    return before, after, *change, said, meaning, games


def rounded_up(games: float) -> int:
    """To two figures."""
    unit = 10 ** max(len(str(math.ceil(games))) - 2, 0)
    return int(math.ceil(games / unit) * unit)


def verdict(change: Interval, negligible: float) -> str:
    if change.low > 0:
        return HIGHER
    if change.high < 0:
        return LOWER
    return SAME if -negligible <= change.low and change.high <= negligible else INCONCLUSIVE


def _fairness(seat: str, change: Interval, before: Interval, after: Interval, mid: Interval) -> str:
    """What a sure change of an edge means. It is fairer if it goes against the edges' midpoint."""
    if _sign(mid):
        return LESS_FAIR if _sign(mid) == _sign(change) else FAIRER
    if _sign(before) * _sign(after) < 0:
        return REVERSED
    return f"{'better' if _sign(change) > 0 else 'worse'} for the {seat} player"


def _sign(interval: Interval) -> int:
    """0 if it is in doubt."""
    return int(interval.low > 0) - int(interval.high < 0)


def levels_disagree(measure: Measure, rows: pd.DataFrame) -> bool:
    """Whether two agents surely tell different stories of one change.

    Changes that are all slight do not count, nor one whose interval meets an "about the same".
    """
    moved, same = rows[rows["verdict"].isin([HIGHER, LOWER])], rows[rows["verdict"] == SAME]
    large = moved[~np.vectorize(measure.is_slight, [bool])(moved["base"], moved["difference"])]
    is_apart = (large["low"] > same["high"].min()) | (large["high"] < same["low"].max())
    is_opposed = moved["verdict"].nunique() > 1 or {FAIRER, LESS_FAIR} <= set(moved["meaning"])
    return bool(len(large) and (is_opposed or is_apart.any()))


def style_edges(evidence: Mapping[str, Evidence]) -> pd.DataFrame:
    """Each style against each other. One rule set's intervals all hold at once."""
    rows = [
        (label, *pair, *simultaneous(sample.astype(float), SIGNED, len(found.edges)))
        for label, found in evidence.items()
        for pair, sample in found.edges.items()
    ]
    return pd.DataFrame(rows, columns=["rules", "style", "opponent", "mean", "low", "high"])


def dominant_style(edges: pd.DataFrame) -> str:
    """The style that surely beats all others, or NO_STYLE if each surely loses to one."""
    worst = edges.groupby("style")[["low", "high"]].min()
    if len(unbeaten := worst.index[worst["low"] > 0]) == 1:
        return str(unbeaten[0])
    return NO_STYLE if (worst["high"] < 0).all() else INCONCLUSIVE
