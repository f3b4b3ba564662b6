"""Stacking of predictive distributions (Yao et al., 2018)."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from .folds import deal
from .pointwise import Pointwise

_FOLDS = 10
_FLOOR = 1e-12


def stacking_weights(elpd: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mixture of the models with the best log score on ``[unit, model]`` log densities.

    It optimises the mean and not the sum, which on many rows makes optimisers stop at their start.
    """
    n_models, top = elpd.shape[1], elpd.max(axis=1, keepdims=True)
    usable = np.isfinite(top[:, 0]) & (counts > 0)
    density, share = np.exp(elpd[usable] - top[usable]), counts[usable] / counts[usable].sum()

    # The penalty is the Lagrangian: at its optimum the weights sum to one.
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        mixture = density @ weights
        return weights.sum() - share @ np.log(mixture), 1 - (share / mixture) @ density

    start, bounds = np.full(n_models, 1 / n_models), [(_FLOOR, None)] * n_models
    weights = minimize(
        loss, start, jac=True, method="SLSQP", bounds=bounds, tol=1e-15, options={"maxiter": 500}
    ).x
    weights[weights < 1e-9] = 0
    return weights / weights.sum()


def stack_score(scores: Pointwise) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Score the stack on rows that had no part in choosing its weights.

    Returns the unit, the count and the log density of pieces of the units.
    """
    if scores.group is None:
        rng = np.random.default_rng(0)
        unit, fold, counts = deal(scores.counts, np.zeros(len(scores.counts)), _FOLDS, rng)
    else:
        unit, fold, counts = np.arange(len(scores.counts)), scores.group % _FOLDS, scores.counts
    elpd = np.empty(len(unit))
    for f in np.unique(fold):
        inside = fold == f
        others = np.bincount(unit[~inside], counts[~inside], len(scores.counts))
        weights = stacking_weights(scores.elpd, others)
        elpd[inside] = logsumexp(scores.elpd[unit[inside]], b=weights, axis=1)
    return unit, counts, elpd
