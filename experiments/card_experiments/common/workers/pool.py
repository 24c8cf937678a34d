"""What the runner asks of a back end, and the parcel in which a function travels to it."""

import contextlib
import functools
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol

import cloudpickle

from card_envs import CardEnvsError

ATTEMPTS = 3  # a chunk is given up once it has been on this many workers that died


class WorkerDiedError(Exception):
    """One attempt's worker died. It has a message only if the reason is known."""


class WorkerLostError(CardEnvsError):
    """Every worker that took a chunk died."""

    def __init__(self, message: str = f"{ATTEMPTS} workers in a row died on the same work") -> None:
        super().__init__(message)


class Pool(Protocol):
    """Workers that all apply one function. One that dies is replaced, but its chunk is failed."""

    def size(self) -> int:
        """How many chunks it can work on at once, as of now."""

    def submit(self, chunk: Any) -> Future[Any]: ...

    def close(self) -> None:
        """Stop at once, whatever is still running."""


def pack(function: Callable[[Any], Any]) -> bytes:
    """The function with all that it holds, agents' weights included, so no disk is shared."""
    try:
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        raise CardEnvsError(
            f"this work cannot be sent to other processes ({type(error).__name__}: {error}). "
            "Use one worker"
        ) from error


def apply(parcel: bytes, chunk: Any) -> Any:
    """What a worker does. Its prints go to standard error, to keep them out of any JSON."""
    with contextlib.redirect_stdout(sys.stderr):
        return _unpack(parcel)(chunk)


@functools.lru_cache(maxsize=1)
def _unpack(parcel: bytes) -> Any:
    try:
        return pickle.loads(parcel)
    except Exception as error:
        raise CardEnvsError(
            f"a worker cannot load its work ({type(error).__name__}: {error}). It needs the same "
            "card-envs, and must be able to import the module of every agent of your own"
        ) from error
