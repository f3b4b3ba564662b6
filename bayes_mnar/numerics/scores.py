"""From scores to probabilities.

Scores are ``[row, class, draw]`` arrays of log probabilities that need not be normalised.
"""

from collections.abc import Callable

import numpy as np

from .jit import summing
from .parallel import map_chunks
from .vector import exp, log, log_sum_exp


@summing
def _normalise(scores: np.ndarray, out: np.ndarray) -> None:
    """Write one row's log of the sum over classes, for each draw."""
    n_draws = len(out)
    if len(scores) == 2:
        for s in range(n_draws):
            out[s] = exp(-abs(scores[0, s] - scores[1, s]))
        for s in range(n_draws):
            out[s] = max(scores[0, s], scores[1, s]) + log(1.0 + out[s])
        return
    top = scores[0].copy()
    for c in range(1, len(scores)):
        for s in range(n_draws):
            top[s] = max(top[s], scores[c, s])
    out[:] = 0.0
    for c in range(len(scores)):
        for s in range(n_draws):
            out[s] += exp(scores[c, s] - top[s])
    for s in range(n_draws):
        out[s] = top[s] + log(out[s])


@summing
def log_likelihood(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """log p(y | reports, draw) as ``[row, draw]``."""
    out = np.empty((len(scores), scores.shape[2]))
    for i in range(len(scores)):
        own, row = scores[i, y[i]], out[i]
        _normalise(scores[i], row)
        for s in range(len(row)):
            row[s] = own[s] - row[s]
    return out


@summing
def log_softmax(scores: np.ndarray) -> np.ndarray:
    """log p(class | reports, draw) as ``[row, class, draw]``."""
    out, norm = np.empty(scores.shape), np.empty(scores.shape[2])
    for i in range(len(scores)):
        _normalise(scores[i], norm)
        for c in range(scores.shape[1]):
            for s in range(len(norm)):
                out[i, c, s] = scores[i, c, s] - norm[s]
    return out


@summing
def log_average(scores: np.ndarray) -> np.ndarray:
    """Sum exp(scores) over the draws, and normalise over the classes: ``[row, class]`` logs."""
    out = np.empty(scores.shape[:2])
    for i in range(len(scores)):
        for c in range(scores.shape[1]):
            out[i, c] = log_sum_exp(scores[i, c])
        total = log_sum_exp(out[i])
        for c in range(scores.shape[1]):
            out[i, c] -= total
    return out


def log_mean_probability(scores: np.ndarray) -> np.ndarray:
    """Normalise each draw, and then average: ``[row, class]`` logs."""
    return _of_two_classes(scores) if scores.shape[1] == 2 else log_average(log_softmax(scores))


@summing
def _of_two_classes(scores: np.ndarray) -> np.ndarray:
    """It takes one exponential for each draw, where more classes take three and a logarithm."""
    n_rows, _, n_draws = scores.shape
    out = np.empty((n_rows, 2))
    for i in range(n_rows):
        first, second = 0.0, 0.0
        for s in range(n_draws):
            odds = exp(min(scores[i, 1, s] - scores[i, 0, s], 700.0))
            share = 1 / (1 + odds)
            first += share
            second += odds * share
        out[i, 0], out[i, 1] = np.log(first / n_draws), np.log(second / n_draws)
    return out


def map_scores[T](
    score: Callable[[slice], np.ndarray],
    work: Callable[[np.ndarray, slice], T],
    n_rows: int,
    width: int,
) -> list[T]:
    """Call ``work(score(rows), rows)`` on chunks of rows, each row with ``width`` scores."""
    return map_chunks(lambda s: work(np.ascontiguousarray(score(s), float), s), n_rows, width)
