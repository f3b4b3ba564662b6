"""P(outcome | reports) in network (d), by listing the ways to fill in a row.

Given the reports, the silent columns are independent, and one takes level l with probability
λ[l] = P(X = l | silent).

A number is a column too. Its first level has no weight and no probability, and the rows that are
silent about it say that level. The others are the nodes of its grid. What the reported numbers add
to a row's log odds is its ``offset``.

Each kernel scores the class ``y[k]`` of row ``which[k]``. Unless ``counts`` is empty, it also finds
the gradient of Σ counts · log P, where ``d_lam`` is taken with respect to log λ.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from ...builders.parts.masked_numbers import GRID
from ...data.reports import Reports
from ...data.schema import Schema
from ...numerics.jit import inlined, kernel
from ...numerics.vector import exp, log

#: Rows within both limits can be enumerated.
_MAX_SILENT, MAX_COMPLETIONS = 12, 2**20
_TINY = 1e-300


class Rows(NamedTuple):
    """Reports as the kernels read them."""

    bounds: np.ndarray  #: where each column's levels start, and where the last one's end
    said_start: np.ndarray  #: where each row starts in `said`
    said: np.ndarray  #: the reported levels
    hidden_start: np.ndarray  #: where each row starts in `hidden`
    hidden: np.ndarray  #: the silent columns of rows that can be enumerated
    completions: np.ndarray  #: how many ways there are to fill in each row; 0 for too many
    numeric: np.ndarray  #: per column, 1 for a number


def prepare_rows(reports: Reports, schema: Schema) -> Rows:
    """Lay out `reports` for the kernels."""
    levels, sizes = reports.levels, schema.level_sizes
    if schema.numerics:
        (row, number), size = np.nonzero(np.isnan(reports.numbers)), 1 + len(GRID)
        shape = len(reports), size * len(schema.numerics)
        levels = hstack(
            [levels, csr_array((np.ones(len(row)), (row, size * number)), shape)], "csr"
        )
        sizes = np.append(sizes, np.full(len(schema.numerics), size))
    # A column with a single level has nothing to fill in.
    reported = reports.reported(schema)[:, np.flatnonzero(sizes > 1)]
    few = np.flatnonzero(reported.shape[1] - np.diff(reported.indptr) <= _MAX_SILENT)
    silent = reported[few].toarray() == 0
    ways = np.where(silent, sizes[sizes > 1], 1.0).prod(axis=1)
    completions, n_hidden = np.zeros(len(reports)), np.zeros(len(reports) + 1)
    completions[few] = np.where(ways <= MAX_COMPLETIONS, ways, 0)
    n_hidden[few + 1] = silent.sum(axis=1)
    hidden = np.flatnonzero(sizes > 1)[np.nonzero(silent)[1]]
    bounds, numeric = np.append(0, sizes.cumsum()), np.arange(len(sizes)) >= len(schema.discrete)
    arrays = (bounds, levels.indptr, levels.indices, n_hidden.cumsum(), hidden, completions)
    return Rows(*(array.astype(np.int32) for array in (*arrays, numeric)))


@inlined
def _expand(
    rows: Rows, row: int, start: float, step: np.ndarray, lam: np.ndarray, work: np.ndarray
) -> int:
    """List a row's completions: their probability, and `start` plus the `step` of every level."""
    for at in range(rows.said_start[row], rows.said_start[row + 1]):
        start += step[rows.said[at]]
    work[0, 0], work[1, 0], size = 1.0, start, 1
    for at in range(rows.hidden_start[row], rows.hidden_start[row + 1]):
        first, end = rows.bounds[rows.hidden[at]], rows.bounds[rows.hidden[at] + 1]
        for level in range(end - 1, first - 1, -1):
            for c in range(size):
                work[0, (level - first) * size + c] = work[0, c] * lam[level]
                work[1, (level - first) * size + c] = work[1, c] + step[level]
        size *= end - first
    return size


@inlined
def _fold(
    rows: Rows, row: int, work: np.ndarray, line: int, scale: float, by_level: np.ndarray
) -> None:
    """Add ``scale * work[line]``, one value per completion, to the levels that each fills in."""
    size = rows.completions[row]
    for at in range(rows.hidden_start[row + 1] - 1, rows.hidden_start[row] - 1, -1):
        first, end = rows.bounds[rows.hidden[at]], rows.bounds[rows.hidden[at] + 1]
        size //= end - first
        for level in range(first, end):
            total = 0.0
            for c in range(size):
                value = work[line, (level - first) * size + c]
                total += value
                if level > first:
                    work[line, c] += value
            by_level[level] += scale * total


@kernel
def table_rows(
    table: np.ndarray,
    lam: np.ndarray,
    strides: np.ndarray,
    rows: Rows,
    which: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """log P and its gradients. A configuration's line of `table` is the sum of its `strides`."""
    log_p, d_table, d_lam = np.empty(len(y)), np.zeros(table.shape), np.zeros(len(lam))
    work = np.empty((2, len(table)))
    for k in range(len(y)):
        size, p = _expand(rows, which[k], 0.0, strides, lam, work), _TINY
        for c in range(size):
            p += work[0, c] * table[int(work[1, c]), y[k]]
        log_p[k] = log(p)
        if len(counts):
            scale = counts[k] / p
            for c in range(size):
                d_table[int(work[1, c]), y[k]] += scale * work[0, c]
                work[0, c] *= table[int(work[1, c]), y[k]]
            _fold(rows, which[k], work, 0, scale, d_lam)
    return log_p, d_table, d_lam


@kernel
def logistic_rows(
    w: np.ndarray,
    lam: np.ndarray,
    offset: np.ndarray,
    rows: Rows,
    which: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    log_p: np.ndarray,
    gradients: tuple[np.ndarray, np.ndarray, np.ndarray],
    limit: int,
) -> int:
    """Fill in `log_p` where it is NaN and a row has at most `limit` completions; count the rest.

    `w` holds the log odds that each level adds, zero for a column's first, and then the bias.
    """
    (d_w, d_lam, d_offset), work, left = gradients, np.empty((2, 32)), 0
    for k in range(len(y)):
        row, sign = which[k], 2.0 * y[k] - 1
        if not np.isnan(log_p[k]):
            continue
        if not 0 < rows.completions[row] <= limit:
            left += 1
            continue
        if rows.completions[row] > work.shape[1]:
            work = np.empty((2, rows.completions[row]))
        p, slope = _TINY, 0.0
        for c in range(_expand(rows, row, w[-1] + offset[row], w, lam, work)):
            against = exp(-sign * work[1, c])
            share = 1 / (1 + against)
            work[0, c] *= share
            work[1, c] = work[0, c] * (against * share)
            p += work[0, c]
            slope += work[1, c]
        log_p[k] = log(p)
        if len(counts):
            scale = counts[k] / p
            _fold(rows, row, work, 0, scale, d_lam)
            _fold(rows, row, work, 1, scale * sign, d_w)
            slope *= scale * sign
            d_w[-1] += slope
            d_offset[row] += slope
            for at in range(rows.said_start[row], rows.said_start[row + 1]):
                d_w[rows.said[at]] += slope
    return left
