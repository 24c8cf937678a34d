"""Who takes part: an agent, or several training seeds of one method, under one name."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from card_agents import Agent
from card_agents.loading import load_for
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.errors import quoted
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

MAX_ENTRIES, MAX_MEMBERS = 64, 32


class AgentFailedError(CardEnvsError):
    """An agent raised an error or made an illegal move."""

    def __init__(self, entry: str, problem: str) -> None:
        super().__init__(entry, problem)
        self.entry, self.problem = entry, problem

    def __str__(self) -> str:
        return self.problem


class Member(Agent):
    """An agent whose failures are charged to its entry."""

    def __init__(self, agent: Agent, entry: str) -> None:
        super().__init__(agent.name, agent.game)
        self._agent, self._entry = agent, entry
        self.remembers = agent.remembers
        self.is_custom, self.seconds_per_move = agent.is_custom, agent.seconds_per_move
        self._identity = agent.identity() | (_source_of(agent.module) if agent.is_custom else {})

    def identity(self) -> dict[str, Any]:
        return dict(self._identity)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        try:
            return self._agent.decide(games, rows, seeds)
        except CardEnvsError as error:
            raise AgentFailedError(self._entry, str(error)) from error


def _source_of(module: str | None) -> dict[str, str]:
    """The hash of the file that a user's agent came from."""
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    if not (file and Path(file).is_file()):
        return {}
    return {"source_sha256": hashlib.sha256(Path(file).read_bytes()).hexdigest()}


@dataclass(frozen=True)
class Entry:
    name: str
    members: tuple[Member, ...]

    @classmethod
    def of_agent(cls, agent: Any, rules: Ruleset) -> Self:
        loaded = load_for(agent, rules)
        return cls(loaded.name, (Member(loaded, loaded.name),))

    @classmethod
    def of_seeds(cls, agents: Any, rules: Ruleset, name: str | None = None) -> Self:
        """From one agent, or from a list of them. Without a name, it takes the first one's."""
        listed = agents if isinstance(agents, list | tuple) else [agents]
        if not 1 <= len(listed) <= MAX_MEMBERS:
            what = "an entry" if name is None else f"the entry {quoted(name)}"
            raise CardEnvsError(f"{what} must have 1 to {MAX_MEMBERS} agents, not {len(listed)}")
        loaded = [load_for(agent, rules) for agent in listed]
        if name is None:
            name = loaded[0].name + (f" and {len(loaded) - 1} more" if loaded[1:] else "")
        return cls(name, tuple(Member(agent, name) for agent in loaded))

    def renamed(self, name: str) -> "Entry":
        return Entry(name, tuple(Member(member._agent, name) for member in self.members))

    def identities(self) -> list[dict[str, Any]]:
        return [member.identity() for member in self.members]

    @property
    def is_custom(self) -> bool:
        """Whether it runs a user's code, which may keep state or draw its own random numbers."""
        return any(member.is_custom for member in self.members)
