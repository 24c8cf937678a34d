"""Survive!, Supply and other card games, as fast reinforcement-learning environments."""

from card_envs import games as _games  # noqa: F401 (registers them)
from card_envs import registry as _registry
from card_envs.batch import Batch, Step
from card_envs.declaring import installed as _installed
from card_envs.declaring import workers as _workers
from card_envs.declaring.check import check_game
from card_envs.declaring.game_files import load_game
from card_envs.declaring.registration import register_classic as _register_classic
from card_envs.declaring.registration import register_game
from card_envs.errors import CardEnvsError, IllegalMoveError
from card_envs.table import Table

__version__ = "0.2.0"
__all__ = [
    "Batch", "CardEnvsError", "IllegalMoveError", "Step", "Table", "check_game", "load_game",
    "register_game",
]  # fmt: skip

_registry.PROVIDERS += [
    _workers.register_inherited,
    _installed.register_waiting_games,
    _register_classic,
]
for _name in _registry.CLASSICS:
    _registry.register_environments(_name)
_workers.register_inherited_environments()
_installed.register_installed_games()
