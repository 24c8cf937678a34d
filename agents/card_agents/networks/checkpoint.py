"""Checkpoints: a network's tensors in a safetensors file, with what it was trained for."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError

from card_agents.networks.inputs import Reader
from card_agents.networks.network import Network, Tensors, Weights
from card_agents.users_code import import_object, name_of
from card_envs import CardEnvsError
from card_envs.declaring.stored_definitions import has_other_code, other_code
from card_envs.engine.reading import require
from card_envs.errors import one_of, quoted
from card_envs.registry import Game, find_game
from card_envs.ruleset import Ruleset
from card_envs.storage import checksums
from card_envs.storage.files import PathLike, read_bytes, reading, write_file

FORMAT_VERSION = 3
FILE_NAME = "agent.safetensors"
MAX_BYTES = 64 * 2**20
_METADATA_KEY = "card_envs"
NOT_A_USERS_NETWORK = "has no weights of a network of your own, so network= cannot go with it"

Ranges = dict[str, tuple[int, int]]  # options that were drawn afresh for each game: lowest, highest


@dataclass(frozen=True)
class Checkpoint:
    rules: Ruleset
    weights: Network
    training: dict[str, Any]
    drawn: Ranges = field(default_factory=dict)
    values_are_returns: bool = True  # not if it learned from other rewards, or a discount
    sha256: str | None = None  # of the file that it was read from

    @classmethod
    def of_model(cls, model: Any) -> "Checkpoint | None":
        """A live view of a model that `train` returned, or of its policy. None for any other."""
        network: Any = getattr(getattr(model, "policy", model), "network", None)
        if not isinstance(reader := getattr(network, "reader", None), Reader):
            return None
        drawn = read_ranges(reader.drawn, reader.rules)
        return cls(reader.rules, network, {}, drawn, values_are_returns=False)

    @property
    def maker(self) -> Any:
        """The class of a user's network, or None for the built-in one."""
        return getattr(self.weights, "maker", None)

    @property
    def scope(self) -> str:
        """The rules that it was trained for, in words."""
        ranges = ", ".join(f"{name}={low}..{high}" for name, (low, high) in self.drawn.items())
        return f"{self.rules} with {ranges}" if ranges else str(self.rules)

    def distance(self, rules: Ruleset) -> int:
        """How many options have a value that it never met."""
        met = {name: (value, value) for name, value in self.rules.items()} | self.drawn
        return sum(n in rules and not low <= rules[n] <= high for n, (low, high) in met.items())

    def check_game(self, what: str, game: Game) -> None:
        if game is not self.rules.game:
            Reader.for_network(self.rules, self.weights.encoding.key, self.drawn).check_game(
                what, game
            )

    def save(self, path: PathLike) -> None:
        write_file(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        encoding = self.weights.encoding
        users = self.maker and {"name": name_of(self.maker), "history": self.weights.history}
        about = {
            "version": FORMAT_VERSION,
            "game": self.rules.game.name,
            "rules": dict(self.rules),
            "definition": self.rules.game.definition,
            "draw": self.drawn,
            "encoding": encoding.name,
            "encoding_version": encoding.version,
            "network": users,
            "values_are_returns": self.values_are_returns,
            "training": self.training,
        }
        return pack_tensors(dict(self.weights.tensors), about)


def pack_tensors(tensors: dict[str, Any], about: dict[str, Any]) -> bytes:
    metadata = {_METADATA_KEY: json.dumps({"checksum": checksums.BLANK, **about})}
    return checksums.sealed(safetensors.numpy.save(tensors, metadata))


def parse_tensors(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tensors and the metadata that `pack_tensors` packed."""
    if data.startswith(b"PK"):
        raise CardEnvsError(
            "it is a zip file, and opening an SB3 model would run code from it. If you trust it, "
            "open it with MaskablePPO.load and pass the model"
        )
    checksums.verify(data)
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise CardEnvsError(f"it is cut short, or not a safetensors file ({error})") from None
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    try:
        about = dict(json.loads(header["__metadata__"][_METADATA_KEY]))
    except (KeyError, TypeError, ValueError, RecursionError):
        raise CardEnvsError("it is a safetensors file, but card-envs did not write it") from None
    about.pop("checksum", None)
    return tensors, about


def file_of(path: PathLike) -> Path:
    with reading(path) as given:
        return given / FILE_NAME if given.is_dir() else given


def check_stored_game(path: PathLike, game: Game) -> None:
    """Refuse a checkpoint or a strategy that was stored for another definition of the game."""
    about = parse_tensors(read_bytes(file_of(path), MAX_BYTES))[1]
    has_other_code(about.get("definition"), game, reads_options=_reads_options(about))
    Ruleset(game, about.get("rules"))


def _reads_options(about: Mapping[str, Any]) -> bool:
    if about.get("encoding") == "cards":
        return bool(about.get("draw"))
    return bool(about.get("encoding_version", 1) != 1)  # a strategy has no encoding


def read_checkpoint(path: PathLike, network: Any = None) -> Checkpoint:
    """The checkpoint in a file, or in a training folder.

    That of a user's network needs its class as `network`, or the class's "module:attribute".
    """
    file = file_of(path)
    data = read_bytes(file, MAX_BYTES)
    try:
        tensors, about = parse_tensors(data)
        require("strategy_version" not in about, "it is a table of moves, and has no network")
        if about.get("version") not in range(1, FORMAT_VERSION + 1):
            raise CardEnvsError(
                f"it has format version {quoted(about.get('version'))}, and this release of "
                f"card-envs reads versions 1 to {FORMAT_VERSION}"
            )
        game = find_game(about.get("game", ""))
        found = about.get("encoding"), about.get("encoding_version")
        if has_other_code(about.get("definition"), game, reads_options=_reads_options(about)):
            warnings.warn(f"{file}: {other_code(game)}", stacklevel=1)
        rules = Ruleset(game, about.get("rules"))
        users, drawn = about.get("network"), read_ranges(about.get("draw", {}), rules)
        offered = [e for e in rules.encodings.values() if e.by_index or users]
        if not (matching := [e for e in offered if found == (e.name, e.version)]):
            versions = " or ".join(str(e.version) for e in offered if e.by_index)
            raise CardEnvsError(
                f"it reads the encoding {quoted(found[0])} version {quoted(found[1])}, and "
                f"{rules.game.title} offers networks 'moves' version {versions}"
            )
        if users:
            reader = Reader.for_network(rules, matching[0].key, drawn)
            weights = _users_network(tensors, users, network, reader, path)
        else:
            require(network is None, f"it {NOT_A_USERS_NETWORK}")
            weights = Weights(tensors, matching[0])
    except CardEnvsError as error:
        raise CardEnvsError(f"cannot load the agent {file}: {error}") from None
    digest, are_returns = hashlib.sha256(data).hexdigest(), about.get("values_are_returns", True)
    return Checkpoint(rules, weights, about.get("training", {}), drawn, bool(are_returns), digest)


def _users_network(
    tensors: Tensors, stored: Any, network: Any, reader: Reader, path: PathLike
) -> Network:
    require(isinstance(stored, dict), "its description of the network is damaged")
    if network is None:
        name = str(stored.get("name"))
        hint = quoted(f"{path}:network={name if ':' in name else f'MODULE:{name}'}", 300)
        raise CardEnvsError(
            f"it holds the weights of the network {quoted(name)}, and loading imports only what "
            f"you name: give {hint}, or pass the class as network="
        )
    maker = import_object("network", network) if isinstance(network, str) else network
    from card_agents.networks.torch_networks import restored  # the others need no torch

    return restored(maker, reader, stored.get("history"), tensors)


def read_ranges(given: object, rules: Ruleset) -> Ranges:
    """From "all", options' names, or a mapping of names to "A..B", [A, B] or "" for any value."""
    options = {option.name: option for option in rules.game.options}
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list | tuple):
        given = dict.fromkeys(map(str, given))
    if not isinstance(given, Mapping):
        raise CardEnvsError(f"draw must name options, or map them to ranges, not {quoted(given)}")
    widest = {name: (option.low, option.high) for name, option in options.items()}
    everything: Ranges = {}
    ranges: Ranges = {}
    for typed, limits in given.items():
        name = one_of(f"{rules.game.title} option", typed, [*options, "all"])
        require(name not in ranges, f"draw names {name!r} twice")
        if name == "all":
            require(limits in (None, ""), "draw takes no range for all")
            everything = widest
        elif limits in (None, ""):
            ranges[name] = widest[name]
        else:
            ends = limits.split("..") if isinstance(limits, str) else limits
            is_pair = isinstance(ends, list | tuple) and len(ends) == 2
            require(is_pair, f"the range of {name} must be A..B, not {quoted(limits)}")
            low, high = (int(options[name].read(end, rules.game.title)) for end in ends)
            require(low <= high, f"the range of {name} must be from low to high")
            ranges[name] = low, high
    return everything | ranges
