"""From whatever a user calls an agent to the agent."""

import importlib
import inspect
import os
import re
from pathlib import Path
from typing import Any

from card_agents.agent import Agent
from card_agents.ladder import make, makers
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import read_checkpoint
from card_agents.player import Player, PlayerAgent
from card_agents.policies import ModelAgent, PolicyAgent, RecurrentAgent, is_sb3_model
from card_envs import CardEnvsError
from card_envs.errors import quoted, unknown
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset

_ATTRIBUTE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def load(agent: Any, game: str, *, seed: int | None = 0, encoding: str = "cards") -> Agent:
    """An agent for `game`, from any of:

    - a name, with any settings after a colon: "greedy", "ismcts:simulations=2000";
    - the path of a checkpoint, or of the training folder that holds it;
    - a `Player`, as a class or an instance;
    - a function from a batch of observations and masks to actions, in `encoding`, or in the one
      that its own `encoding` attribute names; with an `initial_state`, it also takes and gives
      states;
    - a live, masked Stable-Baselines3 model;
    - "module:attribute", naming one of those objects;
    - an `Agent`, which is returned as it is.
    """
    game = find_game(game).name
    if isinstance(agent, str | os.PathLike):
        loaded = _from_text(os.fspath(agent).strip(), game, encoding)
    else:
        loaded = _from_object(
            agent, getattr(agent, "__name__", type(agent).__name__), game, encoding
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
    return "expert" if "expert" in makers(find_game(game).name) else "ismcts"


def _from_text(text: str, game: str, encoding: str) -> Agent:
    name, _, settings = text.partition(":")
    if name.strip().lower() in makers(game):
        return make(name.strip().lower(), game, settings)
    if _looks_like_a_path(text):
        checkpoint = read_checkpoint(Path(text).expanduser())
        return NetworkAgent(text, checkpoint.rules.game.name, (checkpoint,))
    if _ATTRIBUTE.fullmatch(text):
        agent = _from_object(_import(text), text, game, encoding)
        agent.module = agent.module or name
        return agent
    raise unknown(f"{find_game(game).title} agent", text, makers(game))


def _looks_like_a_path(text: str) -> bool:
    plausible = 0 < len(text) < 4096 and "\0" not in text
    named_so = "/" in text or os.sep in text or text.lower().endswith(".safetensors")
    return plausible and (named_so or os.path.exists(text))  # noqa: PTH110 (it never raises)


def _import(text: str) -> object:
    module, _, attribute = text.partition(":")
    try:
        found = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise CardEnvsError(f"cannot import agent {text!r}: {problem}") from error
    return found


def _from_object(agent: Any, name: str, game: str, encoding: str) -> Agent:
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, type) and issubclass(agent, Player):
        try:
            agent = agent()
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise CardEnvsError(f"cannot make the player {name!r}: {problem}") from error
    if isinstance(agent, Player):
        return PlayerAgent(str(getattr(agent, "name", name)), game, agent)
    if hasattr(agent, "choose") and (isinstance(agent, type) or not callable(agent)):
        raise CardEnvsError(f"{name!r} has a choose method, but must subclass card_agents.Player")
    if is_sb3_model(agent):
        return ModelAgent(name, game, agent)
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
