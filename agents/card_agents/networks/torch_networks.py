"""Networks as torch modules: the built-in one, and a user's own. Needs torch."""

import copy
import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.networks.exploring import Decisions, explore
from card_agents.networks.inputs import Inputs, Reader, sizes_of
from card_agents.networks.network import Network, Tensors, Weights, layer_shapes, pick_moves
from card_agents.users_code import blamed_on, name_of
from card_envs import CardEnvsError
from card_envs.engine.layout import Encoding
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.errors import number, quoted, whole_number
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

ILLEGAL = -1e8  # a logit that no softmax notices
MAX_HISTORY = 1024
DECISIONS_AT_ONCE = 2048  # so that a large match does not fill the memory
_VALUE_TENSORS = "value.weight", "value.bias"

Explorer = Callable[[GameArray, Array, Array], Decisions]  # (games, rows, seeds)


class Unpadded(NamedTuple):
    """`Inputs` on a device, with each move's place in a matrix of log-probabilities."""

    summaries: Tensor
    moves: Tensor
    owners: Tensor  # the game of each move
    places: Tensor  # its index among (games * columns)
    columns: int
    history: Tensor | None = None

    @classmethod
    def of(cls, inputs: Inputs, device: torch.device) -> Self:
        counts, columns = inputs.counts, int(inputs.counts.max())
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owners)) + owners * columns - (counts.cumsum() - counts)[owners]
        arrays = inputs.summaries, inputs.moves, owners, places, inputs.history
        summaries, moves, owned, placed, history = (
            torch.as_tensor(array, device=device) for array in arrays
        )
        return cls(summaries, moves, owned, placed, columns, history)


class TorchNetwork:
    """A torch module with its `Reader`. Its value output times `value_unit` is a return."""

    def __init__(self, name: str, module: nn.Module, reader: Reader, value_unit: float) -> None:
        self.name, self.module, self.reader, self.value_unit = name, module, reader, value_unit

    @property
    def encoding(self) -> Encoding:
        return self.reader.encoding

    @property
    def history(self) -> int:
        return self.reader.history

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters()).device

    @property
    def tensors(self) -> Tensors:
        with self.blamed():
            return {name: t.cpu().numpy().copy() for name, t in self.module.state_dict().items()}

    def blamed(self) -> Any:
        """A block in which any exception becomes an error that names the module."""
        return blamed_on(f"the network {self.name!r}")

    def fits(self, rules: Ruleset) -> bool:
        return sizes_of(rules.encoding(self.encoding.key)) == sizes_of(self.encoding)

    def __call__(self, batch: Unpadded) -> tuple[Tensor, Tensor]:
        """The moves' log-probabilities, in shape (games, columns), and each game's value."""
        scores, values = self.outputs(batch)
        logits = scores.new_full((batch.summaries.shape[0] * batch.columns,), ILLEGAL)
        logits = logits.index_copy(0, batch.places, scores).view(-1, batch.columns)
        return logits.log_softmax(1), values * self.value_unit

    def outputs(self, batch: Unpadded) -> tuple[Tensor, Tensor]:
        """The module's own: a score for each move, and each game's value in `value_unit`."""
        raise NotImplementedError

    def copy(self) -> Self:
        twin = copy.copy(self)
        with self.blamed():
            twin.module = copy.deepcopy(self.module).eval()
        return twin

    @torch.no_grad()
    def approach(self, other: "TorchNetwork", share: float) -> None:
        """Move the weights this share of the way to those of a network of the same shape."""
        states = self.module.state_dict().values(), other.module.state_dict().values()
        for own, target in zip(*states, strict=True):
            own.lerp_(target, min(share, 1)) if own.is_floating_point() else own.copy_(target)

    def frozen(self) -> Network:
        """A copy of the network as it is now, for an agent."""
        raise NotImplementedError

    def adopt(self, tensors: Tensors) -> None:
        """Load the tensors of a frozen network."""
        raise NotImplementedError

    def explorer(self, least_odds: float) -> Explorer:
        """A function that samples a rollout's moves. See `explore` for `least_odds`."""
        raise NotImplementedError


class MoveScorer(nn.ModuleDict):
    """One small network scores every legal move; see `card_agents.networks.network`."""

    def __init__(self, encoding: Encoding, width: int, move_width: int) -> None:
        super().__init__()
        for name, (outputs, inputs) in layer_shapes(encoding, width, move_width).items():
            self[name] = layer = nn.Linear(inputs, outputs)
            # Random values would reward whatever they favour, and self-play can get stuck there.
            gain = {"score": 0.01, "value": 0.01, "context": 0.3}.get(name, 2**0.5)
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)

    def forward(self, summaries: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        position = self["summary2"](self["summary1"](summaries).relu_()).relu_()
        hidden = self["move1"](moves).add_(self["context"](position).index_select(0, owners))
        scores = self["score"](self["move2"](hidden.relu_()).relu_())
        return scores.squeeze(1), self["value"](position).squeeze(1)


class BuiltInNetwork(TorchNetwork):
    """Its frozen copies play in compiled code, without torch."""

    def __init__(self, reader: Reader, width: int, move_width: int, value_unit: float) -> None:
        module = MoveScorer(reader.encoding, width, move_width)
        super().__init__(MoveScorer.__name__, module, reader, value_unit)

    def outputs(self, batch: Unpadded) -> tuple[Tensor, Tensor]:
        scores, values = self.module(batch.summaries, batch.moves, batch.owners)
        return scores, values

    def frozen(self) -> Weights:
        tensors = dict(self.tensors)
        tensors |= {name: tensors[name] * np.float32(self.value_unit) for name in _VALUE_TENSORS}
        return Weights(tensors, self.encoding)

    def adopt(self, tensors: Tensors) -> None:
        """Features and units that the frozen network lacks start with no influence."""
        for name, tensor in self.module.state_dict().items():
            given = torch.tensor(tensors[name]) / (self.value_unit if name in _VALUE_TENSORS else 1)
            tensor[: len(given)].zero_()[..., : given.shape[-1]] = given

    def explorer(self, least_odds: float) -> Explorer:
        return functools.partial(explore, self.frozen(), least_odds)


class UsersNetwork(TorchNetwork):
    """A user's module, whose every answer is checked. It plays on its own device."""

    def __init__(self, maker: Any, reader: Reader) -> None:
        """`maker` is the module's class, or a function with the same arguments."""
        self.maker, self.name, rules = maker, name_of(maker), reader.rules
        offered = {"move_names": tuple(reader.move_names), "players": rules.game.most_players}
        with self.blamed():
            taken = inspect.signature(maker).parameters
            module = maker(*reader.sizes, **{k: v for k, v in offered.items() if k in taken})
        self._require(isinstance(module, nn.Module), f"be a torch.nn.Module, not {quoted(module)}")
        self._require(list(module.parameters()), "have parameters")
        length = getattr(module, "history", None) or 0
        history = whole_number(f"the history of the network {self.name!r}", length, 0, MAX_HISTORY)
        reader = dataclasses.replace(reader, history=history)
        super().__init__(self.name, module, reader, rules.largest_return)
        stated = getattr(module, "seconds_per_move", 5e-5)
        self.seconds_per_move = number(f"seconds_per_move of {self.name!r}", stated, 1e-9, 1e6)
        # A trial finds most mistakes before any work, and gives lazy layers their shapes.
        games = GameArray.dealt(rules, np.arange(7), logged=True)
        module.eval()
        self.assess(games, games.rows[games.count_moves(games.rows) > 0])

    def outputs(self, batch: Unpadded) -> tuple[Tensor, Tensor]:
        # A module may change its inputs in place, and they are read again, so it is given copies.
        named = {"history": batch.history.clone()} if self.history else {}  # type: ignore[union-attr]
        by_index, games = self.encoding.by_index, batch.summaries.shape[0]
        given = (batch.summaries, batch.moves, batch.owners) if by_index else (batch.summaries,)
        with self.blamed():
            answer = self.module(*map(Tensor.clone, given), **named)
        wanted = "scores" if by_index else "logits"
        is_pair = isinstance(answer, tuple | list) and len(answer) == 2
        self._require(is_pair, f"return ({wanted}, values), not one {type(answer).__name__}")
        values = self._shaped(answer[1], "values", (games,), "one for each game")
        if by_index:
            each = "one for each legal move"
            return self._shaped(answer[0], wanted, (batch.moves.shape[0],), each), values
        shape, each = (games, self.encoding.actions), "one for each game and action id"
        return self._shaped(answer[0], wanted, shape, each)[batch.owners, batch.moves], values

    def _shaped(self, output: Any, what: str, shape: tuple[int, ...], each: str) -> Tensor:
        if not (isinstance(output, Tensor) and output.is_floating_point()):
            kind = getattr(output, "dtype", "") if isinstance(output, Tensor) else type(output)
            raise self._error(f"return its {what} as a tensor of floats, not as {kind}")
        if output.shape not in (shape, (*shape, 1)):
            raise self._error(f"return {what} of shape {shape}, {each}, not {(*output.shape,)}")
        return output.reshape(shape).float()

    def _require(self, condition: object, duty: str) -> None:
        if not condition:
            raise self._error(duty)

    def _error(self, duty: str) -> CardEnvsError:
        return CardEnvsError(f"the network {self.name!r} must {duty}")

    def _judge(self, inputs: Inputs) -> tuple[Array, Array]:
        if self.module.training:
            self.module.eval()
        with torch.no_grad():
            outputs = self(Unpadded.of(inputs, self.device))
        log_probs, values = (output.cpu().numpy() for output in outputs)
        for what, numbers in (("scores", log_probs), ("values", values)):
            self._require(np.isfinite(numbers).all(), f"return finite {what}, not NaN or infinity")
        return log_probs, values

    def assess(self, games: GameArray, rows: Array, *, forced: bool = True) -> tuple[Array, Array]:
        scores = np.full((len(rows), games.rules.encoding("moves").actions), -np.inf, np.float32)
        scores[:, 0], values = 0, np.full(len(rows), np.nan)
        asked = np.flatnonzero(forced | (games.count_moves(rows) > 1))
        for start in range(0, len(asked), DECISIONS_AT_ONCE):
            part = asked[start : start + DECISIONS_AT_ONCE]
            inputs = self.reader.read(games, rows[part])
            log_probs, values[part] = self._judge(inputs)
            is_legal = np.arange(log_probs.shape[1]) < inputs.counts[:, None]
            scores[part, : log_probs.shape[1]] = np.where(is_legal, log_probs, -np.inf)
        return scores, values.clip(-self.value_unit, self.value_unit)

    def frozen(self) -> Self:
        return self.copy()

    def adopt(self, tensors: Tensors) -> None:
        own = {name: (*tensor.shape,) for name, tensor in self.module.state_dict().items()}
        given = {name: tensor.shape for name, tensor in tensors.items()}
        for name in own | given:
            require(
                own.get(name) == given.get(name),
                f"the network {self.name!r} does not fit these weights: {name} is "
                f"{own.get(name, 'missing')} in the module, and {given.get(name, 'missing')} there",
            )
        self.module.load_state_dict({name: torch.tensor(t) for name, t in tensors.items()})

    def explorer(self, least_odds: float) -> Explorer:
        """No move is left out, since a user's score of one move may depend on the others."""
        return self._explore

    def _explore(self, games: GameArray, rows: Array, seeds: Array) -> Decisions:
        inputs, actions = self.reader.read(games, rows), np.empty(len(rows), np.int64)
        log_probs, values = self._judge(inputs)
        pick_moves(games.states, rows, seeds, log_probs.copy(), 1.0, actions)
        choices = games.in_encoding(games.rules.encoding("moves"), rows, actions)
        return Decisions(inputs, choices, log_probs[np.arange(len(rows)), choices], values, actions)


def encoding_of(maker: Any, rules: Ruleset) -> Encoding:
    """The encoding that a user's network asks for, by default "moves"."""
    require(
        callable(maker) and not isinstance(maker, nn.Module),
        f"network must be the class of a torch module, not {quoted(maker)}",
    )
    with blamed_on(f"the network {name_of(maker)!r}"):
        return rules.encoding(getattr(getattr(maker, "func", maker), "encoding", "moves"))


def restored(maker: Any, reader: Reader, history: object, tensors: Tensors) -> UsersNetwork:
    """A user's network with the weights that it had, when it read this much of the `history`."""
    asked, name = encoding_of(maker, reader.rules).name, name_of(maker)
    learned = f"the network {name!r} does not fit these weights, which learned from"
    require(asked == reader.encoding.name, f"{learned} the encoding {reader.encoding.name!r}")
    with own_generator(0):
        network = UsersNetwork(maker, reader)
    require(network.history == history, f"{learned} a history of {quoted(history)}")
    network.adopt(tensors)
    return network


@contextmanager
def own_generator(seed: int, device: torch.device | str = "cpu") -> Iterator[None]:
    """Within this block torch draws from `seed`. Afterwards the caller's numbers go on."""
    device = torch.device(device)
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
        if others:
            torch.manual_seed(seed)
        torch.default_generator.manual_seed(seed)
        yield
