"""Compiled code that all games share. Callers jump to it, where a kernel is copied into each."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import cgutils, registry
from numba.extending import intrinsic

from card_envs.engine.jit import compiled_as, entry_point

F = TypeVar("F", bound=Callable[..., Any])


def subroutine(*types: Any) -> Callable[[F], F]:
    """A kernel for arguments of these types, which is compiled once.

    It cannot take a game's record, so an edit to a game leaves its cached code good.
    """

    def attach(function: F) -> F:
        load = functools.partial(_load, function, types)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.active_code_library._reload_init.add(load)  # for callers from the cache
            convention, values = context.call_conv, cgutils.unpack_tuple(builder, values[0])
            kind = convention.get_function_type(numba.void, types)
            callee = cgutils.get_or_insert_function(builder.module, kind, load())
            status, _ = convention.call_function(builder, callee, numba.void, types, values)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)

        call = intrinsic(lambda typing, arguments: (numba.void(numba.types.Tuple(types)), emit))
        return compiled_as(lambda *arguments: call(arguments))(function)

    return attach


@functools.cache
def _load(function: Callable[..., Any], types: tuple[Any, ...]) -> str:
    """Compile it, or read it from the cache, and give the symbol by which it is called."""
    registry.cpu_target.target_context.refresh()  # for numba's allocator
    compiled: Any = entry_point(function)
    compiled.compile(types)
    result, symbol = compiled.overloads[types], f"{function.__module__}.{function.__name__}"
    binding.add_symbol(symbol, result.library.get_pointer_to_function(result.fndesc.mangled_name))
    return symbol
