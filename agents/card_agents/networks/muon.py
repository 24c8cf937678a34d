"""The trainer's optimiser. Needs torch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, NEWTON_SCHULZ, ITERATIONS = 0.95, (3.4445, -4.775, 2.0315), 5


class Muon(torch.optim.Adam):
    """Muon for the matrices of a network's linear layers, and Adam for all else.

    Muon is momentum, with each step made orthogonal. Its learning rate is `scale` times Adam's,
    and at 0 Adam moves every weight. Torch's own works in bfloat16, which most processors lack.
    This one also steps as if each layer's inputs were centred. They are mostly positive, so a plain
    step moves a unit up or down in every position at once, and half of the ReLUs soon die.
    """

    def __init__(self, network: nn.Module, lr: float, scale: float, weight_decay: float) -> None:
        super().__init__(network.parameters(), lr, eps=1e-5, fused=True)
        self.scale, self.weight_decay = scale, weight_decay
        self.layers = [layer for layer in network.modules() if scale and _has_matrix(layer)]

    def __getstate__(self) -> dict[str, Any]:
        own = {name: vars(self)[name] for name in ("scale", "weight_decay", "layers")}
        return super().__getstate__() | own

    @contextmanager
    def centring(self) -> Iterator[None]:
        """Record each layer's mean input from a forward pass in this block, for later steps."""

        def note(layer: Any, inputs: tuple[Tensor, ...]) -> None:
            if inputs and inputs[0].numel():
                rows = inputs[0].detach().reshape(-1, layer.in_features)
                self._state_of(layer)["mean_input"] = rows.mean(0, dtype=layer.weight.dtype)

        with ExitStack() as hooks:
            for layer in self.layers:
                hooks.enter_context(layer.register_forward_pre_hook(note))
            yield

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"] * self.scale
        for layer in self.layers:
            if layer.weight.grad is not None:  # or it is frozen, or unused
                self._step_matrix(layer, rate)
                layer.weight.grad = None  # so that Adam passes it over
        return super().step(closure)

    def _step_matrix(self, layer: Any, rate: float) -> None:
        matrix, bias, state = layer.weight, layer.bias, self._state_of(layer)
        is_centred = bias is not None and bias.grad is not None
        if is_centred:
            matrix.grad.addr_(bias.grad, state["mean_input"], alpha=-1)
        momentum = state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM)
        direction = _orthogonal(matrix.grad.lerp_(momentum, MOMENTUM))
        size = rate * max(layer.out_features / layer.in_features, 1) ** 0.5
        matrix.mul_(1 - rate * self.weight_decay).sub_(direction, alpha=size)
        if is_centred:
            bias.addmv_(direction, state["mean_input"], alpha=size)

    def _state_of(self, layer: Any) -> dict[str, Tensor]:
        state: dict[str, Tensor] = self.state[layer.weight]
        if not state:
            state["step"] = torch.zeros(())  # Adam looks for one when it loads a state
            state["momentum"] = torch.zeros_like(layer.weight)
            state["mean_input"] = layer.weight.new_zeros(layer.in_features)
        return state


def _has_matrix(layer: nn.Module) -> bool:
    is_linear = isinstance(layer, nn.Linear) and isinstance(layer.weight, nn.Parameter)
    return is_linear and min(layer.weight.shape) > 1  # type: ignore[arg-type]


def _orthogonal(matrix: Tensor) -> Tensor:
    """About the same singular vectors, with every singular value near 1."""
    (a, b, c), is_tall = NEWTON_SCHULZ, matrix.shape[0] > matrix.shape[1]
    wide: Tensor = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = wide @ wide.T
        wide = wide.addmm(gram.addmm(gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.T if is_tall else wide
