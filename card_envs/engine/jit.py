"""The decorators that turn Python into compiled code.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable

from card_envs.engine.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_implementations: dict[Callable[..., Any], dict[Any, Callable[..., Any]]] = {}


def _name_by_content(record: Any) -> tuple[str, tuple[str]]:
    return "Record", (hashlib.sha256(record.name.encode()).hexdigest()[:16],)


# numba names record types by a per-process counter, so that code cached by one process for one
# game could be run by another process for the other game.
numba.types.Record.mangling_args = property(_name_by_content)


def kernel(function: F) -> F:
    """A function for compiled code to call."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def entry_point(function: F) -> F:
    """A kernel for Python to call, with plain arrays. It is cached, and releases the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = cache_folder(function.__module__.partition(".")[0])
    if folder is not None:
        # numba reads this setting once, here; the user's own functions keep theirs.
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_folder
    return cast(F, compiled)


def hook(declaration: F) -> F:
    """A kernel that a game may replace. The state in its first argument picks the game."""
    by_record = _implementations[declaration] = {}

    def choose(game: Any, *arguments: Any) -> Any:
        return by_record.get(game, declaration)

    overload(declaration, jit_options={"forceinline": True, **_OPTIONS}, strict=False)(choose)
    return declaration


def implements(declaration: Callable[..., Any], state: np.dtype[Any]) -> Callable[[F], F]:
    """Make a kernel the implementation of a hook for the game whose record is `state`."""

    def register(function: F) -> F:
        _implementations[declaration][numba.from_dtype(state)] = function
        return kernel(function)

    return register


def on_first_compilation(notify: Callable[[], None]) -> AbstractContextManager[Any]:
    """Within this block, call `notify` once if anything has to be compiled."""
    pending = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, compilation: Any) -> None:
            module = compilation.data["dispatcher"].py_func.__module__
            if pending and module.startswith("card_"):
                pending.pop()()

        def on_end(self, compilation: Any) -> None:
            """Nothing to say."""

    return cast(AbstractContextManager[Any], event.install_listener("numba:compile", Listener()))
