"""The report card's fixed opponents and deals. experiments/recipes/anchor_suite.py writes them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SUITES = Path(__file__).with_name("suites.json")


@dataclass(frozen=True)
class Rung:
    agent: dict[str, Any]  # its identity when the suite was fixed
    games: int
    rating: float | None  # None for the slow ones, which only a full card plays

    @property
    def name(self) -> str:
        return str(self.agent["name"])


@dataclass(frozen=True)
class Suite:
    version: int
    seed: int
    rules: dict[str, int]
    rungs: tuple[Rung, ...]

    @property
    def quick_rungs(self) -> tuple[Rung, ...]:
        return tuple(rung for rung in self.rungs if rung.rating is not None)


def suite_for(game: str) -> Suite:
    fields = json.loads(SUITES.read_bytes())[game]
    return Suite(**{**fields, "rungs": tuple(Rung(**rung) for rung in fields["rungs"])})
