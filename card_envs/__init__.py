"""Survive!, Supply and your own card games, as fast reinforcement-learning environments."""

from card_envs import games as _games  # noqa: F401 (registers them)
from card_envs.batch import Batch, Step
from card_envs.checking import check_game
from card_envs.errors import CardEnvsError, IllegalMoveError
from card_envs.own_games import registration as _registration
from card_envs.own_games.game_files import load_game
from card_envs.own_games.registration import register_game
from card_envs.table import Table

__all__ = [
    "Batch", "CardEnvsError", "IllegalMoveError", "Step", "Table", "check_game", "load_game",
    "register_game",
]  # fmt: skip

_registration.register_installed_games()
