"""Given the rows' cells and completed normal scores, draw the numbers' means and precision."""

import numpy as np

from ...builders.parts.mixture.blocks import CASE, CLASS_OF, COMPONENT_OF, MEAN, SHIFT, n_answers
from ...builders.parts.mixture.priors import MEAN_SCALE, SHIFT_SCALE
from ...numerics.jit import borrowed, inlined, kernel, part
from ...numerics.triangular import cholesky, solve_upper
from .answers_step import accepts, gamma
from .likelihood import AFRESH, REPORTING, evaluate, with_silence


@part
def _offer_means(
    x: np.ndarray, at: np.ndarray, firsts: np.ndarray, cells: np.ndarray, counts: np.ndarray,
    by: int, proposed: np.ndarray, work: np.ndarray, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Accept the ``[component or class, number]`` means by what they do to the odds of silence.

    `at` holds the blocks of those numbers, and `firsts` their first answers.
    """
    n, first = cells.shape[1], MEAN if by == COMPONENT_OF else SHIFT
    change, fit = np.zeros(len(proposed)), np.empty((4, n))
    for p in range(len(at)):
        own = np.empty((n_answers(at[p]) + 1, n))
        with_silence(counts, firsts[p], own)
        for sign in range(-1, 2, 2):
            if x[at[p, CASE] - 1] != 0:
                evaluate(x, at[p], cells, own, counts[-1], work, fit, AFRESH)
                for s in range(n):
                    change[cells[by, s]] += sign * fit[REPORTING, s]
            for i in range(len(proposed)):
                x[at[p, first] + i], proposed[i, p] = proposed[i, p], x[at[p, first] + i]
    for i in range(len(proposed)):
        if accepts(change[i], rng):
            for p in range(len(at)):
                x[at[p, first] + i] = proposed[i, p]


@inlined
def _draw_means(
    x: np.ndarray, at: np.ndarray, firsts: np.ndarray, cells: np.ndarray, counts: np.ndarray,
    sums: np.ndarray, precision: np.ndarray, variances: np.ndarray, work: np.ndarray,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw the components' means, then the classes' shifts, and the `variances` of both.

    `sums` are ``[cell, number]``. The other arguments are as for `_offer_means`.
    """
    size, n, rows = len(at), cells.shape[1], counts[-1]
    factor, drawn = np.empty((size, size)), np.empty(size)
    for by in (COMPONENT_OF, CLASS_OF):
        first, other = (MEAN, SHIFT) if by == COMPONENT_OF else (SHIFT, MEAN)
        n_members = at[0, first + 1] - at[0, first]
        members, totals = np.zeros(n_members), np.zeros((n_members, size))
        for s in range(n):
            members[cells[by, s]] += rows[s]
            for p in range(size):
                totals[cells[by, s], p] += sums[s, p] - rows[s] * x[at[p, other] + cells[1 - by, s]]
        proposed = np.zeros((n_members, size))
        for i in range(n_members):
            if not members[i]:
                continue
            for p in range(size):
                drawn[p] = 0.0
                for q in range(size):
                    factor[p, q] = members[i] * precision[p, q]
                    drawn[p] += precision[p, q] * totals[i, q]
                factor[p, p] += 1 / variances[by, p]
            cholesky(factor, size)
            for p in range(size):
                for q in range(p):
                    drawn[p] -= factor[p, q] * drawn[q]
                drawn[p] /= factor[p, p]
            for p in range(size):
                proposed[i, p] = drawn[p] + rng.standard_normal()
            solve_upper(factor, size, proposed[i])

        _offer_means(x, at, firsts, cells, counts, by, proposed, work, rng)

        for p in range(size):
            shape, rate = 1.0, MEAN_SCALE if by == COMPONENT_OF else SHIFT_SCALE
            for i in range(n_members):
                if members[i]:
                    shape, rate = shape + 0.5, rate + x[at[p, first] + i] ** 2 / 2
            variances[by, p] = rate / gamma(shape, rng)
            for i in range(n_members):
                if not members[i]:
                    x[at[p, first] + i] = np.sqrt(variances[by, p]) * rng.standard_normal()


@inlined
def _draw_precision(
    x: np.ndarray, at: np.ndarray, cells: np.ndarray, rows: np.ndarray, sums: np.ndarray,
    squares: np.ndarray, prior_rows: int, precision: np.ndarray, residual: np.ndarray,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw the Wishart `precision` by Bartlett's method, and the `residual` variances behind it."""
    size, freedom, mean = len(at), float(prior_rows), np.empty(len(at))
    for s in range(len(rows)):
        freedom += rows[s]
        for p in range(size):
            mean[p] = x[at[p, MEAN] + cells[COMPONENT_OF, s]] + x[at[p, SHIFT] + cells[CLASS_OF, s]]
            for q in range(p + 1):
                squares[p, q] += mean[p] * (rows[s] * mean[q] - sums[s, q]) - sums[s, p] * mean[q]
    for p in range(size):
        squares[p, p] += prior_rows * residual[p]
    cholesky(squares, size)
    root = np.zeros((size, size))
    for p in range(size):
        root[p, p] = np.sqrt(2 * gamma((freedom - p) / 2, rng))
        for q in range(p + 1, size):
            root[p, q] = rng.standard_normal()
        solve_upper(squares, size, root[p])
    for p in range(size):
        for q in range(size):
            precision[p, q] = 0.0
            for r in range(size):
                precision[p, q] += root[r, p] * root[r, q]
        residual[p] = gamma(1 + prior_rows / 2, rng) / (1 + prior_rows * precision[p, p] / 2)


@inlined
def _move_unseen_means(
    x: np.ndarray, at: np.ndarray, firsts: np.ndarray, cells: np.ndarray, counts: np.ndarray,
    sums: np.ndarray, absent: np.ndarray, scores: np.ndarray, p: int, precision: np.ndarray,
    variance: float, work: np.ndarray, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Move the means of number `p` together with the absent scores that were drawn from them.

    Otherwise those would hold a mean in place, in a component that seldom reports the number.
    `absent` has the position in `scores`, and the cell, of each row that lacks it.
    """
    size, n_components, first = len(at), at[p, SHIFT] - at[p, MEAN], at[p, MEAN]
    gaps, known, before = np.zeros(n_components), np.zeros(n_components), np.empty(n_components)
    seen, proposed = counts[-1].copy(), np.empty((n_components, 1))
    for i in range(len(absent)):
        row, s, total = absent[i, 0], absent[i, 1], 0.0
        for q in range(size):
            total += precision[p, q] * scores[row, q]
        gaps[cells[COMPONENT_OF, s]] -= total
        seen[s] -= 1
    for s in range(len(seen)):
        k, c = cells[COMPONENT_OF, s], cells[CLASS_OF, s]
        known[k] += seen[s] * precision[p, p]
        for q in range(size):
            mean = x[at[q, MEAN] + k] + x[at[q, SHIFT] + c]
            gaps[k] += precision[p, q] * (sums[s, q] - seen[s] * mean)
    for k in range(n_components):
        before[k], total = x[first + k], known[k] + 1 / variance
        proposed[k, 0] = before[k] + (gaps[k] - before[k] / variance) / total
        proposed[k, 0] += rng.standard_normal() / np.sqrt(total)
    own = slice(p, p + 1)
    _offer_means(x, at[own], firsts[own], cells, counts, COMPONENT_OF, proposed, work, rng)
    for i in range(len(absent)):
        row, s = absent[i, 0], absent[i, 1]
        k = cells[COMPONENT_OF, s]
        scores[row, p] += x[first + k] - before[k]
        sums[s, p] += x[first + k] - before[k]


@kernel
def draw_scores(
    x: np.ndarray, at: np.ndarray, firsts: np.ndarray, cells: np.ndarray, counts: np.ndarray,
    slots: np.ndarray, placed: np.ndarray, scores: np.ndarray, unscored: np.ndarray,
    blur: np.ndarray, prior_rows: int, precision: np.ndarray, variances: np.ndarray,
    residual: np.ndarray, work: np.ndarray, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw all that describes the numbers, given a `Placement` and the `slots` of its cells.

    `unscored` is ``[number, row]``, and `blur` each number's total. The absent `scores` move too.
    """
    x, at, cells, work = borrowed(x), borrowed(at), borrowed(cells), borrowed(work)
    size, n = len(at), cells.shape[1]
    sums, squares = np.zeros((n, size)), np.dot(scores.T, scores)
    for i in range(len(placed)):
        s = slots[placed[i, 1]]
        for p in range(size):
            sums[s, p] += scores[i, p]
    for p in range(size):
        squares[p, p] += blur[p]
    _draw_means(x, at, firsts, cells, counts, sums, precision, variances, work, rng)
    _draw_precision(x, at, cells, counts[-1], sums, squares, prior_rows, precision, residual, rng)
    absent = np.empty((len(placed) + 1, 2), np.int64)
    for p in range(size):
        m = 0
        for i in range(len(placed)):
            absent[m, 0], absent[m, 1] = i, slots[placed[i, 1]]
            m += unscored[p, placed[i, 0]]
        if m:
            _move_unseen_means(
                x, at, firsts, cells, counts, sums, absent[:m], scores, p, precision,
                variances[0, p], work, rng,
            )  # fmt: skip
