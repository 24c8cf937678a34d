"""The moves that games have seen: as action ids for many games, and by name for one."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from card_envs.engine.state import Array

MAX_ACTIONS = 2**15 - 1  # a log holds ids in two bytes
_FIRST_ROOM = 64


class MoveLog:
    """A row of action ids for each game, always with room for one more. Kernels write to it."""

    def __init__(self, games: int) -> None:
        self.actions = np.zeros((games, _FIRST_ROOM), np.int16)
        self.lengths = np.zeros(games, np.int64)

    def add(self, rows: Array, actions: Array) -> None:
        self.actions[rows, self.lengths[rows]] = actions
        self.lengths[rows] += 1
        self.make_room()

    def make_room(self) -> None:
        """Widen the log if a row is full."""
        if self.lengths.max(initial=0) == self.actions.shape[1]:
            self.actions = np.pad(self.actions, ((0, 0), (0, self.actions.shape[1] // 2)))

    def joined(self) -> Array:
        """All actions, game after game."""
        return np.concatenate([row[:n] for row, n in zip(self.actions, self.lengths, strict=True)])


NO_LOG = MoveLog(0)


class History:
    """A game's moves, each as (seat, name). It never changes, so copies of a game share it.

    It is a linked list. If `hearer` is a seat, the other seats' secret moves have been masked.
    """

    __slots__ = ("_earlier", "_last", "hearer", "length")

    def __init__(
        self,
        earlier: "History | None" = None,
        last: tuple[int, str] = (0, ""),
        hearer: int | None = None,
    ) -> None:
        self._earlier, self._last, self.hearer = earlier, last, hearer
        self.length: int = 0 if earlier is None else earlier.length + 1

    def then(self, moves: Iterable[tuple[int, str]]) -> "History":
        history = self
        for move in moves:
            history = History(history, move, self.hearer)
        return history

    def moves(self, last: int | None = None) -> list[tuple[int, str]]:
        """All of them, or at most the `last` few."""
        moves: list[tuple[int, str]] = []
        history = self
        while history._earlier is not None and len(moves) != last:
            moves.append(history._last)
            history = history._earlier
        return moves[::-1]

    def heard_by(self, seat: int | None, secret_moves: Mapping[str, str]) -> "History":
        """A copy with the other seats' secret moves masked. None stands for an onlooker."""
        if not secret_moves:
            return self
        heard = ((n, m if n == seat else secret_moves.get(m, m)) for n, m in self.moves())
        return History(hearer=seat).then(heard)

    def continues(self, other: "History") -> bool:
        """Whether this is the very same game as the other, now or later."""
        history = self
        while history.length > other.length and history._earlier is not None:
            history = history._earlier
        return history is other

    def __reduce__(self) -> tuple[Any, ...]:
        """Flat, since pickle would recurse once for each move."""
        start = None, (0, ""), self.hearer
        return (History.then, (History(*start), self.moves())) if self.length else (History, start)
