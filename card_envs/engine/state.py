"""Records: what every game's has, and how arrays of them are copied."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
States = NDArray[np.void]  # one record for each game
Record = Any  # one game's state in Python: a numpy record whose fields are attributes
Floats = NDArray[Any]  # a row of an observation or of a mask

GAME_OVER = -1  # `to_move` in a finished game


class Ints(Protocol):
    """An array inside a record."""

    def __getitem__(self, index: int | tuple[int, int]) -> int: ...
    def __setitem__(self, index: int | tuple[int, int], value: int) -> None: ...
    def __len__(self) -> int: ...


class GameState(Protocol):
    """The fields that every game has."""

    stream: int  # the game's own random numbers
    players: int
    to_move: int
    truncated: bool
    legal: Ints  # a bit for each action id that is legal now


def copy_states(states: States) -> States:
    """A copy by bytes: numpy's own goes field by field, far more slowly."""
    return states.view(np.uint8).copy().view(states.dtype)


def take_states(states: States, rows: Array) -> States:
    """A copy of the records in `rows`."""
    return _as_blobs(states).take(rows).view(states.dtype)


def put_states(states: States, rows: Array, source: States) -> None:
    _as_blobs(states)[rows] = _as_blobs(source)


def _as_blobs(states: States) -> States:
    return states.view(f"V{states.itemsize}")


def record(states: States, row: int) -> Record:
    """One game's state, with its fields as attributes. Writing to it writes to `states`."""
    return states.view(np.recarray)[row]
