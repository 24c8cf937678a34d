"""The games as a native Stable-Baselines3 vector environment. Needs the `train` extra."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from card_agents.opponents import Opponent
from card_envs import Table
from card_envs.adapters.arguments import read_opponents, read_start
from card_envs.adapters.forfeits import ForfeitRule
from card_envs.adapters.gymnasium.learner_games import LearnerGames
from card_envs.adapters.render_modes import RENDER_METADATA, Renderer
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed, row_seeds
from card_envs.rendering.viewpoint import Observer
from card_envs.ruleset import check_keywords
from card_envs.starts import Positions, read_starts

_ADVICE = (
    "Use sb3_contrib's MaskablePPO and its maskable evaluate_policy, "
    "or call predict(observations, action_masks=env.action_masks())"
)


class CardVecEnv(VecEnv):
    """A Stable-Baselines3 `VecEnv` of `num_envs` games. The seat rotates unless `seat` fixes it.

    `opponent` is anything that `card_agents.load` takes, or a list from which each game draws one.
    By default it is greedy, or random in a game without that.
    With `skip_forced`, the learner is not asked when it has only one move. With
    `limit_is_ending`, a game stopped by its turn limit terminates with reward 0. Otherwise SB3
    bootstraps from the value of its last position, which rewards a leader for stalling.
    `threads` compute the opponents' moves and the observations, and do not change the results. An
    opponent of your own is then called from several threads at once.
    """

    def __init__(
        self,
        game: str,
        num_envs: int,
        *,
        opponent: Any = None,
        encoding: str = "cards",
        seat: int | None = None,
        seed: int | None = None,
        dense_reward: float = 0.0,
        skip_forced: bool = False,
        limit_is_ending: bool = False,
        threads: int = 1,
        positions: Positions = None,
        render_mode: str | None = "rgb_array",
        render_seat: Observer = None,
        **options: Any,
    ) -> None:
        check_keywords(CardVecEnv, game, options)
        rules, starts = read_starts(game, options, positions)
        games = LearnerGames(
            rules,
            num_envs,
            [Opponent.load(agent, rules, encoding) for agent in read_opponents(opponent)],
            ForfeitRule("raise", _ADVICE),
            encoding=encoding,
            seat=seat,
            dense_reward=dense_reward,
            skip_forced=skip_forced,
            threads=threads,
            starts=starts,
        )
        self._wrap(games, limit_is_ending, Renderer(rules, render_mode, render_seat), seed)

    def _wrap(
        self, games: LearnerGames, limit_is_ending: bool, renderer: Renderer, seed: int | None
    ) -> None:
        self._games, self._limit_is_ending, self._renderer = games, limit_is_ending, renderer
        self._lengths = np.zeros(len(games.rows), np.int64)
        self._masks = np.empty(0, np.bool_)
        self._actions: Any = None
        self._created = time.time()
        self.render_mode = self._renderer.mode
        super().__init__(len(games.rows), *games.spaces())
        self.metadata["render_fps"] = RENDER_METADATA["render_fps"]  # type: ignore[assignment]
        if seed is not None:
            self.seed(seed)

    def set_opponent(self, opponent: Any, weights: Any = None) -> None:
        """Set the opponent of new games. From a list, each game samples one, by any `weights`."""
        games = self._games
        loaded = [
            Opponent.load(a, games.rules, games.encoding.key) for a in read_opponents(opponent)
        ]
        games.set_opponents(loaded, weights)

    def seed(self, seed: int | None = None) -> Sequence[int]:
        """Seed the series of games that the next `reset` starts."""
        seeds = row_seeds(checked_seed(seed), self._games.rows)
        self._games.seed(self._games.rows, seeds)
        return list(seeds.tolist())

    def reset(self) -> Array:
        """Begin a game in every row: the next deal, or a position given to `set_options`."""
        games, options = self._games, self._options
        self._reset_options()
        starts = [read_start(games.rules, given or None) for given in options]
        games.reset(games.rows)
        for row, start in enumerate(starts):
            if start is not None:
                games.restart(games.rows[row : row + 1], start)
        self._lengths[:] = 0
        return self._show()

    def action_masks(self) -> Array:
        """The legal actions in each game, as bools. No row is empty."""
        self._games.require_ready()
        return self._masks.copy()

    def table(self, row: int) -> Table:
        """A copy of one of the games, hidden cards included."""
        return self._games.table(row)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        games = self._games
        games.step(games.rows, self._actions)
        self._lengths += 1
        dones = games.is_over(games.rows)
        finished = np.flatnonzero(dones)
        rewards = games.collect_rewards(games.rows, dones).astype(np.float32)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(finished):
            self._report_endings(finished, infos)
            self._lengths[finished] = 0
            games.restart(finished)
        return self._show(), rewards, dones, infos

    def get_images(self) -> list[Any]:
        """Each game as its learner sees it, in the form that `render_mode` names."""
        seats = enumerate(self._games.seats.tolist())
        return [self._renderer.render(self.table(row), seat) for row, seat in seats]

    def _show(self) -> Array:
        if self.render_mode == "human":
            self.get_images()
        observations, self._masks = self._games.observe(self._games.rows)
        return observations

    def _report_endings(self, rows: Array, infos: list[dict[str, Any]]) -> None:
        games, seconds = self._games, time.time() - self._created
        cut_short = games.is_truncated(rows) & (not self._limit_is_ending)
        columns = rows.tolist(), games.observe(rows)[0], cut_short, games.returns(rows).tolist()
        for row, observation, truncated, result in zip(*columns, strict=True):
            infos[row] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": bool(truncated),
                "episode": {"r": result, "l": int(self._lengths[row]), "t": seconds},
                "seat": int(games.seats[row]),
                "opponent": int(games.opponent_of[row]),
            }

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name == "set_opponent" and indices is None:
            self.set_opponent(*args, **kwargs)
            return [None] * self.num_envs
        if method_name == "render":
            frames = self.get_images()
            return [frames[row] for row in self._get_indices(indices)]
        if method_name != "action_masks":
            raise AttributeError(f"the games of a CardVecEnv have no method {method_name!r}")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("the games of a CardVecEnv have no attributes to set")

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        # Episodes are reported as SB3's Monitor would, so its evaluators may rely on them.
        return [wrapper_class.__name__ == "Monitor"] * len(list(self._get_indices(indices)))

    def close(self) -> None:
        """Nothing is held open."""
