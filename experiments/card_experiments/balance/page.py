"""A study's plots, and its report: one page that needs no other file."""

import base64
import importlib.resources
from collections.abc import Sequence

import jinja2
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from card_agents.descriptions import describe
from card_envs.errors import one_of
from card_experiments.analysis import plots
from card_experiments.analysis.estimates import SIGNED
from card_experiments.balance import tables
from card_experiments.balance.aims import Aim
from card_experiments.balance.measures import Measure
from card_experiments.balance.result import BalanceTables, Found
from card_experiments.balance.rule_sets import BASE
from card_experiments.balance.sampling import TRAINED
from card_experiments.balance.summary import TERMS, rules_explained, summary
from card_experiments.common.provenance import provenance
from card_experiments.reporting import to_html
from card_experiments.reporting.figures import picture_of

PHONE_INCHES = 3.9  # a plot this wide keeps its type readable on a phone
FEW_RULE_SETS = 4


def page(result: BalanceTables) -> str:
    template = importlib.resources.files(__package__).joinpath("page.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["to_html"] = to_html
    found, game = result.found, result._base.game
    searched = (
        []
        if not found or len(found._ranges) > 1
        else [_search_plot(result, found, aim) for aim in found._aims]
    )
    return environment.from_string(template).render(
        title=str(result._base),
        terms_explained=TERMS,
        passages=summary(result),
        at_a_glance=tables.at_a_glance(result) if len(result.rule_sets) > 1 else None,
        searched=[_encoded(figure) for figure in searched],
        sections=[
            (measure, _encoded(_measure_plot(result, name)), tables.of_measure(result, name))
            for name, measure in tables.measured(result).items()
        ],
        claims=len(result.differences),
        is_sweep=result._sweep is not None,
        style_tables=tables.of_styles(result),
        styles={name: describe(name, game.name) for name in result.styles["style"].unique()},
        agents=_agents(result),
        rule_sets=rules_explained(result),
        presets=game.presets,
        origin=provenance(result._base, result.seed),
    )


def _encoded(figure: Figure) -> str:
    return base64.b64encode(picture_of(figure, dpi=200)).decode()


def _agents(result: BalanceTables) -> dict[str, str]:
    games, said = result.measures.groupby("agent")["deals"].max(), {}
    for agent in result.agents:
        name = agent["name"]
        about = "" if agent.get("custom") else describe(name, result._base.game.name)
        if name == TRAINED:
            about = (
                f"{agent['init'] or 'A new network'}, after {agent['steps']:,} steps of playing "
                "itself under each rule set. Its intervals leave out the luck of training."
            )
        said[name] = f"{about or 'Your own agent.'} {games[name]:,} games under each rule set."
    return said


def panels(result: BalanceTables, wanted: Sequence[str]) -> Figure:
    """A panel for each measure."""
    measures, rows = tables.measured(result), _plotted(result, result.measures)
    shown = [one_of("measure", name, measures) for name in wanted] or list(measures)
    names, agents = plots.names_along(rows, "rules"), list(plots.split(rows, "agent"))
    figure, grid = plots.canvas(len(shown), names, len(agents), shared=False)
    for axes, name in zip(grid, shown, strict=True):
        _draw(axes, measures[name], rows[rows["measure"] == name], "rules", "agent", agents)
        axes.set_title(measures[name].title, fontsize=10)
        _mark_base(axes, result)
    return plots.finish(figure, f"{result._base}: means and 95% intervals", agents)


def _measure_plot(result: BalanceTables, name: str) -> Figure:
    """One measure, for the report."""
    rows = _plotted(result, result.measures)
    rows = rows.assign(agent=rows["agent"].map(tables.short_names(result)))
    by_agent = not result._sweep and len(result.rule_sets) <= FEW_RULE_SETS
    x, hue = ("agent", "rules") if by_agent else ("rules", "agent")
    own, series = rows[rows["measure"] == name], list(plots.split(rows, hue))
    figure, [axes] = plots.canvas(
        1, plots.names_along(own, x), len(series), shared=False, width=PHONE_INCHES
    )
    _draw(axes, tables.measured(result)[name], own, x, hue, series)
    _mark_base(axes, result)
    return plots.finish(figure, "", series if series[1:] else [], shown=list(plots.split(own, hue)))


def _search_plot(result: BalanceTables, found: Found, aim: Aim) -> Figure:
    """The values that a search of one option tried, with the aim and the contenders as bands."""
    [option], measure = found._ranges, tables.measured(result)[aim.measure]
    rows = found.tried[found.tried["measure"] == aim.measure].astype({option: int})
    figure, [axes] = plots.canvas(1, None, 1, shared=False, width=PHONE_INCHES)
    whiskers = [rows["mean"] - rows["low"], rows["high"] - rows["mean"]]
    axes.errorbar(rows[option], rows["mean"], whiskers, fmt="o", markersize=3, linewidth=0.7)
    plots.label_ticks(axes, is_whole=True, percent=measure.bounds is not None)
    axes.axhspan(aim.low, aim.high, color="#009e73", alpha=0.25, lw=0)
    if it := found.contenders:
        axes.axvspan(it.low - 0.5, it.high + 0.5, color="#444444", alpha=0.12, lw=0)
    axes.set(xlabel=option, ylabel=measure.title)
    _mark(axes, int(found.rules[option]), "found")
    return plots.finish(figure, "", [])


def _plotted(result: BalanceTables, rows: pd.DataFrame) -> pd.DataFrame:
    """In a sweep, a rule set is its value."""
    if not (sweep := result._sweep):
        return rows
    values = {label: int(rules[sweep.option]) for label, rules in result.rule_sets.items()}
    rows = rows.assign(rules=rows["rules"].map(values))
    return rows[rows["rules"].between(int(sweep.values[0]), int(sweep.values[-1]))]


def _draw(
    axes: Axes, measure: Measure, rows: pd.DataFrame, x: str, hue: str | None, series: list[str]
) -> None:
    is_signed = measure.bounds == SIGNED or measure.size
    plots.draw(
        axes, rows, x, "mean", hue, series, plots.names_along(rows, x),
        percent=measure.bounds is not None, reference=0 if is_signed else None,
    )  # fmt: skip


def _mark_base(axes: Axes, result: BalanceTables) -> None:
    if sweep := result._sweep:
        axes.set_xlabel(sweep.option)
        _mark(axes, int(result._base[sweep.option]), BASE)


def _mark(axes: Axes, value: int, label: str) -> None:
    axes.axvline(value, color="#444444", linewidth=0.9, linestyle=":")
    axes.annotate(
        label, (value, 1), (3, -2), ("data", "axes fraction"), "offset points", va="top", fontsize=9
    )
