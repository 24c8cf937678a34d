"""The agents that have names."""

import copy
import functools
import re
import warnings
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from card_agents.agent import Agent
from card_agents.games import knowledge_of
from card_agents.knowledge import FOR_ANY_GAME
from card_agents.networks.agent import NetworkAgent, shipped
from card_agents.networks.checkpoint import check_stored_game
from card_agents.scripted.bot import Bot
from card_agents.scripted.trivial import PICKS, TrivialAgent
from card_agents.search.champion import Champion
from card_agents.search.ismcts import MAX_SIMULATIONS, SearchAgent
from card_envs import CardEnvsError
from card_envs.declaring.move_ratings import Rating
from card_envs.declaring.workers import inherited_games
from card_envs.engine.reading import require
from card_envs.errors import number, one_of, typed_whole_number
from card_envs.registry import Game, find_game

Maker = Callable[..., Agent]  # (name, game, **settings)
Readers = Mapping[str, Callable[[str, str], Any]]  # by setting: (what it is called, text) -> value

_BEING_LOADED: ContextVar[tuple[str, ...]] = ContextVar("registered names", default=())
FOR_EVERY_GAME = (*PICKS, "ismcts", "champion")
_simulations = functools.partial(typed_whole_number, low=1, high=MAX_SIMULATIONS)

# For each agent that has settings besides `version`, how to read each from text.
SETTINGS: dict[str, Readers] = {
    "ismcts": {"simulations": _simulations, "rollouts": lambda what, text: text.lower()},
    "ppo": {"temperature": functools.partial(number, low=0, high=100)},
    "champion": {"simulations": _simulations, "network": lambda what, text: text},
}
CHECKPOINT_SETTINGS: Readers = {**SETTINGS["ppo"], "network": SETTINGS["champion"]["network"]}


def shipped_makers(game: str) -> dict[str, list[Maker]]:
    """For each name, the maker of each version, from the first."""
    knowledge = knowledge_of(game)
    found: dict[str, list[Maker]] = {
        **{name: [functools.partial(TrivialAgent, pick=pick)] for name, pick in PICKS.items()},
        **{
            name: [functools.partial(Bot, styles=style if isinstance(style, Rating) else [style])]
            for name, style in knowledge.styles.items()
        },
        "expert": [functools.partial(Bot, styles=styles) for styles in knowledge.experts],
        "ismcts": [SearchAgent],
        "ppo": [],
        "champion": [],
    }
    for version, effort in enumerate(knowledge.champions, 1):
        assert knowledge.weights
        network = functools.partial(NetworkAgent, temperature=knowledge.temperature)
        champion = functools.partial(Champion, effort=effort, temperature=knowledge.temperature)
        found["ppo"].append(_with_weights(network, knowledge.weights, version))
        found["champion"].append(_with_weights(champion, knowledge.weights, version))
    return {name: versions for name, versions in found.items() if versions}


def _with_weights(maker: Maker, folder: Path, version: int) -> Maker:
    return lambda name, game, **settings: maker(name, game, shipped(folder, version), **settings)


def registered(game: str) -> dict[str, Any]:
    """A parcel of each agent that a user has registered, here or in a process that started this."""
    if not (found := find_game(game)).carried:
        inherited_games(found.name)
    return found.agents


def names(game: str) -> list[str]:
    """The names that `load` knows for a game."""
    own = registered(game)
    return [*dict.fromkeys([*shipped_makers(game), *own, *["champion"] * ("ppo" in own)])]


def ready_names(game: str) -> list[str]:
    """`names`, less any registered checkpoint that is missing, or is for other rules."""
    paths = {name: parcel.path for name, parcel in registered(game).items() if parcel.path}
    return [n for n in names(game) if n not in paths or _is_ready(n, paths[n], find_game(game))]


def _is_ready(name: str, path: Path, game: Game) -> bool:
    if not path.exists():
        return False
    try:
        check_stored_game(path, game)
    except CardEnvsError as error:
        warnings.warn(f"{name} is left out until it is trained again: {error}", stacklevel=1)
        return False
    return True


def own_names(game: str) -> list[str]:
    """The names that not every game has, but for `champion`."""
    return [name for name in ready_names(game) if name not in FOR_EVERY_GAME]


def styles_of(game: str) -> list[str]:
    """The bots that each play in one simple way."""
    has_own = not knowledge_of(game).experts  # or a user's would change a league's and a study's
    own = own_names(game) if has_own else knowledge_of(game).styles
    return [name for name in own if name not in ("expert", "ppo")]


def beginner(game: str) -> str:
    """The name of the default opponent."""
    return _first_of(game, "greedy") or "random"


def best_bot(game: str) -> str:
    """The name of the strongest agent that is neither a search nor `ppo`."""
    return _first_of(game, "expert", "greedy") or "random"


def trained(game: str) -> str | None:
    """The name of the game's network, if it has one."""
    return _first_of(game, "ppo")


def _first_of(game: str, *wanted: str) -> str | None:
    return next(filter(ready_names(game).__contains__, wanted), None)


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


def make(name: str, game: str, settings: str, load: Callable[[Any], Agent]) -> Agent:
    """A named agent. `load` finds the network that a setting names, and what is registered."""
    makers, own = shipped_makers(game), registered(game)
    efforts = knowledge_of(game).champions or [FOR_ANY_GAME]
    versions = 1 if name in own else len(efforts if name == "champion" else makers[name])
    read_version = functools.partial(typed_whole_number, low=1, high=versions)
    readers = SETTINGS["ppo"] if name in own else SETTINGS.get(name, {})
    values = read_settings(name, settings, {**readers, "version": read_version})
    written = ",".join(f"{key}={value}" for key, value in values.items())
    title, version = f"{name}:{written}" if written else name, values.pop("version", versions)
    if name == "champion" and "ppo" in own:
        values.setdefault("network", "ppo")
    if name in own:
        agent = _registered_agent(name, own[name].opened(), load, **values)
    elif "network" in values:
        network = load(values.pop("network"))
        if not isinstance(network, NetworkAgent):
            raise CardEnvsError(f"champion's network must be a checkpoint, not {network.name!r}")
        values["temperature"] = network.temperature
        agent = Champion(title, game, network.checkpoints, efforts[version - 1], **values)
    elif name == "ismcts":
        agent = SearchAgent(title, game, **_with_guides(game, load, **values))
    elif name in makers:
        agent = makers[name][version - 1](title, game, **values)
    else:
        raise CardEnvsError(
            f"{find_game(game).title} has no shipped network: train one, and give "
            "champion:network=PATH"
        )
    agent.name, agent.version = title, version
    return agent


def _registered_agent(
    name: str, given: Any, load: Callable[[Any], Agent], temperature: float | None = None
) -> Agent:
    require(name not in _BEING_LOADED.get(), "it is registered as itself")
    before = _BEING_LOADED.set((*_BEING_LOADED.get(), name))
    try:
        agent = copy.copy(load(given))
    except CardEnvsError as error:
        raise CardEnvsError(f"the registered agent {name!r}: {error}") from None
    finally:
        _BEING_LOADED.reset(before)
    if temperature is not None:
        if type(agent) is not NetworkAgent:
            raise CardEnvsError(f"{name} is no network, so it has no temperature")
        agent.temperature = temperature
    agent.registered_from = given if isinstance(given, str) else None
    return agent


def _with_guides(
    game: str, load: Callable[[Any], Agent], rollouts: str | None = None, **settings: Any
) -> dict[str, Any]:
    """The search's settings, with the compiled bots that it takes for its guides."""
    knowledge, own = knowledge_of(game), registered(game)
    scripted = [*knowledge.styles, *["expert"] * bool(knowledge.experts)]
    bots = [name for name in scripted if name not in own]
    bots += [name for name, parcel in own.items() if isinstance(parcel.opened(), Bot)]
    best = next((name for name in ("expert", "greedy") if name in bots), "random")
    usual = knowledge.rollout_bot if knowledge.experts else best
    rollouts = one_of("rollout bot", rollouts or usual, [*bots, "random"])
    for role, name in (("ranker", rollouts if best == "random" else best), ("finisher", rollouts)):
        if name != "random":  # a later version would change this one's play
            settings[role] = load(f"{name}:version=1")
    return settings
