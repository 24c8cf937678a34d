"""A study's figures as tables of text, for the terminal and for the report."""

from collections import Counter
from typing import Any, NamedTuple

import pandas as pd

from card_experiments.balance.measures import Measure, measures_of
from card_experiments.balance.result import BalanceTables
from card_experiments.balance.rule_sets import BASE

AT_A_GLANCE = ("first_seat", "first_seat_points", "mean_return", "draws", "turns", "comebacks")
MOST_AT_A_GLANCE = 4  # as many as fit a phone


class Cell(NamedTuple):
    text: str
    note: str = ""  # in smaller type


class Table(NamedTuple):
    title: str
    headings: list[str]
    groups: dict[str, list[list[Cell]]]  # rows, under a heading that may be empty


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


def of_rule_set(result: BalanceTables, label: str) -> Table:
    """Every measure under one rule set: its differences from the base, if it is not the base."""
    base = next(iter(result.rule_sets))
    rows = result.measures if label == base else result.differences
    rows, measures = rows[rows["rules"] == label], measured(result)
    groups = {m.title: _rows(result, m, rows[rows["measure"] == n]) for n, m in measures.items()}
    return Table("" if label == base else f"From {base} to {label}", _headings(rows), groups)


def of_measure(result: BalanceTables, name: str) -> Table:
    """One measure under every rule set."""
    rows = result.measures if result.differences.empty else result.differences
    parts = rows[rows["measure"] == name].groupby("rules", sort=False)
    measure = measured(result)[name]
    groups = {str(k) if len(parts) > 1 else "": _rows(result, measure, own) for k, own in parts}
    return Table("", _headings(rows), groups)


def at_a_glance(result: BalanceTables) -> Table:
    """The chief measures of every rule set, by one agent."""
    aims = [aim.measure for aim in result.found._aims] if result.found else []
    names = [name for name in dict.fromkeys([*aims, *AT_A_GLANCE]) if name in measured(result)]
    measures = {name: measured(result)[name] for name in names[: max(len(aims), MOST_AT_A_GLANCE)]}
    labels, sweep = list(result.rule_sets), result._sweep
    if sweep:
        labels.sort(key=lambda label: result.rule_sets[label][sweep.option])
    own = result.measures[result.measures["agent"] == result._lead].set_index(["rules", "measure"])
    rows = [
        [
            Cell(marked(result, label)),
            *(_with_margin(m, own.loc[label, n]) for n, m in measures.items()),
        ]
        for label in labels
    ]
    title = f"With {short_names(result)[result._lead]} in every seat"
    return Table(title, ["rules", *(measure.title for measure in measures.values())], {"": rows})


def of_styles(result: BalanceTables) -> list[Table]:
    found = []
    for label, rows in result.styles.groupby("rules", sort=False):
        cells = {
            (row["style"], row["opponent"]): Cell(
                f"{row['mean']:+z.0%}", f"±{100 * _margin(row):.0f}"
            )
            for row in rows.to_dict("records")
        }
        styles = list(rows["style"].unique())
        table = [
            [Cell(one), *(cells.get((one, other), Cell("")) for other in styles)] for one in styles
        ]
        found.append(Table(marked(result, str(label)), ["", *styles], {"": table}))
    return found


def _headings(rows: pd.DataFrame) -> list[str]:
    compared = ["agent", "before", "after", "change", "verdict"]
    return compared if "verdict" in rows else ["agent", "value", "95% interval"]


def _rows(result: BalanceTables, measure: Measure, rows: pd.DataFrame) -> list[list[Cell]]:
    cells, names = _difference if "verdict" in rows else _estimate, short_names(result)
    return [[Cell(names[row["agent"]]), *cells(measure, row)] for row in rows.to_dict("records")]


def _estimate(measure: Measure, row: Any) -> list[Cell]:
    mean, low, high = (measure.text(row[name]) for name in ("mean", "low", "high"))
    return [Cell(mean), Cell(f"{low} to {high}")]


def _difference(measure: Measure, row: Any) -> list[Cell]:
    change, low, high = (measure.points(row[name]) for name in ("difference", "low", "high"))
    before, after = measure.text(row["base"]), measure.text(row["mean"])
    meaning = row["meaning"] if measure.seat and row["meaning"] != row["verdict"] else ""
    changed = Cell(change, f"({low} to {high})")
    return [Cell(before), Cell(after), changed, Cell(row["verdict"], meaning and f"({meaning})")]


def _with_margin(measure: Measure, row: Any) -> Cell:
    return Cell(measure.text(row["mean"]), f"±{measure.points(_margin(row), '')}")


def _margin(row: Any) -> float:
    return float(max(row["high"] - row["mean"], row["mean"] - row["low"]))
