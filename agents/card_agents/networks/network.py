"""The move-scoring network, compiled.

    summary -> summary1 -> summary2 -> value
                                    -> context -+
    each legal move ----------------> move1 ----+-> move2 -> score

Every layer but `value`, `context` and `score` ends in a ReLU. `context` is added to `move1` before
that layer's ReLU.
"""

import functools
import math
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from card_agents.networks.dense import STRETCH, dense_block
from card_envs import CardEnvsError
from card_envs.engine import features, hooks
from card_envs.engine.intrinsics import float_bits
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array, Floats, GameState, States
from card_envs.engine.streams import fraction, scrambled
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

LAYERS = ("summary1", "summary2", "value", "context", "move1", "move2", "score")
SUMMARY1, SUMMARY2, VALUE, CONTEXT, MOVE1, MOVE2, SCORE = range(len(LAYERS))
# Scratch space, after that for each layer's output.
SUMMARY, FEATURES = range(len(LAYERS), len(LAYERS) + 2)
MAX_WIDTH = 1024
_ODD_NUMBERS = np.random.default_rng(0).integers(2**55, size=STRETCH) | 1
_LINE = 16  # the floats in a cache line

# A position is one row, with many outputs at a time. Its moves go several rows at a time.
LANES, MOVE_LANES, MOVE_ROWS = 64, 32, 4
_position_hidden, _position_plain = (dense_block(1, LANES, rectified=r) for r in (True, False))
_position_valued = dense_block(1, 1, rectified=False)
_moves_hidden, _moves_rest = (
    dense_block(MOVE_ROWS, n, rectified=True) for n in (MOVE_LANES, _LINE)
)
_moves_scored = dense_block(MOVE_ROWS, 1, rectified=False)

Tensors = Mapping[str, Array]
Scratch = tuple[Floats, Floats]  # for the layers, and for the logits


class Network(Protocol):
    """What an agent plays by: the built-in network's `Weights`, or a user's torch module."""

    seconds_per_move: float

    @property
    def encoding(self) -> Encoding: ...

    @property
    def tensors(self) -> Tensors: ...

    @property
    def history(self) -> int:
        """How many of a game's last moves it reads."""

    def fits(self, rules: Ruleset) -> bool:
        """Whether it can read these rules' features, whose size may depend on the options."""

    def assess(self, games: GameArray, rows: Array, *, forced: bool = True) -> tuple[Array, Array]:
        """The logits of each game's legal moves, padded with -inf, and the mover's value.

        Without `forced`, a game with one move is not looked at, and its value is NaN.
        """


class Packed(NamedTuple):
    """The built-in network as the kernels take it."""

    matrices: Floats  # for each layer its bias, followed by a row for each input
    sizes: Array  # each layer's inputs and outputs
    scratch: Floats
    logits: Floats  # of the legal moves
    encoding_version: int
    largest_return: float


def layer_shapes(encoding: Encoding, width: int, move_width: int) -> dict[str, tuple[int, int]]:
    """Each layer's outputs and inputs."""
    inputs = (encoding.head.size, width, width, width, encoding.block.size, move_width, move_width)
    outputs = (width, width, 1, move_width, move_width, move_width, 1)
    return dict(zip(LAYERS, zip(outputs, inputs, strict=True), strict=True))


class Weights:
    """A frozen copy of a network's tensors, checked against an encoding and laid out to be read."""

    history, seconds_per_move = 0, 1e-5

    def __init__(self, tensors: Tensors, encoding: Encoding) -> None:
        _check(tensors, encoding)
        self.encoding = encoding
        self.tensors = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
        shapes = [tensors[f"{layer}.weight"].shape[::-1] for layer in LAYERS]
        self._sizes: Array = np.array(shapes)
        most_inputs, most_outputs = self._sizes.max(axis=0).tolist()
        # With an even number of cache lines in a row, a column would map to only a few cache sets.
        width = -(-most_outputs // LANES) * LANES + _LINE
        self._matrices = on_cache_line((len(LAYERS), 1 + most_inputs, width))
        self._widest = max(most_inputs, width)
        for matrix, layer, (inputs, outputs) in zip(self._matrices, LAYERS, shapes, strict=True):
            matrix[0, :outputs] = tensors[f"{layer}.bias"]
            matrix[1 : 1 + inputs, :outputs] = tensors[f"{layer}.weight"].T

    @property
    def widths(self) -> dict[str, int]:
        return {"width": int(self._sizes[SUMMARY1, 1]), "move_width": int(self._sizes[MOVE1, 1])}

    def fits(self, rules: Ruleset) -> bool:
        offered = rules.encoding(self.encoding.key)
        return (offered.head.size, offered.block.size) == (*self._sizes[[SUMMARY1, MOVE1], 0],)

    def packed(self, rules: Ruleset) -> Packed:
        """With scratch space of its own, so that several may be in use at once."""
        return self._packed_with(_new_scratch, rules)

    def packed_for_one_call(self, rules: Ruleset) -> Packed:
        """Quicker than `packed`, since it reuses scratch space that is kept for each thread."""
        return self._packed_with(functools.partial(_kept_scratch, threading.get_ident()), rules)

    def _packed_with(self, scratch: Callable[[int, int], Scratch], rules: Ruleset) -> Packed:
        space = scratch(rules.encoding("moves").actions + MOVE_ROWS, self._widest)
        version, limit = self.encoding.version, float(rules.largest_return)
        return Packed(self._matrices, self._sizes, *space, version, limit)

    def assess(self, games: GameArray, rows: Array, *, forced: bool = True) -> tuple[Array, Array]:
        scores = np.empty((len(rows), games.rules.encoding("moves").actions), np.float32)
        values = np.empty(len(rows))
        _assess(games.states, rows, self.packed_for_one_call(games.rules), scores, values, forced)
        return scores, values


def _new_scratch(moves: int, widest: int) -> Scratch:
    room = -(-widest // STRETCH) * STRETCH + _LINE
    return on_cache_line((FEATURES + 1, moves, room)), np.empty(moves, np.float32)


@functools.lru_cache(maxsize=32)
def _kept_scratch(thread: int, moves: int, widest: int) -> Scratch:
    return _new_scratch(moves, widest)


def on_cache_line(shape: tuple[int, ...]) -> Floats:
    """An array of zeros that is aligned to a cache line."""
    room = np.zeros(math.prod(shape) + _LINE, np.float32)
    return room[-room.ctypes.data // 4 % _LINE :][: math.prod(shape)].reshape(shape)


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
def _position_layer(network: Packed, layer: int, source: int) -> None:
    """Run a layer on the first row of the scratch space `source`, into the layer's own."""
    matrices, sizes, scratch = network.matrices, network.sizes, network.scratch
    arrays = scratch[layer], scratch[source], matrices[layer][1:], matrices[layer][0]
    for start in range(0, sizes[layer, 1], LANES):
        if layer == VALUE:
            _position_valued(*arrays, start, sizes[layer, 0])
        elif layer == CONTEXT:
            _position_plain(*arrays, start, sizes[layer, 0])
        else:
            _position_hidden(*arrays, start, sizes[layer, 0])


@kernel
def _move_layer(network: Packed, layer: int, source: int, bias: Floats, moves: int) -> None:
    matrices, sizes, scratch = network.matrices, network.sizes, network.scratch
    for move in range(0, moves, MOVE_ROWS):
        arrays = scratch[layer][move:], scratch[source][move:], matrices[layer][1:], bias
        for start in range(0, sizes[layer, 1], MOVE_LANES):
            if layer == SCORE:
                _moves_scored(*arrays, start, sizes[layer, 0])
            elif sizes[layer, 1] - start > _LINE:
                _moves_hidden(*arrays, start, sizes[layer, 0])
            else:
                _moves_rest(*arrays, start, sizes[layer, 0])


@kernel
def _summarise(game: GameState, network: Packed) -> None:
    features.write_summary(game, network.encoding_version, network.scratch[SUMMARY, 0])


@kernel
def _describe_moves(game: GameState, network: Packed) -> int:
    sizes, scratch = network.sizes, network.scratch
    moves, action = hooks.count_legal(game), hooks.NO_ACTION
    for move in range(moves):
        action = hooks.next_legal(game, action)
        features.write_move(game, action, network.encoding_version, scratch[FEATURES, move])
    for unused in range(moves, moves + -moves % MOVE_ROWS):
        for feature in range(sizes[MOVE1, 0]):
            scratch[FEATURES, unused, feature] = 0
    return moves


@kernel
def _read_summary(network: Packed) -> None:
    for layer, source in ((SUMMARY1, SUMMARY), (SUMMARY2, SUMMARY1)):
        _position_layer(network, layer, source)


@kernel
def _score(network: Packed, moves: int) -> None:
    matrices, sizes, scratch = network.matrices, network.sizes, network.scratch
    _position_layer(network, CONTEXT, SUMMARY2)
    context = scratch[CONTEXT, 0]
    for unit in range(sizes[MOVE1, 1]):
        context[unit] += matrices[MOVE1, 0, unit]
    _move_layer(network, MOVE1, FEATURES, context, moves)
    _move_layer(network, MOVE2, MOVE1, matrices[MOVE2][0], moves)
    _move_layer(network, SCORE, MOVE2, matrices[SCORE][0], moves)
    for move in range(moves):
        network.logits[move] = scratch[SCORE, move, 0]


@kernel
def read_position(game: GameState, network: Packed) -> None:
    """This comes before `position_value` and `score_moves`."""
    _summarise(game, network)
    _read_summary(network)


@kernel
def raw_value(network: Packed) -> float:
    _position_layer(network, VALUE, SUMMARY2)
    return float(network.scratch[VALUE, 0, 0])


@kernel
def position_value(network: Packed) -> float:
    """The return that the mover can expect."""
    return min(max(raw_value(network), -network.largest_return), network.largest_return)


@kernel
def score_moves(game: GameState, network: Packed) -> int:
    """Leave the logit of each legal move in `network.logits`, and return how many."""
    moves = _describe_moves(game, network)
    _score(network, moves)
    return moves


def new_memory(decisions: int) -> Array:
    """A hash table for `favourite`, with room for about this many decisions, up to a megabyte."""
    return np.zeros((1 << min(decisions.bit_length(), 16), 2), np.int64)


@kernel
def favourite(game: GameState, network: Packed, memory: Array) -> int:
    """The index of the likeliest move. It is remembered, as redeals often look alike to a seat."""
    sizes, scratch = network.sizes, network.scratch
    _summarise(game, network)
    moves = _describe_moves(game, network)
    key = _hashed(1, scratch[SUMMARY, 0, : sizes[SUMMARY1, 0]])
    for move in range(moves):
        key = _hashed(key, scratch[FEATURES, move, : sizes[MOVE1, 0]])
    entry = memory[key & len(memory) - 1]
    if entry[0] != key:
        _read_summary(network)
        _score(network, moves)
        entry[0], entry[1] = key, likeliest(network.logits[:moves])
    return int(entry[1])


@kernel
def _hashed(key: int, row: Floats) -> int:
    """Mix a row of features into a 63-bit hash, in stretches that vectorise."""
    for start in range(0, len(row), STRETCH):
        stretch = row[start : start + STRETCH]
        for index in range(len(stretch)):
            key += float_bits(stretch[index]) * _ODD_NUMBERS[index]
        key = scrambled(key)
    return key


@kernel
def likeliest(scores: Floats) -> int:
    choice = 0
    for move in range(len(scores)):
        choice = move if scores[move] > scores[choice] else choice
    return choice


@kernel
def draw_move(scores: Floats, temperature: float, stream: int) -> int:
    """Sample the softmax. `scores` is overwritten with the cumulative sums of exp(score - max)."""
    highest, total = scores[likeliest(scores)], 0.0
    for move in range(len(scores)):
        total += np.exp((scores[move] - highest) / temperature)
        scores[move] = total
    drawn, choice = fraction(stream) * total, 0
    while choice < len(scores) - 1 and scores[choice] <= drawn:
        choice += 1
    return choice


@entry_point
def _assess(
    states: States, rows: Array, network: Packed, scores: Floats, values: Floats, forced: bool
) -> None:
    for index in range(len(rows)):
        game = states[rows[index]]
        scores[index], values[index] = -np.inf, np.nan
        scores[index, 0] = 0.0
        if forced or hooks.count_legal(game) > 1:
            read_position(game, network)
            values[index] = position_value(network)
            for move in range(score_moves(game, network)):
                scores[index, move] = network.logits[move]


@entry_point
def pick_moves(
    states: States, rows: Array, seeds: Array, scores: Floats, temperature: float, actions: Array
) -> None:
    """The likeliest move at temperature 0; otherwise one drawn from the softmax."""
    for index in range(len(rows)):
        game = states[rows[index]]
        own = scores[index, : hooks.count_legal(game)]
        choice = draw_move(own, temperature, seeds[index]) if temperature > 0 else likeliest(own)
        actions[index] = hooks.nth_legal(game, choice)
