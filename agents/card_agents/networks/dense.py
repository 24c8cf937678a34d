"""One dense layer for one row, summed in a fixed order.

A matrix library's results vary with the batch size, and so would an agent's moves.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from card_envs.engine.intrinsics import element_pointer, lowered_by
from card_envs.engine.records import Floats

LANES = 64  # outputs that are summed side by side; layers are padded to a multiple


def _lower_add_products(
    typing: Any, totals: Any, start: Any, weights: Any, offset: Any, inputs: Any, count: Any
) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = ir.VectorType(ir.FloatType(), LANES)

        def as_lanes(argument: int) -> Any:
            kind, (array, index) = signature.args[argument], values[argument : argument + 2]
            first = element_pointer(context, builder, kind, array, index)
            return builder.bitcast(first, lanes.as_pointer())

        target, matrix = as_lanes(0), as_lanes(2)
        running = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        with cgutils.for_range(builder, values[5]) as loop:
            value = builder.load(element_pointer(context, builder, inputs, values[4], loop.index))
            single = builder.insert_element(lanes(None), value, ir.IntType(32)(0))
            spread = builder.shuffle_vector(single, single, everywhere)
            column = builder.load(builder.gep(matrix, [loop.index]), align=4)
            builder.store(
                builder.fadd(builder.load(running), builder.fmul(spread, column)), running
            )
        builder.store(builder.load(running), target, align=4)

    whole = types.int64
    return types.void(totals, whole, weights, whole, inputs, whole), emit


@lowered_by(_lower_add_products)
def add_products(
    totals: Floats, start: int, weights: Floats, offset: int, inputs: Floats, count: int
) -> None:
    """Add to LANES totals the products of `count` inputs with their weights. All are float32."""
    for index in range(count):
        column = weights[offset + index * LANES :][:LANES]
        totals[start : start + LANES] += inputs[index] * column
