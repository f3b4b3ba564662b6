"""Priors for the weights of logistic regressions: Student-t, with a learned scale."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ...deferred import TensorVariable, pm
from ...io.dataset import Dataset
from .graphs import given

type Tensor = TensorVariable | float

#: Heavier tails let the strongest predictors' weights split into modes; lighter ones flatten them.
TAILS = 7.0
# Rows that a model predicts well inform it less than the class shares suggest. With few rows for
# each weight it can predict all of them well.
_INFORMATION_KEPT = 0.4


def class_dims(data: Dataset) -> tuple[str, ...]:
    """The leading dims of a weight. Two classes have none: it is the second one's log odds."""
    return ("class",) if len(data.schema.classes) > 2 else ()


def default_scale(data: Dataset) -> float:
    """A weight's prior scale that gives the log odds about the same spread for any vocabulary."""
    return 1.5 / np.sqrt(_crowding(data))


def learned_scale(name: str, median: float) -> TensorVariable:
    """A log-normal scale, most probably within a factor of five of ``median``."""
    return pm.LogNormal(name, given(np.log(median)), 1.0)


def student_t(
    name: str, tails: float, location: Tensor, scale: Tensor, data: Dataset, dim: str
) -> TensorVariable:
    """Weights along ``dim``. With more than two classes, each class's less their mean."""
    from .posterior_units import PosteriorUnits

    dims, variance = (*class_dims(data), dim), (_crowding(data) - 1) / len(data.schema.columns)
    prior: dict[str, Any] = {"nu": tails, "mu": location, "sigma": scale, "dims": dims}
    # Rounded to a power of ten, so that few compilations serve all data.
    precision = 10 ** np.round(np.log10(information(data) * variance + 0.1))
    prior["default_transform"] = PosteriorUnits(float(precision))
    if len(dims) == 1:
        return pm.StudentT(name, **prior)
    weights = pm.StudentT(f"{name}_raw", **prior)
    return pm.Deterministic(name, weights - weights.mean(axis=0), dims=dims)


def with_stated(
    odds_ratios: Mapping[str, tuple[float, float]],
    names: Sequence[str],
    tails: float,
    scale: TensorVariable,
    unit: np.ndarray | float = 1.0,
) -> tuple[Tensor, Tensor]:
    """The location and scale of some weights, where a 90% interval is stated for a few."""
    stated = np.array([name in odds_ratios for name in names])
    if not stated.any():
        return 0.0, scale
    lower, upper = unit * np.log([odds_ratios.get(name, (1, 1)) for name in names]).T
    own = (upper - lower) / 2 / stdtrit(tails, 0.95)
    return given((lower + upper) / 2), given(own) + given(1.0 - stated) * scale


def information(data: Dataset) -> float:
    """Roughly, the likelihood's precision for the weight of a feature with unit variance."""
    schema, shares = data.schema, data.class_counts / data.n_rows
    n_weights = (len(schema.level_column) + len(schema.numerics)) * (len(shares) - 1)
    kept = _INFORMATION_KEPT / (1 + n_weights * _crowding(data) / data.n_rows) ** 2
    return float(kept * data.n_rows * np.mean(shares * (1 - shares)))


def _crowding(data: Dataset) -> float:
    """Each report adds about a quarter of the squared scale to the variance of the log odds."""
    reports = data.reports
    per_cell = np.diff(reports.levels.indptr) + (~np.isnan(reports.numbers)).sum(axis=1)
    return float(1 + data.counts @ per_cell / data.n_rows / 4)
