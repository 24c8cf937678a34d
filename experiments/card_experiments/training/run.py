"""The training loop: play, estimate advantages, update."""

import ctypes
import dataclasses
import functools
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import CallbackList

from card_agents.networks.agent import NetworkAgent
from card_agents.networks.backpropagation import Backpropagation
from card_agents.networks.checkpoint import Checkpoint
from card_agents.networks.torch_networks import Explorer, TorchNetwork, own_generator
from card_agents.sb3_env import CardVecEnv
from card_envs.engine.streams import derived_seed
from card_experiments.common.interrupts import deferring_interrupt
from card_experiments.common.progress import Advance, progress_bar
from card_experiments.equilibria.tree import build_tree
from card_experiments.training import resuming
from card_experiments.training.advantages import RewardSizes, estimate_advantages
from card_experiments.training.env import Episodes, RolloutStep, TrainingEnv
from card_experiments.training.folder import RunFolder
from card_experiments.training.imitation import imitate
from card_experiments.training.matchmaking import League, OneOpponent, matchmaker_for, snapshot
from card_experiments.training.model import (
    Schedules,
    new_model,
    show_rollout,
    show_step,
    start_learning,
)
from card_experiments.training.monitor import Logbook, Monitor, logging_to, progress_at
from card_experiments.training.recipes import Recipe
from card_experiments.training.update import update

SAVE_EVERY_SECONDS = 10
# A move with less than this share of the likeliest one's probability adds almost no gradient.
# Most moves soon have, and leaving them out spares most of an update's work.
LEAST_ODDS = 0.002

# The magnet lags the network by 1 / MAGNET_PACE of the run, or LEAST_MAGNET_LAG updates if more.
MAGNET_PACE, LEAST_MAGNET_LAG = 30, 100


class Run:
    """One recipe being carried out. Without a folder, nothing is saved."""

    def __init__(self, recipe: Recipe, folder: RunFolder | None, device: str) -> None:
        self.recipe, self.folder, self.logbook = recipe, folder, Logbook()
        is_exact = recipe.settings.exploitability
        self._tree = build_tree(recipe.rules, with_examples=True) if is_exact else None
        self.env, self.matchmaker = TrainingEnv(recipe), matchmaker_for(recipe)
        self.model = new_model(recipe, self.env, device)
        self.network: TorchNetwork = self.model.policy.network  # type: ignore[assignment]
        self.league = self.matchmaker if isinstance(self.matchmaker, League) else None
        self._magnet: TorchNetwork | None = None  # a moving average of the network
        self._interrupt = threading.Event()
        if recipe.init:
            self.network.adopt(recipe.init.weights.tensors)
        if folder:
            snapshots = recipe.settings.snapshots if self.league else 0
            resuming.check_size(self.network, snapshots + bool(recipe.settings.magnet))

    @property
    def progress(self) -> float:
        return progress_at(self.recipe.settings, self.logbook.steps, self.logbook.seconds)

    def _learn(self, given_callback: Any, seed: int, advance: Advance) -> None:
        """PPO, until the steps or the minutes are used up, or the run is stopped."""
        model, env, settings, logbook = self.model, self.env, self.recipe.settings, self.logbook
        generator, monitor = np.random.default_rng(seed), Monitor(self.recipe, logbook, self._tree)
        schedules, waiting = Schedules(model, settings, self.progress), None
        sizes = RewardSizes(self.recipe, logbook.reward_range)
        if settings.magnet and not self._magnet:
            self._magnet = self.network.copy()
        magnet, compiled = self._magnet, self._backpropagation()
        if self.league and not logbook.rollouts:
            self.league.admit(self.network.frozen())
        env.set_mix(self.matchmaker.mix(self.network))
        callback = start_learning(model, logbook.steps, settings.steps, given_callback)
        env.begin(seed)
        clock = last_save = time.perf_counter()
        while (progress := self.progress) < 1:
            # Play.
            callback.on_rollout_start()
            explorer = self.network.explorer(0 if settings.exploration else LEAST_ODDS)
            if (steps := self._play(explorer, callback)) is None:
                break
            episodes = Episodes.joined([step.episodes for step in steps])
            sizes.report(episodes.rewards)

            # Estimate advantages.
            schedules.follow(progress)
            ahead, movers = env.decide(explorer, self._threads)
            shift, scale = sizes.shift_and_scale(model.gamma)
            minibatches, waiting = estimate_advantages(
                steps, waiting, movers, ahead.values, model.gamma, model.gae_lambda, shift, scale
            )
            targets = [batch.returns for batch in minibatches]
            minibatches = show_rollout(model, callback, minibatches)
            are_kept = all(map(np.array_equal, targets, (batch.returns for batch in minibatches)))
            logbook.has_other_aim |= model.gamma < 1 or not are_kept

            # Update.
            schedules.follow(progress)
            update(model, minibatches, settings, sizes.noise(scale), generator, magnet, compiled)
            del steps, minibatches  # or two rollouts would be in memory at once

            # Record the rollout, and move the schedules and the magnet on.
            now = time.perf_counter()
            logbook.steps, logbook.rollouts = model.num_timesteps, logbook.rollouts + 1
            logbook.seconds, clock = logbook.seconds + now - clock, now
            logbook.games += len(episodes.rows)
            self._record_rollout(episodes, monitor)
            schedules.follow(self.progress)
            if magnet:
                updates = model.n_steps * model.n_epochs
                share = min(MAGNET_PACE * (self.progress - progress), updates / LEAST_MAGNET_LAG)
                magnet.approach(self.network, share)
            advance(int(1000 * self.progress) - int(1000 * progress), monitor.status())
            if now - last_save > SAVE_EVERY_SECONDS:
                last_save = self._save()
        callback.on_training_end()
        schedules.freeze()

    def _play(self, explorer: Explorer, callback: CallbackList) -> list[RolloutStep] | None:
        """A rollout, or None if a callback or Ctrl-C stops the run."""
        model, env, steps = self.model, self.env, []
        model.rollout_buffer.reset()
        for index in range(model.n_steps):
            steps.append(env.play(*env.decide(explorer, self._threads)))
            model.num_timesteps += env.num_envs
            paid = steps[-1].rewards.copy()
            goes_on = show_step(model, callback, index, steps[-1])
            self.logbook.has_other_aim |= not np.array_equal(paid, steps[-1].rewards)
            if not goes_on or self._interrupt.is_set():
                return None
        return steps

    @property
    def _threads(self) -> int:
        """For the built-in network's compiled code. A user's network runs on torch's threads."""
        return 1 if self.recipe.network else self.recipe.settings.threads

    def _backpropagation(self) -> Backpropagation | None:
        """Torch does it for a user's network, and on a GPU."""
        if self.recipe.network or self.model.device.type != "cpu":
            return None
        return Backpropagation(self.network.module, self.env.most_moves, self._threads)

    def _record_rollout(self, episodes: Episodes, monitor: Monitor) -> None:
        """Tell the matchmaker and the monitor of a rollout's games, and write the log."""
        is_as_planned, logger = not self.env.is_set_by_user, self.model.logger
        monitor.report(episodes, meets_yardstick=is_as_planned and bool(self.recipe.opponent))
        if point := monitor.extend_curve(functools.partial(self.agent, "learner")):
            for name in point.keys() & {"score", "mean_return", "exploitability"}:
                logger.record(f"eval/{name}", point[name])
        if is_as_planned:
            self.matchmaker.report(episodes)
            if isinstance(self.matchmaker, OneOpponent):
                logger.record("rollout/sparring", self.matchmaker.sparring)
            if self.league and self.logbook.rollouts % self.recipe.settings.snapshot_every == 0:
                self.league.admit(self.network.frozen())
            self.env.set_mix(self.matchmaker.mix(self.network))
        self.model.dump_logs(self.logbook.rollouts)

    def train(self, *, resume: bool, progress: bool, callback: Any = None) -> None:
        """Train, saving as it goes. After Ctrl-C all is saved, and KeyboardInterrupt is raised."""
        recipe, folder, model = self.recipe, self.folder, self.model
        if state := folder and resume and folder.read_state(recipe):
            self._magnet = resuming.restore(state[0], model, self.league)
            self.logbook = Logbook(**state[1])
            model.num_timesteps = self.logbook.steps
        if folder:
            folder.prepare(recipe, resume=resume)
        # A resumed run meets new games, not those that it started with.
        seed = derived_seed(recipe.seed, "training", self.logbook.steps)
        # The built-in network shares its work among threads by itself, with the same results.
        threads = recipe.settings.threads if recipe.network and model.device.type == "cpu" else 1
        with (
            _torch_tuned(threads),
            own_generator(seed, model.device),
            logging_to(folder.logs if folder else None, model),
        ):
            if recipe.recorded and not state:
                generator = np.random.default_rng(derived_seed(seed, "imitation"))
                how = {"learns_values": recipe.rewards_are_returns, "progress": progress}
                imitate(model, recipe.recorded, recipe.settings, generator, **how)
                self._save()
            label, done = "Training" if progress else None, int(1000 * self.progress)
            with progress_bar(label, 1000, done) as advance, deferring_interrupt(self._interrupt):
                self._learn(callback, seed, advance)
                self._save()
                if folder:
                    folder.draw_curve(self.logbook.curve, recipe)
        if self._interrupt.is_set():
            raise KeyboardInterrupt
        model.set_env(self._plain_env())

    def _plain_env(self) -> CardVecEnv:
        """For Stable-Baselines3's own `learn`, which holds one seat. Snapshots take the others."""
        recipe, rules = self.recipe, self.recipe.rules
        opponents, weights, self_play, has_sparring = self.env.mix
        if has_sparring:
            opponents, weights = opponents[:1], None
        is_custom = recipe.network or any(agent.is_custom for agent in opponents)
        threads = 1 if is_custom else recipe.settings.threads  # users' code may not be thread-safe
        env = CardVecEnv(
            rules.game.name, recipe.settings.games, opponent="first", encoding=recipe.encoding,
            seed=derived_seed(recipe.seed, "afterwards"), skip_forced=True, limit_is_ending=True,
            dense_reward=recipe.settings.dense_reward, threads=threads,
            positions=recipe.positions(), **rules,
        )  # fmt: skip
        shares = np.ones(len(opponents)) if weights is None else np.array(weights, float)
        shares = np.append((1 - self_play) * shares / shares.sum(), self_play)
        env.set_opponent([*opponents, snapshot(rules, self.network.frozen())], shares)
        return env

    def checkpoint(self) -> Checkpoint:
        recipe, logbook = self.recipe, self.logbook
        training = {k: v for k, v in recipe.to_json().items() if k not in ("game", "rules", "draw")}
        training["steps"] = logbook.steps
        are_returns = recipe.rewards_are_returns and not logbook.has_other_aim
        return Checkpoint(recipe.rules, self.network.frozen(), training, recipe.drawn, are_returns)

    def agent(self, name: str, temperature: float = 0.0) -> NetworkAgent:
        """The learner as it is now."""
        return NetworkAgent(name, self.recipe.rules.game.name, (self.checkpoint(),), temperature)

    def _save(self) -> float:
        """Write the run's files, if it has a folder. Returns the time at which that ended."""
        if self.folder:
            tensors = resuming.state_of(self.model, self.league, self._magnet)
            agent, logbook = self.checkpoint().to_bytes(), dataclasses.asdict(self.logbook)
            self.folder.save(self.recipe, agent, tensors, logbook)
        return time.perf_counter()


@contextmanager
def _torch_tuned(threads: int) -> Iterator[None]:
    """Process-wide settings that speed training up. Torch's are restored afterwards."""
    # Each step frees and takes megabytes, which glibc would fetch from the system every time.
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)
    users_threads = torch.get_num_threads()
    torch.set_num_threads(threads)  # its idle threads spin, on cores that the games could use
    # An idle weight's momentum decays into subnormal numbers, which are many times slower.
    was_flushing = not (torch.tensor(1e-30) * 1e-10).item()
    torch.set_flush_denormal(True)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(was_flushing)
        torch.set_num_threads(users_threads)
