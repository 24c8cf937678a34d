"""Users' own policies, and live Stable-Baselines3 models, as agents."""

from collections.abc import Callable
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_envs import CardEnvsError
from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array
from card_envs.errors import number
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

Policy = Callable[..., Any]  # (observations, masks) -> actions


class PolicyAgent(Agent):
    """A user's function of a batch: it sees only observations, and its actions are checked."""

    is_custom = True

    def __init__(self, name: str, game: str, policy: Policy, encoding: str) -> None:
        super().__init__(name, game)
        self._policy, self._encoding_name = policy, encoding
        stated = getattr(policy, "seconds_per_move", self.seconds_per_move)
        self.seconds_per_move = number(f"seconds_per_move of {name!r}", stated, 1e-9, 1e6)

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        self._encoding(rules)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        encoding = self._encoding(games.rules)
        observations, masks = games.observe(encoding, rows, games.to_move(rows))
        try:
            return games.legal_ids(encoding, rows, self._ask(observations, masks, games, rows))
        except CardEnvsError as error:
            raise type(error)(f"agent {self.name!r}: {error}") from None
        except (Exception, SystemExit) as error:
            problem = f"{type(error).__name__}: {error}"
            raise CardEnvsError(f"agent {self.name!r} failed with {problem}") from error

    def _ask(self, observations: Array, masks: Array, games: GameArray, rows: Array) -> Any:
        return self._policy(observations, masks)

    def _encoding(self, rules: Ruleset) -> Encoding:
        return rules.encoding(self._encoding_name)


class RecurrentAgent(PolicyAgent):
    """A policy with an `initial_state`. Each seat of each game has a state of its own."""

    remembers = True

    def __init__(self, name: str, game: str, policy: Any, encoding: str) -> None:
        super().__init__(name, game, policy, encoding)
        self._initial = np.array(policy.initial_state)

    def _ask(self, observations: Array, masks: Array, games: GameArray, rows: Array) -> Any:
        seats = games.to_move(rows).tolist()
        places = [
            (self._notes(games, r), seat) for r, seat in zip(rows.tolist(), seats, strict=True)
        ]
        before = np.stack([notes.get(seat, self._initial) for notes, seat in places])
        answer = self._policy(observations, masks, before)
        if not (isinstance(answer, tuple | list) and len(answer) == 2):
            raise CardEnvsError("a policy with an initial_state must return (actions, states)")
        after = np.asarray(answer[1])
        if after.shape != before.shape:
            raise CardEnvsError(f"states must keep their shape {before.shape}, not {after.shape}")
        for (notes, seat), state in zip(places, after, strict=True):
            notes[seat] = state.copy()
        return answer[0]


def is_sb3_model(candidate: object) -> bool:
    return all(hasattr(candidate, name) for name in ("predict", "observation_space", "policy"))


class ModelAgent(PolicyAgent):
    """A masked Stable-Baselines3 model, as it is at each move. It makes its likeliest move."""

    def __init__(self, name: str, game: str, model: Any) -> None:
        super().__init__(name, game, self._predict, "")
        self._model = model

    def _predict(self, observations: Array, masks: Array) -> Any:
        return self._model.predict(observations, action_masks=masks, deterministic=True)[0]

    def _encoding(self, rules: Ruleset) -> Encoding:
        shapes = {(encoding.size,): encoding for encoding in rules.encodings.values()}
        shape = self._model.observation_space.shape
        if shape not in shapes:
            offered = " and ".join(f"{size} ({e.key})" for size, e in shapes.items())
            raise CardEnvsError(
                f"agent {self.name!r} takes observations of shape {shape}; {rules} has {offered}"
            )
        return shapes[shape]
