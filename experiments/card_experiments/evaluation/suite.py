"""The report card's fixed opponents and deals. experiments/recipes/anchor_suite.py writes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from card_agents import Agent
from card_agents.ladder import own_names
from card_agents.loading import load_for
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset

SUITES = Path(__file__).with_name("suites.json")
_GAMES, _SLOW_GAMES = 10_000, 200


@dataclass(frozen=True)
class Rung:
    agent: dict[str, Any]  # its identity when the suite was fixed
    games: int
    rating: float | None  # None if it anchors no rating
    is_quick: bool  # only a full card plays the others

    def load(self, rules: Ruleset) -> Agent:
        """The agent in the version that the suite names, whatever is newest."""
        agent = load_for(f"{self.agent['name']}:version={self.agent.get('version', 1)}", rules)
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
        return tuple(rung for rung in self.rungs if rung.is_quick)


def suite_for(rules: Ruleset, version: int | None = None) -> Suite:
    """By default the newest."""
    if not (suites := json.loads(SUITES.read_bytes()).get(rules.game.name)) or rules.game.carried:
        whole_number("suite", 1 if version is None else version, 1, 1)
        return _ladder_suite(rules)
    fields = suites[-1 if version is None else whole_number("suite", version, 1, len(suites)) - 1]
    rungs = (Rung(**rung, is_quick=rung["rating"] is not None) for rung in fields["rungs"])
    return Suite(**{**fields, "rungs": tuple(rungs)})


def _ladder_suite(rules: Ruleset) -> Suite:
    """For a game without a fixed one: `random`, which anchors it, and all that is registered."""
    rungs = []
    for name in ("random", *own_names(rules.game.name), "ismcts"):
        agent = load_for(f"{name}:version=1", rules)
        games, rating = _SLOW_GAMES if agent.is_slow else _GAMES, 0.0 if name == "random" else None
        rungs.append(Rung(agent.identity() | {"name": name}, games, rating, not agent.is_slow))
    return Suite(1, 0, {}, tuple(sorted(rungs, key=lambda rung: not rung.is_quick)))
