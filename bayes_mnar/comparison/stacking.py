"""Stacking of predictive distributions (Yao et al., 2018)."""

import numpy as np
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from ..numerics.dealing import deal
from .pointwise import Pointwise

_FOLDS = 10
_FLOOR = 1e-12
#: Below this many nats the standard error of a difference is unreliable (Sivula et al., 2025).
SMALL_DIFFERENCE = 4


def stacking_weights(
    elpd: np.ndarray, counts: np.ndarray, evenness: float = SMALL_DIFFERENCE
) -> np.ndarray:
    """The mixture of the models with the best log score on ``[unit, model]`` log densities.

    The score is charged ``evenness`` times the divergence of the weights from `_even_weights`.
    Between similar models, a lead of that many nats then earns e times the weight. With 0 these are
    ArviZ's weights.

    It optimises the mean and not the sum, which on many rows makes optimisers stop at their start.
    """
    n_models, top = elpd.shape[1], elpd.max(axis=1, keepdims=True)
    usable = np.isfinite(top[:, 0]) & (counts > 0)
    n_rows = max(counts[usable].sum(), 1)
    density, share = np.exp(elpd[usable] - top[usable]), counts[usable] / n_rows
    even = _even_weights(elpd, counts)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        mixture, penalty = density @ weights, evenness / n_rows * np.log(weights / even)
        value = weights @ penalty - share @ np.log(mixture)
        return value, penalty + evenness / n_rows - (share / mixture) @ density

    weights = minimize(
        loss,
        even,
        jac=True,
        method="SLSQP",
        bounds=[(_FLOOR, 1)] * n_models,
        constraints=LinearConstraint(np.ones(n_models), 1, 1),
        tol=1e-14,
        options={"maxiter": 500},
    ).x
    # A model that accounts for no more than a hundredth of a row would only slow predictions.
    weights[weights < max(0.01 / max(n_rows, n_models), 1e-9)] = 0
    return weights / weights.sum()


def _even_weights(elpd: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Equal weights, but models whose predictions are within about a nat share one between them."""
    roots = np.exp(elpd / 2).T * np.sqrt(counts)
    copies = np.exp(-4 * cdist(roots, roots, "sqeuclidean")).sum(axis=1)
    return 1 / copies / np.sum(1 / copies)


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
