"""The report card's fixed opponents and deals. experiments/recipes/anchor_suite.py writes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from card_agents import Agent
from card_agents.loading import load_for
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset

SUITES = Path(__file__).with_name("suites.json")
_FOR_ANY_GAME = {
    "version": 1,
    "seed": 0,
    "rules": {},
    "rungs": [
        {"agent": {"name": "random", "version": 1}, "games": 10_000, "rating": 0.0},
        {"agent": {"name": "ismcts", "version": 1}, "games": 200, "rating": None},
    ],
}


@dataclass(frozen=True)
class Rung:
    agent: dict[str, Any]  # its identity when the suite was fixed
    games: int
    rating: float | None  # None for the slow ones, which only a full card plays

    def load(self, rules: Ruleset) -> Agent:
        """The agent in the version that the suite names, whatever is newest."""
        agent = load_for("{name}:version={version}".format(**self.agent), rules)
        agent.name = self.agent["name"]
        return agent


@dataclass(frozen=True)
class Suite:
    version: int
    seed: int
    rules: dict[str, int]
    rungs: tuple[Rung, ...]

    @property
    def quick_rungs(self) -> tuple[Rung, ...]:
        return tuple(rung for rung in self.rungs if rung.rating is not None)


def suite_for(rules: Ruleset, version: int | None = None) -> Suite:
    """By default the newest."""
    suites = json.loads(SUITES.read_bytes()).get(rules.game.name, [_FOR_ANY_GAME])
    fields = suites[-1 if version is None else whole_number("suite", version, 1, len(suites)) - 1]
    return Suite(**{**fields, "rungs": tuple(Rung(**rung) for rung in fields["rungs"])})
