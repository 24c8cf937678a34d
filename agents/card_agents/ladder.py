"""The agents that have names."""

import functools
from collections.abc import Callable

from card_agents.agent import Agent
from card_agents.networks.agent import NetworkAgent
from card_agents.scripted.bot import Bot
from card_agents.scripted.catalogue import bot_styles
from card_agents.scripted.trivial import PICKS, TrivialAgent
from card_agents.search.champion import Champion
from card_agents.search.ismcts import MAX_SIMULATIONS, SearchAgent
from card_envs.errors import number, one_of, typed_whole_number
from card_envs.registry import find_game

Maker = Callable[..., Agent]  # (name, game, **settings)

_simulations = functools.partial(typed_whole_number, low=1, high=MAX_SIMULATIONS)

# For each agent that has settings, how to read each from text.
SETTINGS: dict[str, dict[str, Callable[[str, str], object]]] = {
    "ismcts": {"simulations": _simulations, "rollouts": lambda what, text: text.lower()},
    "ppo": {"temperature": functools.partial(number, low=0, high=100)},
    "champion": {"simulations": _simulations},
}


@functools.cache
def makers(game: str) -> dict[str, Maker]:
    return {
        **dict.fromkeys(PICKS, TrivialAgent),
        **{name: functools.partial(Bot, styles=s) for name, s in bot_styles(game).items()},
        "ismcts": SearchAgent,
        "ppo": NetworkAgent,
        "champion": Champion,
    }


def make(name: str, game: str, settings: str) -> Agent:
    """A named agent, with settings written as in "simulations=2000,rollouts=random"."""
    declared = SETTINGS.get(name, {})
    values = {}
    for assignment in filter(str.strip, settings.split(",")):
        key, _, value = assignment.partition("=")
        key = one_of(f"{name} setting", key, declared)
        values[key] = declared[key](f"{name}'s {key}", value.strip())
    written = ",".join(f"{key}={value}" for key, value in values.items())
    return makers(game)[name](f"{name}:{written}" if values else name, game, **values)


def names(game: str) -> list[str]:
    """The names that `load` knows for a game."""
    return list(makers(find_game(game).name))
