"""Predictions for rows that a refit has not seen."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from ..inference.fitted import Fit
from ..inference.progress import progress_bar


def held_out(
    fit: Fit, left_out: Sequence[np.ndarray], draws: int, tune: int, progressbar: bool
) -> list[np.ndarray]:
    """Refit once for each array of rows to leave out per cell, with two chains of ``draws``.

    Returns each refit's ``[cell, class]`` log probabilities, for the cells that lost a row. The
    refits go through joblib, so ``joblib.parallel_config`` can spread them over a cluster.
    """
    found: list[np.ndarray] = []
    jobs = (delayed(_refit)(fit, rows, run, draws, tune) for run, rows in enumerate(left_out))
    with progress_bar(f"{fit.name}: refits", progressbar) as progress:
        for log_proba in Parallel(return_as="generator")(jobs):
            found.append(log_proba)
            if progress:
                progress(len(found), len(left_out))
    return found


def _refit(fit: Fit, left_out: np.ndarray, run: int, draws: int, tune: int) -> np.ndarray:
    seed, counts = [fit.random_seed, run + 1], fit.data.counts - left_out
    refit = fit.refit(counts, seed, draws=draws, tune=tune, chains=2)
    return refit.log_proba(fit.data.reports.take(np.flatnonzero(left_out)))
