"""Machine operations that numba does not offer, as LLVM instructions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from card_envs.engine.jit import INLINED, kernel
from card_envs.engine.plain import PlainArray, PlainRecord, record_of
from card_envs.engine.state import Array, Floats

F = TypeVar("F", bound=Callable[..., Any])

MOST_UNROLLED = 50  # calls; more would take long to compile
_CACHE_LINE = 64  # bytes
_WORD, _FLAG = ir.IntType(64), ir.IntType(1)


def lowered_by(lowering: Callable[..., Any]) -> Callable[[F], F]:
    """Give a Python function a hand-written translation, for when compiled code calls it."""
    instruction = intrinsic(prefer_literal=True)(lowering)

    def attach(function: F) -> F:
        overload(function, jit_options=INLINED, strict=False, prefer_literal=False)(
            lambda *types: lambda *arguments: instruction(*arguments)
        )
        return function

    return attach


def _on_word(emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def lowering(typing: Any, word: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, values: emit(builder, values[0])

    return lowering


@lowered_by(_on_word(lambda builder, word: word))
def as_word(number: int) -> int:
    """Wrapped round to 64 bits with a sign, as compiled code does by itself."""
    return (int(number) + 2**63) % 2**64 - 2**63


@lowered_by(_on_word(lambda builder, word: builder.and_(word, _WORD(2**63 - 1))))
def unsigned(index: int) -> int:
    """Tell the compiler that an index is not negative, so that it omits the wrap-around."""
    return index


@lowered_by(_on_word(lambda builder, word: builder.ctpop(word)))
def count_ones(word: int) -> int:
    return (int(word) % 2**64).bit_count()


@lowered_by(_on_word(lambda builder, word: builder.cttz(word, _FLAG(0))))
def trailing_zeros(word: int) -> int:
    return int(word & -word).bit_length() - 1 if word else 64


@lowered_by(_on_word(lambda builder, word: builder.sub(_WORD(64), builder.ctlz(word, _FLAG(0)))))
def bit_length(word: int) -> int:
    return (int(word) % 2**64).bit_length()


def _processor_has(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2]


def _call_bmi2(builder: Any, name: str, *words: Any) -> Any:
    kind = ir.FunctionType(_WORD, [_WORD, _WORD])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.bmi.{name}.64")
    return builder.call(function, words)


def _with_bmi2(emit: Callable[[Any, Any, Any], Any]) -> Callable[[F], F]:
    """Translate a function of two words by hand, if the processor has x86's bit instructions."""

    def attach(function: F) -> F:
        def choose(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if _processor_has(context, "bmi2"):
                return emit(builder, *values)
            return context.compile_internal(builder, function, signature, values)

        signature = types.int64(types.int64, types.int64)
        return lowered_by(lambda typing, first, second: (signature, choose))(function)

    return attach


@_with_bmi2(lambda builder, word, n: _call_bmi2(builder, "pdep", builder.shl(_WORD(1), n), word))
def nth_one(word: int, index: int) -> int:
    """Only the 1 bit at `index`, counting up from 0; or 0. On x86 it takes no branch."""
    for _ in range(index):
        word &= word - 1
    return word & -word


@_with_bmi2(lambda builder, word, mask: _call_bmi2(builder, "pext", word, mask))
def bits_under(word: int, mask: int) -> int:
    """The bits of a word where the mask has a 1, moved together at the low end."""
    bits, left = 0, word & mask
    if not mask & mask + 1:  # they are there already
        return left
    while left:
        bits |= 1 << count_ones(mask & (left & -left) - 1)
        left &= left - 1
    return bits


def _lower_float_bits(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(32)), _WORD)

    return types.int64(types.float32), emit


@lowered_by(_lower_float_bits)
def float_bits(number: float) -> int:
    return int(np.float32(number).view(np.uint32))


def _lower_holds_floats(typing: Any, row: Any) -> Any:
    return types.boolean(row), lambda *_: _FLAG(isinstance(row.dtype, types.Float))


@lowered_by(_lower_holds_floats)
def holds_floats(row: Floats) -> bool:
    """In compiled code this is a constant, so a branch on it costs nothing."""
    return bool(row.dtype.kind == "f")


def for_each(
    function: Callable[..., None], table: Sequence[tuple[int, ...]]
) -> Callable[..., None]:
    """A kernel `(arguments)` that calls the kernel `function(entry, arguments)` for each entry.

    The calls of a short table stand one after another, so each is cut down to what its entry needs.
    """
    if len(table) > MOST_UNROLLED:
        entries = np.array(table, np.int64)

        @kernel
        def loop(arguments: Any) -> None:
            for index in range(len(entries)):
                function(entries[index], arguments)

        return loop

    def lowering(typing: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            callee = typing.resolve_value_type(function)
            for entry in table:
                kind = types.UniTuple(types.int64, len(entry))
                called = typing.resolve_function_type(callee, (kind, arguments), {})
                constant = context.get_constant_generic(builder, kind, entry)
                context.get_function(callee, called)(builder, [constant, values[0]])

        return types.void(arguments), emit

    @lowered_by(lowering)
    def call_each(arguments: Any) -> None:
        for entry in table:
            function(entry, arguments)

    return call_each


def word_array(
    context: Any, builder: Any, pointer: Any, length: int, word: Any = types.int64
) -> Any:
    """An array of 64-bit values, over memory that it does not own."""
    array = context.make_array(word[::1])(context, builder)
    size, step = (context.get_constant(types.intp, n) for n in (length, 8))
    data = builder.bitcast(pointer, array.data.type)
    context.populate_array(
        array, data=data, shape=[size], strides=[step], itemsize=step, meminfo=None
    )
    return array._getvalue()


def _stack_words(builder: Any, length: int) -> Any:
    with builder.goto_entry_block():  # numba's `alloca_once` would clear them on every call
        return builder.alloca(ir.ArrayType(_WORD, length))


def _in_callers_frame(function: F, typer: Callable[..., Any], emit: Callable[..., Any]) -> F:
    """As `lowered_by`, but with no function between, whose stack would end when it returns."""
    type_callable(function)(lambda context: typer)
    lower_builtin(function, types.VarArg(types.Any))(emit)
    return function


def scratch_words(length: int) -> Callable[[], Array]:
    """A kernel that gives an int64 array on its caller's stack, with any contents."""

    def new_words() -> Array:
        return np.zeros(length, np.int64).view(PlainArray)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return word_array(context, builder, _stack_words(builder, length), length)

    return _in_callers_frame(new_words, lambda: types.int64[::1], emit)


def global_floats(symbol: str, array: Array) -> Callable[[], Array]:
    """A kernel that gives this float64 array. numba would freeze a copy of an ordinary global."""
    binding.add_symbol(symbol, array.ctypes.data)

    def floats() -> Array:
        return array

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.module.globals.get(symbol) or ir.GlobalVariable(
            builder.module, _WORD, symbol
        )
        return word_array(context, builder, start, len(array), types.float64)

    return _in_callers_frame(floats, lambda: types.float64[::1], emit)


def spare_record(game: Any) -> Any:
    """Room for another game of the same type, on the caller's stack."""
    return PlainRecord(record_of(game).copy())


def _emit_spare_record(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(_stack_words(builder, -(-signature.args[0].size // 8)), values[0].type)


_in_callers_frame(spare_record, lambda game: game, _emit_spare_record)


def element_pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """The address of `array[index]`, counting through a contiguous array."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _lower_prefetch(typing: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array = context.make_array(row)(context, builder, values[0])
        start = builder.bitcast(array.data, cgutils.voidptr_t)
        how = [cgutils.int32_t(n) for n in (1, 3, 1)]  # to be written; the nearest cache; data
        kind = ir.FunctionType(ir.VoidType(), [start.type, *(flag.type for flag in how)])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = builder.mul(array.nitems, array.itemsize)
        is_long = builder.icmp_signed(">", size, _WORD(2 * _CACHE_LINE))
        lines = cgutils.for_range_slice(builder, _WORD(0), size, _WORD(_CACHE_LINE))
        with builder.if_then(is_long), lines as (offset, _):
            builder.call(fetch, [builder.gep(start, [offset]), *how])

    return types.void(row), emit


@lowered_by(_lower_prefetch)
def prefetch(row: Floats) -> None:
    """Start to bring a long row into the nearest cache, since it will soon be written."""


def _widened(builder: Any, bits: Any, block: Any) -> Any:
    flags = builder.bitcast(bits, ir.VectorType(_FLAG, block.count))
    return builder.select(flags, block([1] * block.count), block(None))


def _looked_up(builder: Any, bits: Any, block: Any) -> Any:
    name = f"bits_as_{block.element}"
    table = builder.module.globals.get(name)
    if table is None:
        blocks = [block([float(byte >> bit & 1) for bit in range(8)]) for byte in range(256)]
        table = cgutils.global_constant(builder, name, ir.ArrayType(block, 256)(blocks))
    return builder.load(builder.gep(table, [_WORD(0), builder.zext(bits, _WORD)]))


@functools.cache
def bit_spreader(width: int) -> Callable[[Floats, int, int], None]:
    """A kernel `(row, start, word)` that writes the low `width` bits of a word as 0s and 1s.

    It becomes a few vector stores, where a loop would take a step for every bit.
    """

    def lowering(typing: Any, row: Any, start: Any, word: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            first = element_pointer(context, builder, row, values[0], values[1])
            floats = isinstance(row.dtype, types.Float)
            spread, lanes = _widened, min(2 ** (width.bit_length() - 1), 16 if floats else 32)
            # Only AVX-512 turns bits into floats faster than a table does.
            if floats and width >= 8 and not _processor_has(context, "avx512f"):
                spread, lanes = _looked_up, 8
            block = ir.VectorType(context.get_data_type(row.dtype), lanes)
            # The last block overlaps the one before, so that nothing is written past the end.
            for offset in [*range(0, width - lanes, lanes), width - lanes]:
                bits = builder.trunc(builder.lshr(values[2], _WORD(offset)), ir.IntType(lanes))
                target = builder.bitcast(builder.gep(first, [_WORD(offset)]), block.as_pointer())
                builder.store(spread(builder, bits, block), target, align=1)

        return (types.void(row, types.int64, types.int64), emit) if row.layout == "C" else None

    @lowered_by(lowering)
    def spread_bits(row: Floats, start: int, word: int) -> None:
        for bit in range(width):
            row[start + bit] = word >> bit & 1

    return spread_bits
