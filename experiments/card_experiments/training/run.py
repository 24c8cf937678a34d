"""One run: its schedules, its league and its curve, and its saving, stopping and going on."""

import ctypes
import dataclasses
import platform
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger, configure
from stable_baselines3.common.utils import ConstantSchedule

from card_agents import Agent
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.network import Weights
from card_agents.sb3_env import CardVecEnv
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_envs.engine.turn_order import NOBODY
from card_experiments.arena.deals import Deals
from card_experiments.common.progress import progress_bar
from card_experiments.training.folder import RunFolder
from card_experiments.training.league import League
from card_experiments.training.learner import CardPPO
from card_experiments.training.recipes import Recipe
from card_experiments.training.rollouts import Practice

CURVE_POINTS = 50
RECENT_GAMES = 4000  # the training games that the current score is taken over
# Games against itself or a league say nothing of strength, so such a curve has games of its own.
YARDSTICK_GAMES, STEPS_PER_YARDSTICK_GAME = (60, 1000), 2000
SAVE_EVERY_SECONDS = 10


@dataclass
class Logbook:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    rollouts: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)


class Run(BaseCallback):
    def __init__(self, recipe: Recipe, folder: RunFolder | None, device: str) -> None:
        super().__init__()
        self.recipe, self.folder, self.logbook = recipe, folder, Logbook()
        rules, settings = recipe.rules, recipe.settings
        has_league = recipe.opponent is None and (settings.league or not recipe.is_self_play)
        self.league = League(rules, settings.snapshots) if has_league else None
        self._recent_scores: deque[float] = deque(maxlen=RECENT_GAMES)
        self._yardstick, self._is_interrupted = recipe.yardstick(), False
        # The run plays its own games. These are for whoever uses the model afterwards.
        self._env = CardVecEnv(
            rules.game.name,
            settings.games,
            opponent="first",
            encoding=recipe.encoding,
            seed=derived_seed(recipe.seed, "afterwards"),
            skip_forced=True,
            limit_is_ending=True,
            threads=settings.threads,
            positions=recipe.positions(),
            **rules,
        )
        self.ppo = CardPPO.for_recipe(recipe, self._env, device)

    @property
    def progress(self) -> float:
        return self._progress_at(self.logbook.steps, self.logbook.seconds)

    def _progress_at(self, steps: float, seconds: float) -> float:
        """From 0 to 1, by steps or by time, whichever is further."""
        settings = self.recipe.settings
        by_time = seconds / (60 * settings.minutes) if settings.minutes else 0
        return min(max(steps / settings.steps, by_time), 1.0)

    def checkpoint(self) -> Checkpoint:
        recipe = self.recipe
        training = {k: v for k, v in recipe.to_json().items() if k not in ("game", "rules", "draw")}
        training["steps"] = self.logbook.steps
        return Checkpoint(recipe.rules, self.ppo.policy.frozen(), training, recipe.drawn)

    def agent(self, name: str, temperature: float = 0.0) -> NetworkAgent:
        """The learner as it is now."""
        return NetworkAgent(name, self.recipe.rules.game.name, (self.checkpoint(),), temperature)

    def carry_out(self, *, resume: bool, progress: bool, callback: Any = None) -> None:
        """Train, saving as it goes. After Ctrl-C all is saved, and KeyboardInterrupt is raised."""
        folder, ppo = self.folder, self.ppo
        if folder and resume and (state := folder.read_state(self.recipe)):
            self._restore(*state)
        # A resumed run meets new games, not those that it started with.
        seed = derived_seed(self.recipe.seed, "training", self.logbook.steps)
        ppo.practice = Practice(self.recipe, *self._field(), seed)
        if folder:
            if not resume:
                folder.clear()
            folder.write_recipe(self.recipe)
        ppo.set_logger(configure(str(folder.logs), ["tensorboard"]) if folder else Logger(None, []))
        ppo.num_timesteps, self._shown = self.logbook.steps, int(1000 * self.progress)
        self._clock = self._last_save = time.perf_counter()
        try:
            with (
                progress_bar("Training" if progress else None, 1000, self._shown) as self._advance,
                self._stopping_on_interrupt(),
                _torch_tuned(self.recipe.settings.threads if ppo.device.type == "cpu" else 1),
            ):
                if self.progress < 1:
                    callbacks = CallbackList([self, *_as_callbacks(callback)])
                    steps_left = self.recipe.settings.steps - self.logbook.steps
                    ppo.learn(steps_left, callbacks, reset_num_timesteps=False)
                if folder:
                    self._save(folder)
                    folder.draw_curve(self.logbook.curve, self.recipe)
        finally:
            ppo.logger.close()
            ppo.set_logger(Logger(None, []))
            ppo.practice, ppo.turns = None, []
        if self._is_interrupted:
            raise KeyboardInterrupt
        opponents, odds = self._field()
        self._env.set_opponent([*opponents, self.agent("snapshot", 1.0)], odds)
        ppo.set_env(self._env)

    def _field(self) -> tuple[list[Agent], Array]:
        """The opponents, and the odds of meeting each of them and, last, itself."""
        if self.recipe.opponent:
            return [self.recipe.opponent], np.array([1.0, 0.0])
        if not self.league:
            return [], np.ones(1)
        share = self.recipe.settings.league if self.recipe.is_self_play else 1
        weights = self.league.weights()
        return self.league.members(), np.append(share * weights / weights.sum(), 1 - share)

    def _on_rollout_start(self) -> None:
        self._take_stock()
        settings, progress = self.recipe.settings, self.progress
        rate = np.interp(progress, (0, 1), (settings.learning_rate, settings.final_learning_rate))
        self.ppo.lr_schedule = ConstantSchedule(float(rate))
        entropy = np.interp(progress, (0, 1), (settings.entropy, settings.final_entropy))
        self.ppo.ent_coef = float(entropy)

    def _on_step(self) -> bool:
        return not self._is_interrupted and self.progress < 1

    def _on_rollout_end(self) -> None:
        opponents = np.concatenate([turn.endings.opponents for turn in self.ppo.turns])
        scores = np.concatenate([turn.endings.scores for turn in self.ppo.turns])
        if self.league:
            self.league.report(opponents[opponents != NOBODY], scores[opponents != NOBODY])
        elif self.recipe.opponent:
            self._recent_scores.extend(scores)
        self.logbook.rollouts += 1
        self.logbook.steps = self.ppo.num_timesteps

    def _on_training_end(self) -> None:
        self._take_stock()

    def _take_stock(self) -> None:
        """What happens between updates."""
        logbook, practice = self.logbook, self.ppo.practice
        if self.league and practice:
            if logbook.rollouts % self.recipe.settings.snapshot_every == 0:
                self.league.admit(self.ppo.policy.frozen())
            practice.opponents, practice.odds = self._field()
        now = time.perf_counter()
        logbook.seconds, self._clock = logbook.seconds + now - self._clock, now
        last = logbook.curve[-1] if logbook.curve else {"steps": 0, "seconds": 0}
        then = self._progress_at(last["steps"], last["seconds"])
        if logbook.steps > last["steps"] and int(self.progress * CURVE_POINTS) > int(
            then * CURVE_POINTS
        ):
            self._extend_curve(logbook.steps - int(last["steps"]))

        speed = logbook.steps / logbook.seconds
        status = f"{self.progress:.0%}, {logbook.steps:,} steps, {speed:,.0f}/s"
        if logbook.curve:
            status += f", {logbook.curve[-1]['score']:.3f} against {self._yardstick.name}"
        before, self._shown = self._shown, int(1000 * self.progress)
        self._advance(self._shown - before, status)
        if self.folder and now - self._last_save > SAVE_EVERY_SECONDS:
            self._save(self.folder)

    def _extend_curve(self, new_steps: int) -> None:
        recipe, logbook = self.recipe, self.logbook
        if recipe.opponent is None:
            games = int(np.clip(new_steps // STEPS_PER_YARDSTICK_GAME, *YARDSTICK_GAMES))
            seed = derived_seed(recipe.seed, "yardstick", logbook.steps)
            numbers = range(max(games // recipe.rules.players, 1))
            deals = Deals.numbered(recipe.rules, seed, numbers, recipe.starts)
            played = deals.from_every_seat(self.agent("learner"), self._yardstick)
            score, games = played.score, played.truncated.size
        elif self._recent_scores:
            score, games = float(np.mean(self._recent_scores)), len(self._recent_scores)
        else:
            return
        point = {"steps": logbook.steps, "seconds": round(logbook.seconds, 1)}
        logbook.curve.append({**point, "score": score, "games": games})
        self.logger.record("eval/score", score)

    def _save(self, folder: RunFolder) -> None:
        groups: dict[str, Any] = {"network": self.ppo.policy.frozen().tensors}
        for kind, optimizer in self.ppo.optimizers.items():
            for number, moments in optimizer.state_dict()["state"].items():
                groups[f"{kind}{number}"] = {name: m.cpu().numpy() for name, m in moments.items()}
        if self.league:
            groups["league"] = {"scores": self.league.scores}
            groups |= {f"snapshot{i}": s.tensors for i, s in enumerate(self.league.snapshots)}
        tensors = {f"{group}/{n}": t for group, named in groups.items() for n, t in named.items()}
        agent = self.checkpoint().to_bytes()
        folder.save(self.recipe, agent, tensors, dataclasses.asdict(self.logbook))
        self._last_save = time.perf_counter()

    def _restore(self, tensors: dict[str, Array], logbook: dict[str, Any]) -> None:
        groups: dict[str, dict[str, Array]] = {}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor

        def numbered(kind: str) -> dict[int, dict[str, Array]]:
            found = {int(g.removeprefix(kind)): t for g, t in groups.items() if g.startswith(kind)}
            return dict(sorted(found.items()))

        encoding = self.recipe.rules.encoding(self.recipe.encoding)
        self.ppo.policy.adopt(Weights(groups["network"], encoding))
        for kind, optimizer in self.ppo.optimizers.items():
            state = {
                number: {name: torch.tensor(tensor) for name, tensor in moments.items()}
                for number, moments in numbered(kind).items()
            }
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
        if self.league:
            self.league.snapshots = [Weights(t, encoding) for t in numbered("snapshot").values()]
            self.league.scores = np.array(groups["league"]["scores"])
        self.logbook = Logbook(**logbook)

    @contextmanager
    def _stopping_on_interrupt(self) -> Iterator[None]:
        """The first Ctrl-C stops the run between two steps; a second stops it at once."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def request_stop(*_: object) -> None:
            self._is_interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        previous = signal.signal(signal.SIGINT, request_stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)


def _as_callbacks(given: Any) -> list[BaseCallback]:
    listed = given if isinstance(given, list) else [] if given is None else [given]
    return [one if isinstance(one, BaseCallback) else ConvertCallback(one) for one in listed]


@contextmanager
def _torch_tuned(threads: int) -> Iterator[None]:
    # Each step frees and takes megabytes, which glibc would fetch from the system every time.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)
    users_threads = torch.get_num_threads()
    torch.set_num_threads(threads)  # its idle threads spin, on cores that the games could use
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(users_threads)
