"""The games that ship. Their folders are twins."""

from card_envs.games.supply import SUPPLY
from card_envs.games.survive import SURVIVE
from card_envs.registry import register

register(SURVIVE)
register(SUPPLY)
