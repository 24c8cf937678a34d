"""Who takes part: an agent, or several training seeds of one method, under one name."""

import glob
import hashlib
import inspect
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from card_agents import Agent
from card_agents.agent_calls import Question
from card_agents.loading import load_for, split_settings
from card_agents.player import PlayerAgent
from card_agents.policies import PolicyAgent
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.errors import quoted
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_envs.storage.files import user_path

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
        self._agent, self.entry = agent, entry
        self.is_player = isinstance(agent, PlayerAgent)
        self.is_async = isinstance(agent, PlayerAgent) and agent.is_async
        self.can_fault = isinstance(agent, PlayerAgent | PolicyAgent)  # others' moves are legal
        self.remembers = agent.remembers
        self.is_custom, self.seconds_per_move = agent.is_custom, agent.seconds_per_move
        self._identity = agent.identity() | (_source_of(agent.module) if agent.is_custom else {})

    def identity(self) -> dict[str, Any]:
        return dict(self._identity)

    def fingerprint(self) -> dict[str, Any]:
        """What tells whether its games may be resumed: not the whole script that starts them."""
        identity = self.identity()
        if isinstance(self._agent, PlayerAgent) and self._agent.module == "__main__":
            identity.pop("source_sha256", None)
            with suppress(OSError, TypeError):  # a notebook's class has no file
                source = inspect.getsource(self._agent.player_class).encode()
                identity["class_sha256"] = hashlib.sha256(source).hexdigest()
        return identity

    def questions(self, games: GameArray, rows: Array, seeds: Array) -> list[Question]:
        assert isinstance(self._agent, PlayerAgent | PolicyAgent)
        return self._agent.questions(games, rows, seeds)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        try:
            return self._agent.decide(games, rows, seeds)
        except CardEnvsError as error:
            raise AgentFailedError(self.entry, str(error)) from error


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
        return cls.of_checked(load_for(agent, rules))

    @classmethod
    def of_checked(cls, agent: Agent) -> Self:
        """From an agent that is known to fit the rules."""
        return cls(agent.name, (Member(agent, agent.name),))

    @classmethod
    def of_seeds(cls, agents: Any, rules: Ruleset, name: str | None = None) -> Self:
        """From an agent, a pattern or a list. Without a name, it takes the first one's."""
        if isinstance(agents, cls):
            return agents
        listed = expand(agents)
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

    def identity(self) -> dict[str, Any]:
        """That of its agent, or its name and its `members`."""
        first, *others = identities = self.identities()
        return {"name": self.name, "members": identities} if others else first

    def fingerprints(self) -> list[dict[str, Any]]:
        return [member.fingerprint() for member in self.members]

    @property
    def is_custom(self) -> bool:
        """Whether it runs a user's code, which may keep state or draw its own random numbers."""
        return any(member.is_custom for member in self.members)


def expand(agents: Any) -> list[Any]:
    """An agent or a list, with the matching paths in the place of a pattern such as runs/ppo-*."""
    if isinstance(agents, list | tuple):
        return [agent for given in agents for agent in _matching(given)]
    return _matching(agents)


def _matching(agent: Any) -> list[Any]:
    text = os.fspath(agent).strip() if isinstance(agent, str | os.PathLike) else ""
    pattern, settings = split_settings(text)
    if "*" not in pattern or is_path(pattern):
        return [agent]
    found = sorted(glob.glob(str(user_path(pattern))))  # noqa: PTH207, for absolute patterns
    # A sweep's figure and tables lie beside its runs.
    found = [p for p in found if Path(p).is_dir() or p.endswith(".safetensors")] or found
    if not found:
        raise CardEnvsError(f"no checkpoint matches {quoted(text, 200)}")
    return [path + settings for path in found]


def is_path(text: str) -> bool:
    try:
        return user_path(text).exists()
    except OSError:
        return False
