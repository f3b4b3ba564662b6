"""What a posterior's own draws say about rows that are left out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from ..data.reports import Reports
from ..io.dataset import Dataset
from ..numerics.psis import good_k, psis
from ..numerics.scores import log_average, log_likelihood, log_softmax
from .held_out import HeldOut
from .posterior import Posterior

#: `Fit.map_scores`.
type MapScores = Callable[[Callable[[np.ndarray, slice], Any], Reports], list[Any]]


def importance_sampled(
    map_scores: MapScores, posterior: Posterior, data: Dataset, classes: bool
) -> HeldOut:
    """PSIS, on the log likelihood of one row of each cell and never on the cell's."""
    efficiency, n_classes = posterior.efficiency, len(data.schema.classes)
    each_class = classes and n_classes > 2

    def smooth(scores: np.ndarray, cells: slice) -> np.ndarray:
        log_lik = log_likelihood(scores, data.y[cells])
        found = psis(log_lik, efficiency)
        columns = [found.elpd, found.lppd, found.pareto_k]
        if each_class:
            columns.append(log_average(log_softmax(scores) + found.log_weights(log_lik)[:, None]))
        return np.column_stack(columns)

    table = np.concatenate(map_scores(smooth, data.reports))
    elpd, lppd, pareto_k = np.ascontiguousarray(table[:, :3].T)
    log_proba = table[:, 3:] if each_class else None
    if n_classes == 2:  # The score of one class gives the other.
        other = np.log(np.maximum(-np.expm1(elpd), 1e-300))
        log_proba = np.where(data.y[:, None] == [0, 1], elpd[:, None], other[:, None])
    k = {"pareto_k": pareto_k, "good_k": good_k(posterior.n_draws)}
    return HeldOut.of_cells(data, kind="loo", elpd=elpd, lppd=lppd, log_proba=log_proba, **k)


def score_draws(map_scores: MapScores, test: Reports, y: np.ndarray) -> np.ndarray:
    """Σ p(y | draw) / p(y) over some new rows. To first order, their score errs as its mean."""

    def ratios(scores: np.ndarray, rows: slice) -> np.ndarray:
        return softmax(log_likelihood(scores, y[rows]), axis=1).sum(axis=0) * scores.shape[2]

    return np.sum(map_scores(ratios, test), axis=0)
