"""A study's report: one page that needs no other file."""

import base64
import importlib.resources
import io

import jinja2
from matplotlib.figure import Figure

from card_agents.descriptions import describe
from card_envs.ruleset import Rules
from card_experiments.analysis.balancing import charts, tables
from card_experiments.analysis.balancing.design import TRAINED
from card_experiments.analysis.balancing.result import BalanceTables
from card_experiments.analysis.balancing.summary import summary
from card_experiments.common.provenance import provenance


def page(result: BalanceTables) -> str:
    template = importlib.resources.files(__package__).joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    found, game = result.found, result._base.game
    searched = (
        []
        if not found or len(found._ranges) > 1
        else [charts.searched(result, found, aim) for aim in found._aims]
    )
    return environment.from_string(template).render(
        title=str(result._base),
        passages=summary(result),
        at_a_glance=tables.at_a_glance(result) if len(result.rule_sets) > 1 else None,
        searched=[_encoded(figure) for figure in searched],
        sections=[
            (measure, _encoded(charts.narrow(result, name)), tables.of_measure(result, name))
            for name, measure in tables.measured(result).items()
        ],
        claims=len(result.differences),
        is_sweep=result._sweep is not None,
        style_tables=tables.of_styles(result),
        styles={name: describe(name, game.name) for name in result.styles["style"].unique()},
        agents=_agents(result),
        rule_sets=_rule_sets(result),
        presets=game.presets,
        origin=provenance(result._base, result.seed),
    )


def _encoded(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=200, metadata={"Software": None})
    return base64.b64encode(picture.getvalue()).decode()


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


def _rule_sets(result: BalanceTables) -> dict[str, list[str]]:
    said = {label: _changes(result, rules) for label, rules in result.rule_sets.items()}
    if not (sweep := result._sweep):
        return said
    [option] = (option for option in result._base.game.options if option.name == sweep.option)
    base = next(iter(said))
    return {tables.marked(result, base): said[base], option.name: [option.meaning]}


def _changes(result: BalanceTables, rules: Rules) -> list[str]:
    """How the base differs from the game's defaults, or another rule set from the base."""
    base = result._base
    before = {o.name: o.default for o in base.game.options} if rules is base.public else base
    return [
        f"{option.name} is {str(rules[option.name]).lower()}, not "
        f"{str(before[option.name]).lower()}. {option.meaning}"
        for option in base.game.options
        if rules[option.name] != before[option.name]
    ]
