"""A study's results as tables of text, for the terminal and for the report."""

from typing import Any, NamedTuple

from card_experiments.analysis.balancing.measures import Measure, measures_of
from card_experiments.analysis.balancing.result import BalanceTables
from card_experiments.analysis.balancing.verdicts import HIGHER, INCONCLUSIVE, LOWER, NO_STYLE
from card_experiments.analysis.estimates import SIGNED


class Section(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]


def sections(result: BalanceTables) -> list[Section]:
    """A table for each comparison, or the measures themselves if nothing was compared."""
    measures = measures_of(result._base)
    base, *others = result.rule_sets
    table = result.differences if others else result.measures
    ordered = table.sort_values("measure", key=lambda m: m.map(list(measures).index), kind="stable")

    def rows(label: str) -> list[list[str]]:
        own = ordered[ordered["rules"] == label].to_dict("records")
        cells = _difference_cells if others else _estimate_cells
        return [
            [measures[row["measure"]].title, row["agent"], *cells(measures[row["measure"]], row)]
            for row in own
        ]

    if not others:
        return [Section(base, ["measure", "agent", "value", "95% interval"], rows(base))]
    headings = ["measure", "agent", "before", "after", "change", "interval", "verdict"]
    return [Section(f"From {base} to {label}", headings, rows(label)) for label in others]


def summary(result: BalanceTables) -> list[str]:
    """What changed beyond doubt, and which style dominates."""
    measures, lines = measures_of(result._base), []
    for label, rows in result.differences.groupby("rules", sort=False):
        clear = rows[rows["verdict"].isin([HIGHER, LOWER])]
        changes = [
            f"{measures[str(measure)].title} {verdict} ({', '.join(found['agent'])})"
            for (measure, verdict), found in clear.groupby(["measure", "verdict"], sort=False)
        ]
        lines.append(f"{label}: {'; '.join(changes) or 'no difference found'}.")
    said = {NO_STYLE: "every style loses to another", INCONCLUSIVE: "inconclusive"}
    return lines + [
        f"Dominant style under {label}: {said.get(style, f'{style} beats every other')}."
        for label, style in result.dominant_styles.items()
    ]


def style_sections(result: BalanceTables) -> list[Section]:
    found = []
    for label, rows in result.styles.groupby("rules", sort=False):
        cells = {
            (row["style"], row["opponent"]): "{:+z.0f} ({:+z.0f} to {:+z.0f})".format(
                *(100 * row[name] for name in ("mean", "low", "high"))
            )
            for row in rows.to_dict("records")
        }
        styles = list(rows["style"].unique())
        table = [[style, *(cells.get((style, other), "") for other in styles)] for style in styles]
        found.append(Section(str(label), ["edge of", *(f"over {s}" for s in styles)], table))
    return found


def _estimate_cells(measure: Measure, row: Any) -> list[str]:
    mean, low, high = (_value(measure, row[name]) for name in ("mean", "low", "high"))
    return [mean, f"{low} to {high}"]


def _difference_cells(measure: Measure, row: Any) -> list[str]:
    scale = 1 if measure.bounds is None else 100
    change, low, high = (f"{scale * row[name]:+z.1f}" for name in ("difference", "low", "high"))
    before, after = _value(measure, row["base"]), _value(measure, row["mean"])
    return [before, after, change, f"{low} to {high}", row["verdict"]]


def _value(measure: Measure, value: float) -> str:
    if measure.bounds is None:
        return f"{value:.1f}"
    return f"{value:+z.1%}" if measure.bounds == SIGNED else f"{value:.1%}"
