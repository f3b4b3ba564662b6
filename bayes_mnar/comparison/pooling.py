"""The draws of several predictors, side by side."""

from collections.abc import Callable

import numpy as np

from ..data.reports import Reports
from ..inference.predictor import Predictor

#: How many draws a combination of predictors has.
DRAWS = 2000
_ENTRIES_PER_CHUNK = 2**22


def spaced_draws(predictor: Predictor, reports: Reports, n: int) -> np.ndarray:
    """``[row, class, draw]`` log probabilities under `n` evenly spaced draws."""

    def spaced(log_p: np.ndarray, rows: slice) -> np.ndarray:
        return log_p[..., np.arange(n) * log_p.shape[2] // n]

    return np.concatenate(predictor.map_draws(spaced, reports))


def in_turn[T](work: Callable[[slice], T], n_rows: int, n_classes: int) -> list[T]:
    """One chunk of the rows at a time, because each predictor spreads its work over the cores."""
    step = max(1, _ENTRIES_PER_CHUNK // (DRAWS * n_classes))
    return [work(slice(at, min(at + step, n_rows))) for at in range(0, max(n_rows, 1), step)]
