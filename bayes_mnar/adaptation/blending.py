"""The draws of a weighted mean of predictors."""

from collections.abc import Callable, Sequence

import numpy as np

from ..comparison.pooling import DRAWS, in_turn, spaced_draws
from ..data.reports import Reports
from ..inference.predictor import Predictor
from ..numerics.scores import log_softmax


def blended_draws[T](
    work: Callable[[np.ndarray, slice], T],
    centre: np.ndarray,
    parts: Sequence[tuple[Predictor, float, Reports]],
) -> list[T]:
    """`Predictor.map_draws`, given its `log_proba` and each part's weight and reading of the rows.

    A draw is the `centre` plus one part's error, each part in its share of the draws. The parts
    learned from the same rows, so their errors are not taken to cancel.
    """
    ends = np.cumsum([0, *(weight for _, weight, _ in parts)])
    shares = np.diff(np.round(DRAWS * ends).astype(int))
    drawn = [(part, n, own) for (part, _, own), n in zip(parts, shares, strict=True) if n]

    def errors(part: Predictor, n: int, some: Reports) -> np.ndarray:
        found = spaced_draws(part, some, n)
        return found - found.mean(axis=2, keepdims=True)

    def of_rows(rows: slice) -> T:
        scores = np.concatenate([errors(x, n, own.take(rows)) for x, n, own in drawn], axis=2)
        return work(log_softmax(centre[rows, :, None] + scores), rows)

    return in_turn(of_rows, *centre.shape)
