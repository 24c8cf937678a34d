"""Gymnasium's vector environment: what `SyncVectorEnv` makes of the single one, in one pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from card_envs.adapters.arguments import read_limit, read_start
from card_envs.adapters.gymnasium.base import GymnasiumBase
from card_envs.adapters.render_modes import RENDER_METADATA
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed
from card_envs.errors import CardEnvsError, unknown
from card_envs.game_array import as_actions
from card_envs.table import Table

Infos = dict[str, Any]


class LearnerVectorEnv(GymnasiumBase, VectorEnv[Array, Any, Array]):
    """`num_envs` games. Row n of `reset(seed=s)` plays the single environment's seed `s + n`."""

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        super().__init__(game, num_envs, **arguments)
        self.metadata = {**RENDER_METADATA, "autoreset_mode": self.autoreset_mode}
        self.num_envs = len(self._games.rows)
        self.single_observation_space, self.single_action_space = self._games.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._has_ended = np.zeros(self.num_envs, np.bool_)
        self._step_limit = read_limit("max_episode_steps", max_episode_steps)
        self._steps = np.zeros(self.num_envs, np.int64)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, Infos]:
        games = self._games
        start = read_start(games.rules, options, also_valid=["reset_mask"])
        chosen = self._read_reset_mask((options or {}).get("reset_mask"))
        is_seeded, seeds = self._read_seeds(seed)
        is_seeded &= chosen
        games.seed(games.rows[is_seeded], seeds[is_seeded])
        if isinstance(seed, int):
            super().reset(seed=seed)
        games.reset(games.rows[chosen], start)
        self._has_ended[chosen], self._steps[chosen] = False, 0
        observations = self._show()
        return observations, self._infos_of(games.rows[chosen], self._masks[chosen])

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Infos]:
        games, rows = self._games, self._games.rows
        self._move(as_actions(actions, self.num_envs))
        # A game that has just begun tells of no ending and no lead until the learner has moved.
        moved = rows[~self._has_ended]
        rewards, over = np.zeros(self.num_envs), np.zeros(self.num_envs, np.bool_)
        over[moved] = games.is_over(moved)
        rewards[moved] = games.collect_rewards(moved, over[moved])
        terminated = over & ~games.is_truncated(rows)
        self._steps[moved] += 1
        truncated = over & ~terminated | (self._steps >= self._step_limit)
        over |= truncated
        self._steps[over] = 0
        endings = {}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            self._has_ended = over
        elif over.any():
            endings = self._endings(over)
            games.restart(rows[over])
        observations = self._show()
        infos = self._infos_of(rows, self._masks) | endings
        return observations, rewards, terminated, truncated, infos

    def action_masks(self) -> Array:
        """The legal actions in each game, as bools. No row is empty."""
        self._games.require_ready()
        return self._masks.copy()

    def table(self, row: int) -> Table:
        """A copy of one of the games, hidden cards included."""
        return self._games.table(row)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._render(row) for row in range(self.num_envs))

    def _move(self, actions: Array) -> None:
        """Step the games under way, and restart those that the last step ended."""
        games, ended = self._games, self._has_ended
        if not ended.any():
            games.step(games.rows, actions)
        elif self.autoreset_mode is AutoresetMode.DISABLED:
            raise CardEnvsError(
                f"game {ended.argmax()} is over: call reset(options={{'reset_mask': ...}})"
            )
        else:
            games.step(games.rows[~ended], actions[~ended])
            games.restart(games.rows[ended])

    def _show(self) -> Array:
        if self.render_mode == "human":
            self.render()
        observations, self._masks = self._games.observe(self._games.rows)
        return observations

    def _infos_of(self, rows: Array, masks: Array) -> Infos:
        """In Gymnasium's form: zeros in the other rows, and under "_name" which rows are filled."""
        games = self._games
        infos: Infos = {}
        is_filled = np.zeros(self.num_envs, np.bool_)
        is_filled[rows] = True
        columns: dict[str, Array] = {
            "action_mask": masks.astype(np.int8),
            "seat": games.seats[rows],
            "opponent": games.opponent_of[rows],
            "forfeit": games.forfeited[rows],
        }
        for name, values in columns.items():
            infos[name], infos[f"_{name}"] = values, is_filled.copy()
            if len(rows) < self.num_envs:
                infos[name] = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
                infos[name][rows] = values
        return infos

    def _endings(self, over: Array) -> Infos:
        rows = self._games.rows[over]
        observations, masks = self._games.observe(rows)
        final = np.full(self.num_envs, None, object)
        for row, observation in zip(rows.tolist(), observations, strict=True):
            final[row] = observation
        return {
            "final_obs": final,
            "_final_obs": over.copy(),
            "final_info": self._infos_of(rows, masks),
            "_final_info": over.copy(),
        }

    def _read_reset_mask(self, given: Any) -> Array:
        chosen = np.ones(self.num_envs, np.bool_) if given is None else np.asarray(given)
        require(
            chosen.dtype == np.bool_ and chosen.shape == (self.num_envs,),
            f"reset_mask must hold {self.num_envs} bools, one a game",
        )
        return chosen

    def _read_seeds(self, seed: Any) -> tuple[Array, Array]:
        """Which rows are given a seed, and the seeds."""
        rows = self._games.rows
        if not isinstance(seed, list | tuple | np.ndarray):
            if seed is None:
                return np.zeros(self.num_envs, np.bool_), rows
            checked_seed(seed)
            seed = range(int(seed), int(seed) + self.num_envs)
        require(len(seed) == len(rows), f"give one seed or {len(rows)}, not {len(seed)}")
        return np.array([s is not None for s in seed]), np.array([checked_seed(s) for s in seed])
