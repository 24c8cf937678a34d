"""A replay as it is told: who sat in each seat, and a sentence for each move."""

from collections.abc import Sequence

import card_agents
from card_envs import Table
from card_envs.registry import find_game
from card_envs.rendering.phrases import with_symbols
from card_envs.seam import looks_of, viewpoint_of
from card_experiments.common.shell import command_line


def shipped_agent(name: str, game: str) -> str | None:
    """The agent that a file may have loaded: never a path, a module or settings."""
    cleaned = name.strip().lower()
    return cleaned if cleaned in card_agents.names(game) else None


def command_for(game: str, command: object, *words: object) -> str:
    """A command on a saved game. A replay loads no code, so a user's game is named beside it."""
    source = find_game(game).argument
    return command_line("card-envs", command, *["--game", source] * (source != game), *words)


def sentence(before: Table, move: str, after: Table, names: Sequence[str]) -> str:
    return with_symbols(
        looks_of(before).narration.narrate(before.position(), move, after.position(), names)
    )


def label(table: Table, move: str) -> str:
    """A move as its button would have it."""
    return with_symbols(looks_of(table).narration.label(table.view(table.to_move or 0), move))


def ending(table: Table, names: Sequence[str]) -> str:
    """Why a finished game ended, and the scores."""
    returns = (f"{name} {paid:+g}" for name, paid in zip(names, table.returns(), strict=True))
    told = looks_of(table).narration.ending(table.view(0), names)
    return with_symbols(told) or f"Returns: {', '.join(returns)}."


def status(table: Table, names: Sequence[str]) -> str:
    return f"{viewpoint_of(table, 0, names).status}."
