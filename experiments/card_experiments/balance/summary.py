"""A study in sentences: what is known, what is not, and how many games would settle it."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from card_envs.ruleset import Ruleset
from card_experiments.analysis.estimates import SIGNED
from card_experiments.balance import aims, tables
from card_experiments.balance.measures import Measure
from card_experiments.balance.result import BalanceTables, Found
from card_experiments.balance.rule_sets import BASE
from card_experiments.balance.sampling import STYLES
from card_experiments.balance.verdicts import (
    HIGHER,
    INCONCLUSIVE,
    LESS_FAIR,
    LOWER,
    NO_STYLE,
    SAME,
    rounded_up,
)
from card_experiments.common.statistics import Interval

Row = Any  # of the study's differences

_HEADLINES = {
    aims.MET: "{winner} meets {aims}.",
    aims.LIKELY_MET: "{winner} probably meets {aims}.",
    aims.LIKELY_MISSED: "{winner} comes nearest, and probably misses {aims}.",
    aims.MISSED: "{nothing} meets {aims}. {winner} comes nearest.",
}
_DOMINANCE = {
    NO_STYLE: "Every style loses to another",
    INCONCLUSIVE: "It is not known whether one style beats all others",
}


class Point(NamedTuple):
    lead: str  # in bold
    text: str


class Passage(NamedTuple):
    title: str
    points: list[Point]


def summary(result: BalanceTables) -> list[Passage]:
    words, found, (base, *others) = _Words(result), result.found, result.rule_sets
    parts = {"The search": words.search(found)} if found else {}
    compared = [label for label in others if not found or label == found.shortlist[0]]
    if result._sweep:
        parts[f"From the base, {base}, to other values"] = words.trends()
    elif compared:
        parts |= {f"From {base} to {label}": words.comparison(label) for label in compared}
    else:
        parts["The game as it is"] = words.description()
    if result.dominant_styles:
        parts["Styles of play"] = words.dominance()
    return [Passage(title, list(points)) for title, points in parts.items()]


class _Words:
    def __init__(self, result: BalanceTables) -> None:
        self.result, self.base = result, next(iter(result.rule_sets))
        self.names, self.measures = tables.short_names(result), tables.measured(result)
        # Where every draw is a stall, say, it is said once.
        means = result.measures.groupby("measure")["mean"].agg(list)
        endings = result._base.game.columns.ENDINGS
        echoes = [name for name in endings if means[name] == means["draws"]]
        self.told = {name: it for name, it in self.measures.items() if name not in echoes}

    def description(self) -> Iterator[Point]:
        for row in self.result.measures.to_dict("records"):
            is_chief = row["measure"] in tables.AT_A_GLANCE and row["agent"] == self.result._lead
            if is_chief and row["rules"] == self.base:
                measure = self.measures[row["measure"]]
                text = self._figure(
                    measure, self.base, Interval(row["mean"], row["low"], row["high"])
                )
                yield Point(f"{measure.title}{self._with([row['agent']])}:", f"{text}.")

    def comparison(self, label: str) -> Iterator[Point]:
        rows, same = self.result.differences.query("rules == @label"), []
        if (rows["verdict"] == INCONCLUSIVE).all():
            yield Point(
                "These games are too few to tell.", "They do not show that nothing changes."
            )
        for name, measure in self.told.items():
            own = rows[rows["measure"] == name]
            if own["verdict"].isin([HIGHER, LOWER]).any():
                yield self._change(measure, own.to_dict("records")[::-1])
            elif len(alike := own[own["verdict"] == SAME]):
                agents = "" if len(alike) == len(own) else self._with(alike["agent"])
                same.append(measure.title.lower() + agents)
        if same:
            yield Point("About the same:", f"{'; '.join(same)}.")
        yield from self._unknown(rows)

    def trends(self) -> Iterator[Point]:
        """A sweep, measure by measure."""
        result = self.result
        for name, measure in self.told.items():
            rows, changes = (t[t["measure"] == name] for t in (result.measures, result.differences))
            agent = rows["agent"].iloc[-1]
            means = rows[rows["agent"] == agent].set_index("rules")["mean"]
            verdicts = set(changes[changes["agent"] == agent]["verdict"])
            text = f"{measure.text(means[self.base])} at the base"
            if verdicts & {HIGHER, LOWER}:
                ends = [end for end in (means.idxmin(), means.idxmax()) if end != self.base]
                text += "".join(f"; {measure.text(means[end])} at {end}" for end in ends) + "."
                text += f" It is fairest at {means.abs().idxmin()}." if measure.seat else ""
            elif verdicts == {SAME}:
                text += ", and about the same throughout."
            else:
                text += "; these games are too few to tell whether it changes."
            if len(disputed := changes[changes["levels_disagree"]]["rules"].unique()):
                text += f" The levels of skill disagree at {_listed(disputed)}."
            yield Point(f"{measure.title}{self._with([agent])}:", text)
        yield from self._unknown(result.differences)

    def dominance(self) -> Iterator[Point]:
        styles = self.result.dominant_styles
        for style in dict.fromkeys(styles.values()):
            labels = [label for label in styles if styles[label] == style]
            where = "every rule set" if len(labels) == len(styles) > 1 else _listed(labels)
            yield Point(
                _DOMINANCE.get(style, f"{style} beats every other style"), f"under {where}."
            )

    def search(self, found: Found) -> Iterator[Point]:
        winner, *others = found.shortlist
        tried = found.tried[found.tried["measure"] == found._aims[0].measure]
        is_whole = len(tried) == math.prod(map(len, found._ranges.values()))
        headline = _HEADLINES[found.outcome].format(
            winner="The base" if winner == BASE else winner,
            aims="the aims" if found._aims[1:] else "the aim",
            nothing="Nothing in range" if is_whole else "Nothing in range that was tried",
        )
        yield Point(headline, self._standing(found, winner) + self._doubt(found))
        yield from (Point(f"Or {label}.", self._standing(found, label)) for label in others)
        ranges = (f"{name} from {v[0]} to {v[-1]}".lower() for name, v in found._ranges.items())
        yield Point(
            "Searched:",
            f"{_listed(ranges)}; {len(tried)} rule sets, in {tried['games'].sum():,} games of "
            f"{self.names[found.agent]} against itself. The figures here come from "
            f"{found.measures['deals'].max():,} fresh games each.",
        )

    def _change(self, measure: Measure, rows: list[Row]) -> Point:
        """The rows come with the strongest agent first."""
        stories: dict[str, list[Row]] = {}
        for row in rows:
            if row["verdict"] != INCONCLUSIVE:
                stories.setdefault(row["meaning"], []).append(row)
        if rows[0]["levels_disagree"]:
            told = [
                f"{it.capitalize()}: {self._story(measure, own)}" for it, own in stories.items()
            ]
            return Point(
                f"The levels of skill disagree on {measure.title.lower()}.", " ".join(told)
            )
        same = [row["agent"] for row in stories.pop(SAME, [])]
        meaning, moved = next(iter(stories.items()))
        is_slight = all(measure.is_slight(row["base"], row["difference"]) for row in moved)
        text = self._story(measure, moved) + (f" About the same{self._with(same)}." if same else "")
        return Point(f"{meaning.capitalize()}{', slightly' * is_slight}:", text)

    def _story(self, measure: Measure, rows: list[Row]) -> str:
        """With the figures of the strongest agent whose change is not slight."""
        row, *others = sorted(rows, key=lambda r: measure.is_slight(r["base"], r["difference"]))
        text = f"from {_span(measure, row)}{self._with([row['agent']])}"
        if measure.seat and measure.bounds:
            before = self._chance(self.base, row["base"])
            after = self._chance(row["rules"], row["mean"])
            text += f", so the {measure.seat} player's chance goes from {before} to {after}"
        return f"{text}." + (f" Also{self._with(r['agent'] for r in others)}." if others else "")

    def _unknown(self, rows: pd.DataFrame) -> Iterator[Point]:
        unsettled = rows[(rows["verdict"] == INCONCLUSIVE) & rows["measure"].isin(self.told)]
        for flag, own in unsettled.groupby(unsettled["agent"].map(self._flag)):
            titles: dict[str, list[str]] = {}
            for name, found in own.groupby("measure", sort=False):
                title = self.measures[str(name)].title.lower()
                titles.setdefault(self._with(found["agent"]), []).append(title)
            what = "; ".join(_listed(them) + agents for agents, them in titles.items())
            games = own["games_needed"].max()
            yield Point("Not known:", f"{what}. About {flag} {games} would settle that.")

    def _standing(self, found: Found, label: str) -> str:
        """How a rule set fares on each aim, and what it gives up."""
        parts = []
        for aim in found._aims:
            measure, estimate = self.measures[aim.measure], found._estimate(label, aim.measure)
            parts.append(
                f"{measure.title}: {self._figure(measure, label, estimate)}; the aim, "
                f"{measure.text(aim.low)} to {measure.text(aim.high)}, is {aim.outcome(estimate)}."
            )
        others = set(self.told) - {aim.measure for aim in found._aims}
        costs = [
            f"{row['meaning']} (from {_span(self.told[row['measure']], row)})"
            for row in self.result.differences.to_dict("records")
            if row["rules"] == label and row["agent"] in (found.agent, STYLES)
            if row["measure"] in others and _is_cost(self.told[row["measure"]], row)
        ]
        price = f"The price: {_listed(costs)}." if costs else "Nothing else is surely worse."
        return " ".join(parts if label == BASE else [*parts, price])

    def _doubt(self, found: Found) -> str:
        if found.outcome in (aims.MET, aims.MISSED):
            return ""
        winner = found.shortlist[0]
        growth = max(a.growth_to_settle(found._estimate(winner, a.measure)) for a in found._aims)
        games = rounded_up(max(growth, 2) * found.measures["deals"].max())
        return f" About {self._flag(found.agent)} {games} would make sure."

    def _figure(self, measure: Measure, label: str, estimate: Interval) -> str:
        text = "{} ({} to {})".format(*map(measure.text, estimate))
        if measure.seat and measure.bounds:
            return f"{text}, a chance of {self._chance(label, estimate.estimate)}"
        return text

    def _chance(self, label: str, edge: float) -> str:
        outcome = Ruleset.of(self.result.rule_sets[label]).outcome
        chance = f"{float(outcome.share_of(edge)):.0%}"
        return chance if outcome.contenders == 2 else f"{chance} among {outcome.contenders}"

    def _flag(self, agent: str) -> str:
        return "--search-games" if agent in self.result._slow_agents else "--games"

    def _with(self, agents: Iterable[str]) -> str:
        names = [self.names[name] for name in dict.fromkeys(agents) if name != STYLES]
        return f" with {_listed(names)}" if names else ""


def _is_cost(measure: Measure, row: Row) -> bool:
    """Whether a change is surely for the worse."""
    if measure.seat:
        return bool(row["meaning"] == LESS_FAIR)
    return row["verdict"] in (HIGHER, LOWER) and row["difference"] * measure.better < 0


def _span(measure: Measure, row: Row) -> str:
    text = f"{measure.text(row['base'])} to {measure.text(row['mean'])}"
    if measure.bounds is None:
        return f"{text} {measure.unit}"
    return f"an edge of {text}" if measure.bounds == SIGNED else text


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last
