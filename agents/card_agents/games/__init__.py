"""What the agents know of each game: its bots, solver, search budgets and weights."""

from card_agents.games.supply.knowledge import KNOWLEDGE as SUPPLY
from card_agents.games.survive.knowledge import KNOWLEDGE as SURVIVE
from card_agents.knowledge import Knowledge


def knowledge_of(game: str) -> Knowledge:
    return {"survive": SURVIVE, "supply": SUPPLY}.get(game, Knowledge())
