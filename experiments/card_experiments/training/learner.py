"""MaskablePPO with rollouts from compiled code, and an update that skips what teaches little."""

from typing import Any, Self

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from card_agents.networks.exploring import Decisions
from card_agents.networks.policy import MoveScoringPolicy, Positions, UnpaddedBuffer
from card_agents.sb3_env import CardVecEnv
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_experiments.training.muon import Muon
from card_experiments.training.recipes import Recipe
from card_experiments.training.rollouts import Practice, Turn

HIDDEN_LAYERS = ("summary1", "summary2", "context", "move1", "move2")
LEAST_SHARE = 0.25  # of the usual chance that a decision reaches an update
MOST_LOG_RATIO = 3.0  # or one freak move, since become likely, could swamp a minibatch
LOGGED = (
    "policy_gradient_loss",
    "value_loss",
    "entropy_loss",
    "approx_kl",
    "clip_fraction",
    "loss",
)


class CardPPO(MaskablePPO):
    """While it has a `practice` it learns from that, and otherwise from its environment."""

    policy: MoveScoringPolicy
    practice: Practice | None = None

    @classmethod
    def for_recipe(cls, recipe: Recipe, env: CardVecEnv, device: str) -> Self:
        settings, rules = recipe.settings, recipe.rules
        encoding = rules.encoding(recipe.encoding)
        architecture = {
            "game": rules.game.name, "rules": dict(rules), "encoding": encoding.key,
            "width": settings.width, "move_width": settings.move_width,
            "value_unit": rules.largest_return,
        }  # fmt: skip
        # SB3's own `seed` would reseed the caller's generators.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derived_seed(recipe.seed, "weights"))
            model = cls(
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
                policy_kwargs=architecture,
                rollout_buffer_class=UnpaddedBuffer,
                rollout_buffer_kwargs={"summary_size": encoding.head.size},
                device=device,
            )
        if recipe.init:
            model.policy.adopt(recipe.init)
        model._equip(recipe)
        return model

    def _equip(self, recipe: Recipe) -> None:
        self._settings, layers = recipe.settings, self.policy.layers
        by_muon = {name: layers[name] for name in HIDDEN_LAYERS if recipe.settings.muon}
        matrices = {f"{name}.weight" for name in by_muon}
        others = [tensor for name, tensor in layers.named_parameters() if name not in matrices]
        self._tensors = list(layers.parameters())
        self.optimizers: dict[str, Any] = {
            "adam": torch.optim.Adam(others, eps=1e-5, fused=True),
            "muon": Muon(by_muon, recipe.settings.weight_decay),
        }
        self.turns: list[Turn] = []  # of the latest rollout

    def _excluded_save_params(self) -> list[str]:
        own = ["practice", "optimizers", "turns", "_targets", "_settings", "_tensors"]
        return [*super()._excluded_save_params(), *own]

    def collect_rollouts(self, env: Any, callback: BaseCallback, *args: Any, **kwargs: Any) -> bool:
        if self.practice is None:
            return super().collect_rollouts(env, callback, *args, **kwargs)
        callback.on_rollout_start()
        weights, self.turns = self.policy.frozen(), []
        for _ in range(self.n_steps):
            self.turns.append(self.practice.step(weights))
            self.num_timesteps += self.n_envs
            callback.update_locals(self._report(self.turns[-1]))
            if not callback.on_step():
                return False
        self._targets = self.practice.targets(self.turns, weights, self.gae_lambda)
        callback.on_rollout_end()
        return True

    def _report(self, turn: Turn) -> dict[str, Any]:
        """What callbacks expect to find of a step, and the episodes for the log."""
        rows, _, returns, _, lengths = turn.endings
        dones, rewards = np.zeros(self.n_envs, np.bool_), np.zeros(self.n_envs, np.float32)
        dones[rows], rewards[rows] = True, returns
        infos: list[dict[str, Any]] = [{} for _ in range(self.n_envs)]
        assert self.ep_info_buffer is not None
        for row, earned, length in np.column_stack([rows, returns, lengths]).tolist():
            infos[int(row)]["episode"] = episode = {"r": earned, "l": int(length)}
            self.ep_info_buffer.append(episode)
        return {"dones": dones, "rewards": rewards, "infos": infos, "values": turn.decisions.values}

    def train(self) -> None:
        """Each step of all games is a minibatch.

        Both the policy's and the value's gradient grow with a decision's advantage. So decisions
        are sampled by its size, and weighed by the inverse of their chance, which biases neither.
        """
        if self.practice is None:
            return super().train()
        generator, targets = self.practice.generator, self._targets
        values = np.array([turn.decisions.values for turn in self.turns])
        known = ~np.isnan(targets)
        if not known.any():
            return None
        errors = np.where(known, targets - values, 0)
        advantages = (errors - errors[known].mean()) / (errors[known].std() + 1e-8)
        sizes = np.abs(errors) / (np.abs(errors[known]).mean() + 1e-8)
        share = self._settings.sample
        chances = known * (share * sizes.clip(LEAST_SHARE, 1 / share) if share < 1 else 1.0)

        rate = self.lr_schedule(self._current_progress_remaining)
        self.optimizers["adam"].param_groups[0]["lr"] = rate
        self.optimizers["muon"].param_groups[0]["lr"] = rate * self._settings.muon
        latest = _positions(self.turns[-1].decisions, np.arange(self.n_envs), self.device)
        self.optimizers["muon"].mean_inputs = self.policy.mean_inputs(latest)
        measures = []
        for _ in range(self.n_epochs):
            for step in generator.permutation(len(self.turns)):
                rows = np.flatnonzero(generator.random(self.n_envs) < chances[step])
                if len(rows):
                    weights = 1 / (chances[step, rows] * known[step].sum())
                    columns = advantages[step, rows], targets[step, rows], weights
                    measures.append(self._descend(self.turns[step].decisions, rows, *columns))
            self._n_updates += 1

        means = torch.stack(measures).mean(0).tolist() if measures else []
        for name, mean in zip(LOGGED, means, strict=False):
            self.logger.record(f"train/{name}", mean)
        explained = explained_variance(values[known], targets[known])
        self.logger.record("train/explained_variance", explained)
        self.logger.record("train/learning_rate", rate)
        self.logger.record("train/clip_range", self._settings.clip_range)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        return None

    def _descend(self, decisions: Decisions, rows: Array, *columns: Array) -> Tensor:
        """One step down PPO's loss. It gives the measures that are LOGGED."""
        numbers = np.array([*columns, decisions.log_chances[rows]], np.float32)
        advantages, targets, weights, before = torch.as_tensor(numbers, device=self.device)
        choices = torch.as_tensor(decisions.choices[rows], device=self.device)
        positions = _positions(decisions, rows, self.device)
        values, now, entropy = self.policy.evaluate_actions(positions, choices)

        ratio, reach = (now - before).clamp(max=MOST_LOG_RATIO).exp(), self._settings.clip_range
        gain = torch.min(advantages * ratio, advantages * ratio.clamp(1 - reach, 1 + reach))
        error = ((values.squeeze(1) - targets) / self.policy.value_unit).square()
        losses = self.vf_coef * error - gain - self.ent_coef * entropy
        for tensor in self._tensors:
            tensor.grad = None
        torch.autograd.backward(losses @ weights)
        torch.nn.utils.clip_grad_norm_(self._tensors, self.max_grad_norm, foreach=True)
        for optimizer in self.optimizers.values():
            optimizer.step()
        with torch.no_grad():
            divergence, is_clipped = ratio - 1 - (now - before), (ratio - 1).abs() > reach
            return torch.stack([-gain, error, -entropy, divergence, is_clipped, losses]).mv(weights)


def _positions(decisions: Decisions, rows: Array, device: torch.device) -> Positions:
    counts = decisions.counts[rows]
    owners = np.repeat(np.arange(len(rows)), counts)
    ranks = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    firsts, most = (decisions.counts.cumsum() - decisions.counts)[rows], int(counts.max())
    features = decisions.summaries.take(rows, 0), decisions.moves.take(firsts[owners] + ranks, 0)
    summaries, moves, owned, places = (
        torch.as_tensor(array, device=device)
        for array in (*features, owners, owners * most + ranks)
    )
    return Positions(summaries, moves, owned, places, most)
