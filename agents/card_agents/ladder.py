"""The agents that have names."""

import functools
import importlib
from collections.abc import Callable

from card_agents.agent import Agent
from card_agents.scripted.bot import Bot
from card_agents.scripted.trivial import PICKS, TrivialAgent
from card_envs.games import find_game

Maker = Callable[..., Agent]  # (name, game, **settings)


@functools.cache
def makers(game: str) -> dict[str, Maker]:
    styles = importlib.import_module(f"card_agents.{game}.styles").STYLES
    return {
        **dict.fromkeys(PICKS, TrivialAgent),
        **{name: functools.partial(Bot, styles=[style]) for name, style in styles.items()},
    }


def names(game: str) -> list[str]:
    """The names that `load` knows for a game."""
    return list(makers(find_game(game).name))
