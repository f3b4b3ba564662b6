"""The uncertainty of a model whose posterior covers only a small part of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..builders.base import Scorer
from ..data.reports import Reports
from ..numerics.dealing import deal

if TYPE_CHECKING:
    from .fitted import Fit

# Refits to much less than all the rows would be smoother than the fit, and vary too little.
_REFITS, _FOLDS, _REFIT_DRAWS = 12, 5, 400


def jackknife_scorer(fit: Fit) -> Scorer:
    """Scores that scatter around the fit's prediction as it would with new training rows.

    That variance is k − 1 times the variance between refits that each lack a random k-th of the
    rows. The scatter is Student-t, because a few refits measure it only roughly.
    """
    counts, rng = fit.data.counts, np.random.default_rng([fit.random_seed, 0])
    refits = []
    for run in range(_REFITS):
        cell, fold, rows = deal(counts, np.zeros(len(counts)), _FOLDS, rng)
        kept = np.bincount(cell, rows * (fold > 0), len(counts)).astype(np.int64)
        seed = [fit.random_seed, 0, run]
        refits.append(fit.refit(kept if kept.any() else counts, seed, draws=_REFIT_DRAWS, chains=1))
    size = fit.posterior.n_draws // 2
    mix = rng.normal(size=(_REFITS, size)) * np.sqrt(
        (_FOLDS - 1) / rng.chisquare(_REFITS - 1, size)
    )
    mix -= mix.mean(axis=0)  # so that only the refits' differences count
    mix = np.hstack([mix, -mix])

    def score(reports: Reports) -> np.ndarray:
        found = np.stack([refit.log_proba(reports) for refit in refits], axis=2)
        return fit.log_proba(reports)[..., None] + found @ mix

    return score
