"""One run of MaskablePPO: its model, its schedules, its league and its record."""

import ctypes
import platform
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.policy import MoveScoringPolicy, UnpaddedBuffer
from card_agents.sb3_env import CardVecEnv
from card_envs.engine.streams import derived_seed, row_seeds
from card_experiments.arena.deals import Deals
from card_experiments.training.league import League
from card_experiments.training.plan import Plan

CURVE_POINTS = 50
RECENT_GAMES = 4000  # the training games that the current score is taken over
# A league's training games say nothing of strength, so its curve has games of its own.
YARDSTICK_DEALS, STEPS_PER_YARDSTICK_DEAL = (50, 500), 40_000


@dataclass
class History:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    rollouts: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)


class Session(BaseCallback):
    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan, self.history = plan, History()
        self.league = None if plan.opponent else League(plan.rules, plan.settings.snapshots)
        self.stop_requested = False
        self._after_update: Callable[[], None] = lambda: None
        self._endings: list[dict[str, Any]] = []
        self._recent_scores: deque[float] = deque(maxlen=RECENT_GAMES)
        self._clock = 0.0
        self._env = CardVecEnv(
            plan.rules.game.name,
            plan.settings.games,
            opponent=self.league.members() if self.league else plan.opponent,
            encoding="moves",
            skip_forced=True,
            limit_is_ending=True,
            threads=plan.settings.threads,
            **plan.rules,
        )
        self.ppo = _build_model(plan, self._env)
        assert isinstance(self.ppo.policy, MoveScoringPolicy)
        self.policy = self.ppo.policy

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by time, whichever is further."""
        settings = self.plan.settings
        by_time = self.history.seconds / (60 * settings.minutes) if settings.minutes else 0
        return min(max(self.history.steps / settings.steps, by_time), 1.0)

    @property
    def score(self) -> float | None:
        """The latest score against the plan's yardstick."""
        if self._recent_scores:
            return float(np.mean(self._recent_scores))
        return self.history.curve[-1]["score"] if self.history.curve else None

    def checkpoint(self) -> Checkpoint:
        training = {key: self.plan.to_json()[key] for key in ("opponent", "seed", "settings")}
        training["steps"] = self.history.steps
        return Checkpoint(self.plan.rules, self.policy.frozen(), training)

    def run(self, logger: Logger, after_update: Callable[[], None]) -> None:
        """Train until the plan is done, or a stop is requested."""
        self._after_update = after_update
        # A resumed run meets new games, not those that it started with.
        seed = derived_seed(self.plan.seed, "training", self.history.steps)
        torch.manual_seed(seed)
        self._env.seed(seed)
        self._seat_league()
        self.ppo.set_logger(logger)
        self.ppo.num_timesteps = self.history.steps
        _keep_freed_memory()
        users_threads = torch.get_num_threads()
        # Torch's idle threads spin, on cores that the games could use.
        torch.set_num_threads(self.plan.settings.threads if self.ppo.device.type == "cpu" else 1)
        self._clock = time.perf_counter()
        try:
            steps_left = self.plan.settings.steps - self.history.steps
            self.ppo.learn(steps_left, self, reset_num_timesteps=False)
        finally:
            torch.set_num_threads(users_threads)

    def _on_rollout_start(self) -> None:
        self._take_stock()
        settings, progress = self.plan.settings, self.progress
        rate = np.interp(progress, (0, 1), (settings.learning_rate, settings.final_learning_rate))
        self.ppo.lr_schedule = ConstantSchedule(float(rate))
        self.ppo.ent_coef = float(
            np.interp(progress, (0, 1), (settings.entropy, settings.final_entropy))
        )

    def _on_step(self) -> bool:
        infos = self.locals["infos"]
        self._endings += [infos[row] for row in np.flatnonzero(self.locals["dones"])]
        return not self.stop_requested and self.progress < 1

    def _on_rollout_end(self) -> None:
        returns = np.array([ending["episode"]["r"] for ending in self._endings])
        scores = np.select([returns == 1, returns < 0], [1.0, 0.0], 0.5)
        if self.league:
            self.league.report(np.array([e["opponent"] for e in self._endings], int), scores)
        else:
            self._recent_scores.extend(scores)
        self._endings = []
        self.history.rollouts += 1
        self.history.steps = self.ppo.num_timesteps

    def _on_training_end(self) -> None:
        self._take_stock()

    def _take_stock(self) -> None:
        """What happens between updates."""
        if self.league and self.history.rollouts % self.plan.settings.snapshot_every == 0:
            self.league.admit(self.policy.frozen())
        self._seat_league()
        now = time.perf_counter()
        self.history.seconds, self._clock = self.history.seconds + now - self._clock, now
        curve = self.history.curve
        last = curve[-1]["progress"] if curve else 0.0
        if int(self.progress * CURVE_POINTS) > int(last * CURVE_POINTS):
            self._extend_curve()
        self._after_update()

    def _seat_league(self) -> None:
        if self.league:
            self._env.set_opponent(self.league.members(), self.league.weights())

    def _extend_curve(self) -> None:
        plan, history = self.plan, self.history
        if self.league:
            learner = NetworkAgent("learner", plan.rules.game.name, (self.checkpoint(),))
            seed = derived_seed(plan.seed, "yardstick", history.steps)
            affordable = plan.settings.steps // STEPS_PER_YARDSTICK_DEAL
            deals = row_seeds(seed, np.arange(np.clip(affordable, *YARDSTICK_DEALS)))
            played = Deals(plan.rules, deals).from_every_seat(learner, plan.yardstick())
            score, games = played.score, played.truncated.size
        elif self._recent_scores:
            score, games = float(np.mean(self._recent_scores)), len(self._recent_scores)
        else:
            return
        point = {"steps": history.steps, "seconds": round(history.seconds, 1)}
        history.curve.append({**point, "progress": self.progress, "score": score, "games": games})
        self.logger.record("eval/score", score)


def _keep_freed_memory() -> None:
    """Each step frees and takes megabytes, which glibc would fetch from the system every time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def _build_model(plan: Plan, env: CardVecEnv) -> MaskablePPO:
    settings = plan.settings
    widths = {"width": settings.width, "move_width": settings.move_width}
    return MaskablePPO(
        MoveScoringPolicy,
        env,
        learning_rate=settings.learning_rate,
        n_steps=settings.rollout,
        batch_size=settings.games,
        n_epochs=settings.epochs,
        gamma=1.0,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        vf_coef=settings.value_weight,
        policy_kwargs={"game": plan.rules.game.name, **widths},
        rollout_buffer_class=UnpaddedBuffer,
        rollout_buffer_kwargs={"summary_size": plan.rules.encoding("moves").head.size},
        seed=derived_seed(plan.seed, "weights") % 2**32,
        device=plan.device,
    )
