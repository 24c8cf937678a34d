"""Checks round a user's function: for exceptions, and for what numba does not check by itself.

Those are how deep a function calls itself, and its writes to `.flat`.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, compiler, compiler_machinery, registry, untyped_passes
from numba.core import ir as numba_ir
from numba.extending import intrinsic, overload

from card_envs.engine.intrinsics import lowered_by
from card_envs.engine.jit import USERS_OPTIONS, kernel
from card_envs.engine.numba_pipelines import WATCHED

MOST_STACK = 2**19  # bytes: half of the smallest stack that a system gives a thread of Python's
_KEY, _POINTER = "card_envs_stack_key", ir.IntType(8).as_pointer()

# Where a thread's stack stood on entering a user's function is kept under this key of Python's.
_new_key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(_new_key))
binding.add_symbol(_KEY, _new_key)


def watched_kernel(function: Callable[..., Any]) -> None:
    """Compile a user's function with checks for stack overflow and for writes to `.flat`.

    It gets a dispatcher of its own, since only then can numba compile recursion.
    """
    if not numba.config.DISABLE_JIT:
        WATCHED.append(numba.njit(pipeline_class=_Compiler, **USERS_OPTIONS)(function))
        registry.cpu_target.typing_context.insert_global(function, numba.typeof(WATCHED[-1]))


def attempting(function: Callable[..., Any], result: Callable[[Any], Any]) -> Any:
    """For compiled code: `(arguments)` gives `result(function(*arguments))`, and whether it raised.

    numba's own `try` does the same, in ten times the instructions to compile.
    """

    def lowering(typing: Any, arguments: Any) -> Any:
        callee, converter = map(typing.resolve_value_type, (function, result))
        called = typing.resolve_function_type(callee, tuple(arguments), {})
        converted = typing.resolve_function_type(converter, (called.return_type,), {})

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def call(target: Any, kinds: Any, given: Any, given_kinds: Any) -> Any:
                pairs = zip(given, given_kinds, kinds.args, strict=True)
                fitted = [context.cast(builder, *pair) for pair in pairs]
                return context.get_function(target, kinds)(builder, fitted)

            context.nrt.eh_try(builder)
            returned = call(callee, called, cgutils.unpack_tuple(builder, values[0]), arguments)
            value = call(converter, converted, [returned], [called.return_type])
            has_raised = context.nrt.eh_check(builder)
            context.nrt.eh_end_try(builder)
            context.nrt.decref(builder, called.return_type, returned)
            return context.make_tuple(builder, signature.return_type, [value, has_raised])

        return numba.types.Tuple([converted.return_type, numba.boolean])(arguments), emit

    return intrinsic(lowering)


def _call_with_key(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    module = builder.module
    key = module.globals.get(_KEY) or ir.GlobalVariable(module, ir.IntType(8), _KEY)
    kind = ir.FunctionType(result, [_POINTER] * (1 + len(arguments)))
    return builder.call(cgutils.get_or_insert_function(module, kind, name), [key, *arguments])


def _lower_mark(typing: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        here = cgutils.alloca_once(builder, ir.IntType(8))
        _call_with_key(builder, "PyThread_tss_set", ir.IntType(32), here)

    return numba.void(), emit


def _lower_used(typing: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        marked = _call_with_key(builder, "PyThread_tss_get", _POINTER)
        places = marked, cgutils.alloca_once(builder, ir.IntType(8))
        return builder.sub(*(builder.ptrtoint(place, ir.IntType(64)) for place in places))

    return numba.int64(), emit


@lowered_by(_lower_mark)
def mark_stack() -> None:
    """Count this thread's use of the stack from here."""


@lowered_by(_lower_used)
def _stack_used() -> int:
    return 0


@kernel
def _check_stack() -> None:
    if _stack_used() > MOST_STACK:
        raise RecursionError("the calls go too deep")


def _check_write(target: Any, index: Any) -> None:
    """Python checks by itself."""


@overload(_check_write, strict=False)  # type: ignore[untyped-decorator]
def _compile_check_write(target: Any, index: Any) -> Any:
    def check(target: Any, index: Any) -> None:
        if not 0 <= index < len(target):
            raise IndexError("the index is out of bounds")

    return check if isinstance(target, numba.types.NumpyFlatType) else lambda target, index: None


def _call(block: Any, function: Any, *arguments: Any) -> list[Any]:
    """The statements of a call."""
    name, result = (block.scope.make_temp(block.loc) for _ in range(2))
    return [
        numba_ir.Assign(numba_ir.Global(function.__name__, function, block.loc), name, block.loc),
        numba_ir.Assign(numba_ir.Expr.call(name, [*arguments], (), block.loc), result, block.loc),
    ]


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _AddChecks(compiler_machinery.FunctionPass):  # type: ignore[misc]
    _name = "card_envs_checks"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks, start = state.func_ir.blocks, len(state.func_ir.arg_names)
        for block in blocks.values():
            for write in list(block.find_insts(numba_ir.SetItem)):
                place = next(n for n, statement in enumerate(block.body) if statement is write)
                block.body[place:place] = _call(block, _check_write, write.target, write.index)
        blocks[min(blocks)].body[start:start] = _call(blocks[min(blocks)], _check_stack)
        return True


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.add_pass_after(_AddChecks, untyped_passes.FixupArgs)
        pipeline.finalize()
        return [pipeline]
