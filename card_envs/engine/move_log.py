"""The actions that many games have seen since they began."""

import numpy as np

from card_envs.engine.state import Array

_FIRST_ROOM = 64


class MoveLog:
    """A row of action ids for each game, always with room for one more. Kernels write to it."""

    def __init__(self, games: int) -> None:
        self.actions = np.zeros((games, _FIRST_ROOM), np.int16)
        self.lengths = np.zeros(games, np.int64)

    def widen(self) -> None:
        self.actions = np.pad(self.actions, ((0, 0), (0, self.actions.shape[1] // 2)))

    def joined(self) -> Array:
        """All actions, game after game."""
        return np.concatenate([row[:n] for row, n in zip(self.actions, self.lengths, strict=True)])


NO_LOG = MoveLog(0)
