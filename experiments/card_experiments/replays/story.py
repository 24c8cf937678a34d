"""A replay as it is told: who sat in each seat, and a sentence for each move."""

from collections.abc import Sequence

import card_agents
from card_envs import Table
from card_envs.rendering.phrases import printable, with_symbols
from card_envs.seam import looks_of

DEFAULT_AGENT = "expert"  # plays any rules, and at once
_LONGEST_NAME = 40


def shipped_agent(name: str, game: str) -> str | None:
    """The agent that a file may have loaded: never a path, a module or settings."""
    cleaned = name.strip().lower()
    return cleaned if cleaned in card_agents.names(game) else None


def short_name(agent: str) -> str:
    """An agent's name that is safe to print, and short. Of a long path, the end says most."""
    name = printable(agent.strip()[-_LONGEST_NAME - 1 :]) or "unknown"
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def seat_names(agents: Sequence[str]) -> list[str]:
    """Each agent's name, with its seat if it has several."""
    names = [short_name(agent) for agent in agents]
    return [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def sentence(before: Table, move: str, after: Table, names: Sequence[str]) -> str:
    return with_symbols(
        looks_of(before).narration.narrate(before.position(), move, after.position(), names)
    )
