"""Survive! and Supply, as fast reinforcement-learning environments."""

from card_envs.adapters import registration as _registration
from card_envs.batch import Batch, Step
from card_envs.errors import CardEnvsError, IllegalMoveError
from card_envs.table import Table

__all__ = ["Batch", "CardEnvsError", "IllegalMoveError", "Step", "Table"]

_registration.register_environments()
