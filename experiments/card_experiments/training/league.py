"""A pool of opponents: scripted bots, and frozen snapshots of the learner."""

import numpy as np

from card_agents import Agent
from card_agents.games import knowledge_of
from card_agents.loading import load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.network import Weights
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset

MEMORY = 500  # games, after which a result has lost most of its weight
LEAST_WEIGHT = 0.002  # beaten opponents are still met, so that the learner does not forget them


class League:
    """Favours the opponents that the learner does worst against."""

    def __init__(self, rules: Ruleset, most_snapshots: int) -> None:
        self._rules, self._most_snapshots = rules, most_snapshots
        knowledge = knowledge_of(rules.game.name)
        names = [*knowledge.styles, "expert"] if knowledge.experts else ["random"]
        self._bots = [load_for(name, rules) for name in names]
        self.snapshots: list[Weights] = []
        self.scores = np.full(len(self._bots), 1 / rules.players)

    def members(self) -> list[Agent]:
        # Snapshots draw their moves as the learner does, so that it cannot learn one line by heart.
        game = self._rules.game.name
        checkpoints = [Checkpoint(self._rules, weights, {}) for weights in self.snapshots]
        return [*self._bots, *(NetworkAgent("snapshot", game, (c,), 1.0) for c in checkpoints)]

    def weights(self) -> Array:
        return np.asarray(np.maximum((1 - self.scores) ** 2, LEAST_WEIGHT))

    def report(self, members: Array, scores: Array) -> None:
        """Take in the learner's score in each of some games, and whom it met there."""
        games = np.bincount(members, minlength=len(self.scores))
        means = np.bincount(members, scores, len(self.scores)) / np.maximum(games, 1)
        self.scores += (1 - np.exp(-games / MEMORY)) * (means - self.scores)

    def admit(self, snapshot: Weights) -> None:
        """Add a snapshot. In a full pool it replaces the one that has become easiest."""
        par = 1 / self._rules.players
        if len(self.snapshots) < self._most_snapshots:
            self.snapshots.append(snapshot)
            self.scores = np.append(self.scores, par)
        elif self.snapshots:
            easiest = int(self.scores[len(self._bots) :].argmax())
            self.snapshots[easiest], self.scores[len(self._bots) + easiest] = snapshot, par
