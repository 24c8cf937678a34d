"""A piece of a dense layer, summed in a fixed order.

A matrix library's results vary with the batch size, and so would an agent's moves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from card_envs.engine.intrinsics import element_pointer, lowered_by
from card_envs.engine.state import Array, Floats

_WORD = ir.IntType(64)


Block = Callable[[Floats, Floats, Floats, Floats, int, Array], None]


def dense_block(rows: int, lanes: int, *, rectified: bool) -> Block:
    """A kernel that computes `lanes` outputs for each of `rows` inputs, all held in registers.

    It sums over the inputs that are `used`. Its floats are contiguous float32. With `rectified`, it
    ends in a ReLU.
    """
    vector = ir.VectorType(ir.FloatType(), lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def at(argument: int, row: Any, column: Any) -> Any:
            kind, array = signature.args[argument], values[argument]
            shape = context.make_array(kind)(context, builder, array).shape
            length = builder.extract_value(shape, kind.ndim - 1)
            index = builder.add(builder.mul(row, length), column)
            return element_pointer(context, builder, kind, array, index)

        def lanes_at(argument: int, row: Any) -> Any:
            return builder.bitcast(at(argument, row, values[4]), vector.as_pointer())

        kind = ir.FunctionType(vector, [vector] * 3)
        # Fused where the processor can. `llvm.fma` would call a slow library where it cannot.
        name = f"llvm.fmuladd.v{lanes}f32"
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
        bias = builder.load(lanes_at(3, _WORD(0)), align=4)
        totals = [cgutils.alloca_once_value(builder, bias) for _ in range(rows)]
        used = context.make_array(signature.args[5])(context, builder, values[5])
        with cgutils.for_range(builder, used.nitems) as loop:
            index = builder.load(builder.gep(used.data, [loop.index]))
            weights = builder.load(lanes_at(2, index), align=4)
            for row, total in enumerate(totals):
                value = builder.load(at(1, _WORD(row), index))
                single = builder.insert_element(vector(None), value, ir.IntType(32)(0))
                spread = builder.shuffle_vector(single, single, everywhere)
                added = builder.call(multiply_add, [spread, weights, builder.load(total)])
                builder.store(added, total)
        for row, total in enumerate(totals):
            result = builder.load(total)
            if rectified:
                is_positive = builder.fcmp_ordered(">", result, vector(None))
                result = builder.select(is_positive, result, vector(None))
            builder.store(result, lanes_at(0, _WORD(row)), align=4)

    def lowering(
        typing: Any, outputs: Any, inputs: Any, weights: Any, bias: Any, start: Any, used: Any
    ) -> Any:
        return types.void(outputs, inputs, weights, bias, types.int64, used), emit

    @lowered_by(lowering)
    def block(
        outputs: Floats, inputs: Floats, weights: Floats, bias: Floats, start: int, used: Array
    ) -> None:
        units = slice(start, start + lanes)
        totals = inputs[:rows, used] @ weights[used, units] + bias[units]
        outputs[:rows, units] = np.maximum(totals, 0) if rectified else totals

    return block
