"""From whatever a user calls an agent to the agent."""

import functools
import inspect
import os
import re
from pathlib import Path
from typing import Any

from card_agents.agent import Agent
from card_agents.ladder import (
    CHECKPOINT_SETTINGS,
    FOR_EVERY_GAME,
    best_bot,
    make,
    names,
    read_settings,
    shipped_makers,
)
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import NOT_A_USERS_NETWORK, Checkpoint, read_checkpoint
from card_agents.player import Player, PlayerAgent
from card_agents.policies import ModelAgent, PolicyAgent, RecurrentAgent, is_sb3_model
from card_agents.scripted.bot import Bot, is_rating
from card_agents.tabular import is_strategy_file, read_strategy
from card_agents.users_code import blamed_on, import_object
from card_envs import CardEnvsError
from card_envs.declaring.move_ratings import Rating
from card_envs.declaring.workers import Parcel, save_for_workers
from card_envs.engine.reading import require
from card_envs.errors import quoted, unknown
from card_envs.registry import NAME, find_game
from card_envs.ruleset import Ruleset
from card_envs.storage.files import user_path

_ATTRIBUTE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_SETTINGS_START = re.compile(r":(?=\s*\w+\s*=)")


def load(
    agent: Any, game: str, *, seed: int | None = 0, encoding: str = "cards", network: Any = None
) -> Agent:
    """An agent for `game`, from any of:

    - a name, with any settings after a colon: "greedy", "ismcts:simulations=2000";
    - the path of a checkpoint, or of the training folder that holds it, with any settings after
      a colon: "runs/mine:temperature=1". That of a user's own network also needs the network's
      class, as `network` or as the setting "network=module:Class";
    - the folder that `equilibrium` wrote;
    - a `Player`, as a class or an instance;
    - a function from a batch of observations and masks to actions, in `encoding`, or in the one
      that its own `encoding` attribute names; with an `initial_state`, it also takes and gives
      states;
    - a rating of moves, `rate(game, move, card)`, which is compiled as a game's functions are;
    - a live, masked Stable-Baselines3 model;
    - "module:attribute", naming one of those objects;
    - an `Agent`, which is returned as it is.
    """
    game = find_game(game).name
    if isinstance(agent, str | os.PathLike):
        loaded = _from_text(os.fspath(agent).strip(), game, encoding, network)
    else:
        loaded = _from_object(
            agent, getattr(agent, "__name__", type(agent).__name__), game, encoding
        )
    require(
        network is None or (isinstance(loaded, NetworkAgent) and loaded.is_custom),
        f"{loaded.name!r} {NOT_A_USERS_NETWORK}",
    )
    if loaded.game != game:
        raise CardEnvsError(f"agent {loaded.name!r} plays {loaded.game}, not {game}")
    if loaded is not agent:
        loaded.reseed(seed)
    return loaded


def load_for(agent: Any, rules: Ruleset, *, encoding: str = "cards") -> Agent:
    """An agent that has been checked against the rules, so that its `decide` may be called."""
    loaded = load(agent, rules.game.name, encoding=encoding)
    loaded.check(rules)
    return loaded


def default_agent(game: str) -> str:
    """Who plays when nobody is named: an agent that suits any rules, and moves at once."""
    return "expert" if best_bot(game) == "expert" else "ismcts"


def register_agent(game: str, name: str, agent: Any) -> None:
    """Give an agent a name in a game's ladder, until the game is registered again.

    It is anything that `load` takes. A name or a path is loaded when it is used.
    """
    found = find_game(game)
    require(
        isinstance(name, str) and NAME.fullmatch(name),
        f"an agent's name is a word of lower-case letters, digits and _, not {quoted(name)}",
    )
    taken = (
        *FOR_EVERY_GAME,
        "self",
        "league",
        "human",
        *([] if found.carried else shipped_makers(game)),
    )
    require(name not in taken, f"the name {name!r} is taken: choose another")
    if isinstance(agent, str | os.PathLike):
        text = os.fspath(agent).strip()
        typed, settings = split_settings(text)
        is_name = typed.partition(":")[0].lower() in (*names(game), "champion", name)
        is_path = not (is_name or _ATTRIBUTE.fullmatch(text))
        path = user_path(typed).absolute() if is_path else None
        found.agents[name] = Parcel(f"{path}{settings}" if path else text, (), path)
    else:
        source = getattr(inspect.getmodule(agent), "__file__", None)
        files = [*found.files, *filter(None, [source])]
        found.agents[name] = Parcel(load(agent, found.name), files)
    save_for_workers(found)


def split_settings(text: str) -> tuple[str, str]:
    """A checkpoint's path, and what follows it: "runs/mine" and ":temperature=1"."""
    found = None if _exists(text) else _SETTINGS_START.search(text)
    return (text[: found.start()], text[found.start() :]) if found else (text, "")


def files_of(*agents: object) -> list[object]:
    """What these agents are read from, which no output may replace."""
    files = list(agents)
    for text in (agent.strip() for agent in agents if isinstance(agent, str)):
        files.append(split_settings(text)[0])
        if inner := re.search(r"[:,]\s*network\s*=(.*?)(,\s*\w+\s*=|$)", text, re.IGNORECASE):
            files += files_of(inner[1])
    return files


def _from_text(text: str, game: str, encoding: str, network: Any) -> Agent:
    name, _, settings = text.partition(":")
    cleaned = name.strip().lower()
    if cleaned in names(game) or (cleaned == "champion" and not _exists(text)):
        return make(cleaned, game, settings, functools.partial(load, game=game, network=network))
    path, settings = split_settings(text)
    require(
        "*" not in path or _exists(path.strip()),
        f"{quoted(path, 200)} is a pattern, and only one agent is taken here: name one run",
    )
    if _looks_like_a_path(path):
        if is_strategy_file(path.strip()):
            require(not settings, f"{path} is a table of moves, and takes no settings")
            return read_strategy(Path(path.strip()), text)
        values = read_settings("checkpoint", settings[1:], CHECKPOINT_SETTINGS)
        checkpoint = read_checkpoint(Path(path.strip()), values.pop("network", network))
        return NetworkAgent(text, checkpoint.rules.game.name, (checkpoint,), **values)
    if _ATTRIBUTE.fullmatch(text):
        agent = _from_object(import_object("agent", text), text, game, encoding)
        agent.module = agent.module or name
        return agent
    raise unknown(f"{find_game(game).title} agent", path, names(game))


def _looks_like_a_path(text: str) -> bool:
    plausible = 0 < len(text) < 4096 and "\0" not in text
    named_so = "/" in text or os.sep in text or text.lower().endswith(".safetensors")
    return plausible and (named_so or _exists(text))


def _exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (these never raise)


def _from_object(agent: Any, name: str, game: str, encoding: str) -> Agent:
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, type) and issubclass(agent, Player):
        with blamed_on(f"cannot make the player {name!r}: it"):
            agent = agent()
    if isinstance(agent, Player):
        return PlayerAgent(str(getattr(agent, "name", name)), game, agent)
    if hasattr(agent, "choose") and (isinstance(agent, type) or not callable(agent)):
        raise CardEnvsError(f"{name!r} has a choose method, but must subclass card_agents.Player")
    if is_sb3_model(agent):
        live = Checkpoint.of_model(agent)
        if live and (live.weights.history or live.drawn):  # an observation lacks these
            return NetworkAgent(name, live.rules.game.name, (live,))
        return ModelAgent(name, game, agent)
    if is_rating(agent):
        return Bot(name, game, Rating(find_game(game), agent))
    if callable(agent):
        kind = RecurrentAgent if _is_recurrent(agent) else PolicyAgent
        return kind(name, game, agent, getattr(agent, "encoding", encoding))
    raise CardEnvsError(
        f"{quoted(agent)} is not an agent: give a name, a checkpoint's path, a Player, a masked "
        "Stable-Baselines3 model, or a function from observations and masks to actions"
    )


def _is_recurrent(policy: Any) -> bool:
    if not hasattr(policy, "initial_state") or callable(policy.initial_state):
        return False
    try:
        inspect.signature(getattr(policy, "forward", policy)).bind(
            "observations", "masks", "states"
        )
    except TypeError:
        return False
    return True
