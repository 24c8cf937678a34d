"""The agents that have names."""

import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from card_agents.agent import Agent
from card_agents.games import knowledge_of
from card_agents.networks.agent import NetworkAgent, shipped
from card_agents.scripted.bot import Bot
from card_agents.scripted.trivial import PICKS, TrivialAgent
from card_agents.search.champion import FOR_ANY_GAME, Champion
from card_agents.search.ismcts import MAX_SIMULATIONS, SearchAgent
from card_envs import CardEnvsError
from card_envs.errors import number, one_of, typed_whole_number
from card_envs.registry import find_game

Maker = Callable[..., Agent]  # (name, game, **settings)
Readers = Mapping[str, Callable[[str, str], Any]]  # by setting: (what it is called, text) -> value

_simulations = functools.partial(typed_whole_number, low=1, high=MAX_SIMULATIONS)

# For each agent that has settings besides `version`, how to read each from text.
SETTINGS: dict[str, Readers] = {
    "ismcts": {"simulations": _simulations, "rollouts": lambda what, text: text.lower()},
    "ppo": {"temperature": functools.partial(number, low=0, high=100)},
    "champion": {"simulations": _simulations, "network": lambda what, text: text},
}
CHECKPOINT_SETTINGS: Readers = {**SETTINGS["ppo"], "network": SETTINGS["champion"]["network"]}


@functools.cache
def makers(game: str) -> dict[str, list[Maker]]:
    """For each name, the maker of each version, from the first."""
    knowledge = knowledge_of(game)
    found: dict[str, list[Maker]] = {
        **{name: [functools.partial(TrivialAgent, pick=pick)] for name, pick in PICKS.items()},
        **{
            name: [functools.partial(Bot, styles=[style])]
            for name, style in knowledge.styles.items()
        },
        "expert": [functools.partial(Bot, styles=styles) for styles in knowledge.experts],
        "ismcts": [SearchAgent],
        "ppo": [],
        "champion": [],
    }
    for version, effort in enumerate(knowledge.champions, 1):
        assert knowledge.weights
        champion = functools.partial(Champion, effort=effort)
        found["ppo"].append(_with_weights(NetworkAgent, knowledge.weights, version))
        found["champion"].append(_with_weights(champion, knowledge.weights, version))
    return {name: versions for name, versions in found.items() if versions}


def _with_weights(maker: Maker, folder: Path, version: int) -> Maker:
    return lambda name, game, **settings: maker(name, game, shipped(folder, version), **settings)


def read_settings(owner: str, text: str, readers: Readers) -> dict[str, Any]:
    """Settings written as in "version=1,simulations=2000". A path may hold a comma."""
    values: dict[str, Any] = {}
    for assignment in filter(str.strip, re.split(r",(?=\s*\w*\s*(?:=|,|$))", text)):
        key, _, value = assignment.partition("=")
        if "=" in values.get("network", "") and key.strip().lower() in CHECKPOINT_SETTINGS:
            values["network"] += f",{assignment}"  # it goes on with the settings of that checkpoint
            continue
        key = one_of(f"{owner} setting", key, readers)
        values[key] = readers[key](f"{owner}'s {key}", value.strip())
    return values


def make(name: str, game: str, settings: str, load: Callable[[str], Agent]) -> Agent:
    """A named agent. `load` finds the network that a setting names."""
    efforts = knowledge_of(game).champions or [FOR_ANY_GAME]
    versions = len(efforts if name == "champion" else makers(game)[name])
    read_version = functools.partial(typed_whole_number, low=1, high=versions)
    values = read_settings(name, settings, {**SETTINGS.get(name, {}), "version": read_version})
    written = ",".join(f"{key}={value}" for key, value in values.items())
    title, version = f"{name}:{written}" if written else name, values.pop("version", versions)
    if "network" in values:
        network = load(values.pop("network"))
        if not isinstance(network, NetworkAgent):
            raise CardEnvsError(f"champion's network must be a checkpoint, not {network.name!r}")
        values["temperature"] = network.temperature
        agent: Agent = Champion(title, game, network.checkpoints, efforts[version - 1], **values)
    elif name in makers(game):
        agent = makers(game)[name][version - 1](title, game, **values)
    else:
        raise CardEnvsError(
            f"{find_game(game).title} has no shipped network: train one, and give "
            "champion:network=PATH"
        )
    agent.version = version
    return agent


def names(game: str) -> list[str]:
    """The names that `load` knows for a game."""
    return list(makers(find_game(game).name))
