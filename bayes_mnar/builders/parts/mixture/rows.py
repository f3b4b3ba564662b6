"""The passes over the rows, whose time grows with the reports and not with the columns.

A row's cells run from ``(site × classes + class) × components``. Its unreported scores are summed
out through the block of the precision that belongs to them.
"""

from typing import NamedTuple

import numpy as np

from ....numerics.jit import borrowed, kernel, part
from ....numerics.triangular import cholesky, solve_upper
from ....numerics.vector import exp

#: Up to this many identical rows are placed one by one.
_FEW = 8
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()


class Rows(NamedTuple):
    """`Answers` as plain arrays, with each row's site, its class or -1, and its count."""

    starts: np.ndarray
    given: np.ndarray
    scores: np.ndarray
    blur: np.ndarray
    site: np.ndarray
    y: np.ndarray
    counts: np.ndarray

    def sample(self, size: int, rng: np.random.Generator) -> Rows:
        """About `size` of them, at random."""
        kept, lengths = rng.random(len(self.y)) < size / len(self.y), np.diff(self.starts)
        starts, given = np.append(0, lengths[kept].cumsum()), self.given[kept.repeat(lengths)]
        return Rows(starts, given, *(x[kept] for x in self[2:]))


@part
def _add_scores(
    scores: np.ndarray, precision: np.ndarray, pull: np.ndarray, first: int, n: int,
    log_p: np.ndarray, absent: np.ndarray, factor: np.ndarray, lean: np.ndarray,
) -> tuple[int, float]:  # fmt: skip
    """Add to `log_p` what a row's `scores` say of the `n` cells from `first`.

    `pull` is the precision times each cell's means. The `absent` scores are left with the `factor`
    of their precision, and with means of `lean` over its transpose. Returns how many they are,
    and the part of the log density that no cell affects.
    """
    size, m, common = len(scores), 0, 0.0
    own = factor[size]
    for q in range(size):
        own[q] = 0.0
    for p in range(size):
        score = scores[p]
        if np.isnan(score):
            absent[m] = p
            m += 1
            continue
        toward, row = pull[p, first:], precision[p]
        for s in range(n):
            log_p[s] += score * toward[s]
        for q in range(size):
            own[q] += score * row[q]
    for p in range(size):
        if not np.isnan(scores[p]):
            common -= (scores[p] * own[p] + np.log(2 * np.pi)) / 2
    for i in range(m):
        for j in range(i + 1):
            factor[i, j] = precision[absent[i], absent[j]]
    cholesky(factor, m)
    for i in range(m):
        toward, mine, offset = pull[absent[i], first:], lean[i], own[absent[i]]
        for s in range(n):
            mine[s] = toward[s] - offset
        for j in range(i):
            weight, other = factor[i, j], lean[j]
            for s in range(n):
                mine[s] -= weight * other[s]
        weight = 1 / factor[i, i]
        for s in range(n):
            mine[s] *= weight
            log_p[s] += mine[s] * mine[s] / 2
    return m, common


@part
def _exponentiate(log_p: np.ndarray, n: int) -> tuple[float, float]:
    """Replace by exp(log_p − top), and return the top and their sum."""
    top, total = -np.inf, 0.0
    for s in range(n):
        top = log_p[s] if log_p[s] > top else top
    for s in range(n):
        log_p[s] = exp(max(log_p[s] - top, -600.0))
    for s in range(n):
        total += log_p[s]
    return top, total


@kernel
def place(
    rows: Rows, silent: np.ndarray, gain: np.ndarray, precision: np.ndarray, pull: np.ndarray,
    n_components: int, n_classes: int, placed: np.ndarray, scores: np.ndarray,
    rng: np.random.Generator,
) -> int:  # fmt: skip
    """Draw the rows' cells and absent scores.

    Writes (row, cell, count) to `placed`, with all `scores` of each, and returns how many. Rows
    that have scores must have a count of 1.
    """
    silent, gain, own = borrowed(silent), borrowed(gain), borrowed(rows.scores)
    precision, pull = borrowed(precision), borrowed(pull)
    starts, given, size, done = rows.starts, rows.given, len(precision), 0
    p = np.empty(n_components * n_classes)
    absent, drawn = np.empty(size, np.int64), np.empty(size)
    factor, lean = np.empty((size + 1, size)), np.empty((size, len(p)))
    for i in range(len(rows.y)):
        first = (rows.site[i] * n_classes + max(rows.y[i], 0)) * n_components
        n = n_components if rows.y[i] >= 0 else len(p)
        added = silent[first:]
        for s in range(n):
            p[s] = added[s]
        for entry in range(starts[i], starts[i + 1]):
            added = gain[given[entry], first:]
            for s in range(n):
                p[s] += added[s]
        m = 0
        if size:
            m, _ = _add_scores(own[i], precision, pull, first, n, p, absent, factor, lean)
        _, total = _exponentiate(p, n)

        left, s = rows.counts[i], 0
        while left > _FEW and s < n:
            count = left if s == n - 1 or p[s] >= total else rng.binomial(left, p[s] / total)
            if count:
                placed[done, 0], placed[done, 1], placed[done, 2] = i, first + s, count
                done += 1
            left, total, s = left - count, total - p[s], s + 1
        for _ in range(left):
            at, rest = s, rng.random() * total - p[s]
            while rest > 0 and at < n - 1:
                at += 1
                rest -= p[at]
            placed[done, 0], placed[done, 1], placed[done, 2] = i, first + at, 1
            for q in range(size):
                scores[done, q] = own[i, q]
            for q in range(m):
                drawn[q] = lean[q, at] + rng.standard_normal()
            if m:
                solve_upper(factor, m, drawn)
            for q in range(m):
                scores[done, absent[q]] = drawn[q]
            done += 1
    return done


@kernel
def count(rows: Rows, placed: np.ndarray, cells: np.ndarray, n_answers: int) -> tuple:
    """Each cell's slot among those that are occupied, those cells, and their counts.

    The counts are ``[answer, slot]``, with a last line of all rows.
    """
    slots, n = np.zeros(cells.shape[1], np.int64), 0
    for i in range(len(placed)):
        n += 1 - slots[placed[i, 1]]
        slots[placed[i, 1]] = 1
    occupied, n = np.empty((3, n), np.int64), 0
    for cell in range(len(slots)):
        if slots[cell]:
            for line in range(3):
                occupied[line, n] = cells[line, cell]
            slots[cell], n = n, n + 1
    counts, starts, given = np.zeros((n_answers + 1, n)), rows.starts, rows.given
    for i in range(len(placed)):
        row, s, times = placed[i, 0], slots[placed[i, 1]], placed[i, 2]
        counts[n_answers, s] += times
        for entry in range(starts[row], starts[row + 1]):
            counts[given[entry], s] += times
    return slots, occupied, counts


@part
def quantile(table: np.ndarray, score: float) -> float:
    """Interpolate a number's quantiles, which are kept from −4 to 4."""
    at = min(max((score + 4) / 8, 0.0), 1 - 1e-12) * (len(table) - 1)
    below = int(at)
    return table[below] + (at - below) * (table[below + 1] - table[below])


@kernel
def weigh(
    rows: Rows, silent: np.ndarray, gain: np.ndarray, precision: np.ndarray, pull: np.ndarray,
    n_components: int, scores: np.ndarray, posterior: np.ndarray, quantiles: np.ndarray,
    drop: np.ndarray, ranked: np.ndarray, means: np.ndarray,
) -> None:  # fmt: skip
    """Write ``[row, class]`` log p(reports, class) to `scores`; −inf for a class that is ruled out.

    Unless they are empty, `posterior` gets the probabilities of each row's cells, and `means` the
    expectation of an absent number times its being one of the `ranked`, ``[number, cell]``. Silence
    lowers a score by `drop`.
    """
    size, n_classes = len(precision), scores.shape[1]
    p = np.empty(n_components * n_classes)
    absent, centre, spread = np.empty(size, np.int64), np.empty(size), np.empty(size)
    factor, lean = np.empty((size + 1, size)), np.empty((size, len(p)))
    for i in range(len(rows.y)):
        low = max(rows.y[i], 0)
        first = (rows.site[i] * n_classes + low) * n_components
        n = n_components if rows.y[i] >= 0 else len(p)
        added = silent[first:]
        for s in range(n):
            p[s] = added[s]
        for entry in range(rows.starts[i], rows.starts[i + 1]):
            added = gain[rows.given[entry], first:]
            for s in range(n):
                p[s] += added[s]
        m, common = 0, 0.0
        if size:
            m, common = _add_scores(
                rows.scores[i], precision, pull, first, n, p, absent, factor, lean
            )
        for q in range(size):
            common -= rows.blur[i, q] * precision[q, q] / 2
        for q in range(m):
            common -= np.log(factor[q, q])

        highest = -np.inf
        for c in range(n_classes):
            scores[i, c] = -np.inf
        for c in range(n // n_components):
            top, total = _exponentiate(p[c * n_components :], n_components)
            scores[i, low + c] = common + top + np.log(total)
            highest = max(highest, scores[i, low + c])
            for s in range(c * n_components, (c + 1) * n_components):
                p[s] /= total
        if not len(posterior):
            continue
        total = 0.0
        for c in range(n_classes):
            total += np.exp(scores[i, c] - highest)
        for c in range(n // n_components):
            share = np.exp(scores[i, low + c] - highest) / total
            for s in range(c * n_components, (c + 1) * n_components):
                p[s] *= share
                posterior[i, low * n_components + s] = p[s]

        for q in range(m):
            spread[q] = 0.0
        for r in range(m):
            for q in range(m):
                centre[q] = q == r
            solve_upper(factor, m, centre)
            for q in range(m):
                spread[q] += centre[q] ** 2
        for s in range(n if m else 0):
            if p[s] < 1e-6:
                continue
            for q in range(m):
                centre[q] = lean[q, s]
            solve_upper(factor, m, centre)
            for q in range(m):
                number, mean, sd = absent[q], 0.0, np.sqrt(spread[q])
                for node in range(len(_NODES)):
                    score = centre[q] - drop[number] + sd * _NODES[node]
                    mean += _NODE_WEIGHTS[node] * quantile(quantiles[number], score)
                means[i, number] += p[s] * ranked[number, first + s] * mean
