"""Agents that play by a network alone."""

import functools
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_agents.networks.checkpoint import Checkpoint, read_checkpoint
from card_agents.networks.network import SCORES, assess, network_moves
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray


@functools.cache
def shipped(folder: Path, version: int) -> tuple[Checkpoint, ...]:
    """One version of a game's networks, the one for its default rules first."""
    found = map(read_checkpoint, sorted(folder.glob(f"v{version}-*.safetensors")))
    return tuple(sorted(found, key=lambda checkpoint: len(checkpoint.rules.changed())))


class NetworkAgent(Agent):
    """Plays by whichever of its checkpoints was trained nearest to the rules in force.

    At temperature 0 it makes the likeliest move; at 1 it draws moves as it did in training.
    """

    seconds_per_move = 1e-5

    def __init__(
        self, name: str, game: str, checkpoints: tuple[Checkpoint, ...], temperature: float = 0.0
    ) -> None:
        super().__init__(name, game)
        self._checkpoints = checkpoints
        self._temperature = temperature

    def identity(self) -> dict[str, Any]:
        hashes = ",".join(c.sha256 for c in self._checkpoints if c.sha256)
        return {**super().identity(), "sha256": hashes}

    def _nearest(self, rules: Ruleset) -> Checkpoint:
        if len(self._checkpoints) == 1:
            return self._checkpoints[0]
        return min(self._checkpoints, key=lambda c: len(c.rules.items() - rules.items()))

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        trained = self._nearest(rules).rules
        if trained != rules:
            message = f"agent {self.name!r} was trained for {trained}, and is playing {rules}"
            warnings.warn(message, stacklevel=1)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        network = self._nearest(games.rules).weights.network()
        network_moves(games.states, rows, seeds, network, self._temperature, actions)
        return actions

    def _weigh(self, game: GameArray) -> Array:
        """The network's softmax, at temperature 1 if the agent makes the likeliest move."""
        network = self._nearest(game.rules).weights.network()
        scores = network[2][SCORES, 0, : assess(game.states, network)[1]].astype(float)
        return np.asarray(np.exp((scores - scores.max()) / (self._temperature or 1)))

    def _estimate(self, game: GameArray) -> float | None:
        return assess(game.states, self._nearest(game.rules).weights.network())[0]
