"""Generalised advantage estimation (GAE) for games with several seats, and reward scaling."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from card_agents.networks.exploring import Decisions
from card_envs.engine.state import Array
from card_experiments.training.env import RolloutStep
from card_experiments.training.recipes import Recipe

RECENT_GAMES = 1000
NOISE = 0.1  # the floor of advantage normalisation, in standard deviations of the final rewards


class RewardSizes:
    """The range and spread of the games' final rewards. It updates `known_range` in place."""

    def __init__(self, recipe: Recipe, known_range: list[float]) -> None:
        self._is_users, self._largest = recipe.reward is not None, recipe.rules.largest_return
        self._range, self._recent = known_range, deque[float](maxlen=RECENT_GAMES)

    def report(self, rewards: Array) -> None:
        if len(rewards):
            self._recent.extend(rewards[-RECENT_GAMES:].tolist())
            known = np.append(rewards, self._range)
            self._range[:] = float(known.min()), float(known.max())

    def shift_and_scale(self, gamma: float) -> tuple[float, float]:
        """What brings a user's rewards, of whatever size, to the range of the game's returns."""
        if not (self._is_users and self._range):
            return 0.0, 1.0
        low, high = self._range
        # With a discount, a shift would reward longer or shorter games.
        shift = -(low + high) / 2 if gamma == 1 else 0.0
        reach = max(abs(low + shift), abs(high + shift))
        return shift, self._largest / reach if reach else 1.0

    def noise(self, scale: float) -> float:
        """The least standard deviation by which advantages are divided."""
        differ = len(set(self._recent)) > 1
        return NOISE * (scale * float(np.std(self._recent)) if differ else self._largest)


class Minibatch(NamedTuple):
    """Decisions, with what the update should learn from each."""

    decisions: Decisions
    returns: Array  # the value's targets
    advantages: Array
    is_known: Array  # False for a decision that is `Waiting`, which the update skips

    @classmethod
    def of(cls, decisions: Decisions, returns: Array) -> "Minibatch":
        is_known = ~np.isnan(returns)
        returns = np.where(is_known, returns, decisions.values).astype(np.float32)
        return cls(decisions, returns, returns - decisions.values, is_known)


class Waiting(NamedTuple):
    """Decisions whose seats have not moved since, in games that have not ended.

    Only the seat to move has a value to bootstrap from, so these wait for the next rollout.
    """

    decisions: Decisions
    rows: Array
    seats: Array
    rewards: Array  # that each seat has earned since its decision

    def where(self, chosen: Array) -> "Waiting":
        rows = np.flatnonzero(chosen)
        return Waiting(self.decisions.take(rows), *(column[rows] for column in self[1:]))

    @classmethod
    def joined(cls, parts: Sequence["Waiting"]) -> "Waiting":
        decisions, *columns = zip(*parts, strict=True)
        return cls(Decisions.joined(decisions), *map(np.concatenate, columns))


def estimate_advantages(
    steps: Sequence[RolloutStep],
    waiting: Waiting | None,
    next_movers: Array,
    next_values: Array,
    gamma: float,
    gae_lambda: float,
    reward_shift: float = 0.0,
    reward_scale: float = 1.0,
) -> tuple[list[Minibatch], Waiting | None]:
    """A minibatch for each step, then one of any decisions that waited; and those that wait now.

    This is GAE along each seat's own decisions, since another seat's value is blind to its cards.
    Each final reward is shifted, and then all are scaled.
    """
    rows = np.arange(len(next_movers))
    # By game and seat: the lambda-return from the seat's next decision, or NaN if that is not in
    # this rollout, and the seat's rewards until then.
    ahead, earned = np.full(steps[0].rewards.shape, np.nan), np.zeros(steps[0].rewards.shape)
    ahead[rows, next_movers] = next_values
    minibatches, still_waiting = [], []

    def minibatch_of(due: Waiting) -> Minibatch:
        due = due._replace(rewards=due.rewards + earned[due.rows, due.seats])
        returns = reward_scale * due.rewards + gamma * ahead[due.rows, due.seats]
        if np.isnan(returns).any():
            still_waiting.append(due.where(np.isnan(returns)))
        return Minibatch.of(due.decisions, returns)

    for step in reversed(steps):
        ahead[step.episodes.rows], earned[step.episodes.rows] = 0, reward_shift
        earned += step.rewards
        batch = minibatch_of(Waiting(step.decisions, rows, step.movers, np.zeros(len(rows))))
        minibatches.append(batch)
        ahead[rows, step.movers] = step.decisions.values + gae_lambda * batch.advantages
        earned[rows, step.movers] = 0
    minibatches.reverse()
    if waiting is not None:
        minibatches.append(minibatch_of(waiting))
    return minibatches, Waiting.joined(still_waiting) if still_waiting else None
