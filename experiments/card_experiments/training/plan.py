"""What a training run is asked to do."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from card_agents import Agent
from card_agents.loading import load_for
from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments.training.settings import Settings

LEAGUE = "league"


@dataclass(frozen=True)
class Plan:
    rules: Ruleset
    opponent: Agent | None  # None for a league
    seed: int
    settings: Settings
    device: str = "cpu"

    @property
    def opponent_name(self) -> str:
        return LEAGUE if self.opponent is None else self.opponent.name

    def yardstick(self) -> Agent:
        """The agent against which the run's score is measured."""
        return self.opponent or load_for("expert", self.rules)

    def to_json(self) -> dict[str, Any]:
        return {
            "game": self.rules.game.name,
            "rules": dict(self.rules),
            "opponent": self.opponent_name,
            "seed": self.seed,
            "settings": dataclasses.asdict(self.settings),
        }


def read_opponent(opponent: Any, rules: Ruleset) -> Agent | None:
    is_league = isinstance(opponent, str) and opponent.strip().lower() == LEAGUE
    return None if is_league else load_for(opponent, rules)


def check_device(device: str) -> str:
    import torch

    try:
        torch.empty(1, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise CardEnvsError(f"cannot train on the device {device!r}: {cause}") from None
    return device
