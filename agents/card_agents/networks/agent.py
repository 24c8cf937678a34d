"""Agents that play by a network alone."""

import functools
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_agents.networks.checkpoint import Checkpoint, read_checkpoint
from card_agents.networks.network import SCORES, assess, network_moves
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset

PRETRAINED = Path(__file__).parents[1] / "games"


@functools.cache
def pretrained(game: str) -> tuple[Checkpoint, ...]:
    """The networks that ship for a game, the one for its default rules first."""
    shipped = map(read_checkpoint, sorted(PRETRAINED.glob(f"{game}/weights/*.safetensors")))
    return tuple(sorted(shipped, key=lambda checkpoint: len(checkpoint.rules.changed())))


class NetworkAgent(Agent):
    """Plays by whichever of its checkpoints was trained nearest to the rules in force.

    At temperature 0 it makes the likeliest move; at 1 it draws moves as it did in training.
    """

    def __init__(
        self,
        name: str,
        game: str,
        checkpoints: tuple[Checkpoint, ...] | None = None,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(name, game)
        self._checkpoints = checkpoints or pretrained(self.game)
        self._temperature = temperature

    def identity(self) -> dict[str, Any]:
        hashes = ",".join(c.sha256 for c in self._checkpoints if c.sha256)
        return {**super().identity(), "sha256": hashes}

    def _nearest(self, rules: Ruleset) -> Checkpoint:
        if len(self._checkpoints) == 1:
            return self._checkpoints[0]
        return min(self._checkpoints, key=lambda c: len(c.rules.items() - rules.items()))

    def _check(self, rules: Ruleset) -> None:
        super()._check(rules)
        trained = self._nearest(rules).rules
        if trained != rules:
            message = f"agent {self.name!r} was trained for {trained}, and is playing {rules}"
            warnings.warn(message, stacklevel=1)

    def _decide(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        network = self._nearest(rules).weights.network()
        network_moves(states, rows, seeds, network, self._temperature, actions)
        return actions

    def _weigh(self, rules: Ruleset, states: States) -> Array:
        """The network's softmax, at temperature 1 if the agent makes the likeliest move."""
        network = self._nearest(rules).weights.network()
        scores = network[2][SCORES, 0, : assess(states, network)[1]].astype(float)
        return np.asarray(np.exp((scores - scores.max()) / (self._temperature or 1)))

    def _estimate(self, rules: Ruleset, states: States) -> float | None:
        return assess(states, self._nearest(rules).weights.network())[0]
