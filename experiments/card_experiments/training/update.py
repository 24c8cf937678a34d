"""PPO's update. It reads every hyperparameter that Stable-Baselines3 has from the model."""

import contextlib
import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from card_agents.networks.muon import Muon
from card_agents.networks.torch_networks import ILLEGAL, TorchNetwork, Unpadded
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_experiments.training.rollouts import Minibatch
from card_experiments.training.settings import Settings

LEAST_SHARE = 0.25  # of the usual chance that a decision reaches an update
MOST_LOG_RATIO = 3.0  # or one freak move, since become likely, could swamp a minibatch
LOGGED = (
    "policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction", "loss", "approx_kl",
)  # fmt: skip


def update(
    model: MaskablePPO,
    minibatches: Sequence[Minibatch],
    settings: Settings,
    least_deviation: float,
    generator: np.random.Generator,
    magnet: Any = None,
) -> None:
    """Both the policy's and the value's gradient grow with a decision's advantage.

    So decisions are sampled by its size, and weighed by the inverse of their chance, which biases
    neither. Advantages are divided by their deviation, but by no less than `least_deviation`: while
    all games end alike they are only noise, which must not drown the entropy bonus.
    """
    known = np.concatenate([batch.advantages[batch.is_known] for batch in minibatches])
    if not len(known):
        return
    mean, deviation = 0.0, 1.0
    if model.normalize_advantage:
        mean, deviation = known.mean(), max(known.std(), least_deviation)
    usual_size, measures = np.abs(known).mean() + 1e-8, list[Tensor]()
    model.policy.set_training_mode(True)
    epochs = (generator.permutation(len(minibatches)) for _ in range(model.n_epochs))
    for index in itertools.chain.from_iterable(epochs):
        batch, share = minibatches[index], settings.sample
        chances = (share * np.abs(batch.advantages) / usual_size).clip(LEAST_SHARE * share, 1)
        chances = batch.is_known * (chances if share < 1 else 1.0)
        rows = np.flatnonzero(generator.random(len(chances)) < chances)
        if not len(rows):
            continue
        copies = 2 if len(rows) == 1 else 1  # batch normalisation needs two
        rows = rows.repeat(copies)
        advantages = (batch.advantages[rows] - mean) / deviation
        weights = 1 / (chances[rows] * model.n_envs * copies)
        with centring(model, when=not measures):
            loss, measured = _loss(model, batch, rows, advantages, weights, settings, magnet)
        measures.append(measured)
        if model.target_kl is not None and measured[-1] > 1.5 * model.target_kl:
            break
        descend(model, loss)
    model.policy.set_training_mode(False)
    model._n_updates += model.n_epochs
    _log(model, minibatches, measures)


def _loss(
    model: Any,
    batch: Minibatch,
    rows: Array,
    advantages_: Array,
    weights_: Array,
    settings: Settings,
    magnet: Any,
) -> tuple[Tensor, Tensor]:
    """PPO's loss on some of a minibatch's decisions, and the measures that are LOGGED."""
    network, decisions = model.policy.network, batch.decisions.take(rows)
    columns = advantages_, weights_, batch.returns[rows], decisions.log_probs, decisions.values
    numbers = torch.as_tensor(np.array(columns, np.float32), device=model.device)
    advantages, weights, returns, old_log_probs, old_values = numbers
    choices = torch.as_tensor(decisions.choices[:, None], device=model.device)
    inputs = Unpadded.of(decisions.inputs, model.device)
    log_probs, values = network(inputs)

    if values.requires_grad and not log_probs.requires_grad:
        problem = "its scores depend on no parameter that requires a gradient"
        warnings.warn(f"only the value of {network.name!r} learns: {problem}", stacklevel=1)
    progress = model._current_progress_remaining
    log_ratio = log_probs.gather(1, choices).squeeze(1) - old_log_probs
    ratio, reach = log_ratio.clamp(max=MOST_LOG_RATIO).exp(), model.clip_range(progress)
    gain = torch.min(advantages * ratio, advantages * ratio.clamp(1 - reach, 1 + reach))
    if model.clip_range_vf is not None:
        most = model.clip_range_vf(progress)
        values = old_values + (values - old_values).clamp(-most, most)
    error = ((values - returns) / network.value_unit).square()
    probs = log_probs.softmax(1)
    entropy = -(probs * log_probs).sum(1)
    losses = model.vf_coef * error - gain - model.ent_coef * entropy
    if settings.exploration:
        is_legal = log_probs > ILLEGAL / 2
        losses = losses - settings.exploration * (log_probs * is_legal).sum(1) / is_legal.sum(1)
    if magnet is not None:
        with torch.no_grad():
            pull = magnet(inputs)[0]
        losses = losses + settings.magnet * (probs * (log_probs - pull)).sum(1)
    with torch.no_grad():
        is_clipped, divergence = (ratio - 1).abs() > reach, ratio - 1 - log_ratio
        measures = torch.stack([-gain, error, -entropy, is_clipped, losses, divergence])
    return losses @ weights, measures.mv(weights / weights.sum())


def centring(model: MaskablePPO, *, when: bool) -> contextlib.AbstractContextManager[None]:
    """A block from whose forward pass Muon learns its layers' mean inputs."""
    optimizer = model.policy.optimizer  # a callback may have replaced it
    is_wanted = when and isinstance(optimizer, Muon)
    return optimizer.centring() if is_wanted else contextlib.nullcontext()  # type: ignore[attr-defined]


def descend(model: Any, loss: Tensor) -> None:
    """One step of the optimiser. A gradient that is not finite never reaches the weights."""
    network: TorchNetwork = model.policy.network
    named = dict(network.module.named_parameters())
    if not loss.requires_grad:
        raise CardEnvsError(
            f"the network {network.name!r} cannot learn: its outputs depend on no parameter that "
            "requires a gradient"
        )
    for parameter in named.values():
        parameter.grad = None
    with network.blamed():
        torch.autograd.backward(loss)
        size = torch.nn.utils.clip_grad_norm_(named.values(), model.max_grad_norm, foreach=True)
    if not size.isfinite():
        raise CardEnvsError(
            f"the network {network.name!r} has a {'gradient' if loss.isfinite() else 'loss'} that "
            "is NaN or infinite: look for a division, logarithm or square root of 0 in it, or "
            "lower the learning rate"
        )
    with network.blamed():
        model.policy.optimizer.step()


def _log(model: Any, minibatches: Sequence[Minibatch], measures: list[Tensor]) -> None:
    for name, mean in zip(LOGGED, torch.stack(measures).mean(0) if measures else (), strict=False):
        model.logger.record(f"train/{name}", mean.item())
    values = np.concatenate([batch.decisions.values[batch.is_known] for batch in minibatches])
    returns = np.concatenate([batch.returns[batch.is_known] for batch in minibatches])
    model.logger.record("train/explained_variance", explained_variance(values, returns))
    model.logger.record("train/learning_rate", model.learning_rate)
    model.logger.record("train/clip_range", model.clip_range(model._current_progress_remaining))
    model.logger.record("train/n_updates", model._n_updates, exclude="tensorboard")
