"""Whom the learner plays against: one opponent, a league, or itself.

After each rollout a matchmaker is given the finished games (`report`), and asked for the opponents
of the next ones (`mix`).
"""

from collections import deque

import numpy as np

from card_agents import Agent
from card_agents.ladder import best_bot, styles_of
from card_agents.loading import load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.network import Network
from card_agents.networks.torch_networks import TorchNetwork
from card_envs.engine.state import Array
from card_envs.engine.turn_order import NOBODY
from card_envs.ruleset import Ruleset
from card_experiments.training.env import Episodes, OpponentMix
from card_experiments.training.recipes import Recipe

MEMORY = 500  # games, after which a result has lost most of its weight
LEAST_WEIGHT = 0.002  # beaten opponents are still met, so that the learner does not forget them
# The learner spars in a seat where fewer than this share of its games beat its worst result.
ENOUGH_SUCCESSES, LEAST_GAMES = 0.1, 50


class OneOpponent:
    """One fixed opponent, and easier "sparring" games while the learner nearly always loses to it.

    Constant returns give no gradient. Sparring is against `random` and a snapshot of the learner.
    """

    def __init__(self, rules: Ruleset, opponent: Agent, most_sparring: float) -> None:
        self._rules = rules
        self._agents, self._most_sparring = [opponent, load_for("random", rules)], most_sparring
        self._rewards = [deque[float](maxlen=MEMORY) for _ in range(rules.game.most_players)]
        self._worst, self._has_failed = np.inf, False

    @property
    def sparring(self) -> float:
        """The share of games that are not against the opponent."""
        known = [np.array(rewards) for rewards in self._rewards if len(rewards) >= LEAST_GAMES]
        if not (known and self._has_failed):
            return 0.0
        successes = np.array([(rewards > self._worst).mean() for rewards in known])
        return float(self._most_sparring * (1 - successes / ENOUGH_SUCCESSES).clip(0).mean())

    def mix(self, learner: TorchNetwork) -> OpponentMix:
        if not (sparring := self.sparring):
            return OpponentMix(self._agents[:1], has_sparring=self._most_sparring > 0)
        agents = [*self._agents, snapshot(self._rules, learner.frozen())]
        return OpponentMix(agents, [1 - sparring, sparring / 2, sparring / 2], has_sparring=True)

    def report(self, episodes: Episodes) -> None:
        episodes = episodes.where(~episodes.is_sparring)
        for seat, rewards in enumerate(self._rewards):
            rewards.extend(episodes.rewards[episodes.seats == seat].tolist())
        self._worst = episodes.rewards.min(initial=self._worst)
        self._has_failed |= bool((episodes.scores < 1).any())


class SelfPlay:
    """The learner holds every seat of every game."""

    def mix(self, learner: TorchNetwork) -> OpponentMix:
        return OpponentMix(self_play=1.0)

    def report(self, episodes: Episodes) -> None:
        pass


class League:
    """Scripted bots, and frozen snapshots of the learner. Harder members are met more often."""

    def __init__(self, recipe: Recipe, self_play: float = 0.0) -> None:
        self._rules = rules = recipe.rules
        self._most_snapshots, self._self_play = recipe.settings.snapshots, self_play
        names = dict.fromkeys([*styles_of(rules.game.name), best_bot(rules.game.name)])
        bots = (load_for(name, rules) for name in names)
        self._bots = [bot for bot in bots if not (bot.is_slow or recipe.problem_with(bot))]
        self._bots = self._bots or [load_for("random", rules)]
        self.snapshots: list[NetworkAgent] = []
        self.scores: Array = np.full(len(self._bots), 1 / rules.outcome.contenders)

    def mix(self, learner: TorchNetwork) -> OpponentMix:
        weights = np.maximum((1 - self.scores) ** 2, LEAST_WEIGHT)
        return OpponentMix([*self._bots, *self.snapshots], weights, self._self_play)

    def report(self, episodes: Episodes) -> None:
        episodes = episodes.where(episodes.opponents != NOBODY)
        games = np.bincount(episodes.opponents, minlength=len(self.scores))
        totals = np.bincount(episodes.opponents, episodes.scores, len(self.scores))
        self.scores += (1 - np.exp(-games / MEMORY)) * (totals / np.maximum(games, 1) - self.scores)

    def restore_scores(self, saved: Array) -> None:
        """If a user has since registered more or fewer bots, only the snapshots keep theirs."""
        kept = len(saved) if len(saved) == len(self.scores) else len(self.snapshots)
        self.scores[len(self.scores) - kept :] = saved[len(saved) - kept :]

    def admit(self, network: Network) -> None:
        """Add a snapshot. In a full pool it replaces the one that has become easiest."""
        par, agent = 1 / self._rules.outcome.contenders, snapshot(self._rules, network)
        if len(self.snapshots) < self._most_snapshots:
            self.snapshots.append(agent)
            self.scores = np.append(self.scores, par)
        elif self.snapshots:
            easiest = int(self.scores[len(self._bots) :].argmax())
            self.snapshots[easiest], self.scores[len(self._bots) + easiest] = agent, par


def snapshot(rules: Ruleset, network: Network) -> NetworkAgent:
    """It draws its moves as the learner does, so that the learner cannot learn a line by heart."""
    return NetworkAgent("snapshot", rules.game.name, (Checkpoint(rules, network, {}),), 1.0)


def matchmaker_for(recipe: Recipe) -> OneOpponent | SelfPlay | League:
    rules, settings = recipe.rules, recipe.settings
    if recipe.opponent:
        sparring = 0 if rules.outcome.is_shared else settings.sparring
        return OneOpponent(rules, recipe.pinned(recipe.opponent), sparring)
    if not recipe.is_self_play:
        return League(recipe)
    return League(recipe, 1 - settings.league) if settings.league else SelfPlay()
