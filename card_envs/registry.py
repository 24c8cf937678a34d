"""The registry of games."""

from card_envs.engine.game import Game
from card_envs.errors import one_of
from card_envs.games.supply import SUPPLY
from card_envs.games.survive import SURVIVE

GAMES = {game.name: game for game in (SURVIVE, SUPPLY)}


def find_game(name: object) -> Game:
    """The game with this name or title."""
    return GAMES[one_of("game", name.strip().rstrip("!") if isinstance(name, str) else name, GAMES)]
