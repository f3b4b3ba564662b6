"""Many columns' Dirichlet distributions as one variable."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import rv_size_is_none
from pymc.distributions.transforms import Transform
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.utils import normalize_size_param

from .graphs import TINY, given
from .ragged import NOT_QUITE_FLAT, sum_levels


def dirichlets(
    name: str, concentration: float, sizes: np.ndarray, dims: tuple[str, ...]
) -> TensorVariable:
    """One symmetric Dirichlet for each column. The last of ``dims`` runs over all their levels."""
    column = given(np.repeat(np.arange(len(sizes)), sizes))
    return Dirichlets(
        name, NOT_QUITE_FLAT * concentration, column, dims=dims, default_transform=_Sticks()
    )


class DirichletsRV(pm.SymbolicRandomVariable):
    name = "dirichlets"
    extended_signature = "[rng],[size],(),(l)->[rng],(l)"
    _print_name = ("Dirichlets", "\\operatorname{Dirichlets}")

    @classmethod
    def rv_op(cls, a: Any, column: Any, *, size: Any = None, rng: Any = None) -> Any:
        a, column = pt.as_tensor(a), pt.as_tensor(column)
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        shape = (*(() if rv_size_is_none(size) else tuple(size)), column.size)
        next_rng, mass = pt.random.gamma(a, scale=1.0, size=shape, rng=rng, return_next_rng=True)
        mass += TINY
        draws = mass / sum_levels(mass, column)[..., column]
        return cls(inputs=[rng, size, a, column], outputs=[next_rng, draws])(rng, size, a, column)


class Dirichlets(pm.Continuous):
    """See `dirichlets`."""

    rv_type = DirichletsRV
    rv_op = DirichletsRV.rv_op

    @classmethod
    def dist(cls, a: float, column: TensorVariable, **options: Any) -> TensorVariable:
        return super().dist([np.float64(a), column], **options)

    def support_point(rv: Any, size: Any, a: Any, column: Any) -> TensorVariable:
        even = 1 / sum_levels(pt.ones(column.shape), column)[column]
        return even if rv_size_is_none(size) else pt.full((*tuple(size), column.size), even)

    def logp(value: Any, a: Any, column: Any) -> TensorVariable:
        sizes = sum_levels(pt.ones(column.shape), column)
        constant = pt.gammaln(a * sizes).sum() - column.size * pt.gammaln(a)
        return constant + (a - 1) * pt.log(value).sum(axis=-1)


class _Sticks(Transform):
    """The log odds of stick-breaking fractions, which stay independent under multinomial counts."""

    name = "sticks"
    ndim_supp = 1

    def forward(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        column = inputs[-1]
        later = sum_levels(value, column).cumsum(-1)[..., column] - value.cumsum(-1)
        breaks = _breaks(column).nonzero()[0]
        return pt.log(value[..., breaks]) - pt.log(later[..., breaks])

    def backward(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        return pt.exp(self._log_backward(value, inputs[-1]))

    def log_jac_det(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        return self._log_backward(value, inputs[-1]).sum(axis=-1)

    def _log_backward(self, value: TensorVariable, column: TensorVariable) -> TensorVariable:
        padded = pt.concatenate([value, pt.zeros((*tuple(value.shape)[:-1], 1))], axis=-1)
        odds, breaks = padded[..., pt.arange(column.size) - column], _breaks(column)
        left = -pt.softplus(odds) * breaks
        totals = sum_levels(left, column)
        return odds * breaks + left.cumsum(-1) - (totals.cumsum(-1) - totals)[..., column]


def _breaks(column: TensorVariable) -> TensorVariable:
    """Whether a level is not the last of its column."""
    return pt.eq(column, pt.concatenate([column[1:], [-1]]))
