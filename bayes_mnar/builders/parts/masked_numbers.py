"""Numbers that are normal, perhaps by class, and are reported with probability Φ(a + bz)."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable
from scipy.special import ndtr

from ...data.reports import Reports
from ...data.schema import Schema
from ...io.dataset import Dataset
from ..specification import Arrays
from .graphs import TINY, given
from .numbers import in_units, learn_scales, measured, standard_scores, varies
from .reporting_rates import SLOPE, Knowledge

#: In standard deviations from its mean, where a silent number is integrated. The trapezoid rule
#: errs by about exp(−60 / w) on a sigmoid that gains w log odds in a standard deviation.
GRID = np.arange(-20, 21) / 3


def learn_numbers(data: Dataset) -> Arrays:
    """The state that the functions below read."""
    said = ~np.isnan(data.reports.numbers)
    mean = data.counts @ np.nan_to_num(data.reports.numbers) / np.maximum(data.counts @ said, 1)
    return learn_scales(data) | {"ever_silent": 1 - said.all(axis=0), "mean": mean}


def masking_slopes(known: Knowledge, scale: float, schema: Schema, state: Arrays) -> TensorVariable:
    """Each number's slope: as it is stated, or else normal around 0 with this `scale`."""
    stated = np.array([known.get(column.name, {}).get(SLOPE) for column in schema.numerics], float)
    # A constant column can only be reported or not, and one that is never silent hides nothing.
    scales = scale * varies(state) * np.isnan(stated) * state["ever_silent"]
    slope = given(varies(state) * np.nan_to_num(stated))
    return slope + given(scales) * pm.Normal("slope_raw", dims="number") if scales.any() else slope


def masked_numbers(
    slope: TensorVariable, p_class: TensorVariable | None, variance_rows: float, state: Arrays
) -> TensorVariable:
    """Declare the numbers' variables, and return the ``[class, number]`` probability of silence.

    ``slope`` is in probits per standard deviation of the whole population. Without ``p_class``,
    nothing has the dim ``class``.
    """
    # The normal population whose reported part, a share Φ(probit), has mean 0 and variance 1.
    # The priors are centred on it.
    probit = pm.Normal("reported_raw", dims="number")
    correlation, hazard = slope / pt.sqrt(1 + slope**2), _hazard(probit)
    sd = 1 / pt.sqrt(1 - correlation**2 * hazard * (probit + hazard))
    center = -sd * correlation * hazard

    dims, half = ("number",) if p_class is None else ("class", "number"), variance_rows / 2
    mu = pm.Deterministic("mu", center + pm.Normal("mu_raw", dims=dims), dims=dims)
    variance = sd**2 * pm.InverseGamma("variance_raw", half, half, dims=dims)
    variance = pm.Deterministic("variance", variance, dims=dims)
    b = pm.Deterministic("masking_slope", slope / sd, dims="number")
    a = probit * pt.sqrt(1 + slope**2) - b * center
    a = pm.Deterministic("masking_intercept", a, dims="number")

    def overall(values: TensorVariable) -> TensorVariable:
        return values if p_class is None else (p_class[:, None] * values).sum(axis=0)

    # P(reported | class) = Φ((a + bμ) / √(1 + b²σ²)), and the mean of the rest follows.
    width = pt.sqrt(1 + b**2 * variance)
    margin = -(a + b * mu) / width
    silent = pt.maximum(pt.exp(log_ndtr(margin)), TINY)
    hidden = pm.Deterministic("mu_silent", mu - b * variance / width * _hazard(margin), dims=dims)
    pm.Deterministic("p_reported", 1 - overall(silent), dims="number")
    origin, unit = given(state["mean"]), given(varies(state) * state["spread"])
    pm.Deterministic("true_mean", origin + unit * overall(mu), dims="number")
    given_silent = overall(silent * hidden) / overall(silent)
    pm.Deterministic("mean_given_silent", origin + unit * given_silent, dims="number")
    return silent


def number_inputs(reports: Reports, state: Arrays) -> dict[str, np.ndarray]:
    """``[row, number]``: the z-scores, and ones where they are reported."""
    z, reported = standard_scores(reports, state)
    return {"z": z, "reported": 1.0 * reported}


def log_shown(
    p: Mapping[str, TensorVariable], inputs: Mapping[str, TensorVariable]
) -> TensorVariable:
    """Each row's Σ log Φ(a + bz), over the numbers that it reports."""
    shown = log_ndtr(p["masking_intercept"] + p["masking_slope"] * inputs["z"])
    return (inputs["reported"] * shown).sum(axis=1)


def silent_grid(p: Mapping[str, TensorVariable]) -> tuple[TensorVariable, TensorVariable]:
    """``[number, node]`` z-scores on the `GRID`, and their probabilities given silence."""
    names = ("mu", "mu_silent", "variance", "masking_intercept", "masking_slope")
    mu, center, variance, a, b = (p[name][..., None] for name in names)
    z = center + pt.sqrt(variance) * GRID
    return z, pt.special.softmax(log_ndtr(-a - b * z) - (z - mu) ** 2 / variance / 2, axis=-1)


def draw_numbers(
    p: Arrays, mu: np.ndarray, variance: np.ndarray, state: Arrays, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """``[row, number]`` true values, and their probabilities of being reported."""
    z = rng.normal(mu, np.sqrt(variance))
    return in_units(z, state), ndtr(p["masking_intercept"] + p["masking_slope"] * z)


def latent_numbers(
    p: Mapping[str, TensorVariable], y: TensorVariable | None, data: Dataset, state: Arrays
) -> TensorVariable:
    """Declare and return the z-scores ``X_number``, given any classes. Declare ``RepX_number``.

    No density ties a real number to its copy. So the reported ones are ``X_star_number``, and only
    the others are unknowns, ``X_number_hidden``.
    """
    z, reported = (x[data.row_cells()] for x in standard_scores(data.reports, state))
    seen, dims = measured(reported, state), ("row", "number")
    values = pt.zeros(z.shape)
    mu, sd = (values + x if y is None else x[y] for x in (p["mu"], pt.sqrt(p["variance"])))
    for name, where in {"X_star_number": seen, "X_number_hidden": ~reported}.items():
        if where.any():
            at, observed = np.nonzero(where), z[where] if where is seen else None
            values = values[at].set(pm.Normal(name, mu[at], sd[at], observed=observed))
    x = pm.Deterministic("X_number", values, dims=dims)
    rate = pm.math.invprobit(p["masking_intercept"] + p["masking_slope"] * x)
    pm.Bernoulli("RepX_number", rate, observed=reported, dims=dims)
    return x


def log_ndtr(x: TensorVariable) -> TensorVariable:
    """log Φ(x)."""
    return pm.logcdf(pm.Normal.dist(), x, warn_rvs=False)


def _hazard(x: TensorVariable) -> TensorVariable:
    """The normal density over the distribution function."""
    return pt.exp(-(x**2) / 2 - log_ndtr(x)) / np.sqrt(2 * np.pi)
