"""Gymnasium's environment: one game from one seat."""

from typing import Any

import gymnasium
import numpy as np

from card_envs.adapters.arguments import read_action, read_start
from card_envs.adapters.gymnasium.base import GymnasiumBase
from card_envs.adapters.render_modes import RENDER_METADATA
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed
from card_envs.errors import CardEnvsError
from card_envs.table import Table


class LearnerEnv(GymnasiumBase, gymnasium.Env[Array, Any]):
    """A step is the learner's move and all the replies up to its next decision."""

    metadata = RENDER_METADATA

    def __init__(self, game: str, **arguments: Any) -> None:
        super().__init__(game, 1, **arguments)
        self.observation_space, self.action_space = self._games.spaces()
        self._has_ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        games = self._games
        start = read_start(games.rules, options)
        if seed is not None:
            games.seed(games.rows, np.array([checked_seed(seed)]))
            super().reset(seed=int(seed))
        games.reset(games.rows, start)
        self._has_ended = False
        return self._show()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._has_ended:
            raise CardEnvsError("the game is over: call reset()")
        games, rows = self._games, self._games.rows
        games.step(rows, np.array([read_action(action)]))
        is_over = games.is_over(rows)
        reward = float(games.collect_rewards(rows, is_over)[0])
        self._has_ended = bool(is_over[0])
        truncated = self._has_ended and bool(games.is_truncated(rows)[0])
        observation, info = self._show()
        return observation, reward, self._has_ended and not truncated, truncated, info

    def action_masks(self) -> Array:
        """The legal actions, as bools. There is always one."""
        self._games.require_ready()
        return np.array(self._masks[0])

    def table(self) -> Table:
        """A copy of the game, hidden cards included."""
        return self._games.table(0)

    def render(self) -> Any:
        return self._render(0)

    def _show(self) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        games = self._games
        observations, self._masks = games.observe(games.rows)
        return observations[0], {
            "action_mask": self._masks[0].astype(np.int8),
            "seat": games.seats.item(),
            "opponent": games.opponent_of.item(),
            "forfeit": games.forfeited.item(),
        }
