"""Shrunken curves for numeric predictors.

A curve is a cubic B-spline in the number's normal score (its rank, spread like a Gaussian), so skew
and outliers do not decide where it may bend. Its coefficients have the prior of a stationary
process, less what the intercept and slope already say. Only that prior's leading directions are
kept, rotated to be uncorrelated in the data (Demmler and Reinsch, 1975).
"""

import numpy as np
import scipy
from scipy.special import ndtr

from ...data.reports import Reports
from ...deferred import pm
from ...io.dataset import Dataset
from ..specification import Arrays
from .graphs import given
from .shrinkage import learned_scale, student_t

_TERMS = 8
_EDGE = 2.6  # the effect of a number is flat beyond its 0.5% and 99.5% quantiles
_GRID = np.linspace(-_EDGE, _EDGE, 53)
_KNOTS = np.linspace(-_EDGE - 3 * _EDGE / 10, _EDGE + 3 * _EDGE / 10, 27)
_CORRELATION_LENGTH = 2.0


def learn_curves(data: Dataset, scales: Arrays) -> dict[str, np.ndarray]:
    """Tabulate, for each number, its slope's and its curve's features at its quantiles.

    ``curve_x`` is ``[number, quantile]`` and ``curve_y`` is ``[number, quantile, 1 + term]``.
    """
    n_numbers = data.reports.numbers.shape[1]
    at, features = np.zeros((n_numbers, len(_GRID))), np.zeros((n_numbers, len(_GRID), 1 + _TERMS))
    z, reported = _unbounded(data.reports, scales)
    low, high = ((scales[x] - scales["center"]) / scales["spread"] for x in ("low", "high"))
    for j in np.flatnonzero(reported.any(axis=0)):
        values, counts = z[reported[:, j], j], data.counts[reported[:, j]]
        at[j] = np.quantile(values, ndtr(_GRID), weights=counts, method="inverted_cdf")
        if np.ptp(bounded := at[j].clip(low[j], high[j])) > 0:
            features[j] = _features(at[j], bounded)
    return {"curve_x": at, "curve_y": features}


def _unbounded(reports: Reports, state: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """z-scores that keep the order of far values, where a curve may still bend."""
    z = (reports.numbers - state["center"]) / state["spread"]
    return np.nan_to_num(z), ~np.isnan(z)


def _features(quantiles: np.ndarray, bounded: np.ndarray) -> np.ndarray:
    mass = np.diff(ndtr(np.r_[-np.inf, (_GRID[1:] + _GRID[:-1]) / 2, np.inf]))
    tie = np.unique(quantiles, return_inverse=True)[1]
    score = (np.bincount(tie, mass * _GRID) / np.bincount(tie, mass))[tie].clip(-_EDGE, _EDGE)
    line = bounded - mass @ bounded
    line /= np.sqrt(mass @ line**2)

    centres = _KNOTS[2:-2]
    distance = np.sqrt(3) * np.abs(centres[:, None] - centres) / _CORRELATION_LENGTH
    matern = (1 + distance) * np.exp(-distance)
    splines = scipy.interpolate.BSpline.design_matrix(score, _KNOTS, 3, extrapolate=True)
    basis = splines @ np.linalg.cholesky(matern)
    basis -= mass @ basis + np.outer(line, (mass * line) @ basis)
    directions = np.linalg.svd(np.sqrt(mass)[:, None] * basis, full_matrices=False)[2]
    return np.column_stack([line, basis @ directions[:_TERMS].T])


def curve_features(reports: Reports, state: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """The ``[row, number]`` slopes' and ``[row, number × term]`` curves' features; 0 if silent."""
    z, reported = _unbounded(reports, state)
    features = np.zeros((*z.shape, 1 + _TERMS))
    for j, (at, table) in enumerate(zip(state["curve_x"], state["curve_y"], strict=True)):
        position = np.interp(z[:, j], at, np.arange(len(at)))
        below = np.minimum(position.astype(int), len(at) - 2)
        step = (position - below)[:, None]
        features[:, j] = reported[:, j, None] * (
            table[below] * (1 - step) + table[below + 1] * step
        )
    return features[:, :, 0], features[:, :, 1:].reshape(len(z), z.shape[1] * _TERMS)


def curve_priors(data: Dataset, median: float) -> None:
    """Declare ``w_curve``. Each number has its own scale, so one may bend while others do not."""
    terms = [
        f"{column.name}:{term + 1}" for column in data.schema.numerics for term in range(_TERMS)
    ]
    pm.modelcontext(None).add_coord("curve_term", terms)
    common = learned_scale("curve_scale", median / 2)
    own = pm.LogNormal("curve_factor", 0, 1, dims="number")
    scale = common * own[given(np.arange(len(terms)) // _TERMS)]
    student_t("w_curve", 30, 0.0, scale, data, "curve_term")
