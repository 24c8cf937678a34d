"""Users' own policies, and live Stable-Baselines3 models, as agents."""

from typing import Any

from card_agents.agent import Agent
from card_envs import CardEnvsError
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_envs.seam import Policy, PolicyChooser


class PolicyAgent(Agent):
    """A function from a batch of observations and masks to actions."""

    def __init__(self, name: str, game: str, policy: Policy, encoding: str) -> None:
        super().__init__(name, game)
        self._chooser = PolicyChooser(policy, encoding, name)

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "custom": True}

    def _check(self, rules: Ruleset) -> None:
        super()._check(rules)
        rules.encoding(self._chooser.encoding)

    def _decide(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        return self._chooser(rules, states, rows, seeds)


def is_sb3_model(candidate: object) -> bool:
    return all(hasattr(candidate, name) for name in ("predict", "observation_space", "policy"))


class ModelAgent(Agent):
    """A masked Stable-Baselines3 model, as it is at each move. It makes its likeliest move."""

    def __init__(self, name: str, game: str, model: Any) -> None:
        super().__init__(name, game)
        self._model = model

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "custom": True}

    def _check(self, rules: Ruleset) -> None:
        super()._check(rules)
        self._encoding_for(rules)

    def _decide(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        chooser = PolicyChooser(self._predict, self._encoding_for(rules), self.name)
        return chooser(rules, states, rows, seeds)

    def _predict(self, observations: Array, masks: Array) -> Any:
        return self._model.predict(observations, action_masks=masks, deterministic=True)[0]

    def _encoding_for(self, rules: Ruleset) -> str:
        shapes = {(e.size,): e.name for e in rules.game.encodings(rules)}
        shape = self._model.observation_space.shape
        if shape not in shapes:
            offered = " and ".join(f"{size} ({name})" for size, name in shapes.items())
            raise CardEnvsError(
                f"agent {self.name!r} takes observations of shape {shape}; {rules} has {offered}"
            )
        return shapes[shape]
