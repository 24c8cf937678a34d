"""A network as a MaskablePPO policy, and the buffer that suits it. Needs torch."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from card_agents.networks.inputs import Reader, sizes_of
from card_agents.networks.muon import Muon
from card_agents.networks.torch_networks import BuiltInNetwork, TorchNetwork, Unpadded, UsersNetwork
from card_envs import CardEnvsError
from card_envs.declaring.stored_definitions import check_definition
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW


class Sizes(NamedTuple):
    """Of a padded observation. They are not read from tensors, so that a policy can be traced."""

    whole: int
    summary: int  # in the "cards" encoding, the whole
    actions: int

    @classmethod
    def of(cls, observations: Any, summary: int, actions: Any) -> "Sizes":
        return cls(observations.shape[0], summary, int(actions.n))


def unpad(observations: Tensor, masks: Any, sizes: Sizes) -> Unpadded:
    size, summary_size, columns = sizes
    if not isinstance(masks, Tensor):
        masks = torch.as_tensor(np.asarray(masks), device=observations.device)
    owners, actions = masks.reshape(-1, columns).nonzero(as_tuple=True)
    moves = actions
    if summary_size < size:
        moves = torch.unflatten(observations[:, summary_size:], 1, (columns, -1))[owners, actions]
    summaries = observations[:, :summary_size].clone()
    return Unpadded(summaries, moves, owners, owners * columns + actions, columns)


def joined(parts: Sequence[Unpadded]) -> Unpadded:
    """Batches of equal size as one."""
    if len(parts) == 1:
        return parts[0]
    games, columns = len(parts[0].summaries), parts[0].columns
    return Unpadded(
        torch.cat([part.summaries for part in parts]),
        torch.cat([part.moves for part in parts]),
        torch.cat([part.owners + n * games for n, part in enumerate(parts)]),
        torch.cat([part.places + n * games * columns for n, part in enumerate(parts)]),
        columns,
    )


class MoveScoringPolicy(MaskableActorCriticPolicy):
    """The built-in network, or with `network` a user's. Its module is `layers`."""

    network: TorchNetwork

    def __init__(
        self,
        *args: Any,
        game: str,
        width: int,
        move_width: int,
        rules: Mapping[str, int] | None = None,
        encoding: str = "moves",
        value_unit: float = 1.0,
        network: Any = None,
        drawn: Sequence[str] = (),
        muon: float = 0.0,
        weight_decay: float = 0.0,
        definition: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self._architecture = {
            "game": game, "width": width, "move_width": move_width, "rules": rules,
            "encoding": encoding, "value_unit": value_unit, "network": network, "drawn": drawn,
            "muon": muon, "weight_decay": weight_decay, "definition": definition,
        }  # fmt: skip
        reader = Reader.for_network(Ruleset(game, rules), encoding, drawn)
        reads_options = reader.reads_options
        check_definition("the model", definition, reader.rules.game, reads_options=reads_options)
        if network is None:
            self.network = BuiltInNetwork(reader, width, move_width, value_unit)
        else:
            self.network = UsersNetwork(network, reader)
        self._options = reader.options(reader.rules.blank_states(1), ONLY_ROW).tolist()
        super().__init__(*args, **kwargs)
        summary = sizes_of(reader.encoding)[0]
        self._sizes = Sizes.of(self.observation_space, summary, self.action_space)

    def _build(self, lr_schedule: Schedule) -> None:
        self.layers = self.network.module
        scale, weight_decay = self._architecture["muon"], self._architecture["weight_decay"]
        self.optimizer = Muon(self.layers, lr_schedule(1), scale, weight_decay)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), **self._architecture}

    def _assess(self, observations: Any, masks: Any) -> tuple[Tensor, Tensor]:
        """The log-probability of every action, and the value of every position."""
        if self.network.history:
            raise CardEnvsError(
                f"the network {self.network.name!r} reads the history, which an observation lacks: "
                "use the model as an agent, and train it further with train(init=model)"
            )
        if isinstance(observations, Unpadded):
            batch = observations
        elif masks is None:
            raise CardEnvsError(
                "the move-scoring policy needs the masks: call predict(observation, "
                "action_masks=env.action_masks()), and evaluate with sb3_contrib's maskable tools"
            )
        else:
            batch = unpad(observations, masks, self._sizes)
        if self.network.reader.drawn:  # an environment plays by the run's own rules
            options = batch.summaries.new_tensor(self._options).expand(len(batch.summaries), -1)
            batch = batch._replace(summaries=torch.cat([batch.summaries, options], 1))
        log_probs, values = self.network(batch)
        return log_probs, values[:, None]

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
        """No masks are given here, but the rows that follow the legal moves are all zeros."""
        rows = obs[:, self._sizes.summary :].reshape(len(obs), self._sizes.actions, -1)
        masks = rows.any(2)
        masks[:, 0] = True
        return self._assess(obs, masks)[1]


class _NotKept:
    """Stands for an array that a buffer drops, so that nobody reads zeros in its place."""

    def __setitem__(self, *_: object) -> None:
        pass

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise CardEnvsError("this rollout buffer keeps no observations or masks")

    __getitem__ = __array__ = __len__ = reshape = _refuse
    shape = property(_refuse)


class UnpaddedBuffer(MaskableRolloutBuffer):
    """Keeps only the legal moves' rows, and makes minibatches of whole steps of all games.

    The games are independent, so a step is already a random sample, and nothing need be gathered.
    """

    def __init__(
        self, steps: int, observed: Any, actions: Any, *args: Any, summary_size: int, **kwargs: Any
    ) -> None:
        self._sizes = Sizes.of(observed, summary_size, actions)
        super().__init__(steps, spaces.Box(0, 1, (1,)), spaces.Discrete(1), *args, **kwargs)

    def reset(self) -> None:
        super().reset()
        self._steps: list[Unpadded] = []
        self.observations = self.action_masks = _NotKept()  # type: ignore[assignment]

    def add(self, *args: Any, action_masks: Array | None = None, **kwargs: Any) -> None:
        obs, *rest = args
        observations = torch.as_tensor(obs, device=self.device)
        self._steps.append(unpad(observations, action_masks, self._sizes))
        super().add(obs[:, :1], *rest, **kwargs)

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        if not self._steps:
            raise CardEnvsError("this rollout buffer holds no observations to make minibatches of")
        columns = self.actions, self.values, self.log_probs, self.advantages, self.returns
        order = torch.randperm(self.buffer_size).numpy()
        if self.buffer_size * self.n_envs == 1:
            order = order.repeat(2)  # PPO divides by a minibatch's deviation, which needs two
        steps_each = -(-max(batch_size or len(order) * self.n_envs, 2) // self.n_envs)
        for steps in np.array_split(order, max(len(order) // steps_each, 1)):
            tensors = [self.to_torch(np.concatenate(c[steps]), copy=False) for c in columns]
            fields: list[Any] = [joined([self._steps[s] for s in steps]), *tensors, None]
            yield MaskableRolloutBufferSamples(*fields)
