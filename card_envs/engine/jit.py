"""The decorators that turn Python into compiled code.

Most kernels allocate nothing, so they are compiled without reference counting.
"""

import functools
import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, registry
from numba.extending import overload, register_jitable

from card_envs.engine.cache import KernelCache, cache_folder
from card_envs.engine.numba_pipelines import EntryPointCompiler, KernelCompiler
from card_envs.engine.plain import in_python, record_of

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = {**_OPTIONS, "forceinline": True, "pipeline_class": KernelCompiler}
USERS_OPTIONS = {**_OPTIONS, "_nrt": True, "error_model": "python", "boundscheck": True}
_USERS_INLINED = {**INLINED, **USERS_OPTIONS}
_explainers: dict[np.dtype[Any], Callable[[], None]] = {}
_implementations: dict[Callable[..., Any], dict[Any, Callable[..., Any]]] = {}


def _name_by_content(record: Any) -> tuple[str, tuple[str]]:
    return "Record", (hashlib.sha256(record.name.encode()).hexdigest()[:16],)


# numba names record types by a per-process counter, so that code cached by one process for one
# game could be run by another process for the other game.
numba.types.Record.mangling_args = property(_name_by_content)


def kernel(function: F) -> F:
    """A function for compiled code to call."""
    return cast(F, register_jitable(**INLINED)(function))


def checked_kernel(function: F) -> F:
    """A kernel whose arrays come from a user's function, so that every index is checked."""
    return cast(F, register_jitable(**INLINED, boundscheck=True)(function))


def allocating_kernel(function: F) -> F:
    """A kernel that may make arrays, for a `subroutine` to call."""
    return cast(F, register_jitable(**INLINED | {"_nrt": True})(function))


def users_kernel(function: F) -> F:
    """A user's function is checked as Python would check it, and may make lists and arrays."""
    registry.cpu_target.target_context.refresh()  # its cached code may need any part of numba
    return cast(F, register_jitable(**_USERS_INLINED)(function))


def compiled_as(twin: Callable[..., Any]) -> Callable[[F], F]:
    """Let compiled code call `twin`, compiled as a user's, in the place of this function."""

    def attach(function: F) -> F:
        overload(function, jit_options=_USERS_INLINED, strict=False)(lambda *types: twin)
        return function

    return attach


def entry_point(function: F) -> F:
    """A kernel for Python to call, with plain arrays. It is cached, and releases the GIL."""
    if numba.config.DISABLE_JIT:
        return cast(F, in_python(function))
    compiled = numba.njit(nogil=True, pipeline_class=EntryPointCompiler, **_OPTIONS)(function)
    if (folder := cache_folder(function.__module__.partition(".")[0])) is not None:
        compiled._cache = KernelCache(folder, function)
    compile_for = compiled._compile_for_args

    def compile_or_explain(*arguments: Any) -> Any:
        try:
            with _without_garbage_collection():
                return compile_for(*arguments)
        except Exception:
            for array in arguments:
                if isinstance(array, np.ndarray) and array.dtype in _explainers:
                    _explainers[array.dtype]()
            raise

    compiled._compile_for_args = compile_or_explain
    return cast(F, compiled)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Compiling makes millions of objects that last, which Python would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def explain_refusals(state: np.dtype[Any], explain: Callable[[], None]) -> None:
    """When numba refuses a kernel over these states, `explain` may raise a clearer error."""
    _explainers[state] = explain


def compile_alone(function: Callable[..., Any], types: tuple[Any, ...]) -> Any:
    """The type that a user's function returns for arguments of these."""
    return numba.njit(types, **USERS_OPTIONS)(function).nopython_signatures[0].return_type


def hook(declaration: F, options: dict[str, Any] = INLINED) -> F:
    """A kernel that a game may replace. The state in its first argument picks the game."""
    by_record: dict[Any, Callable[..., Any]] = {}

    @functools.wraps(declaration)
    def call(game: Any, *arguments: Any) -> Any:
        return by_record.get(record_of(game).dtype, declaration)(game, *arguments)

    def choose(game: Any, *arguments: Any) -> Any:
        return by_record.get(game, declaration)

    overload(call, jit_options=options, strict=False)(choose)
    _implementations[call] = by_record
    return cast(F, call)


def large_hook(declaration: F) -> F:
    """A hook that is not forced inline, since a copy at every call would take long to compile."""
    return hook(declaration, {**INLINED, "forceinline": False})


def implements(declaration: Callable[..., Any], state: np.dtype[Any]) -> Callable[[F], F]:
    """Make a kernel the implementation of a hook for the game whose record is `state`."""

    def register(function: F) -> F:
        _implementations[declaration] |= dict.fromkeys((state, numba.from_dtype(state)), function)
        return kernel(function)

    return register


def exact_version(function: F, *examples: Any) -> F:
    """An entry point for arguments of the same types as these, without numba's dispatch."""
    if numba.config.DISABLE_JIT:
        return function
    return cast(F, cast(Any, function)._compile_for_args(*examples))


def timed_compilation(report: Callable[[float], None]) -> AbstractContextManager[Any]:
    """After this block, report the seconds that went on compiling, if any did."""
    return cast(AbstractContextManager[Any], event.install_timer("numba:compile", report))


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
