"""What a run needs to go on, as tensors: its network, optimiser, league and magnet."""

from typing import Any

import torch

from card_agents.networks.checkpoint import MAX_BYTES
from card_agents.networks.muon import Muon
from card_agents.networks.torch_networks import TorchNetwork
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_experiments.training.folder import MAX_STATE_BYTES
from card_experiments.training.matchmaking import League

ROOM_FOR_METADATA = 2**20


def check_size(network: TorchNetwork, frozen_copies: int) -> None:
    """Refuse now a network whose files could not be opened later."""
    size = sum(tensor.nbytes for tensor in network.tensors.values())
    copies = 3 + frozen_copies  # with Adam's two moments
    most = min(MAX_BYTES, MAX_STATE_BYTES // copies) - ROOM_FOR_METADATA
    require(
        size <= most,
        f"the network {network.name!r} takes {size / 2**20:,.0f} MiB, and a run can save at most "
        f"{most / 2**20:,.0f}",
    )


def state_of(model: Any, league: League | None, magnet: TorchNetwork | None) -> dict[str, Array]:
    groups = {"network": model.policy.network.frozen().tensors}
    if isinstance(model.policy.optimizer, Muon):  # one that a callback put there is its own
        for number, moments in model.policy.optimizer.state_dict()["state"].items():
            groups[f"moments{number}"] = {name: m.cpu().numpy() for name, m in moments.items()}
    if magnet:
        groups["magnet"] = magnet.frozen().tensors
    if league:
        groups["league"] = {"scores": league.scores}
        for number, agent in enumerate(league.snapshots):
            groups[f"snapshot{number}"] = agent.checkpoints[0].weights.tensors
    return {f"{group}/{n}": t for group, named in groups.items() for n, t in named.items()}


def restore(tensors: dict[str, Array], model: Any, league: League | None) -> TorchNetwork | None:
    """Load the model and the league from `state_of`'s tensors, and return any magnet."""
    groups: dict[str, dict[str, Array]] = {}
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor

    def numbered(kind: str) -> dict[int, dict[str, Array]]:
        found = {int(g.removeprefix(kind)): t for g, t in groups.items() if g.startswith(kind)}
        return dict(sorted(found.items()))

    network, optimizer = model.policy.network, model.policy.optimizer
    if league:
        for snapshot in numbered("snapshot").values():
            network.adopt(snapshot)
            league.admit(network.frozen())
        league.restore_scores(groups["league"]["scores"])
    magnet = network.copy() if "magnet" in groups else None
    if magnet:
        magnet.adopt(groups["magnet"])
    network.adopt(groups["network"])
    state = {
        number: {name: torch.tensor(tensor) for name, tensor in moments.items()}
        for number, moments in numbered("moments").items()
    }
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    return magnet
