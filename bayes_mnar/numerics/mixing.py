"""R-hat and effective sample sizes (Vehtari et al., 2021) for thousands of parameters at once.

They equal ArviZ's, which takes milliseconds for each parameter. Draws are ``[chain, draw, n]``.
"""

from functools import cache

import numpy as np
from scipy.special import ndtri

from .jit import internal, summing
from .parallel import map_chunks

#: The limits that they recommend.
MAX_RHAT, MIN_ESS = 1.01, 400
# numba would compile a function anew for each plain constant, but not for NumPy's.
_BOTH, _RHAT_ONLY = np.True_, np.False_


def mixing(draws: np.ndarray) -> np.ndarray:
    """``[3, n]``: rank-normalised and folded split R-hat, bulk ESS, and the ESS of 5% tails.

    A constant has R-hat 1, and a parameter with a NaN draw has NaN throughout.
    """

    def work(part: slice) -> np.ndarray:
        halves = _split_chains(draws[:, :, part])
        flat = halves.reshape(len(halves), halves.shape[1] * halves.shape[2])
        found, scratch = np.empty((3, len(flat))), np.empty((4, *halves.shape[1:]))
        _of_each(flat, flat.argsort(axis=1), _quantiles(flat.shape[1]), scratch, found)
        return found

    return np.hstack(map_chunks(work, draws.shape[2], 4 * draws[:, :, :1].size))


def mean_ess(draws: np.ndarray) -> np.ndarray:
    """The effective sample size for each parameter's mean."""

    def work(part: slice) -> list[float]:
        return [_rhat_and_ess(each, _BOTH)[1] for each in _split_chains(draws[:, :, part])]

    return np.concatenate(map_chunks(work, draws.shape[2], 4 * draws[:, :, :1].size))


def _split_chains(draws: np.ndarray) -> np.ndarray:
    """``[n, half chain, draw]``."""
    half = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :half], draws[:, -half:]])
    return np.array(halves.transpose(2, 0, 1), float, order="C")


@cache
def _quantiles(n: int) -> np.ndarray:
    """Blom's normal scores of the ranks 1, 1.5, 2 ... n; ties have half ranks."""
    return ndtri((np.arange(2, 2 * n + 1) / 2 - 3 / 8) / (n + 1 / 4))


@summing
def _of_each(
    values: np.ndarray,
    order: np.ndarray,
    quantiles: np.ndarray,
    scratch: np.ndarray,
    found: np.ndarray,
) -> None:
    n = values.shape[1]
    scores, folded, low, high = scratch.reshape(4, n)
    ordered, apart, folded_order = np.empty(n), np.empty(n), np.empty(n, np.int64)
    for j in range(len(values)):
        x, at = values[j], order[j]
        for i in range(n):
            ordered[i] = x[at[i]]
        if np.isnan(ordered[-1]):
            found[0, j] = found[1, j] = found[2, j] = np.nan
            continue
        _by_rank(ordered, at, quantiles, scores)
        # Merging the two sides of the median sorts the distances from it.
        below, above = (n - 1) // 2, (n - 1) // 2 + 1
        median = (ordered[below] + ordered[n // 2]) / 2
        for i in range(n):
            left = median - ordered[below] if below >= 0 else np.inf
            right = ordered[above] - median if above < n else np.inf
            down = above == n or (below >= 0 and left <= right)
            apart[i], folded_order[i] = min(left, right), at[below if down else above]
            below, above = below - down, above + 1 - down
        _by_rank(apart, folded_order, quantiles, folded)
        ends = ordered[int(0.05 * (n - 1))], ordered[int(0.95 * (n - 1))]
        for i in range(n):
            low[i], high[i] = x[i] <= ends[0], x[i] <= ends[1]
        rhat, found[1, j] = _rhat_and_ess(scratch[0], _BOTH)
        found[0, j] = max(rhat, _rhat_and_ess(scratch[1], _RHAT_ONLY)[0])
        found[2, j] = min(_rhat_and_ess(scratch[2], _BOTH)[1], _rhat_and_ess(scratch[3], _BOTH)[1])


@internal
def _by_rank(
    ordered: np.ndarray, order: np.ndarray, quantiles: np.ndarray, out: np.ndarray
) -> None:
    first, n = 0, len(ordered)
    for last in range(n):
        if last == n - 1 or ordered[last + 1] != ordered[first]:
            for at in range(first, last + 1):
                out[order[at]] = quantiles[first + last]
            first = last + 1


@summing
def _autocovariance(centred: np.ndarray, lag: int) -> float:
    total = 0.0
    for chain in range(len(centred)):
        early, late = centred[chain, : centred.shape[1] - lag], centred[chain, lag:]
        for i in range(len(late)):
            total += early[i] * late[i]
    return total / centred.size


@summing
def _rhat_and_ess(halves: np.ndarray, with_ess: bool) -> tuple[float, float]:
    """It centres ``halves``. The ESS follows Geyer's initial monotone sequence of pairs of lags."""
    (n_chains, n), origin, sums, squares = halves.shape, halves[0, 0], 0.0, 0.0
    for chain in range(n_chains):
        row, mean = halves[chain], 0.0
        for i in range(n):
            mean += row[i]
        mean /= n
        for i in range(n):
            row[i] -= mean
        sums, squares = sums + (mean - origin), squares + (mean - origin) ** 2
    between = max(squares - sums**2 / n_chains, 0.0) / (n_chains - 1)
    variance = _autocovariance(halves, 0)
    within, total = variance * n / (n - 1), variance + between
    if total < 1e-28:
        return 1.0, 1.0 * halves.size
    rhat = np.sqrt(total / max(within, 1e-30))
    if not with_ess:
        return rhat, 0.0
    even, odd = 1.0, 1 - (within - _autocovariance(halves, 1)) / total
    lag, pairs, smallest = 1, 0.0, np.inf
    while lag < n - 3 and even + odd > 0:
        smallest = min(smallest, even + odd)
        pairs += smallest
        even = 1 - (within - _autocovariance(halves, lag + 1)) / total
        odd = 1 - (within - _autocovariance(halves, lag + 2)) / total
        lag += 2
    time = -1 + 2 * pairs + (even if even > 0 or even + odd >= 0 else 0.0)
    return rhat, halves.size / max(time, 1 / np.log10(halves.size))
