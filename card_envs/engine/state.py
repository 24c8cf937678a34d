"""A game's state is declared once, as a Protocol: mypy reads it, and its dtype comes from it."""

from typing import Annotated, Any, Protocol, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
States = NDArray[np.void]  # one record for each game
Record = Any  # one game's state in Python: a numpy record whose fields are attributes
Floats = NDArray[Any]  # a row of an observation or of a mask

Flag = Annotated[bool, np.bool_]
Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int64 = Annotated[int, np.int64]
CardSet = Int64  # bit n stands for card n; signed, as uint64 mixed with a literal becomes a float

GAME_OVER = -1  # `to_move` in a finished game


class Ints(Protocol):
    """An array inside a record. Annotate it with a dtype and a shape."""

    def __getitem__(self, index: int | tuple[int, int]) -> int: ...
    def __setitem__(self, index: int | tuple[int, int], value: int) -> None: ...
    def __len__(self) -> int: ...


class State(Protocol):
    """The fields that every game has."""

    stream: Int64  # the game's own random numbers
    players: Int8
    to_move: Int8
    truncated: Flag
    legal: Ints  # for each verb, the cards that it may be used with now


def state_dtype(state: type) -> np.dtype[np.void]:
    """The numpy record for a State protocol, widest fields first so that none is padded."""
    fields = [
        (name, *get_args(hint)[1:])
        for name, hint in get_type_hints(state, include_extras=True).items()
    ]
    fields.sort(key=lambda field: -np.dtype(field[1]).itemsize)
    return np.dtype(fields, align=True)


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
