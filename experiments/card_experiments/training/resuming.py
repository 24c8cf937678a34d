"""The state from which a run goes on. It is scratch: another version may refuse it."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import torch

from card_agents.networks.checkpoint import parse_tensors, write_tensors
from card_agents.networks.network import Weights
from card_envs import CardEnvsError
from card_envs.files import read_bytes
from card_experiments.training.session import History, Session

STATE_VERSION = 1
MAX_BYTES = 2**31 - 2


def save_state(session: Session, path: Path) -> None:
    groups: dict[str, Any] = {"network": session.policy.frozen().tensors}
    for parameter, moments in session.policy.optimizer.state_dict()["state"].items():
        groups[f"adam{parameter}"] = {name: m.cpu().numpy() for name, m in moments.items()}
    if session.league:
        groups["league"] = {"scores": session.league.scores}
        groups |= {f"snapshot{i}": s.tensors for i, s in enumerate(session.league.snapshots)}
    tensors = {f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()}
    about = {"resume_version": STATE_VERSION, "history": dataclasses.asdict(session.history)}
    write_tensors(path, tensors, about)


def restore_state(session: Session, path: Path) -> None:
    try:
        tensors, about = parse_tensors(read_bytes(path, min(path.stat().st_size, MAX_BYTES)))
        if about.get("resume_version") != STATE_VERSION:
            raise CardEnvsError("another version of card-envs wrote it")
        groups: dict[str, dict[str, Any]] = {}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = np.array(tensor)
        _restore(session, groups)
        session.history = History(**about["history"])
    except (CardEnvsError, KeyError, RuntimeError, TypeError) as error:
        raise CardEnvsError(f"cannot resume from {path}: {error}") from None


def _restore(session: Session, groups: dict[str, dict[str, Any]]) -> None:
    def numbered(prefix: str) -> dict[int, dict[str, Any]]:
        found = {int(g.removeprefix(prefix)): t for g, t in groups.items() if g.startswith(prefix)}
        return dict(sorted(found.items()))

    def to_torch(named: dict[str, Any]) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(tensor) for name, tensor in named.items()}

    session.policy.layers.load_state_dict(to_torch(groups["network"]))
    optimizer = session.policy.optimizer
    moments = {parameter: to_torch(named) for parameter, named in numbered("adam").items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    if session.league:
        encoding = session.plan.rules.encoding("moves")
        session.league.snapshots = [Weights(t, encoding) for t in numbered("snapshot").values()]
        session.league.scores = groups["league"]["scores"]
