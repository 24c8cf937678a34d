"""The optimiser of the hidden layers' matrices."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, NEWTON_SCHULZ, ITERATIONS = 0.95, (3.4445, -4.775, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's step made orthogonal.

    Torch's own works in bfloat16, which most processors lack. This one also steps as if each
    layer's inputs were centred. They are mostly positive, so a plain step moves a unit up or down
    in every position at once, and half of the units soon never fire again.
    """

    def __init__(self, layers: Mapping[str, nn.Module], weight_decay: float) -> None:
        self._layers: Mapping[str, Any] = layers
        self._weight_decay = weight_decay
        self.mean_inputs: Mapping[str, Tensor] = {}  # by layer; set them before a step
        matrices = [layer.weight for layer in self._layers.values()]
        super().__init__([{"params": matrices}], {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for name, layer in self._layers.items():
            matrix, mean = layer.weight, self.mean_inputs[name]
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
            gradient = matrix.grad.addr_(layer.bias.grad, mean, alpha=-1)
            momentum = self.state[matrix]["momentum"].lerp_(gradient, 1 - MOMENTUM)
            direction = _orthogonal(gradient.lerp_(momentum, MOMENTUM))
            size = rate * max(layer.out_features / layer.in_features, 1) ** 0.5
            matrix.mul_(1 - rate * self._weight_decay).sub_(direction, alpha=size)
            layer.bias.addmv_(direction, mean, alpha=size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """About the same singular vectors, with every singular value near 1."""
    (a, b, c), is_tall = NEWTON_SCHULZ, matrix.shape[0] > matrix.shape[1]
    wide: Tensor = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = wide @ wide.T
        wide = wide.addmm(gram.addmm(gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.T if is_tall else wide
