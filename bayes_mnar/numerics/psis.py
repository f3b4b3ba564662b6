"""Pareto-smoothed importance sampling (Vehtari et al., 2024) for many rows at once.

The estimates equal ArviZ's, which takes most of a millisecond for each row. They differ only where
ArviZ has no answer: constant likelihoods, tied tails and -inf.
"""

from dataclasses import dataclass

import numpy as np

from .jit import summing
from .vector import exp, log, log_sum_exp


def good_k(n_draws: int) -> float:
    """The Pareto k above which an estimate from this many draws is unreliable."""
    return float(min(1 - 1 / np.log10(n_draws), 0.7))


@dataclass(frozen=True)
class Smoothed:
    """For each row: the leave-one-out and in-sample log predictive densities, and Pareto k."""

    elpd: np.ndarray
    lppd: np.ndarray
    pareto_k: np.ndarray
    _tail: np.ndarray

    def log_weights(self, log_lik: np.ndarray) -> np.ndarray:
        """The smoothed ``[row, draw]`` log weights, not normalised."""
        n_tail = self._tail.shape[1]
        head = np.argpartition(log_lik, n_tail, axis=1)[:, :n_tail]
        head = np.take_along_axis(head, np.take_along_axis(log_lik, head, 1).argsort(axis=1), 1)
        weights = np.take_along_axis(log_lik, head[:, :1], 1) - log_lik
        np.put_along_axis(weights, head, self._tail, axis=1)
        return weights


def psis(log_lik: np.ndarray, efficiency: float = 1.0) -> Smoothed:
    """Smooth the weights 1 / likelihood of ``[row, draw]`` log likelihoods.

    ``efficiency`` is the effective sample size per draw. It sets the length of the tail.
    """
    n_draws = log_lik.shape[1]
    enough = n_draws * efficiency > 225
    n_tail = int(3 * np.sqrt(n_draws / efficiency) if enough else n_draws / 5)
    ordered = np.partition(log_lik, n_tail, axis=1)
    ordered[:, :n_tail].sort(axis=1)
    return Smoothed(*_smooth(ordered, n_tail))


@summing
def _mean_log1p(b: float, excess: np.ndarray) -> float:
    """One logarithm serves four terms, unless their product could overflow."""
    total, n = 0.0, len(excess) // 4 if abs(b) < 1e70 else 0
    p, q, r, s = excess[:n], excess[n : 2 * n], excess[2 * n : 3 * n], excess[3 * n :]
    for i in range(n):
        total += log((1 - b * p[i]) * (1 - b * q[i]) * (1 - b * r[i]) * (1 - b * s[i]))
    for i in range(4 * n, len(excess)):
        total += log(1 - b * excess[i])
    return total / len(excess)


@summing
def _fit_pareto(excess: np.ndarray) -> tuple[float, float]:
    """Shape and scale for descending excesses (Zhang and Stephens, 2009); NaN if they are tied."""
    n = len(excess)
    quartile = excess[n - 1 - int(n / 4 - 0.5)] if n >= 5 else 0.0
    if n < 5 or not quartile > max(excess[n - 1], 1e-290):
        return np.nan, np.nan
    m = 30 + int(np.sqrt(n))
    grid, profile = np.empty(m), np.empty(m)
    for j in range(m):
        grid[j] = (1 - np.sqrt(m / (j + 0.5))) / (3 * quartile) + 1 / excess[0]
        k = _mean_log1p(grid[j], excess)
        profile[j] = n * (np.log(-grid[j] / k) - k - 1) if k != 0 else -np.inf
    total, b = log_sum_exp(profile), 0.0
    for j in range(m):
        b += grid[j] * exp(profile[j] - total)
    k = _mean_log1p(b, excess)
    return (n * k + 5) / (n + 10), -k / b


@summing
def _smooth(
    ordered: np.ndarray, n_tail: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each row starts with its ``n_tail`` + 1 smallest log likelihoods, ascending."""
    n_rows, n_draws = ordered.shape
    elpd, lppd, shape = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    tails, excess, terms = np.zeros((n_rows, n_tail)), np.empty(n_tail), np.empty(n_tail + 1)
    log_survival = np.log((np.arange(n_tail) + 0.5) / n_tail)
    for i in range(n_rows):
        row, tail = ordered[i], tails[i]
        lowest, lppd[i] = row[0], log_sum_exp(row) - np.log(n_draws)
        if not np.isfinite(lowest):
            elpd[i], shape[i] = -np.inf, np.inf
            continue
        cutoff, total, body = exp(lowest - row[n_tail]), 0.0, row[n_tail:]
        for s in range(len(body)):
            total += exp(lowest - body[s])
        for s in range(n_tail):
            tail[s] = lowest - row[s]
            excess[s] = exp(tail[s]) - cutoff
        k, sigma = _fit_pareto(excess)
        if np.isfinite(k) and k != 0 and sigma > 0:
            for s in range(n_tail):
                tail[s] = log(min(cutoff + sigma * (exp(-k * log_survival[s]) - 1) / k, 1.0))
        else:
            # No tail to fit. That is harmless if the weights are level, and hopeless if not.
            k = 0.0 if cutoff > 0.1 else np.inf
        for s in range(n_tail):
            total += exp(tail[s])
            terms[s] = tail[s] + row[s]
        # Outside the tail, weight times likelihood is the same for every draw.
        terms[n_tail] = lowest + np.log(n_draws - n_tail)
        elpd[i], shape[i] = log_sum_exp(terms) - np.log(total), k
    return elpd, lppd, shape, tails
