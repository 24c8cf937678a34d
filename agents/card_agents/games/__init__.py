"""What the agents know of each game: its bots, solver, search budgets and weights."""

import functools
import importlib
from pathlib import Path

from card_agents.knowledge import FOR_ANY_GAME, Knowledge
from card_envs.declaring.move_ratings import Rating
from card_envs.registry import Game, find_game


def knowledge_of(game: str) -> Knowledge:
    return _knowledge_of(find_game(game))


@functools.cache
def _knowledge_of(game: Game) -> Knowledge:
    """A user's game that takes a classic's name gets none of that one's."""
    if game.is_classic:
        module = importlib.import_module(f"{__name__}.classics.{game.name}")
        return Knowledge(
            {"greedy": Rating(game, module.greedy)},
            rollout_bot="greedy",
            weights=Path(__file__).with_name("classics") / "weights" / game.name,
            champions=[FOR_ANY_GAME],
            temperature=getattr(module, "TEMPERATURE", 0.0),
        )
    if game.carried or not Path(__file__).with_name(game.name).is_dir():
        return Knowledge()
    known: Knowledge = importlib.import_module(f"{__name__}.{game.name}.knowledge").KNOWLEDGE
    return known
