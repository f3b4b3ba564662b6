"""From scores to probabilities.

Scores are ``[row, class, draw]`` arrays of unnormalised log probabilities. An array with one class
too few holds log odds against the first class, whose own score is then zero.
"""

import numpy as np

from .vector import exp, kernel, log, log_sum_exp


@kernel
def _normalise(scores: np.ndarray, n_classes: int, out: np.ndarray) -> None:
    """Write one row's log of the sum over classes, for each draw."""
    n_draws = len(out)
    if len(scores) == 1:
        for s in range(n_draws):
            out[s] = max(scores[0, s], 0.0) + log(1.0 + exp(-abs(scores[0, s])))
        return
    first = 0.0 if len(scores) < n_classes else -np.inf
    top = np.full(n_draws, first)
    for c in range(len(scores)):
        for s in range(n_draws):
            top[s] = max(top[s], scores[c, s])
    for s in range(n_draws):
        out[s] = exp(first - top[s])
    for c in range(len(scores)):
        for s in range(n_draws):
            out[s] += exp(scores[c, s] - top[s])
    for s in range(n_draws):
        out[s] = top[s] + log(out[s])


@kernel
def _log_probability(scores: np.ndarray, stored: int, norm: np.ndarray, out: np.ndarray) -> None:
    """Write one class's log probabilities; it is row ``stored`` of the scores, or -1 if absent."""
    for s in range(len(out)):
        out[s] = (scores[stored, s] if stored >= 0 else 0.0) - norm[s]


@kernel
def log_likelihood(scores: np.ndarray, n_classes: int, y: np.ndarray) -> np.ndarray:
    """log p(y | reports, draw) as ``[row, draw]``."""
    n_rows, n_stored, n_draws = scores.shape
    out, norm = np.empty((n_rows, n_draws)), np.empty(n_draws)
    for i in range(n_rows):
        _normalise(scores[i], n_classes, norm)
        _log_probability(scores[i], y[i] + n_stored - n_classes, norm, out[i])
    return out


@kernel
def log_softmax(scores: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """log p(class | reports, draw) as ``[row, class, draw]``, and what was subtracted to get it."""
    n_rows, n_stored, n_draws = scores.shape
    out, norm = np.empty((n_rows, n_classes, n_draws)), np.empty((n_rows, n_draws))
    for i in range(n_rows):
        _normalise(scores[i], n_classes, norm[i])
        for c in range(n_classes):
            _log_probability(scores[i], c + n_stored - n_classes, norm[i], out[i, c])
    return out, norm


@kernel
def log_average(log_p: np.ndarray, log_weights: np.ndarray) -> np.ndarray:
    """Average ``[row, class, draw]`` probabilities under ``[row, draw]`` weights, all as logs."""
    n_rows, n_classes, n_draws = log_p.shape
    out, terms = np.empty((n_rows, n_classes)), np.empty(n_draws)
    for i in range(n_rows):
        for c in range(n_classes):
            for s in range(n_draws):
                terms[s] = log_p[i, c, s] + log_weights[i, s]
            out[i, c] = log_sum_exp(terms)
        total = log_sum_exp(out[i])
        for c in range(n_classes):
            out[i, c] -= total
    return out


@kernel
def log_average_of_odds(log_odds: np.ndarray) -> np.ndarray:
    """`log_average` for two classes and equal weights, from ``[row, 1, draw]`` log odds.

    It takes one exponential for each draw, where the general route takes three and a logarithm.
    """
    n_rows, _, n_draws = log_odds.shape
    out = np.empty((n_rows, 2))
    for i in range(n_rows):
        first, second = 0.0, 0.0
        for s in range(n_draws):
            odds = exp(min(log_odds[i, 0, s], 700.0))
            share = 1 / (1 + odds)
            first += share
            second += odds * share
        out[i, 0], out[i, 1] = np.log(first / n_draws), np.log(second / n_draws)
    return out
