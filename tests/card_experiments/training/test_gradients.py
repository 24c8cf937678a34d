"""The compiled loss and backpropagation, against torch's differentiation of the loss's formula."""

from pathlib import Path

import numpy as np
import pytest
import torch

import card_experiments
from card_agents.networks.backpropagation import Backpropagation
from card_agents.networks.inputs import Inputs, Reader
from card_agents.networks.ppo_loss import METRICS, MOST_LOG_RATIO, SAMPLE, PpoLoss
from card_agents.networks.torch_networks import BuiltInNetwork, Unpadded, own_generator
from card_envs.engine.cache import _DEFINES_KERNELS
from card_envs.ruleset import Ruleset
from card_experiments import train
from card_experiments.training.update import backpropagate_by_torch


def random_minibatch(network, rng, most_moves):
    counts = np.append(rng.integers(1, 20, 60), most_moves)
    summaries, moves = (
        rng.normal(size=shape).astype(np.float32)
        for shape in zip((len(counts), counts.sum()), network.reader.sizes, strict=True)
    )
    samples = np.zeros(len(counts), SAMPLE)
    samples["stop"], samples["first"] = counts.cumsum(), counts.cumsum() - counts
    samples["choice"], samples["weight"] = rng.integers(counts), rng.random(len(counts))
    samples["advantage"], samples["target"], samples["value"] = rng.normal(size=(3, len(counts)))
    samples["log_prob"] = -np.log(counts) + rng.normal(size=len(counts)) ** 3
    return samples, Inputs(summaries, moves, counts, np.empty((len(counts), 0, 2), np.int64))


def formula(loss, sample, scores, value):
    log_probs = scores.log_softmax(0)
    pulls = torch.tensor(loss.magnet_scores[sample.first : sample.stop]).log_softmax(0)
    ratio = (log_probs[sample.choice] - sample.log_prob).clamp(max=MOST_LOG_RATIO).exp()
    clipped = ratio.clamp(1 - loss.clip_range, 1 + loss.clip_range)
    change = (value * loss.value_unit - sample.value).clamp(*loss.value_clip_range * np.r_[-1, 1])
    return (
        -torch.min(ratio * sample.advantage, clipped * sample.advantage)
        + loss.value_weight * ((change + sample.value - sample.target) / loss.value_unit) ** 2
        + loss.entropy_weight * log_probs.exp() @ log_probs
        - loss.exploration * log_probs.mean()
        + loss.magnet * log_probs.exp() @ (log_probs - pulls)
    )


@pytest.mark.parametrize(("width", "move_width", "most_moves"), [(64, 32, 36), (5, 83, 300)])
def test_both_ways_give_the_gradient_of_the_formula(width, move_width, most_moves):
    with own_generator(0):
        network = BuiltInNetwork(Reader(Ruleset("supply"), "moves"), width, move_width, 3.0)
        for parameter in (parameters := list(network.module.parameters())):
            torch.nn.init.normal_(parameter, std=0.15)
    rng = np.random.default_rng(0)
    samples, inputs = random_minibatch(network, rng, most_moves)
    pulls = rng.normal(size=len(inputs.moves)).astype(np.float32)
    loss = PpoLoss(0.2, 0.7, 0.5, 3.0, 0.3, 0.2, 0.4, pulls)

    scores, values = network.outputs(Unpadded.of(inputs, network.device))
    decisions = samples.view(np.recarray), scores.split(inputs.counts.tolist()), values
    losses = torch.stack([formula(loss, *one) for one in zip(*decisions, strict=True)])
    expected = torch.autograd.grad((losses * torch.tensor(samples["weight"])).sum(), parameters)

    compiled = Backpropagation(network.module, most_moves, threads=1)
    for find in (compiled, compiled, lambda *given: backpropagate_by_torch(network, *given)):
        samples["metrics"] = 0
        find(loss, samples, inputs)
        found = samples["metrics"][:, METRICS.index("loss")]
        np.testing.assert_allclose(found, losses.detach(), rtol=1e-4, atol=1e-5)
        for parameter, gradient in zip(parameters, expected, strict=True):
            np.testing.assert_allclose(parameter.grad, gradient, rtol=1e-3, atol=1e-4)


def test_no_cached_kernel_calls_one_of_the_agents():
    """An edit to card_agents does not renew the cache of card_experiments, which would go stale."""
    sources = {path: path.read_bytes() for path in Path(card_experiments.__path__[0]).rglob("*.py")}
    compiled = {path.name: text for path, text in sources.items() if _DEFINES_KERNELS.search(text)}
    assert compiled and not [name for name, text in compiled.items() if b"card_agents" in text]


def test_threads_do_not_change_what_a_run_learns():
    def weights(threads):
        settings = {"games": 384, "rollout": 4, "threads": threads}
        model = train("supply", steps=3000, seed=0, settings=settings, progress=False)
        return b"".join(tensor.tobytes() for tensor in model.policy.network.tensors.values())

    assert weights(1) == weights(3)
