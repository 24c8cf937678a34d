"""The move-scoring network, compiled.

    summary -> summary1 -> summary2 -> value
                                    -> context -+
    each legal move ----------------> move1 ----+-> move2 -> score

Every layer but `value` and `score` ends in a ReLU; `context` is added to `move1` before its own.
"""

from collections.abc import Mapping

import numpy as np

from card_agents.networks.dense import LANES, add_products
from card_envs import CardEnvsError
from card_envs.engine import verbs
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.layout import Encoding
from card_envs.engine.records import Array, Floats, State, States
from card_envs.engine.streams import fraction

LAYERS = ("summary1", "summary2", "value", "context", "move1", "move2", "score")
SUMMARY1, SUMMARY2, VALUE, CONTEXT, MOVE1, MOVE2, SCORE = range(len(LAYERS))
FEATURES, SCORES = len(LAYERS), len(LAYERS) + 1  # scratch rows, after one for each layer's output
MAX_WIDTH = 1024

Tensors = Mapping[str, Array]
Network = tuple[Floats, Array, Floats]  # weights; each layer's offset, inputs and outputs; scratch


def layer_shapes(encoding: Encoding, width: int, move_width: int) -> dict[str, tuple[int, int]]:
    """Each layer's outputs and inputs."""
    inputs = (encoding.head.size, width, width, width, encoding.block.size, move_width, move_width)
    outputs = (width, width, 1, move_width, move_width, move_width, 1)
    return dict(zip(LAYERS, zip(outputs, inputs, strict=True), strict=True))


class Weights:
    """A frozen copy of a network's tensors, checked against an encoding and laid out to be read."""

    def __init__(self, tensors: Tensors, encoding: Encoding) -> None:
        _check(tensors, encoding)
        self.tensors = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
        pieces, layers, offset = [], [], 0
        for layer in LAYERS:
            weight, bias = tensors[f"{layer}.weight"], tensors[f"{layer}.bias"]
            padded = np.pad(np.column_stack([bias, weight]), ((0, -len(bias) % LANES), (0, 0)))
            pieces.append(padded.reshape(-1, LANES, padded.shape[1]).transpose(0, 2, 1).ravel())
            layers.append((offset, weight.shape[1], len(padded)))
            offset += padded.size
        self._flat, self._layers = _on_cache_line(np.concatenate(pieces)), np.array(layers)

    def network(self) -> Network:
        """What the kernels take. Its scratch space is new, so threads may share the weights."""
        scratch = np.empty((SCORES + 1, self._layers[:, 1:].max()), np.float32)
        return self._flat, self._layers, scratch


def _on_cache_line(values: Floats) -> Floats:
    room = np.empty(len(values) + 16, np.float32)
    aligned = room[-room.ctypes.data % 64 // 4 :][: len(values)]
    aligned[:] = values
    return aligned


def _check(tensors: Tensors, encoding: Encoding) -> None:
    expected = {f"{layer}.{part}" for layer in LAYERS for part in ("weight", "bias")}
    if set(tensors) != expected:
        raise CardEnvsError("its tensors are not those of the move-scoring network")
    widths = tensors["summary1.bias"].size, tensors["move1.bias"].size
    if not 0 < min(widths) <= max(widths) <= MAX_WIDTH:
        raise CardEnvsError(f"its layers must be from 1 to {MAX_WIDTH} wide")
    for layer, shape in layer_shapes(encoding, *widths).items():
        for name, needed in ((f"{layer}.weight", shape), (f"{layer}.bias", shape[:1])):
            tensor = tensors[name]
            if tensor.shape != needed or tensor.dtype != np.float32:
                raise CardEnvsError(
                    f"{name} is {tensor.dtype} {tensor.shape}, where float32 {needed} is needed"
                )
            if not np.isfinite(tensor).all():
                raise CardEnvsError(f"{name} holds numbers that are not finite")


@kernel
def _apply(network: Network, layer: int, source: int) -> None:
    """Run a layer on the scratch row `source`, into the layer's own."""
    weights, layers, scratch = network
    offset, inputs, outputs = layers[layer, 0], layers[layer, 1], layers[layer, 2]
    totals = scratch[layer]
    for start in range(0, outputs, LANES):
        bias, block = weights[offset:], totals[start:]
        for lane in range(LANES):
            block[lane] = bias[lane]
        add_products(totals, start, weights, offset + LANES, scratch[source], inputs)
        offset += (inputs + 1) * LANES
    if layer == MOVE1:
        context = scratch[CONTEXT]
        for unit in range(outputs):
            totals[unit] += context[unit]
    if layer != VALUE and layer != CONTEXT and layer != SCORE:
        for unit in range(outputs):
            totals[unit] = totals[unit] if totals[unit] > 0 else np.float32(0)


@kernel
def _read_position(game: State, network: Network) -> None:
    verbs.summarise(game, game.to_move, network[2][FEATURES])
    _apply(network, SUMMARY1, FEATURES)
    _apply(network, SUMMARY2, SUMMARY1)


@kernel
def position_value(game: State, network: Network) -> float:
    """The return that the mover can expect."""
    _read_position(game, network)
    _apply(network, VALUE, SUMMARY2)
    return min(max(float(network[2][VALUE, 0]), -1.0), 1.0)


@kernel
def score_moves(game: State, network: Network) -> int:
    """Leave the logit of each legal move in the scratch row SCORES, and return how many."""
    scratch, moves, action = network[2], verbs.count_legal(game), verbs.NO_ACTION
    _read_position(game, network)
    _apply(network, CONTEXT, SUMMARY2)
    for move in range(moves):
        action = verbs.next_legal(game, action)
        verbs.describe_move(game, action, scratch[FEATURES])
        _apply(network, MOVE1, FEATURES)
        _apply(network, MOVE2, MOVE1)
        _apply(network, SCORE, MOVE2)
        scratch[SCORES, move] = scratch[SCORE, 0]
    return moves


@kernel
def network_move(game: State, network: Network, temperature: float, stream: int) -> int:
    """The likeliest move at temperature 0; otherwise one drawn from the softmax."""
    if verbs.count_legal(game) == 1:
        return verbs.nth_legal(game, 0)
    scores, choice = network[2][SCORES, : score_moves(game, network)], 0
    for move in range(len(scores)):
        choice = move if scores[move] > scores[choice] else choice
    if temperature > 0:
        highest, total = scores[choice], 0.0
        for move in range(len(scores)):
            total += np.exp((scores[move] - highest) / temperature)
            scores[move] = total
        drawn, choice = fraction(stream) * total, 0
        while choice < len(scores) - 1 and scores[choice] <= drawn:
            choice += 1
    return verbs.nth_legal(game, choice)


@entry_point
def network_moves(
    states: States, rows: Array, seeds: Array, network: Network, temperature: float, actions: Array
) -> None:
    for index in range(len(rows)):
        actions[index] = network_move(states[rows[index]], network, temperature, seeds[index])


@entry_point
def assess(states: States, network: Network) -> tuple[float, int]:
    """A single game's value, and its number of moves, whose scores are left in scratch space."""
    return position_value(states[0], network), score_moves(states[0], network)
