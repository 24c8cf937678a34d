"""Agents that play by a network alone."""

import functools
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_agents.networks.checkpoint import Checkpoint, read_checkpoint
from card_agents.networks.network import pick_moves
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW, GameArray


@functools.cache
def shipped(folder: Path, version: int) -> tuple[Checkpoint, ...]:
    """One version of a game's networks, the one for its default rules first."""
    found = map(read_checkpoint, sorted(folder.glob(f"v{version}-*.safetensors")))
    return tuple(sorted(found, key=lambda c: len(c.rules.changed()) + len(c.drawn)))


class NetworkAgent(Agent):
    """Plays by whichever of its checkpoints was trained nearest to the rules in force.

    At temperature 0 it makes the likeliest move; at 1 it draws moves as it did in training.
    """

    def __init__(
        self, name: str, game: str, checkpoints: tuple[Checkpoint, ...], temperature: float = 0.0
    ) -> None:
        super().__init__(name, game)
        self.checkpoints = checkpoints
        self.temperature = float(temperature)
        first = checkpoints[0]  # only the shipped networks come several at a time
        self.remembers, self.is_custom = first.weights.history > 0, first.maker is not None
        self.module = getattr(first.maker, "__module__", None)
        self.seconds_per_move = first.weights.seconds_per_move

    def identity(self) -> dict[str, Any]:
        hashes = ",".join(c.sha256 for c in self.checkpoints if c.sha256)
        return {**super().identity(), "sha256": hashes}

    def checkpoint_for(self, rules: Ruleset) -> Checkpoint:
        if len(self.checkpoints) == 1:
            return self.checkpoints[0]
        return min(self.checkpoints, key=lambda checkpoint: checkpoint.distance(rules))

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        self.checkpoints[0].check_game(f"agent {self.name!r}", rules.game)
        nearest = self.checkpoint_for(rules)
        if nearest.distance(rules) or not nearest.weights.fits(rules):
            trained = f"agent {self.name!r} was trained for {nearest.scope}"
            if not nearest.weights.fits(rules):
                raise CardEnvsError(f"{trained}, and cannot read the observations of {rules}")
            warnings.warn(f"{trained}, and is playing {rules}", stacklevel=1)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        scores, _ = self.checkpoint_for(games.rules).weights.assess(games, rows, forced=False)
        pick_moves(games.states, rows, seeds, scores, self.temperature, actions)
        return actions

    def strategy(self, games: GameArray, rows: Array, seeds: Array) -> Array | None:
        scores, _ = self.checkpoint_for(games.rules).weights.assess(games, rows, forced=False)
        if self.temperature:
            return _softmax(scores, self.temperature)
        return np.asarray(np.arange(scores.shape[1]) == scores.argmax(1, keepdims=True), float)

    def _weigh(self, game: GameArray) -> Array:
        """The network's softmax, at temperature 1 if the agent makes the likeliest move."""
        scores, _ = self.checkpoint_for(game.rules).weights.assess(game, ONLY_ROW)
        return _softmax(scores, self.temperature or 1)[scores > -np.inf]

    def _estimate(self, game: GameArray) -> float | None:
        checkpoint = self.checkpoint_for(game.rules)
        if not checkpoint.values_are_returns:
            return None
        return float(checkpoint.weights.assess(game, ONLY_ROW)[1][0])


def _softmax(scores: Array, temperature: float) -> Array:
    weights = np.exp((scores - scores.max(axis=1, keepdims=True)).astype(float) / temperature)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
