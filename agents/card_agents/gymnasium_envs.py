"""The environments behind the Gymnasium ids, whose opponent is any agent."""

import enum
import os
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from card_agents.opponents import Opponent
from card_envs import Table
from card_envs.adapters.arguments import read_opponents
from card_envs.adapters.gymnasium.base import GymnasiumBase
from card_envs.adapters.gymnasium.env import LearnerEnv
from card_envs.adapters.gymnasium.vector_env import LearnerVectorEnv
from card_envs.ruleset import Ruleset


class _AgainstAgents(GymnasiumBase):
    """`opponent` is anything that `card_agents.load` takes, or a list to draw from each game."""

    _spec: EnvSpec | None = None

    def __init__(self, *positional: Any, opponent: Any = None, **arguments: Any) -> None:
        super().__init__(*positional, opponent=opponent, **arguments)

    def _chooser(self, opponent: Any, rules: Ruleset, encoding: str) -> Opponent:
        return Opponent.load(opponent, rules, encoding)

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # Wrappers deep-copy the spec, so live objects go in as opponents that copies share.
        if spec is not None:
            given = read_opponents(spec.kwargs.get("opponent"))
            if not all(isinstance(agent, str | os.PathLike | None) for agent in given):
                spec.kwargs["opponent"] = list(self._games.opponents)
            spec.kwargs.update({name: _plain(value) for name, value in spec.kwargs.items()})
        self._spec = spec


def _plain(argument: Any) -> Any:
    """The same argument in JSON's types, where it has such a form, for `spec.to_json()`."""
    match argument:
        case os.PathLike():
            return os.fspath(argument)
        case np.generic():
            return argument.item()
        case enum.Enum():
            return argument.value
        case Table():
            return argument.position()
        case list() | tuple():
            return [_plain(item) for item in argument]
    return argument


class CardEnv(LearnerEnv, _AgainstAgents):
    """What `gymnasium.make` returns, inside its wrappers."""


class CardVectorEnv(LearnerVectorEnv, _AgainstAgents):
    """What `gymnasium.make_vec` returns."""
