"""Pieces of dense layers and of their gradients, summed in a fixed order.

A matrix library's results vary with the batch size, and so would an agent's moves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from card_envs.engine.intrinsics import element_pointer, lowered_by
from card_envs.engine.jit import kernel
from card_envs.engine.state import Floats

STRETCH = 64  # inputs that are read at once, so a row of them must have room for a multiple
PRODUCT_ROWS, PRODUCT_COLUMNS = 8, 16  # of a product, that are held in registers
_WORD, _LANE = ir.IntType(64), ir.IntType(32)
_OUTPUTS, _INPUTS, _WEIGHTS, _BIAS, _START, _SIZE = range(6)

Block = Callable[[Floats, Floats, Floats, Floats, int, int], None]


def _add_multiple(builder: Any, total: Any, factor: Any, floats: Any) -> None:
    """Fused where the processor can. `llvm.fma` would call a slow library where it cannot."""
    vector = floats.type
    name, kind = f"llvm.fmuladd.v{vector.count}f32", ir.FunctionType(vector, [vector] * 3)
    multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)
    single = builder.insert_element(vector(None), factor, _LANE(0))
    spread = builder.shuffle_vector(single, single, ir.VectorType(_LANE, vector.count)(None))
    builder.store(builder.call(multiply_add, [spread, floats, builder.load(total)]), total)


def dense_block(rows: int, lanes: int, *, rectified: bool) -> Block:
    """A kernel that computes `lanes` outputs, from `start` on, for `rows` rows of `size` inputs.

    The sums are held in registers. An input that is zero in all the rows is skipped, which changes
    none of them. Its floats are contiguous float32. With `rectified`, it ends in a ReLU.
    """
    vector = ir.VectorType(ir.FloatType(), lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def at(argument: int, row: Any, column: Any, floats: Any = vector) -> Any:
            kind, array = signature.args[argument], values[argument]
            shape = context.make_array(kind)(context, builder, array).shape
            length = builder.extract_value(shape, kind.ndim - 1)
            index = builder.add(builder.mul(row, length), column)
            pointer = element_pointer(context, builder, kind, array, index)
            return builder.bitcast(pointer, floats.as_pointer())

        def used_inputs(first: Any) -> Any:
            stretch, used = ir.VectorType(ir.FloatType(), STRETCH), _WORD(0)
            for row in range(rows):
                inputs = builder.load(at(_INPUTS, _WORD(row), first, stretch), align=4)
                flags = builder.fcmp_unordered("!=", inputs, stretch(None))
                used = builder.or_(used, builder.bitcast(flags, _WORD))
            spare = builder.sub(builder.add(first, _WORD(STRETCH)), values[_SIZE])
            spare = builder.select(builder.icmp_signed(">", spare, _WORD(0)), spare, _WORD(0))
            return builder.and_(used, builder.lshr(_WORD(-1), spare))

        def add_input(index: Any) -> None:
            weights = builder.load(at(_WEIGHTS, index, values[_START]), align=4)
            for row, total in enumerate(totals):
                value = builder.load(at(_INPUTS, _WORD(row), index, ir.FloatType()))
                _add_multiple(builder, total, value, weights)

        bias = builder.load(at(_BIAS, _WORD(0), values[_START]), align=4)
        totals = [cgutils.alloca_once_value(builder, bias) for _ in range(rows)]
        with cgutils.for_range_slice(builder, _WORD(0), values[_SIZE], _WORD(STRETCH)) as stretches:
            first = stretches[0]
            left = cgutils.alloca_once_value(builder, used_inputs(first))
            with cgutils.for_range(builder, builder.ctpop(builder.load(left))):
                used = builder.load(left)
                add_input(builder.add(first, builder.cttz(used, ir.IntType(1)(1))))
                builder.store(builder.and_(used, builder.sub(used, _WORD(1))), left)
        for row, total in enumerate(totals):
            result = builder.load(total)
            if rectified:
                is_positive = builder.fcmp_ordered(">", result, vector(None))
                result = builder.select(is_positive, result, vector(None))
            builder.store(result, at(_OUTPUTS, _WORD(row), values[_START]), align=4)

    def lowering(
        typing: Any, outputs: Any, inputs: Any, weights: Any, bias: Any, start: Any, size: Any
    ) -> Any:
        return types.void(outputs, inputs, weights, bias, types.int64, types.int64), emit

    @lowered_by(lowering)
    def block(
        outputs: Floats, inputs: Floats, weights: Floats, bias: Floats, start: int, size: int
    ) -> None:
        units = slice(start, start + lanes)
        totals = inputs[:rows, :size] @ weights[:size, units] + bias[units]
        outputs[:rows, units] = np.maximum(totals, 0) if rectified else totals

    return block


def _lower_add_block(
    typing: Any, total: Any, left: Any, right: Any, row: Any, column: Any, size: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def at(argument: int, *index: Any) -> Any:
            kind = signature.args[argument]
            array = context.make_array(kind)(context, builder, values[argument])
            return cgutils.get_item_pointer(context, builder, kind, array, index)

        def floats_at(argument: int, row: Any) -> Any:
            floats = ir.VectorType(ir.FloatType(), PRODUCT_COLUMNS)
            return builder.bitcast(at(argument, row, values[4]), floats.as_pointer())

        rows = [builder.add(values[3], _WORD(row)) for row in range(PRODUCT_ROWS)]
        starts = (builder.load(floats_at(0, row), align=4) for row in rows)
        totals = [cgutils.alloca_once_value(builder, start) for start in starts]
        with cgutils.for_range(builder, values[5]) as loop:
            floats = builder.load(floats_at(2, loop.index), align=4)
            for row, total in zip(rows, totals, strict=True):
                _add_multiple(builder, total, builder.load(at(1, row, loop.index)), floats)
        for row, total in zip(rows, totals, strict=True):
            builder.store(builder.load(total), floats_at(0, row), align=4)

    return types.void(total, left, right, types.int64, types.int64, types.int64), emit


@lowered_by(_lower_add_block)
def _add_block(
    total: Floats, left: Floats, right: Floats, row: int, column: int, size: int
) -> None:
    rows, columns = slice(row, row + PRODUCT_ROWS), slice(column, column + PRODUCT_COLUMNS)
    total[rows, columns] += left[rows, :size] @ right[:size, columns]


@kernel
def add_product(
    total: Floats, left: Floats, right: Floats, rows: int, size: int, columns: int
) -> None:
    """`total[:rows, :columns] += left[:rows, :size] @ right[:size, :columns]`, in float32.

    It works on whole blocks, so the arrays need room for the rest of the last, which it spoils.
    """
    for row in range(0, rows, PRODUCT_ROWS):
        for column in range(0, columns, PRODUCT_COLUMNS):
            _add_block(total, left, right, row, column, size)
