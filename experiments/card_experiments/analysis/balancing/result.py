"""What a study of balance found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from card_envs.ruleset import Rules, Ruleset
from card_experiments.analysis.balancing.rule_sets import Sweep
from card_experiments.analysis.balancing.verdicts import dominant_style
from card_experiments.common.provenance import provenance


@dataclass(frozen=True, eq=False)
class BalanceTables:
    rule_sets: dict[str, Rules]  # by label, the base first
    agents: list[dict[str, Any]]
    seed: int
    measures: pd.DataFrame  # rules, agent, measure, mean, low, high, deals
    differences: pd.DataFrame  # rules, agent, measure, base, mean, difference, low, high, verdict
    styles: pd.DataFrame  # rules, style, opponent, mean, low, high
    _sweep: Sweep | None = None

    @property
    def _base(self) -> Ruleset:
        return Ruleset.of(next(iter(self.rule_sets.values())))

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
        }

    def __repr__(self) -> str:
        return f"<Balance of {self._base}: {list(self.rule_sets)}>"
