"""The coordinates in which a weight with a learned scale is sampled."""

from typing import Any

import pytensor.tensor as pt
from pymc.distributions.transforms import Transform
from pytensor.tensor import TensorVariable


def posterior_variance(scale: TensorVariable, precision: TensorVariable | float) -> TensorVariable:
    """The variance of a normal weight with this prior scale and this likelihood precision."""
    return 1 / (1 / pt.sqr(scale) + precision)


class PosteriorUnits(Transform):
    """Non-centred where the data are weak, and centred where they are strong."""

    name = "scaled"
    ndim_supp = 0

    def __init__(self, precision: float) -> None:
        self.precision = precision

    def forward(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        return (value - inputs[-2]) / self._unit(inputs[-1])

    def backward(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        return inputs[-2] + value * self._unit(inputs[-1])

    def log_jac_det(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        return pt.zeros_like(value) + pt.log(self._unit(inputs[-1]))

    def _unit(self, scale: TensorVariable) -> TensorVariable:
        return pt.sqrt(posterior_variance(scale, self.precision))
