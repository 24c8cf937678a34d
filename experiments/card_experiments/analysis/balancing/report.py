"""A study's plot, and its report."""

import base64
import importlib.resources
import io
from collections.abc import Sequence

import jinja2
from matplotlib.figure import Figure

from card_envs.errors import one_of
from card_experiments.analysis import plots
from card_experiments.analysis.balancing import summary
from card_experiments.analysis.balancing.measures import measures_of
from card_experiments.analysis.balancing.result import BalanceTables
from card_experiments.analysis.estimates import SIGNED
from card_experiments.common.provenance import provenance


def panels(result: BalanceTables, wanted: Sequence[str]) -> Figure:
    rows, sweep, measures = result.measures, result._sweep, measures_of(result._base)
    measured = [name for name in measures if name in set(rows["measure"])]
    shown = [one_of("measure", name, measured) for name in wanted] or measured
    if sweep:
        values = {label: int(rules[sweep.option]) for label, rules in result.rule_sets.items()}
        rows = rows.assign(rules=rows["rules"].map(values))
        rows = rows[rows["rules"].between(int(sweep.values[0]), int(sweep.values[-1]))]
    names, agents = plots.names_along(rows, "rules"), list(plots.split(rows, "agent"))
    figure, grid = plots.canvas(len(shown), names, len(agents), shared=False)
    for axes, name in zip(grid, shown, strict=True):
        bounds = measures[name].bounds
        plots.draw(
            axes, rows[rows["measure"] == name], "rules", "mean", "agent", agents, names,
            percent=bounds is not None, reference=0 if bounds == SIGNED else None,
        )  # fmt: skip
        axes.set_title(measures[name].title, fontsize=10)
        axes.set_xlabel(sweep.option if sweep else "")
    return plots.finish(figure, f"{result._base}: means and 95% intervals", agents)


def page(result: BalanceTables) -> str:
    picture = io.BytesIO()
    panels(result, ()).savefig(picture, format="png", dpi=160, metadata={"Software": None})
    template = importlib.resources.files(__package__).joinpath("report.html").read_text("utf-8")
    measured = result.measures
    deals = measured.groupby("agent", sort=False)["deals"].max()
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(template).render(
        title=str(result._base),
        rule_sets=result.rule_sets,
        summary=summary.summary(result),
        picture=base64.b64encode(picture.getvalue()).decode(),
        sections=summary.sections(result),
        claims=len(result.differences),
        styles=summary.style_sections(result),
        measures=[
            m for name, m in measures_of(result._base).items() if name in set(measured["measure"])
        ],
        deals={agent["name"]: f"{deals[agent['name']]:,}" for agent in result.agents},
        is_trained=any("steps" in agent for agent in result.agents),
        origin=provenance(result._base, result.seed),
    )
