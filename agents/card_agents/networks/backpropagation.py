"""Backpropagation of PPO's loss through the built-in network, compiled for a CPU. Needs torch.

The forward and backward passes take a few decisions at a time, so that their activations stay in
the cache. A minibatch is always cut into SHARDS parts, whose gradients are added in order, so the
sum is the same bit for bit on any number of threads.
"""

from typing import Any, NamedTuple

import numpy as np
import torch

from card_agents.networks.dense import PRODUCT_COLUMNS, PRODUCT_ROWS, add_product
from card_agents.networks.inputs import Inputs
from card_agents.networks.network import (
    CONTEXT,
    FEATURES,
    LAYERS,
    MOVE1,
    MOVE2,
    SCORE,
    SUMMARY,
    SUMMARY1,
    SUMMARY2,
    VALUE,
    on_cache_line,
)
from card_agents.networks.ppo_loss import PpoLoss, differentiate_one
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.layout import clear
from card_envs.engine.state import Array, Floats
from card_envs.engine.threads import split_rows

SHARDS, MOVES_AT_A_TIME = 4, 128
# The input of each layer. LAYERS is in an order in which every input comes before its use.
_SOURCES = np.array([SUMMARY, SUMMARY1, SUMMARY2, SUMMARY2, FEATURES, MOVE1, MOVE2])
_IS_RECTIFIED = np.array([layer not in (VALUE, CONTEXT, SCORE) for layer in range(len(LAYERS))])

_HOOKS = (
    "_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks",
    "_post_accumulate_grad_hooks",
)  # fmt: skip


class Buffers(NamedTuple):
    """One shard's arrays. All but `sizes` and `scores` hold a padded matrix for each layer.

    The shards share `sizes`, `weights` and `transposed`.
    """

    sizes: Array  # each layer's number of outputs and of inputs
    weights: Floats  # a row for each output
    transposed: Floats  # a row for each input, and then the bias
    gradients: Floats  # of the weights, a row for each output; the last row is the bias's
    outputs: Floats  # a row for each decision or move; SUMMARY and FEATURES hold the inputs
    deltas: Floats  # the loss's derivatives with respect to `outputs`
    scores: Floats  # the logits of one decision


class Backpropagation:
    """Finds the gradient of one `MoveScorer`, for decisions with up to `most_moves` moves."""

    def __init__(self, module: Any, most_moves: int, threads: int) -> None:
        self._layers, self._threads = [module[name] for name in LAYERS], min(threads, SHARDS)
        self._module, self._parameters = module, list(module.parameters())
        sizes = np.array([layer.weight.shape for layer in self._layers])
        # With an even number of cache lines in a row, a column would map to only a few cache sets.
        width = (-(-sizes.max() // PRODUCT_COLUMNS) | 1) * PRODUCT_COLUMNS
        rows, layers = max(most_moves, MOVES_AT_A_TIME) + PRODUCT_ROWS, len(LAYERS)
        weights, transposed = on_cache_line((2, layers, sizes.max() + 1, width))
        self._gradients = on_cache_line((SHARDS, layers, sizes[:, 0].max() + PRODUCT_ROWS, width))
        self._buffers = []
        for gradients in self._gradients:
            outputs, deltas = on_cache_line((2, FEATURES + 1, rows, width))
            scratch = outputs, deltas, np.empty(rows, np.float32)
            self._buffers.append(Buffers(sizes, weights, transposed, gradients, *scratch))

    def matches_torch(self) -> bool:
        """False once the module has new parameters, or hooks, which only torch would run."""
        parameters = list(self._module.parameters())
        if [*map(id, parameters)] != [*map(id, self._parameters)]:
            return False
        parts = (*self._module.modules(), *parameters)
        return not any(getattr(part, name, None) for part in parts for name in _HOOKS)

    def __call__(self, loss: PpoLoss, samples: Array, inputs: Inputs) -> None:
        """Set each parameter's `grad`, and each sample's metrics."""
        sizes, weights, transposed, *_ = self._buffers[0]
        for index, (outputs, size) in enumerate(sizes.tolist()):
            weights[index, :outputs, :size] = matrix = self._layers[index].weight.numpy(force=True)
            transposed[index, :size, :outputs] = matrix.T
            transposed[index, size, :outputs] = self._layers[index].bias.numpy(force=True)

        def work(start: int, stop: int) -> None:
            for shard in range(start, stop):
                part = slice(len(samples) * shard // SHARDS, len(samples) * (shard + 1) // SHARDS)
                given = samples[part], inputs.summaries[part], inputs.moves
                _find_gradients(self._buffers[shard], loss, *given)

        split_rows(work, SHARDS, self._threads)
        for layer, shards in zip(self._layers, self._gradients.swapaxes(0, 1), strict=True):
            units, size = layer.weight.shape
            parts = (layer.weight, shards[:, :units, :size]), (layer.bias, shards[:, -1, :units])
            for own, part in parts:
                own.grad = torch.from_numpy(part.sum(0)) if own.requires_grad else None


@entry_point
def _find_gradients(
    buffers: Buffers, loss: PpoLoss, samples: Array, summaries: Floats, moves: Floats
) -> None:
    """Set `buffers.gradients` to the sum over these samples."""
    for layer in range(len(LAYERS)):
        gradient, units = buffers.gradients[layer], buffers.sizes[layer, 0]
        for row in range(units + -units % PRODUCT_ROWS):
            clear(gradient[row], 0, gradient.shape[1])
        clear(gradient[-1], 0, units)
    start = 0
    while start < len(samples):
        stop, first = start + 1, samples[start].first
        while stop < len(samples) and samples[stop].stop - first <= MOVES_AT_A_TIME:
            stop += 1
        own = samples[start:stop]
        _load(buffers.outputs[SUMMARY], summaries[start:stop])
        _load(buffers.outputs[FEATURES], moves[first : own[-1].stop])
        for layer in range(len(LAYERS)):
            _forward(buffers, layer, own)
        _output_deltas(buffers, loss, own)
        for layer in range(len(LAYERS) - 1, -1, -1):
            _backward(buffers, layer, own)
        start = stop


@kernel
def _forward(buffers: Buffers, layer: int, samples: Array) -> None:
    units, size, rows = buffers.sizes[layer, 0], buffers.sizes[layer, 1], _rows(layer, samples)
    outputs, matrix, first = buffers.outputs[layer], buffers.transposed[layer], samples[0].first
    for row in range(rows):
        for unit in range(units):
            outputs[row, unit], buffers.deltas[layer, row, unit] = matrix[size, unit], 0
    for index in range(len(samples) if layer == MOVE1 else 0):  # each move gets its context
        for move in range(samples[index].first - first, samples[index].stop - first):
            _add(outputs[move], buffers.outputs[CONTEXT, index], units)
    add_product(outputs, buffers.outputs[_SOURCES[layer]], matrix, rows, size, units)
    for row in range(rows if _IS_RECTIFIED[layer] else 0):
        for unit in range(units):
            outputs[row, unit] = 0 if outputs[row, unit] < 0 else outputs[row, unit]


@kernel
def _output_deltas(buffers: Buffers, loss: PpoLoss, samples: Array) -> None:
    """Start the backward pass: the deltas of the layers SCORE and VALUE."""
    for index in range(len(samples)):
        sample = samples[index]
        first, scores = (
            sample.first - samples[0].first,
            buffers.scores[: sample.stop - sample.first],
        )
        for move in range(len(scores)):
            scores[move] = buffers.outputs[SCORE, first + move, 0]
        value = buffers.outputs[VALUE, index, 0]
        buffers.deltas[VALUE, index, 0] = differentiate_one(loss, sample, scores, value)
        for move in range(len(scores)):
            buffers.deltas[SCORE, first + move, 0] = scores[move]


@kernel
def _backward(buffers: Buffers, layer: int, samples: Array) -> None:
    units, size, rows = buffers.sizes[layer, 0], buffers.sizes[layer, 1], _rows(layer, samples)
    deltas, gradient, source = buffers.deltas[layer], buffers.gradients[layer], _SOURCES[layer]
    for row in range(rows if _IS_RECTIFIED[layer] else 0):
        for unit in range(units):
            deltas[row, unit] *= np.float32(buffers.outputs[layer, row, unit] > 0)
    for row in range(rows):
        _add(gradient[-1], deltas[row], units)
    add_product(gradient, deltas.T, buffers.outputs[source], units, rows, size)
    if source < len(LAYERS):  # the network's inputs need no deltas
        add_product(buffers.deltas[source], deltas, buffers.weights[layer], rows, units, size)
    first = samples[0].first
    for index in range(len(samples) if layer == MOVE1 else 0):
        for move in range(samples[index].first - first, samples[index].stop - first):
            _add(buffers.deltas[CONTEXT, index], deltas[move], units)


@kernel
def _rows(layer: int, samples: Array) -> int:
    """The layers before MOVE1 have a row for each decision, and the others one for each move."""
    return len(samples) if layer < MOVE1 else int(samples[-1].stop - samples[0].first)


@kernel
def _load(target: Floats, rows: Floats) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            target[row, column] = rows[row, column]


@kernel
def _add(total: Floats, row: Floats, size: int) -> None:
    for index in range(size):
        total[index] += row[index]
