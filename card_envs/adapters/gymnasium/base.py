"""What Gymnasium's single and vector environments share: games seen from the learner's seat."""

from typing import Any

import numpy as np

from card_envs.adapters.arguments import read_opponents
from card_envs.adapters.forfeits import ForfeitRule
from card_envs.adapters.gymnasium.learner_games import LearnerGames
from card_envs.adapters.render_modes import Renderer
from card_envs.rendering.viewpoint import Observer
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.seam import Chooser
from card_envs.starts import Positions, read_starts

_ADVICE = (
    "Choose from info['action_mask'] or action_masks(); with Stable-Baselines3, use sb3_contrib's "
    "MaskablePPO, MaskableEvalCallback and maskable evaluate_policy"
)


class GymnasiumBase:
    """`opponent` plays all the other seats. From a list, each game draws one."""

    def __init__(
        self,
        game: str,
        size: int,
        /,
        *,
        opponent: Any,
        seat: int | None = None,
        encoding: str = "cards",
        dense_reward: float = 0.0,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_seat: Observer = None,
        positions: Positions = None,
        **options: Any,
    ) -> None:
        check_keywords(type(self), game, options)
        rules, starts = read_starts(game, options, positions)
        self._renderer = Renderer(rules, render_mode, render_seat)
        self.render_mode = self._renderer.mode
        self._games = LearnerGames(
            rules,
            size,
            [self._chooser(policy, rules, encoding) for policy in read_opponents(opponent)],
            ForfeitRule(on_illegal, _ADVICE),
            encoding=encoding,
            seat=seat,
            dense_reward=dense_reward,
            starts=starts,
        )
        self._masks = np.empty(0, np.bool_)

    @property
    def np_random(self) -> np.random.Generator:
        """Assign one, and it decides every game until a `reset` gives a seed."""
        return super().np_random  # type: ignore[misc, no-any-return]

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random: np.random.Generator | None = generator
        self._np_random_seed: int | None = -1  # Gymnasium's word for unknown
        self._games.generator = generator

    def set_opponent(self, opponent: Any, weights: Any = None) -> None:
        """Whom the next games are against. From a list each game draws one, by any `weights`."""
        rules, encoding = self._games.rules, self._games.encoding.key
        opponents = [self._chooser(agent, rules, encoding) for agent in read_opponents(opponent)]
        self._games.set_opponents(opponents, weights)

    def _chooser(self, opponent: Any, rules: Ruleset, encoding: str) -> Chooser:
        """`card_agents` knows what an opponent may be."""
        raise NotImplementedError

    def _render(self, row: int) -> Any:
        return self._renderer.render(self._games.table(row), int(self._games.seats[row]))
