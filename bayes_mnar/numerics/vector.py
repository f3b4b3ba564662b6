"""``exp`` and ``log`` for numba loops, in a form that LLVM can vectorise.

numba calls the C library one number at a time, and those calls are most of the cost of a logistic
likelihood. These agree with it to about 1e-15 and are several times faster inside a loop. One
loop for each is faster than one for both, whose steps would wait for each other.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from .jit import inlined_scalar, summing

_LN2_HIGH = 0.693145751953125  # few bits, so that its multiples are exact
_LN2_LOW = 1.4286068203094173e-06
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_ATANH_SERIES = tuple(2 / n for n in range(19, 0, -2))
_ONE, _ROOT_HALF, _TWO_52 = (int(np.float64(x).view(np.int64)) for x in (1, 0.5**0.5, 2**52))
_MANTISSA = 2**52 - 1
_SMALLEST = float(np.finfo(float).tiny)


def _bitcast(source: Any, target: Any) -> Callable[[Any], Any]:
    def typer(typing_context: Any, value: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(target))

        return target(source), codegen

    return intrinsic(typer)


_bits = _bitcast(numba.float64, numba.int64)
_number = _bitcast(numba.int64, numba.float64)


@inlined_scalar
def exp(x: float) -> float:
    """e**x, with x clipped to [-708, 709]."""
    x = min(max(x, -708.0), 709.0)
    power = np.floor(x * (1 / math.log(2)) + 0.5)
    rest = x - power * _LN2_HIGH - power * _LN2_LOW
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    return series * _number(_bits(power + (2.0**52 + 1023)) << 52)


@inlined_scalar
def log(x: float) -> float:
    """The natural logarithm. A subnormal x counts as the smallest normal one."""
    shifted = _bits(max(x, _SMALLEST)) + (_ONE - _ROOT_HALF)
    power = _number(((shifted >> 52) & 0x7FF) | _TWO_52) - (2.0**52 + 1023)
    mantissa = _number((shifted & _MANTISSA) + _ROOT_HALF)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * square + coefficient
    result = power * math.log(2) + ratio * series
    special = -np.inf if x == 0 else (x if x > 0 else np.nan)
    return result if (x > 0) & (x < np.inf) else special


@summing
def log_sum_exp(values: np.ndarray) -> float:
    """log(sum(exp(values))) of a vector."""
    top = -np.inf
    for i in range(len(values)):
        top = values[i] if values[i] > top else top
    if not np.isfinite(top):
        return top
    total = 0.0
    for i in range(len(values)):
        total += exp(values[i] - top)
    return top + np.log(total)
