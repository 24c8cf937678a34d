"""Survive! and Supply, as fast reinforcement-learning environments."""

from card_envs import games as _games  # noqa: F401 (registers them)
from card_envs.batch import Batch, Step
from card_envs.errors import CardEnvsError, IllegalMoveError
from card_envs.table import Table

__all__ = ["Batch", "CardEnvsError", "IllegalMoveError", "Step", "Table"]
