"""Independent draws from a smooth density with one mode, in very few dimensions."""

from collections.abc import Callable

import numpy as np
from scipy.stats import multivariate_t

_TAILS = 4
_LEAST_PROPOSALS = 1000


def rejection_draws(
    log_density: Callable[[np.ndarray], np.ndarray],
    mode: np.ndarray,
    covariance: np.ndarray,
    size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """``[size, dim]`` draws, given the unnormalised log density of ``[point, dim]`` points.

    Proposals are Student-t around the mode. The envelope is the largest ratio that any of them
    met, so a ``covariance`` that is somewhat off costs time and not accuracy.
    """
    proposal, root = multivariate_t(np.zeros(len(mode)), df=_TAILS), np.linalg.cholesky(covariance)
    points, ratios, bars = np.empty((0, len(mode))), np.empty(0), np.empty(0)
    accepted, n = np.empty(0, bool), 1.4 * size
    while accepted.sum() < size:
        z = proposal.rvs(max(int(n), _LEAST_PROPOSALS), rng).reshape(-1, len(mode))
        points = np.vstack([points, new := mode + z @ root.T])
        ratios = np.append(ratios, log_density(new) - proposal.logpdf(z))
        bars = np.append(bars, rng.exponential(size=len(z)))
        accepted = ratios.max() - ratios < bars
        n = min(1.1 * size / accepted.mean() - len(points), 10 * size)
    return points[accepted][:size]
