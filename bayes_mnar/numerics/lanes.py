"""Sparse products with a few columns, four at a time.

numba vectorises only loops, and a loop over a few classes is too short to gain. Matrices are flat
and contiguous here, with a width that is a multiple of four. No index is checked.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, models, register_model

from .jit import internal

_VECTOR = ir.VectorType(ir.DoubleType(), 4)


class _Four(numba.types.Type):
    """Four floats in a register."""


_FOUR = _Four("four")


@register_model(_Four)
class _FourModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Four) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def zeros(typing_context: Any) -> Any:
    return _FOUR(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def add(typing_context: Any, source: Any, at: Any, factor: Any, total: Any) -> Any:
    """``total + factor * source[at:at + 4]``."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = ir.Constant(_VECTOR, None)
        for lane in range(4):
            factors = builder.insert_element(factors, args[2], ir.IntType(32)(lane))
        values = builder.load(_address(context, builder, signature, args), align=8)
        product = builder.fmul(factors, values, flags=["contract"])
        return builder.fadd(args[3], product, flags=["contract"])

    return _FOUR(source, numba.int64, numba.float64, _FOUR), codegen


@intrinsic
def put(typing_context: Any, target: Any, at: Any, values: Any) -> Any:
    """``target[at:at + 4] = values``."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return numba.void(target, numba.int64, _FOUR), codegen


@intrinsic
def sum_of(typing_context: Any, values: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b, c, d = (builder.extract_element(args[0], ir.IntType(32)(i)) for i in range(4))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return numba.float64(_FOUR), codegen


@internal
def sparse_product(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, width: int
) -> np.ndarray:
    """A matrix in compressed rows times a ``dense`` one. No ``values`` means that all are 1."""
    out = np.empty((len(starts) - 1) * width)
    for first in range(0, width, 12):
        # The last lanes are repeated if there are too few: that costs less than a branch.
        second, third = min(first + 4, width - 4), min(first + 8, width - 4)
        for i in range(len(starts) - 1):
            a = b = c = zeros()
            for at in range(starts[i], starts[i + 1]):
                row, value = np.int64(columns[at]) * width, values[at] if len(values) else 1.0
                a = add(dense, row + first, value, a)
                b = add(dense, row + second, value, b)
                c = add(dense, row + third, value, c)
            put(out, i * width + first, a)
            put(out, i * width + second, b)
            put(out, i * width + third, c)
    return out
