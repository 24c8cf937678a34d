"""Agents in the other seats of an environment."""

from dataclasses import dataclass
from typing import Any, Self

from card_agents.agent import Agent
from card_agents.ladder import beginner
from card_agents.loading import load_for
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray


@dataclass(frozen=True)
class Opponent:
    """An agent as a chooser. Copies share it, since a live model does not survive `deepcopy`."""

    agent: Agent

    @classmethod
    def load(cls, agent: Any, rules: Ruleset, encoding: str) -> Self:
        """From anything that `card_agents.load` takes, or from another `Opponent`."""
        if agent is None:
            agent = beginner(rules.game.name)
        return cls(
            load_for(agent.agent if isinstance(agent, cls) else agent, rules, encoding=encoding)
        )

    @property
    def remembers(self) -> bool:
        return self.agent.remembers

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        return self.agent.decide(games, rows, seeds)

    def __deepcopy__(self, memo: object) -> Self:
        return self
