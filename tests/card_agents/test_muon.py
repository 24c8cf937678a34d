"""The optimiser of the hidden layers."""

import pytest
import torch

from card_agents.networks.muon import Muon


def stepped(weight_decay, steps=20):
    """A layer before and after some steps on noise, and the mean of its inputs."""
    generator, layer = torch.Generator().manual_seed(0), torch.nn.Linear(12, 8)
    inputs = 1 + torch.rand(64, 12, generator=generator)
    before = layer.weight.detach().clone(), layer.bias.detach().clone()
    muon = Muon(layer, 0.025, 2, weight_decay)
    for _ in range(steps):
        layer.zero_grad()
        with muon.centring():
            outputs = layer(inputs)
        noise = torch.randn(64, 8, generator=generator)
        # The bias then gets no gradient, so Adam leaves it where Muon puts it.
        (outputs * (noise - noise.mean(0))).sum().backward()
        layer.bias.grad.zero_()
        muon.step()
    return before, (layer.weight.detach(), layer.bias.detach()), inputs.mean(0)


def test_steps_leave_each_units_mean_where_it_was():
    (weight, bias), (new_weight, new_bias), mean = stepped(weight_decay=0)
    assert (new_weight - weight).norm() > 0.5
    assert torch.allclose(new_weight @ mean + new_bias, weight @ mean + bias, atol=1e-4)


@pytest.mark.parametrize("weight_decay", [0, 1])
def test_a_step_is_the_decay_and_a_nearly_orthogonal_matrix(weight_decay):
    (weight, _), (new_weight, _), _ = stepped(weight_decay, steps=1)
    sizes = torch.linalg.svdvals(new_weight - weight * (1 - 0.05 * weight_decay)) / 0.05
    assert 0.6 < sizes.min() <= sizes.max() < 1.25
