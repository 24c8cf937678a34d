"""The built-in network's gradient on a processor, compiled. Needs torch.

A few decisions at a time go forwards and backwards, while their numbers are in the cache.
A minibatch has the same shards on any number of threads, so its gradient is the same bit for bit.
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
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.layout import clear
from card_envs.engine.state import Array, Floats
from card_envs.engine.threads import split_rows
from card_experiments.training.loss import Loss, slopes_of

SHARDS, MOVES_AT_A_TIME = 4, 128
# By layer. Each comes after those that it reads.
_SOURCES = np.array([SUMMARY, SUMMARY1, SUMMARY2, SUMMARY2, FEATURES, MOVE1, MOVE2])
_IS_RECTIFIED = np.array([layer not in (VALUE, CONTEXT, SCORE) for layer in range(len(LAYERS))])


class Tables(NamedTuple):
    """Each has a matrix for each layer, padded to one width."""

    sizes: Array  # outputs and inputs
    weights: Floats  # a row for each output
    transposed: Floats  # a row for each input, and then the bias
    gradients: Floats  # a row for each output, and last the bias's
    outputs: Floats  # a row for each decision or move; after the layers', those of the inputs
    slopes: Floats  # of the loss, with respect to the outputs
    scores: Floats  # one decision's


class Backpropagation:
    """Keeps the tables for one `MoveScorer`, whose decisions have up to `most_moves`."""

    def __init__(self, module: Any, most_moves: int, threads: int) -> None:
        self._layers, self._threads = [module[name] for name in LAYERS], min(threads, SHARDS)
        sizes = np.array([layer.weight.shape for layer in self._layers])
        # An odd number of cache lines to a row, or a column would crowd into a few of its sets.
        width = (-(-sizes.max() // PRODUCT_COLUMNS) | 1) * PRODUCT_COLUMNS
        rows, layers = max(most_moves, MOVES_AT_A_TIME) + PRODUCT_ROWS, len(LAYERS)
        weights, transposed = on_cache_line((2, layers, sizes.max() + 1, width))
        self._gradients = on_cache_line((SHARDS, layers, sizes[:, 0].max() + PRODUCT_ROWS, width))
        self._tables = []
        for gradients in self._gradients:
            outputs, slopes = on_cache_line((2, FEATURES + 1, rows, width))
            scratch = outputs, slopes, np.empty(rows, np.float32)
            self._tables.append(Tables(sizes, weights, transposed, gradients, *scratch))

    def __call__(self, loss: Loss, samples: Array, inputs: Inputs) -> None:
        """Set each parameter's `grad`, and each sample's measures."""
        sizes, weights, transposed, *_ = self._tables[0]
        for index, (outputs, size) in enumerate(sizes.tolist()):
            weights[index, :outputs, :size] = matrix = self._layers[index].weight.numpy(force=True)
            transposed[index, :size, :outputs] = matrix.T
            transposed[index, size, :outputs] = self._layers[index].bias.numpy(force=True)

        def work(start: int, stop: int) -> None:
            for shard in range(start, stop):
                part = slice(len(samples) * shard // SHARDS, len(samples) * (shard + 1) // SHARDS)
                given = samples[part], inputs.summaries[part], inputs.moves
                _find_gradients(self._tables[shard], loss, *given)

        split_rows(work, SHARDS, self._threads)
        for layer, shards in zip(self._layers, self._gradients.swapaxes(0, 1), strict=True):
            units, size = layer.weight.shape
            parts = (layer.weight, shards[:, :units, :size]), (layer.bias, shards[:, -1, :units])
            for own, part in parts:
                own.grad = torch.from_numpy(part.sum(0)) if own.requires_grad else None


@entry_point
def _find_gradients(
    tables: Tables, loss: Loss, samples: Array, summaries: Floats, moves: Floats
) -> None:
    for layer in range(len(LAYERS)):
        gradient, units = tables.gradients[layer], tables.sizes[layer, 0]
        for row in range(units + -units % PRODUCT_ROWS):
            clear(gradient[row], 0, gradient.shape[1])
        clear(gradient[-1], 0, units)
    start = 0
    while start < len(samples):
        stop, first = start + 1, samples[start].first
        while stop < len(samples) and samples[stop].stop - first <= MOVES_AT_A_TIME:
            stop += 1
        own = samples[start:stop]
        _load(tables.outputs[SUMMARY], summaries[start:stop])
        _load(tables.outputs[FEATURES], moves[first : own[-1].stop])
        for layer in range(len(LAYERS)):
            _forwards(tables, layer, own)
        _start_slopes(tables, loss, own)
        for layer in range(len(LAYERS) - 1, -1, -1):
            _backwards(tables, layer, own)
        start = stop


@kernel
def _forwards(tables: Tables, layer: int, samples: Array) -> None:
    units, size, rows = tables.sizes[layer, 0], tables.sizes[layer, 1], _rows(layer, samples)
    outputs, matrix, first = tables.outputs[layer], tables.transposed[layer], samples[0].first
    for row in range(rows):
        for unit in range(units):
            outputs[row, unit], tables.slopes[layer, row, unit] = matrix[size, unit], 0
    for index in range(len(samples) if layer == MOVE1 else 0):
        for move in range(samples[index].first - first, samples[index].stop - first):
            _add(outputs[move], tables.outputs[CONTEXT, index], units)
    add_product(outputs, tables.outputs[_SOURCES[layer]], matrix, rows, size, units)
    for row in range(rows if _IS_RECTIFIED[layer] else 0):
        for unit in range(units):
            outputs[row, unit] = 0 if outputs[row, unit] < 0 else outputs[row, unit]


@kernel
def _start_slopes(tables: Tables, loss: Loss, samples: Array) -> None:
    """Those of the scores and the values."""
    for index in range(len(samples)):
        sample = samples[index]
        first, scores = sample.first - samples[0].first, tables.scores[: sample.stop - sample.first]
        for move in range(len(scores)):
            scores[move] = tables.outputs[SCORE, first + move, 0]
        value = tables.outputs[VALUE, index, 0]
        tables.slopes[VALUE, index, 0] = slopes_of(loss, sample, scores, value)
        for move in range(len(scores)):
            tables.slopes[SCORE, first + move, 0] = scores[move]


@kernel
def _backwards(tables: Tables, layer: int, samples: Array) -> None:
    units, size, rows = tables.sizes[layer, 0], tables.sizes[layer, 1], _rows(layer, samples)
    slopes, gradient, source = tables.slopes[layer], tables.gradients[layer], _SOURCES[layer]
    for row in range(rows if _IS_RECTIFIED[layer] else 0):
        for unit in range(units):
            slopes[row, unit] *= np.float32(tables.outputs[layer, row, unit] > 0)
    for row in range(rows):
        _add(gradient[-1], slopes[row], units)
    add_product(gradient, slopes.T, tables.outputs[source], units, rows, size)
    if source < len(LAYERS):
        add_product(tables.slopes[source], slopes, tables.weights[layer], rows, units, size)
    first = samples[0].first
    for index in range(len(samples) if layer == MOVE1 else 0):
        for move in range(samples[index].first - first, samples[index].stop - first):
            _add(tables.slopes[CONTEXT, index], slopes[move], units)


@kernel
def _rows(layer: int, samples: Array) -> int:
    return len(samples) if layer < MOVE1 else int(samples[-1].stop - samples[0].first)


@kernel
def _load(table: Floats, rows: Floats) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            table[row, column] = rows[row, column]


@kernel
def _add(total: Floats, row: Floats, size: int) -> None:
    for index in range(size):
        total[index] += row[index]
