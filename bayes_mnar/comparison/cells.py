"""Leave-one-out scores, once for each cell, repaired where importance sampling fails.

All rows of a cell have the same score. PSIS runs on one row's log likelihood, never on the cell's.
"""

from dataclasses import dataclass, replace
from math import ceil
from weakref import WeakKeyDictionary

import numpy as np

from ..inference.fitted import Fit
from ..numerics.psis import good_k, psis
from ..numerics.scores import log_average, log_likelihood, log_softmax
from .refits import held_out

# A refit leaves out at most this share of the rows, unless that would take too many refits.
_SHARE_LEFT_OUT = 0.025
_FEWEST_REFITS, _MOST_REFITS = 4, 10
_REFIT_TUNE = 100


@dataclass(frozen=True, eq=False)
class CellScores:
    """One entry per cell of a fit's data."""

    #: log p(outcome | reports, other rows), and the same given all rows.
    elpd: np.ndarray
    lppd: np.ndarray
    pareto_k: np.ndarray
    good_k: float
    #: How the cells with a bad k were scored: "psis" (as they are), "exact" or "refit".
    repair: str = "psis"
    #: The ``[flagged cell, class]`` log probabilities that the repair found.
    repaired: np.ndarray | None = None

    @property
    def flagged(self) -> np.ndarray:
        return self.pareto_k > self.good_k


_remembered: WeakKeyDictionary[Fit, dict[bool, CellScores]] = WeakKeyDictionary()


def cell_scores(fit: Fit, repair: bool = True, progressbar: bool = False) -> CellScores:
    """Score each cell with one of its rows left out. A fit's scores are computed only once."""
    known = _remembered.setdefault(fit, {})
    if False not in known:
        known[False] = _importance_sampled(fit)
    if repair not in known:
        known[True] = _repaired(fit, known[False], progressbar)
    return known[repair]


def loo_log_proba(fit: Fit) -> np.ndarray:
    """The ``[cell, class]`` leave-one-out log probabilities, repaired like `cell_scores`."""
    n_classes, efficiency = len(fit.data.schema.classes), fit.posterior.efficiency

    def average(scores: np.ndarray, cells: slice) -> np.ndarray:
        log_p, y = log_softmax(scores, n_classes)[0], fit.data.y[cells]
        log_lik = log_p[np.arange(len(y)), y]
        return log_average(log_p, psis(log_lik, efficiency).log_weights(log_lik))

    log_proba = np.concatenate(fit.map_cells(average))
    scores = cell_scores(fit)
    if scores.repaired is not None:
        log_proba[scores.flagged] = scores.repaired
    return log_proba


def _importance_sampled(fit: Fit) -> CellScores:
    n_classes, efficiency = len(fit.data.schema.classes), fit.posterior.efficiency

    def smooth(scores: np.ndarray, cells: slice) -> np.ndarray:
        found = psis(log_likelihood(scores, n_classes, fit.data.y[cells]), efficiency)
        return np.stack([found.elpd, found.lppd, found.pareto_k])

    elpd, lppd, pareto_k = np.concatenate(fit.map_cells(smooth), axis=1)
    return CellScores(elpd, lppd, pareto_k, good_k(fit.posterior.n_draws))


def _repaired(fit: Fit, scores: CellScores, progressbar: bool) -> CellScores:
    cells = np.flatnonzero(scores.flagged)
    if not len(cells):
        return scores
    exact = fit.builder.exact_loo(fit.data, fit.state)
    log_proba = _refitted(fit, cells, progressbar) if exact is None else exact[cells]
    elpd = scores.elpd.copy()
    elpd[cells] = log_proba[np.arange(len(cells)), fit.data.y[cells]]
    how = "refit" if exact is None else "exact"
    return replace(scores, elpd=elpd, repair=how, repaired=log_proba)


def _refitted(fit: Fit, cells: np.ndarray, progressbar: bool) -> np.ndarray:
    """Leave the flagged rows out in groups, with about as many iterations in all as the fit had."""
    data = fit.data
    n_groups = ceil(len(cells) / (_SHARE_LEFT_OUT * data.n_rows))
    n_groups = min(max(n_groups, _FEWEST_REFITS), _MOST_REFITS, len(cells))
    # Cells are sorted by their reports. Dealing them out by class parts the rows that are most
    # alike, which are the ones that would miss each other.
    group = np.empty(len(cells), int)
    group[np.argsort(data.y[cells], kind="stable")] = np.arange(len(cells)) % n_groups
    draws = max(100, fit.posterior.n_draws // (2 * max(n_groups, 2 * _FEWEST_REFITS)))

    left_out = [np.bincount(cells[group == g], minlength=len(data.y)) for g in range(n_groups)]
    log_proba = np.empty((len(cells), len(data.schema.classes)))
    for g, found in enumerate(held_out(fit, left_out, draws, _REFIT_TUNE, progressbar)):
        log_proba[group == g] = found
    return log_proba
