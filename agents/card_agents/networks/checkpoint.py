"""Checkpoints: a network's tensors in a safetensors file, with what it was trained for."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError

from card_agents.networks.network import Weights
from card_envs import CardEnvsError
from card_envs.errors import quoted
from card_envs.files import PathLike, read_bytes, write_file
from card_envs.ruleset import Ruleset

FORMAT_VERSION = 1
FILE_NAME = "agent.safetensors"
MAX_BYTES = 64 * 2**20
_METADATA_KEY = "card_envs"


@dataclass(frozen=True)
class Checkpoint:
    rules: Ruleset
    weights: Weights
    training: dict[str, Any]
    sha256: str | None = None  # of the file that it was read from

    def save(self, path: PathLike) -> None:
        encoding = self.rules.encoding("moves")
        about = {
            "version": FORMAT_VERSION,
            "game": self.rules.game.name,
            "rules": dict(self.rules),
            "encoding": encoding.name,
            "encoding_version": encoding.version,
            "training": self.training,
        }
        write_tensors(path, self.weights.tensors, about)


def write_tensors(path: PathLike, tensors: dict[str, Any], about: dict[str, Any]) -> None:
    write_file(path, safetensors.numpy.save(tensors, {_METADATA_KEY: json.dumps(about)}))


def parse_tensors(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tensors and the metadata that `write_tensors` wrote."""
    if data.startswith(b"PK"):
        raise CardEnvsError(
            "it is a zip file, and opening an SB3 model would run code from it. If you trust it, "
            "open it with MaskablePPO.load and pass the model"
        )
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise CardEnvsError(f"it is cut short, or not a safetensors file ({error})") from None
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    try:
        return tensors, dict(json.loads(header["__metadata__"][_METADATA_KEY]))
    except (KeyError, TypeError, ValueError, RecursionError):
        raise CardEnvsError("it is a safetensors file, but card-envs did not write it") from None


def read_checkpoint(path: PathLike) -> Checkpoint:
    """The checkpoint in a file, or in a training folder."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    data = read_bytes(file, MAX_BYTES)
    try:
        tensors, about = parse_tensors(data)
        if about.get("version") != FORMAT_VERSION:
            raise CardEnvsError(
                f"it has format version {quoted(about.get('version'))}, and this release of "
                f"card-envs reads version {FORMAT_VERSION}"
            )
        rules = Ruleset(about.get("game", ""), about.get("rules"))
        encoding = rules.encoding("moves")
        found = about.get("encoding"), about.get("encoding_version")
        if found != (encoding.name, encoding.version):
            raise CardEnvsError(
                f"it reads the encoding {quoted(found[0])} version {quoted(found[1])}, and "
                f"{rules.game.title} offers networks {encoding.name!r} version {encoding.version}"
            )
        weights = Weights(tensors, encoding)
    except CardEnvsError as error:
        raise CardEnvsError(f"cannot load the agent {file}: {error}") from None
    return Checkpoint(rules, weights, about.get("training", {}), hashlib.sha256(data).hexdigest())
