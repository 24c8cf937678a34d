"""From samples to estimates, differences and verdicts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from card_experiments.analysis.balancing.design import Findings
from card_experiments.analysis.balancing.measures import Measure
from card_experiments.analysis.estimates import SIGNED, interval_of, simultaneous
from card_experiments.common.statistics import Interval

HIGHER, LOWER, SAME, INCONCLUSIVE = "higher", "lower", "about the same", "inconclusive"
NO_STYLE = "none"

_KEYS = ["rules", "agent", "measure"]


def estimates(findings: Mapping[str, Findings], measures: Mapping[str, Measure]) -> pd.DataFrame:
    rows = [
        (label, agent, name, *interval_of(sample, measures[name].bounds), len(sample))
        for label, found in findings.items()
        for (agent, name), sample in found.measures.items()
    ]
    return pd.DataFrame(rows, columns=[*_KEYS, "mean", "low", "high", "deals"])


def differences(findings: Mapping[str, Findings], measures: Mapping[str, Measure]) -> pd.DataFrame:
    """Each rule set less the first, deal by deal. All the intervals hold at once."""
    (_, base), *others = findings.items()
    claims, rows = len(base.measures) * len(others), []
    for label, found in others:
        for (agent, name), sample in found.measures.items():
            before, after = base.measures[agent, name].astype(float), sample.astype(float)
            measure = measures[name]
            span = float(np.ptp(measure.bounds or 0))
            change = simultaneous(after - before, (-span, span) if span else None, claims)
            said = verdict(change, measure.negligible(before.mean()))
            rows.append((label, agent, name, before.mean(), after.mean(), *change, said))
    columns = [*_KEYS, "base", "mean", "difference", "low", "high", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def verdict(change: Interval, negligible: float) -> str:
    if change.low > 0:
        return HIGHER
    if change.high < 0:
        return LOWER
    return SAME if -negligible <= change.low and change.high <= negligible else INCONCLUSIVE


def style_edges(findings: Mapping[str, Findings]) -> pd.DataFrame:
    """Each style against each other. One rule set's intervals all hold at once."""
    rows = [
        (label, *pair, *simultaneous(sample.astype(float), SIGNED, len(found.edges)))
        for label, found in findings.items()
        for pair, sample in found.edges.items()
    ]
    return pd.DataFrame(rows, columns=["rules", "style", "opponent", "mean", "low", "high"])


def dominant_style(edges: pd.DataFrame) -> str:
    """The style that surely beats all others, or NO_STYLE if each surely loses to one."""
    worst = edges.groupby("style")[["low", "high"]].min()
    if len(unbeaten := worst.index[worst["low"] > 0]) == 1:
        return str(unbeaten[0])
    return NO_STYLE if (worst["high"] < 0).all() else INCONCLUSIVE
