"""Beta variables from their logits, and their log density, as one operation.

PyMC's own takes five logarithms for each, one at a time: a fifth of a wide model's gradient.
"""

import math
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from ...numerics.jit import kernel
from ...numerics.vector import exp, log
from ..compiled.coordinates import COORDINATE
from ..compiled.kernel_op import KernelOp


def from_logits(name: str, prior: TensorVariable, dims: tuple[str, ...]) -> TensorVariable:
    """Declare coordinates for a vector with one Beta prior, and its density; return its value."""
    shapes = pt.concatenate([x.ravel() for x in prior.owner.op.dist_params(prior.owner)])
    logits = pm.Flat(name + COORDINATE, dims=dims)
    values, log_density, _ = _Beta()(logits, shapes.astype("float64"))
    pm.Potential(f"{name}_prior", log_density)
    return values


@kernel
def _beta(logits: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, the log density of the logits, and its slopes."""
    a, b, n = shapes[0], shapes[1], len(logits)
    values, slopes = np.empty(n), np.empty(n)
    for i in range(n):
        values[i] = exp(-abs(logits[i]))
    for i in range(n):
        x, small = logits[i], values[i]
        values[i] = (1.0 if x > 0 else small) / (1 + small)
        slopes[i] = a * min(x, 0.0) - b * max(x, 0.0) - (a + b) * log(1 + small)
    total = n * (math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b))
    for i in range(n):
        total += slopes[i]
        slopes[i] = a - (a + b) * values[i]
    return values, np.asarray(total), slopes


class _Beta(KernelOp):
    function = _beta
    ranks = (1, 0, 1)
    n_parameters = 1

    def gradients(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        values, _, slopes = outputs
        terms = zip(cotangents, (values * (1 - values), slopes), strict=False)
        found = sum(d * term for d, term in terms if d is not None)
        return [pt.specify_shape(found, inputs[0].type.shape)]
