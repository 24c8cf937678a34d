"""A study in sentences: what is known, what is not, and how many games would settle it."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from card_envs.rendering.phrases import listed
from card_envs.ruleset import Rules, Ruleset
from card_experiments.analysis.estimates import SIGNED
from card_experiments.balance import aims, tables
from card_experiments.balance.measures import ENOUGH_FOR_LENGTHS, Measure
from card_experiments.balance.result import BalanceTables, Found, estimate_in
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
from card_experiments.reporting import Block, Bold, Bullet

Difference = Any  # a row of the study's `differences`

TERMS = (
    "An edge is, between two players, the share of games won less the share lost: 0 is fair, with "
    "any number of players. A chance counts a draw as a shared win. Brackets and ± give 95% "
    "intervals."
)
_HEADLINES = {
    aims.MET: "{winner} meets {aims}.",
    aims.LIKELY_MET: "{winner} probably meets {aims}.",
    aims.LIKELY_MISSED: "{winner} is the best guess, and probably misses {aims}.",
    aims.MISSED: "{nothing} meets {aims}. {winner} {nearest}.",
}
_WHILE_SOME_VALUE_MAY_MEET = {
    aims.LIKELY_MISSED: "{winner} is the best guess, and may or may not meet {aims}.",
    aims.MISSED: "{winner} seemed best, but misses {aims}. Another value may do better.",
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_DOMINANCE = {
    NO_STYLE: "Every style loses to another",
    INCONCLUSIVE: "It is not known whether one style beats all others",
}


class Passage(NamedTuple):
    title: str
    bullets: list[Bullet]


def report(result: BalanceTables) -> Iterator[Block]:
    """The summary comes last, where it stays on the screen."""
    yield Bold(f"Balance of {result._base}")
    yield TERMS
    *others, last = result.rule_sets
    is_brief = others and (result.found or result._sweep)
    yield tables.at_a_glance(result) if is_brief else tables.of_rule_set(result, last)
    explained = rules_explained(result).items()
    if rules := [Bullet(f"{label}:", " ".join(changes)) for label, changes in explained if changes]:
        yield Bold("The rules")
        yield from rules
    for title, bullets in summary(result):
        yield Bold(title)
        yield from bullets


def summary(result: BalanceTables) -> list[Passage]:
    narrator, found, (base, *others) = _Narrator(result), result.found, result.rule_sets
    parts = {"The search": narrator.search(found)} if found else {}
    compared = [label for label in others if not found or label == found.shortlist[0]]
    if result._sweep:
        parts[f"From the base, {base}, to other values"] = narrator.trends()
    elif compared:
        parts |= {f"From {base} to {label}": narrator.comparison(label) for label in compared}
    else:
        parts["The game as it is"] = narrator.description()
    passages = [Passage(title, list(bullets)) for title, bullets in parts.items()]
    passages[-1].bullets.extend(narrator.roughness())
    if result.dominant_styles:
        passages.append(Passage("Styles of play", list(narrator.dominance())))
    return passages


def rules_explained(result: BalanceTables) -> dict[str, list[str]]:
    """What each rule set changes, and what an option means that is swept or searched in vain."""
    base, sweep = result._base, result._sweep
    meanings = {option.name: _seats_named(option.meaning) for option in base.game.options}

    def changes(rules: Rules) -> list[str]:
        before = {o.name: o.default for o in base.game.options} if rules is base.public else base
        return [
            f"{name} is {_typed(rules[name])}, not {_typed(before[name])}. {meaning}"
            for name, meaning in meanings.items()
            if rules[name] != before[name]
        ]

    shown = list(result.rule_sets.items())[: 1 if sweep else None]
    said = {tables.marked(result, label): changes(rules) for label, rules in shown}
    options = [sweep.option] if sweep else result.found._ranges if result.found else []
    unchanged = [n for n in options if all(rules[n] == base[n] for _, rules in shown)]
    return said | {name: [meanings[name]] for name in unchanged}


def _seats_named(text: str) -> str:
    """Seats count from 0, which a designer does not expect."""
    seats = sorted(set(re.findall(r"\bseat ([0-7])\b", text, re.IGNORECASE)))
    notes = [f"seat {seat} is the {_ORDINALS[int(seat)]} player" for seat in seats]
    return f"{text} ({listed(notes).capitalize()}.)" if notes else text


class _Narrator:
    def __init__(self, result: BalanceTables) -> None:
        self.result, self.base = result, next(iter(result.rule_sets))
        self.lead = result._lead
        self.names, self.measures = tables.short_names(result), tables.measured(result)
        # Where every draw is a stall, say, it is said once.
        means = result.measures.groupby("measure")["mean"].agg(list)
        endings = result._base.game.columns.ENDINGS
        echoes = [name for name in endings if means[name] == means["draws"]]
        self.told = {name: it for name, it in self.measures.items() if name not in echoes}

    def description(self) -> Iterator[Bullet]:
        yield from self._unfairness([self.base])
        for name, measure in self.measures.items():
            if name in tables.AT_A_GLANCE:
                text = self._figure(measure, self.base, self._estimate(self.base, name))
                yield Bullet(f"{measure.title}{self._with([self.lead])}:", f"{text}.")

    def comparison(self, label: str) -> Iterator[Bullet]:
        rows, same = self.result.differences.query("rules == @label"), []
        if (rows["verdict"] == INCONCLUSIVE).all():
            yield Bullet(
                "These games are too few to tell.", "They do not show that nothing changes."
            )
        yield from self._unfairness([self.base, label])
        for name, measure in self.told.items():
            own = rows[rows["measure"] == name]
            if own["verdict"].isin([HIGHER, LOWER]).any():
                yield self._change(measure, self._strongest_first(own))
            elif len(alike := own[own["verdict"] == SAME]):
                agents = "" if len(alike) == len(own) else self._with(alike["agent"])
                same.append(measure.title.lower() + agents)
        if same:
            yield Bullet("About the same:", f"{'; '.join(same)}.")
        yield from self._unknown(rows)

    def trends(self) -> Iterator[Bullet]:
        """A sweep, measure by measure, as the strongest agent finds it."""
        result = self.result
        for name, measure in self.told.items():
            rows, changes = (t[t["measure"] == name] for t in (result.measures, result.differences))
            agent = rows["agent"].iloc[-1]
            own = changes[changes["agent"] == agent].set_index("rules")
            text = f"{measure.format(own['base'].iloc[0])} at the base"
            if len(sure := own[own["verdict"].isin([HIGHER, LOWER])]):
                ends = sure["difference"].abs().groupby(sure["verdict"]).idxmax()
                text += "".join(
                    f"; {'up' if way == HIGHER else 'down'} to {measure.format(own['mean'][end])} "
                    f"at {end}"
                    for way, end in ends.items()
                )
                text += f". {self._fairest(rows, agent)}" if measure.seat else "."
            elif (own["verdict"] == SAME).all():
                text += ", and about the same throughout."
            else:
                games = f"{self._flag(agent)} {own['games_needed'].max()}"
                text += f". It is not known whether it changes: about {games} would settle that."
            if len(disputed := changes[changes["levels_disagree"]]["rules"].unique()):
                text += f" The levels of skill disagree at {self._values(disputed)}."
            yield Bullet(f"{measure.title}{self._with([agent])}:", text)

    def roughness(self) -> Iterator[Bullet]:
        rough = self.result.measures[self.result.measures["is_rough"]]
        for flag, own in rough.groupby(rough["agent"].map(self._flag)):
            titles = listed(self.measures[name].title.lower() for name in own["measure"].unique())
            yield Bullet(
                "Only a rough guide:",
                f"{titles}{self._with(own['agent'])}. So few games can miss the rare long ones: "
                f"a 95% interval takes {flag} {ENOUGH_FOR_LENGTHS}.",
            )

    def dominance(self) -> Iterator[Bullet]:
        styles = self.result.dominant_styles
        for style in dict.fromkeys(styles.values()):
            labels = [label for label in styles if styles[label] == style]
            whole = "each rule set" if len(styles) > 1 else "these rules"
            where = whole if len(labels) == len(styles) else self._values(labels)
            yield Bullet(
                _DOMINANCE.get(style, f"The style {style} beats every other"), f"under {where}."
            )

    def search(self, found: Found) -> Iterator[Bullet]:
        winner, *others = found.shortlist
        tried = found.tried[found.tried["measure"] == found._aims[0].measure]
        is_whole = len(tried) == math.prod(map(len, found._ranges.values()))
        may_meet = bool(found.contenders and found.contenders.may_meet)
        headlines = _HEADLINES | (_WHILE_SOME_VALUE_MAY_MEET if may_meet else {})
        is_settled = found.contenders and found.contenders.low == found.contenders.high
        headline = headlines[found.outcome].format(
            winner="The base" if winner == BASE else winner,
            aims=_aims_of(found),
            nearest="comes nearest" if is_settled else "is the best guess at the nearest",
            nothing="Nothing in range" if is_whole else "Nothing in range that was tried",
        )
        yield Bullet(headline, self._standing(found, winner) + self._doubt(found))
        yield from self._contenders(found)
        yield from (Bullet(f"Or {label}.", self._standing(found, label)) for label in others)
        ranges = (f"{name} from {v[0]} to {v[-1]}".lower() for name, v in found._ranges.items())
        yield Bullet(
            "Searched:",
            f"{listed(ranges)}; {len(tried)} rule sets, in {tried['games'].sum():,} games with "
            f"{self.names[found.agent]} as the judge. The winner's figures come from "
            f"{found.measures['deals'].max():,} fresh games.",
        )

    def _contenders(self, found: Found) -> Iterator[Bullet]:
        if not (it := found.contenders):
            return
        others = ", if the other changes stay" * bool(found.changes.keys() - {it.option})
        lead = f"The best {it.option} lies from {_typed(it.low)} to {_typed(it.high)},"
        text, values = f"with 95% confidence{others}.", found._ranges[it.option]
        if it.low == it.high:
            lead = f"The best {it.option} is {_typed(it.low)},"
        elif (it.low, it.high) == (values[0], values[-1]):
            lead, text = f"Any value of {it.option} may be the best:", "these games rule out none."
        if it.games_needed:
            games = f"{self._flag(found.agent)} {it.games_needed}"
            text += f" About {games} would narrow that to about {it.values_then} values."
        yield Bullet(lead, text)

    def _unfairness(self, labels: list[str]) -> Iterator[Bullet]:
        """An edge that the last of these rule sets surely leaves, whether it has changed or not."""
        for name, measure in self.measures.items():
            is_in_points = measure.bounds is None
            if not measure.seat or is_in_points != self.result._base.outcome.counts_points:
                continue
            estimates = [self._estimate(label, name) for label in labels]
            before, after = (
                0 if measure.is_slight(0, it.estimate) else int(it.low > 0) - int(it.high < 0)
                for it in (estimates[0], estimates[-1])
            )
            if not after:
                continue
            figures = [
                (measure.format(it.estimate) if is_in_points else self._chance(label, it.estimate))
                + f" under {label}" * (len(labels) > 1)
                for label, it in zip(labels, estimates, strict=True)
            ]
            where = "" if len(labels) == 1 else f" under {'both' if before == after else labels[1]}"
            pars = dict.fromkeys(["0"] if is_in_points else map(self._par, labels))
            fair = f"{listed(pars)} {'is' if len(pars) == 1 else 'are'} fair"
            kind = "mean return" if is_in_points else "chance"
            yield Bullet(
                f"The {measure.seat} player is {'favoured' if after > 0 else 'worse off'}{where}.",
                f"Their {kind}{self._with([self.lead])} is {listed(figures)}; {fair}.",
            )

    def _fairest(self, rows: pd.DataFrame, agent: str) -> str:
        """The values of a sweep whose edge may be the smallest."""
        sizes = rows.assign(size=rows["mean"].abs()).set_index("rules")
        own = sizes[sizes["agent"] == agent]
        most = own[["low", "high"]].abs().max(axis=1).min()
        close = own.index[(own["low"] <= most) & (own["high"] >= -most)]
        best = str(own["size"].idxmin())
        if rivals := [label for label in close if label != best]:
            return f"It seems fairest at {best}, but may be at {self._values(rivals)}."
        return f"It is fairest at {best}."

    def _strongest_first(self, rows: pd.DataFrame) -> list[Difference]:
        return sorted(rows.to_dict("records"), key=lambda row: row["agent"] == self.lead)[::-1]

    def _change(self, measure: Measure, rows: list[Difference]) -> Bullet:
        """The strongest agent's story comes first, even if it is that nothing is known."""
        stories: dict[str, list[Difference]] = {}
        for row in rows:
            if row["verdict"] != INCONCLUSIVE or row is rows[0]:
                stories.setdefault(row["meaning"], []).append(row)
        (meaning, chief), *others = stories.items()
        if meaning in (SAME, INCONCLUSIVE):
            lead = f"{measure.title}:"
            said = SAME if meaning == SAME else "not known"
            told = [f"{said}{self._with(row['agent'] for row in chief)}."]
        else:
            lead, told = _lead_of(measure, chief), [self._story(measure, chief)]
        if rows[0]["levels_disagree"]:
            told.append(f"The levels of skill disagree on {measure.title.lower()}.")
        for meaning, own in others:
            agents = self._with(row["agent"] for row in own)
            moved = f"{_lead_of(measure, own)} {self._story(measure, own)}"
            told.append(f"About the same{agents}." if meaning == SAME else moved)
        return Bullet(lead, " ".join(told))

    def _story(self, measure: Measure, rows: list[Difference]) -> str:
        row, *others = rows
        text = f"from {_before_and_after(measure, row)}{self._with([row['agent']])}"
        if measure.seat and measure.bounds:
            before = self._chance(self.base, row["base"])
            after = self._chance(row["rules"], row["mean"])
            text += f", so the {measure.seat} player's chance goes from {before} to {after}"
        return f"{text}." + (f" Also{self._with(r['agent'] for r in others)}." if others else "")

    def _unknown(self, rows: pd.DataFrame) -> Iterator[Bullet]:
        unsettled = rows[(rows["verdict"] == INCONCLUSIVE) & rows["measure"].isin(self.told)]
        for flag, own in unsettled.groupby(unsettled["agent"].map(self._flag)):
            titles: dict[str, list[str]] = {}
            for name, found in own.groupby("measure", sort=False):
                title = self.measures[str(name)].title.lower()
                titles.setdefault(self._with(found["agent"]), []).append(title)
            what = "; ".join(listed(them) + agents for agents, them in titles.items())
            games = own["games_needed"].max()
            yield Bullet("Not known:", f"{what}. About {flag} {games} would settle that.")

    def _standing(self, found: Found, label: str) -> str:
        """How a rule set fares on each aim, and what it gives up."""
        parts = []
        for aim in found._aims:
            measure, estimate = self.measures[aim.measure], found._estimate(label, aim.measure)
            # The search's own games speak for these rules, so a near miss proves little.
            outcome = aim.outcome(estimate).replace(aims.LIKELY_MISSED, "in doubt")
            parts.append(
                f"{measure.title}: {self._figure(measure, label, estimate)}; the aim, "
                f"{measure.format.span(aim.low, aim.high)}, is {outcome}."
            )
        others = set(self.told) - {aim.measure for aim in found._aims}
        costs = [
            f"{row['meaning']} (from {_before_and_after(self.told[row['measure']], row)})"
            for row in self.result.differences.to_dict("records")
            if row["rules"] == label and row["agent"] in (found.agent, STYLES)
            if row["measure"] in others and _is_cost(self.told[row["measure"]], row)
        ]
        price = f"The price: {listed(costs)}." if costs else "No other measure surely gets worse."
        return " ".join(parts if label == BASE else [*parts, price])

    def _doubt(self, found: Found) -> str:
        if found.outcome in (aims.MET, aims.MISSED):
            return ""
        winner = found.shortlist[0]
        growth = max(a.growth_to_settle(found._estimate(winner, a.measure)) for a in found._aims)
        games = rounded_up(max(growth, 2) * found.measures["deals"].max())
        return f" About {self._flag(found.agent)} {games} would make sure."

    def _figure(self, measure: Measure, label: str, estimate: Interval) -> str:
        text = measure.format.with_interval(*estimate)
        if measure.seat and measure.bounds:
            chance = self._chance(label, estimate.estimate)
            return f"{text}, so the {measure.seat} player's chance is {chance}"
        return text

    def _chance(self, label: str, edge: float) -> str:
        outcome = Ruleset.of(self.result.rule_sets[label]).outcome
        chance = f"{float(outcome.share_of(edge)):.0%}"
        return chance if outcome.contenders == 2 else f"{chance} among {outcome.contenders}"

    def _par(self, label: str) -> str:
        return self._chance(label, 0).split()[0]

    def _estimate(self, label: str, name: str) -> Interval:
        return estimate_in(self.result.measures, label, self.lead, name)

    def _values(self, labels: Iterable[str]) -> str:
        """A sweep's option is named once."""
        if not (sweep := self.result._sweep):
            return listed(labels)
        values = sorted(self.result.rule_sets[label][sweep.option] for label in labels)
        return f"{sweep.option}={listed(map(_typed, values))}"

    def _flag(self, agent: str) -> str:
        return "--search-games" if agent in self.result._slow_agents else "--games"

    def _with(self, agents: Iterable[str]) -> str:
        names = [self.names[name] for name in dict.fromkeys(agents) if name != STYLES]
        return f" with {listed(names)}" if names else ""


def _is_cost(measure: Measure, row: Difference) -> bool:
    """Whether a change is surely for the worse."""
    if measure.seat:
        return bool(row["meaning"] == LESS_FAIR)
    return row["verdict"] in (HIGHER, LOWER) and row["difference"] * measure.better < 0


def _lead_of(measure: Measure, rows: list[Difference]) -> str:
    is_slight = all(measure.is_slight(row["base"], row["difference"]) for row in rows)
    return f"{rows[0]['meaning'].capitalize()}{', slightly' * is_slight}:"


def _aims_of(found: Found) -> str:
    return "the aims" if found._aims[1:] else "the aim"


def _typed(value: int) -> str:
    return str(value).lower()


def _before_and_after(measure: Measure, row: Difference) -> str:
    text = f"{measure.format(row['base'])} to {measure.format(row['mean'])}"
    if measure.bounds is None:
        return f"{text} {measure.unit}"
    return f"an edge of {text}" if measure.bounds == SIGNED else text
