"""Kernels in plain Python, for a debugger and for `check_game`.

numpy would hand them narrow integers that overflow, so they get stand-ins which give Python's.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np


class PlainArray(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        if isinstance(item, np.void):
            return PlainRecord(np.asarray(self)[index, np.newaxis])
        return item.item() if isinstance(item, np.integer | np.bool_) else item

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(value, PlainRecord):
            value = value._record[0]
        elif isinstance(value, int) and self.dtype.kind == "i":
            value = np.uint64(value % 2**64).astype(self.dtype)  # compiled code wraps round
        super().__setitem__(index, value)


class PlainRecord:
    """One game's state."""

    _record: np.ndarray[Any, Any]  # an array of one

    def __init__(self, record: np.ndarray[Any, Any]) -> None:
        vars(self)["_record"] = record

    def __getattr__(self, name: str) -> Any:
        return self._field(name)[0]

    def __setattr__(self, name: str, value: Any) -> None:
        self._field(name)[0] = value

    def _field(self, name: str) -> PlainArray:
        if name not in (self._record.dtype.names or ()):
            raise AttributeError(f"the state has no field {name!r}")
        return self._record[name].view(PlainArray)

    def __repr__(self) -> str:
        names = self._record.dtype.names or ()
        shown = (f"{n}={self._record[n][0].tolist()}" for n in names if not n.startswith("_"))
        return f"State({', '.join(shown)})"


def record_of(game: PlainRecord) -> np.ndarray[Any, Any]:
    return game._record


def in_python(function: Callable[..., Any]) -> Callable[..., Any]:
    """An entry point that is not compiled, whether or not the one given is."""
    source = getattr(function, "py_func", function)

    @functools.wraps(source)
    def call(*arguments: Any) -> Any:
        with np.errstate(over="ignore"):
            return source(*map(_plain, arguments))

    return call


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind != "f":
        return value.view(PlainArray)
    if isinstance(value, np.integer):
        return int(value)
    return tuple(map(_plain, value)) if type(value) is tuple else value
