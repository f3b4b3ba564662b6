"""Numeric predictors on a common scale, so that one prior suits any unit."""

import numpy as np

from ..data.dataset import Dataset
from ..data.reports import Reports
from .base import Arrays


def learn_scales(data: Dataset) -> dict[str, np.ndarray]:
    """The ``center`` (mean) and ``spread`` (standard deviation) of the reported values.

    A column with fewer than two distinct values gets an infinite spread. Its standard scores are
    then zero, now and at prediction: the data say nothing about other values.
    """
    numbers = data.reports.numbers
    center, spread = np.zeros(numbers.shape[1]), np.full(numbers.shape[1], np.inf)
    for j, column in enumerate(numbers.T):
        reported = ~np.isnan(column)
        values, counts = column[reported], data.counts[reported]
        if values.size and np.ptp(values) > 0:
            center[j] = np.average(values, weights=counts)
            spread[j] = np.sqrt(np.average((values - center[j]) ** 2, weights=counts))
    return {"center": center, "spread": spread}


def standard_scores(reports: Reports, state: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Return ``[row, number]`` standard scores, zero where silent, and where they are reported."""
    reported = ~np.isnan(reports.numbers)
    return np.where(reported, (reports.numbers - state["center"]) / state["spread"], 0.0), reported
