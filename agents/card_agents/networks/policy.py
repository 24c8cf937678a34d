"""The move-scoring network as a MaskablePPO policy, for the "moves" encoding. Needs torch."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from card_agents.networks.network import Weights, layer_shapes
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset

ILLEGAL = -1e8  # a logit that no softmax notices
_VALUE_TENSORS = "value.weight", "value.bias"


class Positions(NamedTuple):
    """Observations without their padding, which is most of them."""

    summaries: Tensor  # (games, summary features)
    moves: Tensor  # (legal moves of all games, move features)
    owners: Tensor  # the game of each move
    places: Tensor  # its index among (games * most_moves)
    most_moves: int


def unpad(observations: Tensor, masks: Array, summary_size: int) -> Positions:
    games, most_moves = masks.shape
    legal = np.flatnonzero(masks)
    places, owners = torch.as_tensor(
        np.stack([legal, legal // most_moves]), device=observations.device
    )
    width = (observations.shape[1] - summary_size) // most_moves
    # Every run of `width` numbers as a row, so that one gather fetches all the legal moves.
    runs = observations.reshape(-1).unfold(0, width, 1)
    moves = runs.index_select(0, places * width + (owners + 1) * summary_size)
    return Positions(observations[:games, :summary_size].clone(), moves, owners, places, most_moves)


def joined(parts: Sequence[Positions]) -> Positions:
    """Batches of equal size as one."""
    if len(parts) == 1:
        return parts[0]
    games, most_moves = len(parts[0].summaries), parts[0].most_moves
    return Positions(
        torch.cat([part.summaries for part in parts]),
        torch.cat([part.moves for part in parts]),
        torch.cat([part.owners + n * games for n, part in enumerate(parts)]),
        torch.cat([part.places + n * games * most_moves for n, part in enumerate(parts)]),
        most_moves,
    )


class MoveScoringPolicy(MaskableActorCriticPolicy):
    """One small network scores every legal move; see `card_agents.networks.network`."""

    def __init__(
        self,
        *args: Any,
        game: str,
        width: int,
        move_width: int,
        rules: Mapping[str, int] | None = None,
        encoding: str = "moves",
        value_unit: float = 1.0,
        **kwargs: Any,
    ) -> None:
        """The value layer counts in `value_unit`, so that it learns points at any scale."""
        self._architecture = {
            "game": game, "width": width, "move_width": move_width, "rules": rules,
            "encoding": encoding, "value_unit": value_unit,
        }  # fmt: skip
        self._encoding, self.value_unit = Ruleset(game, rules).encoding(encoding), value_unit
        self._shapes = layer_shapes(self._encoding, width, move_width)
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.layers = nn.ModuleDict()
        for name, (outputs, inputs) in self._shapes.items():
            self.layers[name] = nn.Linear(inputs, outputs)
            # Random values would reward whatever they favour, and self-play can get stuck there.
            gain = {"score": 0.01, "value": 0.01, "context": 0.3}.get(name, 2**0.5)
            self.init_weights(self.layers[name], gain)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), **self._architecture}

    def frozen(self) -> Weights:
        """A copy of the network as it is now, which plays without torch."""
        tensors = {name: value.cpu().numpy() for name, value in self.layers.state_dict().items()}
        tensors |= {name: tensors[name] * np.float32(self.value_unit) for name in _VALUE_TENSORS}
        return Weights(tensors, self._encoding)

    def adopt(self, weights: Weights) -> None:
        """Become a frozen network. Features and units that it lacks start with no influence."""
        for name, tensor in self.layers.state_dict().items():
            given = torch.tensor(weights.tensors[name])
            unit = self.value_unit if name in _VALUE_TENSORS else 1
            tensor[: len(given)].zero_()[..., : given.shape[-1]] = given / unit

    @torch.no_grad()
    def mean_inputs(self, positions: Positions) -> dict[str, Tensor]:
        """What each hidden layer reads, on average."""
        position = self._read(positions.summaries)
        inputs = {
            "summary1": positions.summaries,
            "summary2": self.layers["summary1"](positions.summaries).relu_(),
            "context": position,
            "move1": positions.moves,
            "move2": self._read_moves(positions, position),
        }
        return {layer: rows.mean(0) for layer, rows in inputs.items()}

    def _value(self, position: Tensor) -> Tensor:
        values: Tensor = self.layers["value"](position) * self.value_unit
        return values

    def _read(self, summaries: Tensor) -> Tensor:
        hidden = self.layers["summary1"](summaries).relu_()
        return torch.relu_(self.layers["summary2"](hidden))

    def _read_moves(self, positions: Positions, position: Tensor) -> Tensor:
        first: Any = self.layers["move1"]
        context: Tensor = self.layers["context"](position) + first.bias
        hidden = context.index_select(0, positions.owners)
        return hidden.addmm_(positions.moves, first.weight.T).relu_()

    def _assess(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        """The log-probability of every action, and the value of every position."""
        is_traced = torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        if isinstance(masks, Tensor) and (is_traced or torch.compiler.is_compiling()):
            return self._assess_padded(observations, masks)
        positions = (
            observations
            if isinstance(observations, Positions)
            else self._unpad(observations, masks)
        )
        layers, position = self.layers, self._read(positions.summaries)
        hidden = self._read_moves(positions, position)
        scores = layers["score"](layers["move2"](hidden).relu_()).squeeze(1)
        logits = scores.new_full((len(position) * positions.most_moves,), ILLEGAL)
        logits = logits.index_copy(0, positions.places, scores).view(len(position), -1)
        return logits.log_softmax(1), self._value(position)

    def _assess_padded(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The same, in shapes that no mask changes, as an exported graph needs."""
        layers, head = self.layers, self._encoding.head.size
        position = self._read(observations[:, :head])
        moves = observations[:, head:].reshape(-1, self._most_moves, self._encoding.block.size)
        hidden = (layers["move1"](moves) + layers["context"](position)[:, None]).relu()
        scores = layers["score"](layers["move2"](hidden).relu()).squeeze(2)
        return scores.masked_fill(masks == 0, ILLEGAL).log_softmax(1), self._value(position)

    @property
    def _most_moves(self) -> int:
        assert isinstance(self.action_space, spaces.Discrete)
        return int(self.action_space.n)

    def _unpad(self, observations: Tensor, masks: Any) -> Positions:
        if masks is None:
            raise CardEnvsError(
                "the move-scoring policy needs the masks: call predict(observation, "
                "action_masks=env.action_masks()), and evaluate with sb3_contrib's maskable tools"
            )
        masks = np.asarray(masks.cpu() if isinstance(masks, Tensor) else masks)
        return unpad(observations, masks.reshape(-1, self._most_moves), self._encoding.head.size)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs, action_masks)
        if deterministic:
            actions = log_probs.argmax(1)
        else:
            limits = log_probs.softmax(1).cumsum(1)
            # Strictly inside (0, total), so that no rounding can land on an illegal move.
            drawn = torch.rand_like(values).clamp_(1e-7, 1 - 1e-6) * limits[:, -1:]
            actions = (limits < drawn).sum(1)
        return actions, values, log_probs.gather(1, actions[:, None]).squeeze(1)

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs, action_masks)
        entropy = -(log_probs.softmax(1) * log_probs).sum(1)
        return values, log_probs.gather(1, actions[:, None]).squeeze(1), entropy

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self._assess(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> Tensor:
        return self._value(self._read(obs[:, : self._encoding.head.size]))


class UnpaddedBuffer(MaskableRolloutBuffer):
    """Keeps only the legal moves' rows, and makes minibatches of whole steps of all games.

    The games are independent, so a step is already a random sample, and nothing need be gathered.
    """

    def __init__(
        self, steps: int, observations: spaces.Box, *args: Any, summary_size: int, **kwargs: Any
    ) -> None:
        self._summary_size = summary_size
        super().__init__(steps, spaces.Box(0, 1, (1,)), *args, **kwargs)

    def reset(self) -> None:
        self._positions: list[Positions] = []
        super().reset()

    def add(self, *args: Any, action_masks: Array | None = None, **kwargs: Any) -> None:
        assert action_masks is not None
        obs, *rest = args
        observations = torch.as_tensor(obs, device=self.device)
        self._positions.append(unpad(observations, action_masks, self._summary_size))
        super().add(obs[:, :1], *rest, **kwargs)

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        columns = self.actions, self.values, self.log_probs, self.advantages, self.returns
        order = torch.randperm(self.buffer_size).numpy()
        if self.buffer_size * self.n_envs == 1:
            order = order.repeat(2)  # PPO divides by a minibatch's deviation, which needs two
        steps_each = -(-max(batch_size or len(order) * self.n_envs, 2) // self.n_envs)
        for steps in np.array_split(order, max(len(order) // steps_each, 1)):
            tensors = [self.to_torch(np.concatenate(c[steps]), copy=False) for c in columns]
            fields: list[Any] = [joined([self._positions[s] for s in steps]), *tensors, None]
            yield MaskableRolloutBufferSamples(*fields)
