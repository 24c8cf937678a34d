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

from card_agents.networks.backpropagation import Backpropagation
from card_agents.networks.exploring import Decisions
from card_agents.networks.inputs import Inputs
from card_agents.networks.muon import Muon
from card_agents.networks.ppo_loss import METRICS, SAMPLE, PpoLoss, differentiate
from card_agents.networks.torch_networks import TorchNetwork, Unpadded
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_experiments.training.advantages import Minibatch
from card_experiments.training.settings import Settings

LEAST_SHARE = 0.25  # times `sample`: the least probability that a decision is sampled


def update(
    model: MaskablePPO,
    minibatches: Sequence[Minibatch],
    settings: Settings,
    least_deviation: float,
    generator: np.random.Generator,
    magnet: TorchNetwork | None = None,
    compiled: Backpropagation | None = None,
) -> None:
    """Take one optimiser step for each minibatch, in each epoch.

    Decisions are sampled in proportion to |advantage|, with which both the policy's and the value's
    gradient grow. Importance weights of 1 / probability keep those gradients unbiased.

    Advantages are divided by their standard deviation, but by no less than `least_deviation`: while
    all games end alike they are only noise, which must not drown the entropy bonus.
    """
    known = np.concatenate([batch.advantages[batch.is_known] for batch in minibatches])
    if not len(known):
        return
    mean, deviation = 0.0, 1.0
    if model.normalize_advantage:
        mean, deviation = known.mean(), max(known.std(), least_deviation)
    usual_size, metrics = np.abs(known).mean() + 1e-8, list[Array]()
    network: Any = model.policy.network
    if compiled and not compiled.matches_torch():  # a callback has edited the module
        compiled = None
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
        decisions = batch.decisions.take(rows)
        samples = _samples(decisions, batch.returns[rows])
        samples["advantage"] = (batch.advantages[rows] - mean) / deviation
        samples["weight"] = weights = 1 / (chances[rows] * model.n_envs * copies)
        loss = _loss(model, settings, decisions.inputs, magnet)
        # Muon takes its layers' mean inputs from the first minibatch, which needs torch's hooks.
        is_first = not metrics
        if compiled and not is_first:
            compiled(loss, samples, decisions.inputs)
        else:
            with centring(model, when=is_first):
                backpropagate_by_torch(network, loss, samples, decisions.inputs)
        metrics.append(means := weights @ samples["metrics"] / weights.sum())
        approx_kl = means[METRICS.index("approx_kl")]
        if model.target_kl is not None and approx_kl > 1.5 * model.target_kl:
            break
        optimizer_step(model, means[METRICS.index("loss")])
    model.policy.set_training_mode(False)
    model._n_updates += model.n_epochs
    _log(model, minibatches, metrics)


def _samples(decisions: Decisions, returns: Array) -> Array:
    samples, counts = np.zeros(len(returns), SAMPLE), decisions.inputs.counts
    samples["stop"] = stops = counts.cumsum()
    samples["first"], samples["choice"] = stops - counts, decisions.choices
    samples["log_prob"], samples["value"] = decisions.log_probs, decisions.values
    samples["target"] = returns
    return samples


def _loss(model: Any, settings: Settings, inputs: Inputs, magnet: TorchNetwork | None) -> PpoLoss:
    progress, scores = model._current_progress_remaining, np.empty(0, np.float32)
    if magnet is not None:
        with torch.no_grad():
            scores = _numbers(magnet.outputs(Unpadded.of(inputs, model.device))[0])
    return PpoLoss(
        clip_range=float(model.clip_range(progress)),
        value_clip_range=float(model.clip_range_vf(progress) if model.clip_range_vf else np.inf),
        value_weight=float(model.vf_coef),
        value_unit=float(model.policy.network.value_unit),
        entropy_weight=float(model.ent_coef),
        exploration=float(settings.exploration),
        magnet=0.0 if magnet is None else float(settings.magnet),
        magnet_scores=scores,
    )


def _numbers(tensor: Tensor) -> Array:
    return np.array(tensor.numpy(force=True), np.float32)


def backpropagate_by_torch(
    network: TorchNetwork, loss: PpoLoss, samples: Array, inputs: Inputs
) -> None:
    """The same as calling a `Backpropagation`, for any network and on any device."""
    scores, values = network.outputs(Unpadded.of(inputs, network.device))
    if values.requires_grad and not scores.requires_grad:
        problem = "its scores depend on no parameter that requires a gradient"
        warnings.warn(f"only the value of {network.name!r} learns: {problem}", stacklevel=1)
    derivatives = _numbers(scores), _numbers(values)
    differentiate(loss, samples, *derivatives)
    for_scores, for_values = map(scores.new_tensor, derivatives)
    # By the chain rule, this sum has the same gradient as the loss.
    backpropagate(network, scores @ for_scores + values @ for_values)


def centring(model: MaskablePPO, *, when: bool) -> contextlib.AbstractContextManager[None]:
    """A block from whose forward pass Muon learns its layers' mean inputs."""
    optimizer = model.policy.optimizer  # a callback may have replaced it
    is_wanted = when and isinstance(optimizer, Muon)
    return optimizer.centring() if is_wanted else contextlib.nullcontext()  # type: ignore[attr-defined]


def backpropagate(network: TorchNetwork, loss: Tensor) -> None:
    """Set each parameter's `grad`."""
    if not loss.requires_grad:
        raise CardEnvsError(
            f"the network {network.name!r} cannot learn: its outputs depend on no parameter that "
            "requires a gradient"
        )
    for parameter in network.module.parameters():
        parameter.grad = None
    with network.blamed():
        torch.autograd.backward(loss)


def optimizer_step(model: Any, loss: float) -> None:
    """Clip the gradient and apply it. One that is not finite never reaches the weights."""
    network: TorchNetwork = model.policy.network
    with network.blamed():
        parameters = network.module.parameters()
        size = torch.nn.utils.clip_grad_norm_(parameters, model.max_grad_norm, foreach=True)
    if not size.isfinite():
        culprit = "gradient" if np.isfinite(loss) else "loss"
        raise CardEnvsError(
            f"the network {network.name!r} has a {culprit} that is NaN or infinite: look for a "
            "division, logarithm or square root of 0 in it, or lower the learning rate"
        )
    with network.blamed():
        model.policy.optimizer.step()


def _log(model: Any, minibatches: Sequence[Minibatch], metrics: list[Array]) -> None:
    for name, mean in zip(METRICS, np.mean(metrics, 0) if metrics else (), strict=False):
        model.logger.record(f"train/{name}", mean.item())
    values = np.concatenate([batch.decisions.values[batch.is_known] for batch in minibatches])
    returns = np.concatenate([batch.returns[batch.is_known] for batch in minibatches])
    model.logger.record("train/explained_variance", explained_variance(values, returns))
    model.logger.record("train/learning_rate", model.learning_rate)
    model.logger.record("train/clip_range", model.clip_range(model._current_progress_remaining))
    model.logger.record("train/n_updates", model._n_updates, exclude="tensorboard")
