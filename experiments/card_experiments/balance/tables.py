"""A study's figures as tables of text, for the terminal and for the report."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from card_experiments.balance.measures import Measure, measures_of
from card_experiments.balance.result import BalanceTables
from card_experiments.balance.rule_sets import BASE
from card_experiments.balance.verdicts import SAME
from card_experiments.reporting import Cell, Subheading, TextTable, percent, percentage_points
from card_experiments.reporting.blocks import Row

AT_A_GLANCE = ("first_seat", "first_seat_points", "mean_return", "draws", "turns", "comebacks")
MOST_AT_A_GLANCE = 4  # as many as fit a phone


def measured(result: BalanceTables) -> dict[str, Measure]:
    names = set(result.measures["measure"])
    return {name: measure for name, measure in measures_of(result._base).items() if name in names}


def short_names(result: BalanceTables) -> dict[str, str]:
    """Each agent's name less its settings, where that leaves no doubt."""
    stems = {
        agent["name"]: agent["name"].partition(":")[0] if "version" in agent else agent["name"]
        for agent in result.agents
    }
    uses = Counter(stems.values())
    shortened = {name: stem for name, stem in stems.items() if uses[stem] == 1 and "=" in name}
    return {name: shortened.get(name, name) for name in result.measures["agent"].unique()}


def marked(result: BalanceTables, label: str) -> str:
    """A rule set's label. A sweep's base is named for its value, so it needs a mark."""
    return f"{label} ({BASE})" if label == next(iter(result.rule_sets)) != BASE else label


def of_rule_set(result: BalanceTables, label: str) -> TextTable:
    """Every measure under one rule set: its differences from the base, if it is not the base."""
    base = next(iter(result.rule_sets))
    rows = result.measures if label == base else result.differences
    rows, measures = rows[rows["rules"] == label], measured(result)
    cells = [
        row
        for name, measure in measures.items()
        for row in _rows(result, measure, rows[rows["measure"] == name], measure.title)
    ]
    return TextTable(_headings(rows), cells, "" if label == base else f"From {base} to {label}")


def of_measure(result: BalanceTables, name: str) -> TextTable:
    """One measure under every rule set."""
    rows = result.measures if result.differences.empty else result.differences
    parts = rows[rows["measure"] == name].groupby("rules", sort=False)
    measure = measured(result)[name]
    cells = [
        row
        for label, own in parts
        for row in _rows(result, measure, own, str(label) if len(parts) > 1 else "")
    ]
    return TextTable(_headings(rows), cells)


def at_a_glance(result: BalanceTables) -> TextTable:
    """The chief measures of every rule set, by one agent."""
    aims = [aim.measure for aim in result.found._aims] if result.found else []
    names = [name for name in dict.fromkeys([*aims, *AT_A_GLANCE]) if name in measured(result)]
    measures = {name: measured(result)[name] for name in names[: max(len(aims), MOST_AT_A_GLANCE)]}
    labels, sweep = list(result.rule_sets), result._sweep
    if sweep:
        labels.sort(key=lambda label: result.rule_sets[label][sweep.option])
    own = result.measures[result.measures["agent"] == result._lead].set_index(["rules", "measure"])
    rows: list[Row] = [
        [marked(result, label), *(_with_margin(m, own.loc[label, n]) for n, m in measures.items())]
        for label in labels
    ]
    title = f"With {short_names(result)[result._lead]} in every seat"
    return TextTable(["rules", *(measure.title for measure in measures.values())], rows, title)


def of_styles(result: BalanceTables) -> list[TextTable]:
    found, edge, margin = [], percent(signed=True), percentage_points(signed=False)
    for label, rows in result.styles.groupby("rules", sort=False):
        cells = {
            (row["style"], row["opponent"]): Cell(edge(row["mean"]), f"±{margin(_margin(row))}")
            for row in rows.to_dict("records")
        }
        styles = list(rows["style"].unique())
        table = [[one, *(cells.get((one, other), "") for other in styles)] for one in styles]
        found.append(TextTable(["", *styles], table, marked(result, str(label))))
    return found


def _headings(rows: pd.DataFrame) -> list[str]:
    compared = ["agent", "before", "after", "change", "verdict"]
    return compared if "verdict" in rows else ["agent", "value", "95% interval"]


def _rows(
    result: BalanceTables, measure: Measure, rows: pd.DataFrame, heading: str
) -> Iterator[Row | Subheading]:
    cells, names = _difference if "verdict" in rows else _estimate, short_names(result)
    if heading:
        yield Subheading(heading)
    for row in rows.to_dict("records"):
        yield [names[row["agent"]], *cells(measure, row)]


def _estimate(measure: Measure, row: Any) -> Row:
    return [measure.format(row["mean"]), measure.format.span(row["low"], row["high"])]


def _difference(measure: Measure, row: Any) -> Row:
    change, verdict = measure.change_format(), row["verdict"]
    meaning = f"({row['meaning']})" if measure.seat and row["meaning"] != verdict else ""
    return [
        measure.format(row["base"]),
        measure.format(row["mean"]),
        Cell(change(row["difference"]), f"({change.span(row['low'], row['high'])})"),
        Cell(verdict, meaning, row_class="" if verdict == SAME else verdict),
    ]


def _with_margin(measure: Measure, row: Any) -> Cell:
    margin = measure.change_format(signed=False)(_margin(row))
    return Cell(measure.format(row["mean"]), f"±{margin}")


def _margin(row: Any) -> float:
    return float(max(row["high"] - row["mean"], row["mean"] - row["low"]))
