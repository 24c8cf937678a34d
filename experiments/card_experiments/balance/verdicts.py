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

HIGHER, LOWER, SAME, INCONCLUSIVE = "higher", "lower", "about the same", "inconclusive"
FAIRER, LESS_FAIR, REVERSED = "fairer", "less fair", "reversed"
NO_STYLE = "none"

_KEYS = ["rules", "agent", "measure"]


def estimates(evidence: Mapping[str, Evidence], measures: Mapping[str, Measure]) -> pd.DataFrame:
    rows = [
        (label, agent, name, *interval_of(sample, measures[name].bounds), len(sample))
        for label, found in evidence.items()
        for (agent, name), sample in found.measures.items()
    ]
    return pd.DataFrame(rows, columns=[*_KEYS, "mean", "low", "high", "deals"])


def differences(evidence: Mapping[str, Evidence], measures: Mapping[str, Measure]) -> pd.DataFrame:
    """Each rule set less the first, deal by deal. All the intervals hold at once."""
    (_, base), *others = evidence.items()
    claims = len(base.measures) * len(others)
    rows = [
        (label, agent, name, *_compared(measures[name], base.measures[agent, name], sample, claims))
        for label, found in others
        for (agent, name), sample in found.measures.items()
    ]
    figures = ["base", "mean", "difference", "low", "high"]
    table = pd.DataFrame(rows, columns=[*_KEYS, *figures, "verdict", "meaning", "games_needed"])
    disagree = {
        (label, name): levels_disagree(measures[str(name)], part)
        for (label, name), part in table.groupby(["rules", "measure"])
    }
    return table.assign(levels_disagree=np.array([disagree[row[0], row[2]] for row in rows], bool))


def _compared(measure: Measure, base: Array, other: Array, claims: int) -> tuple[object, ...]:
    before, after = float(base.mean(dtype=float)), float(other.mean(dtype=float))
    changes, span = other.astype(float) - base, float(np.ptp(measure.bounds or 0))
    bounds, negligible = (-span, span) if span else None, measure.negligible(before)
    change = simultaneous(changes, bounds, claims)
    said, games = verdict(change, negligible), 0
    if said == INCONCLUSIVE:
        # An interval this narrow leaves out 0 or is negligible, wherever it falls.
        deals = max(count_for_margin(changes, bounds, claims, negligible / 2), 1.2 * len(changes))
        games = rounded_up(deals * measure.games_a_deal)
    return before, after, *change, said, meaning(measure, said, before, change), games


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


def meaning(measure: Measure, said: str, before: float, change: Interval) -> str:
    """A verdict in a designer's words. An edge that falls may be fairer, or less fair."""
    if said not in (HIGHER, LOWER):
        return said
    if not measure.seat:
        return measure.rise if said == HIGHER else measure.fall
    afters = abs(before + change.low), abs(before + change.high)
    if min(afters) > abs(before):
        return LESS_FAIR
    has_reversed = before * (before + change.estimate) < 0 and max(afters) > abs(before)
    return REVERSED if has_reversed else FAIRER


def levels_disagree(measure: Measure, rows: pd.DataFrame) -> bool:
    """Whether two agents surely tell different stories of one change.

    Changes that are all slight do not count, nor one whose interval meets an "about the same".
    """
    moved, same = rows[rows["verdict"].isin([HIGHER, LOWER])], rows[rows["verdict"] == SAME]
    large = moved[~np.vectorize(measure.is_slight, [bool])(moved["base"], moved["difference"])]
    is_apart = (large["low"] > same["high"].min()) | (large["high"] < same["low"].max())
    return bool(len(large) and (moved["meaning"].nunique() > 1 or is_apart.any()))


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
