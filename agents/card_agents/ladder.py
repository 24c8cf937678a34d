"""The agents that have names."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from card_agents.agent import Agent
from card_agents.games import knowledge_of
from card_agents.networks.agent import NetworkAgent, shipped
from card_agents.scripted.bot import Bot
from card_agents.scripted.trivial import PICKS, TrivialAgent
from card_agents.search.champion import Champion
from card_agents.search.ismcts import MAX_SIMULATIONS, SearchAgent
from card_envs.errors import number, one_of, typed_whole_number
from card_envs.registry import find_game

Maker = Callable[..., Agent]  # (name, game, **settings)

_simulations = functools.partial(typed_whole_number, low=1, high=MAX_SIMULATIONS)

# For each agent that has settings besides `version`, how to read each from text.
SETTINGS: dict[str, dict[str, Callable[[str, str], object]]] = {
    "ismcts": {"simulations": _simulations, "rollouts": lambda what, text: text.lower()},
    "ppo": {"temperature": functools.partial(number, low=0, high=100)},
    "champion": {"simulations": _simulations},
}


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


def make(name: str, game: str, settings: str) -> Agent:
    """A named agent, with settings written as in "version=1,simulations=2000"."""
    versions = makers(game)[name]
    read_version = functools.partial(typed_whole_number, low=1, high=len(versions))
    declared: dict[str, Any] = {**SETTINGS.get(name, {}), "version": read_version}
    values = {}
    for assignment in filter(str.strip, settings.split(",")):
        key, _, value = assignment.partition("=")
        key = one_of(f"{name} setting", key, declared)
        values[key] = declared[key](f"{name}'s {key}", value.strip())
    written = ",".join(f"{key}={value}" for key, value in values.items())
    version: int = values.pop("version", len(versions))
    agent = versions[version - 1](f"{name}:{written}" if written else name, game, **values)
    agent.version = version
    return agent


def names(game: str) -> list[str]:
    """The names that `load` knows for a game."""
    return list(makers(find_game(game).name))
