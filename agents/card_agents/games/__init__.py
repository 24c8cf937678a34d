"""What the agents know of each game: its bots, solver, search budgets and weights."""

from card_agents.games.supply.kit import KIT as SUPPLY
from card_agents.games.survive.kit import KIT as SURVIVE
from card_agents.kit import Kit


def kit_for(game: str) -> Kit:
    return {"survive": SURVIVE, "supply": SUPPLY}.get(game, Kit())
