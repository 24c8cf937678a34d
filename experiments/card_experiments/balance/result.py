"""What a study of balance found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from card_envs.ruleset import Rules, Ruleset
from card_experiments.analysis.estimates import interval_of
from card_experiments.balance.aims import OUTCOMES, Aim
from card_experiments.balance.candidates import Candidate
from card_experiments.balance.measures import measures_of
from card_experiments.balance.rule_sets import OptionSweep
from card_experiments.balance.search import SearchResult
from card_experiments.balance.tuning import Contenders
from card_experiments.balance.verdicts import dominant_style
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Interval


def estimate_in(measures: pd.DataFrame, label: str, agent: str, measure: str) -> Interval:
    is_wanted = (measures[["rules", "agent", "measure"]] == [label, agent, measure]).all(axis=1)
    return Interval(*measures[is_wanted][["mean", "low", "high"]].iloc[0].tolist())


@dataclass(frozen=True, eq=False)
class Found:
    """The rules that a search found, measured again on fresh deals."""

    rules: Rules
    changes: dict[str, int]  # from the base
    agent: str  # who judged
    shortlist: list[str]  # labels of the study's rule sets, the winner first
    tried: pd.DataFrame  # each searched option, measure, mean, low, high, games
    contenders: Contenders | None  # None if the base won a search of several options
    _fresh: pd.DataFrame  # the judge's rows of the study's `measures`
    _aims: Sequence[Aim]
    _ranges: Mapping[str, Sequence[int]]

    @classmethod
    def of(cls, searched: SearchResult, fresh: pd.DataFrame) -> Self:
        search, shortlist, tried, contenders = searched
        by_label: dict[str, list[Candidate]] = {}
        for candidate in tried:
            by_label.setdefault(candidate.label, []).append(candidate)
        measures = measures_of(search.base)
        limits = {
            aim: measures[aim.measure].limits(it.samples[aim.measure] for it in tried)
            for aim in search.aims
        }
        rows = [
            (
                *(own[0].rules[name] for name in search.ranges),
                aim.measure,
                *interval_of(np.concatenate([it.samples[aim.measure] for it in own]), limits[aim]),
                sum(it.games for it in own),
            )
            for own in by_label.values()
            for aim in search.aims
        ]
        return cls(
            shortlist[0].rules.public,
            shortlist[0].changes,
            search.judge.name,
            [candidate.label for candidate in shortlist],
            pd.DataFrame(rows, columns=[*search.ranges, "measure", "mean", "low", "high", "games"]),
            contenders,
            fresh[fresh["agent"] == search.judge.name],
            search.aims,
            search.ranges,
        )

    @property
    def measures(self) -> pd.DataFrame:
        return self._fresh[self._fresh["rules"] == self.shortlist[0]].reset_index(drop=True)

    @property
    def outcome(self) -> str:
        """That of the aim that fares worst."""
        return max(self._outcomes(self.shortlist[0]).values(), key=OUTCOMES.index)

    def _estimate(self, label: str, measure: str) -> Interval:
        return estimate_in(self._fresh, label, self.agent, measure)

    def _outcomes(self, label: str) -> dict[str, str]:
        return {a.measure: a.outcome(self._estimate(label, a.measure)) for a in self._aims}

    def to_json(self) -> dict[str, Any]:
        outcomes = self._outcomes(self.shortlist[0])
        return {
            "rules": dict(self.rules),
            "changes": self.changes,
            "measures": self.measures.to_dict("records"),
            "agent": self.agent,
            "outcome": self.outcome,
            "aims": [
                {"measure": a.measure, "low": a.low, "high": a.high, "outcome": outcomes[a.measure]}
                for a in self._aims
            ],
            "shortlist": self.shortlist,
            "tried": self.tried.to_dict("records"),
            "contenders": self.contenders and asdict(self.contenders),
        }

    def __repr__(self) -> str:
        return f"<Found {self.rules}: aims {self.outcome}>"


@dataclass(frozen=True, eq=False)
class BalanceTables:
    rule_sets: dict[str, Rules]  # by label, the base first
    agents: list[dict[str, Any]]
    seed: int
    measures: pd.DataFrame  # rules, agent, measure, mean, low, high, deals, is_rough
    differences: pd.DataFrame  # see verdicts.differences
    styles: pd.DataFrame  # rules, style, opponent, mean, low, high
    found: Found | None = None
    _sweep: OptionSweep | None = None
    _slow_agents: Sequence[str] = ()

    @property
    def _base(self) -> Ruleset:
        return Ruleset.of(next(iter(self.rule_sets.values())))

    @property
    def _lead(self) -> str:
        """The agent whose figures come first: the last, which by default is the strongest."""
        return self.found.agent if self.found else str(self.agents[-1]["name"])

    @property
    def dominant_styles(self) -> dict[str, str]:
        """For each rule set, the style that beats all the others, "none" or "inconclusive"."""
        by_rules = self.styles.groupby("rules", sort=False)
        return {str(label): dominant_style(edges) for label, edges in by_rules}

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        tables = {"measures": self.measures, "differences": self.differences, "styles": self.styles}
        return {
            **provenance(self._base, self.seed),
            "rule_sets": {label: dict(rules) for label, rules in self.rule_sets.items()},
            "agents": self.agents,
            **{name: table.to_dict("records") for name, table in tables.items()},
            "dominant_styles": self.dominant_styles,
            **({"found": self.found.to_json()} if self.found else {}),
        }

    def __repr__(self) -> str:
        return f"<Balance of {self._base}: {list(self.rule_sets)}>"
