"""The environments behind the Gymnasium ids, whose opponent is any agent."""

import os
from typing import Any

from gymnasium.envs.registration import EnvSpec

from card_agents.opponents import Opponent
from card_envs.adapters.arguments import read_opponents
from card_envs.adapters.gymnasium.base import GymnasiumBase
from card_envs.adapters.gymnasium.env import LearnerEnv
from card_envs.adapters.gymnasium.vector_env import LearnerVectorEnv
from card_envs.ruleset import Ruleset


class _AgainstAgents(GymnasiumBase):
    """`opponent` is anything that `card_agents.load` takes, or a list to draw from each game."""

    _spec: EnvSpec | None = None

    def __init__(self, *positional: Any, opponent: Any = "greedy", **arguments: Any) -> None:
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
            given = read_opponents(spec.kwargs.get("opponent", ""))
            if not all(isinstance(agent, str | os.PathLike) for agent in given):
                spec.kwargs["opponent"] = list(self._games.opponents)
        self._spec = spec


class CardEnv(LearnerEnv, _AgainstAgents):
    """What `gymnasium.make` returns, inside its wrappers."""


class CardVectorEnv(LearnerVectorEnv, _AgainstAgents):
    """What `gymnasium.make_vec` returns."""
