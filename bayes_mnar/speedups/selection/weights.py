"""The coordinates of the logistic network's weights.

The data fix a weight times the spread of its feature, with silence filled in, and that is its unit.

What silence hides acts as noise. Larger weights make more of it, and so predict much the same: the
data fix the direction of the weights far better than their length. With two classes the sampler
moves u, and the weights and the mean log odds are u · exp(q/2), where q grows with the
variance that silence would leave under u. That shortens the long axis.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from ...builders.parts.graphs import given
from ...builders.parts.numbers import varies
from ...builders.parts.posterior_units import posterior_variance
from ...builders.selection_logistic import PER_Z, later_levels
from ...builders.specification import Arrays
from ...io.dataset import Dataset
from ..compiled.coordinates import COORDINATE
from ..regression.student_t import in_posterior_units


class Weights:
    """A `Replacement` of ``delta``, and then of ``w_mean``."""

    def __init__(self, data: Dataset, state: Arrays) -> None:
        self._schema, self._state = data.schema, state
        self._rows = (data.class_counts * (1 - data.class_counts / data.n_rows)).mean() / 2
        self._q: TensorVariable | None = None

    def __call__(
        self, name: str, prior: TensorVariable, dims: tuple[str, ...]
    ) -> TensorVariable | None:
        if name == "w_mean" and self._q is not None:
            return _stretched(name, prior, pm.Flat(name + COORDINATE), self._q, 0.0)
        if name.removesuffix("_raw") != "delta":
            return None
        seen, hidden = self._variances()
        precision = given(self._rows) * seen
        if len(dims) > 1:
            return in_posterior_units(name, prior, dims, precision, None)
        _, _, scale = prior.owner.op.dist_params(prior.owner)
        unit = pt.sqrt(posterior_variance(scale, precision))
        u = unit * pm.Flat(name + COORDINATE, dims=dims)
        # A feature that is seldom seen has a loose weight, which must not set the length.
        self._q = q = np.pi / 2 * (hidden * seen / (hidden + seen + 1e-12) * u**2).sum()
        return _stretched(name, prior, u, q, pt.log(unit).sum() + pt.log1p(q))

    def _variances(self) -> tuple[TensorVariable, TensorVariable]:
        """Of each contrast's feature: the part that the reports show, and the rest."""
        p, seen, hidden = pm.modelcontext(None).named_vars, [], []
        if self._schema.discrete:
            later = given(later_levels(self._schema))
            share, lam, rate = (
                p[x][later] for x in ("prevalence", "p_given_silent", "reporting_rate")
            )
            seen.append(pt.maximum(share * (rate + (1 - rate) * lam - share), 0))
            hidden.append(share * (1 - rate) * (1 - lam))
        if self._schema.numerics:
            variance = given(PER_Z**2 * varies(self._state)) * p["variance"]
            seen.append(p["p_reported"] * variance)
            hidden.append((1 - p["p_reported"]) * variance)
        return pt.concatenate(seen), pt.concatenate(hidden)


def _stretched(
    name: str,
    prior: TensorVariable,
    u: TensorVariable,
    q: TensorVariable,
    log_jacobian: TensorVariable | float,
) -> TensorVariable:
    """Return u · exp(q/2), and add its log density. `log_jacobian` is all but that factor's own."""
    value = u * pt.exp(q / 2)
    log_density = (pm.logp(prior, value, warn_rvs=False) + q / 2).sum()
    pm.Potential(f"{name}_prior", log_density + log_jacobian)
    return value
