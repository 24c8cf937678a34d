"""A replay as it is told: who sat in each seat, and a sentence for each move."""

from collections.abc import Sequence

import card_agents
from card_envs import Table
from card_envs.registry import find_game
from card_envs.rendering.phrases import with_symbols
from card_envs.ruleset import Ruleset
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


def sentence(
    before: Table, move: str, after: Table, names: Sequence[str], hearer: int | None = None
) -> str:
    """A secret move is told whole only to its own seat."""
    heard = move if hearer == before.to_move else Ruleset.of(before.rules).game.heard(move)
    return with_symbols(
        looks_of(before).narration.narrate(
            before.position(), heard, after.position(), names, hearer
        )
    )


def label(table: Table, move: str) -> str:
    """A move as its button would have it."""
    return with_symbols(looks_of(table).narration.label(table.view(table.to_move or 0), move))


def ending(table: Table, names: Sequence[str]) -> str:
    """Why a finished game ended, and the scores."""
    returns = (f"{paid:+g} for {name}" for name, paid in zip(names, table.returns(), strict=True))
    told = looks_of(table).narration.ending(table.position(), names)
    paid = f"Returns: {', '.join(returns)}."
    is_due = not told or Ruleset.of(table.rules).outcome.payoff == "points"
    return " ".join(filter(None, [with_symbols(told), paid * is_due]))


def status(table: Table, names: Sequence[str]) -> str:
    return f"{viewpoint_of(table, 0, names).status}."
