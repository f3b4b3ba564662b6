"""The probability that a row's numbers are reported, found once for each distinct value."""

import numpy as np
from pytensor.tensor import TensorVariable
from scipy import special
from scipy.sparse import csr_array

from ...builders.base import Tensors
from ...builders.parts.graphs import given
from ...builders.parts.masked_numbers import log_ndtr
from ...builders.parts.numbers import standard_scores
from ...builders.parts.reporting_rates import Knowledge
from ...builders.specification import Arrays
from ...data.reports import Reports
from ...io.dataset import Dataset


def total_shown(p: Tensors, known: Knowledge, data: Dataset, state: Arrays) -> TensorVariable:
    """`log_shown`, summed over all rows."""
    sloped = "slope_raw" in p or any(column.name in known for column in data.schema.numerics)
    number, z, rows = _distinct_numbers(data.reports, state, sloped)
    at = given(number)
    shown = log_ndtr(p["masking_intercept"][at] + p["masking_slope"][at] * given(z))
    return (given(data.counts @ rows) * shown).sum()


def shown_over_draws(draws: Arrays, reports: Reports, state: Arrays) -> np.ndarray:
    """``[row, draw]`` `log_shown`."""
    number, z, rows = _distinct_numbers(reports, state, bool(draws["masking_slope"].any()))
    a, b = (draws[name].T[number] for name in ("masking_intercept", "masking_slope"))
    return rows @ special.log_ndtr(a + b * z[:, None])


def _distinct_numbers(
    reports: Reports, state: Arrays, sloped: bool
) -> tuple[np.ndarray, np.ndarray, csr_array]:
    """Each distinct reported value's column and z-score, and ``[row, value]`` ones.

    Without a slope, all the values of a column count as one.
    """
    z, reported = standard_scores(reports, state)
    row, number = np.nonzero(reported)
    distinct, value = np.unique(number + 1j * sloped * z[reported], return_inverse=True)
    rows = csr_array((np.ones(len(row)), (row, value)), shape=(len(z), len(distinct)))
    return distinct.real.astype(int), distinct.imag.copy(), rows
