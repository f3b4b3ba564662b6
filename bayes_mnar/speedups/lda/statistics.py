"""All that a Gaussian likelihood needs of the rows: counts, means and scatter by pattern."""

from typing import NamedTuple

import numpy as np

from ...builders.parts.numbers import measured, standard_scores
from ...builders.parts.patterns import distinct_patterns
from ...builders.specification import Arrays
from ...io.dataset import Dataset


class Statistics(NamedTuple):
    """Sufficient statistics. A group is the rows of one pattern and class.

    Groups and roots are sorted by pattern: those of pattern p are ``start[p]:start[p + 1]``.
    Columns that a pattern does not see hold zeros.
    """

    reported: np.ndarray  # [pattern, column]
    seen: np.ndarray  # the same, without the columns that are constant
    group_start: np.ndarray
    group_class: np.ndarray
    group_size: np.ndarray
    group_mean: np.ndarray  # [group, column]
    root_start: np.ndarray
    # [root, column]: at most one row per seen column, with the same scatter as the pattern's
    # rows have about their class means.
    roots: np.ndarray

    def reordered(self, columns: np.ndarray) -> Statistics:
        """The same statistics with the columns in another order."""
        return self._replace(
            reported=self.reported.take(columns, axis=1),
            seen=self.seen.take(columns, axis=1),
            group_mean=self.group_mean.take(columns, axis=1),
            roots=self.roots.take(columns, axis=1),
        )


def summarise(data: Dataset, state: Arrays) -> Statistics:
    """The statistics of the standard scores."""
    z, reported = standard_scores(data.reports, state)
    patterns, pattern = distinct_patterns(reported)
    seen = measured(patterns, state)
    y, counts, n_classes = data.y, data.counts, len(data.schema.classes)
    keys, group = np.unique(pattern * n_classes + y, return_inverse=True)
    group_pattern, group_class = np.divmod(keys, n_classes)
    group_size = np.bincount(group, counts)
    group_mean = np.zeros((len(keys), z.shape[1]))
    np.add.at(group_mean, group, z * (counts / group_size[group])[:, None])

    n_cells, n_groups = np.bincount(pattern), np.bincount(group_pattern)
    ranks = np.minimum(n_cells - n_groups, seen.sum(axis=1))
    cell_start, root_start = _starts(n_cells), _starts(ranks)
    residuals = np.sqrt(counts)[:, None] * (z - group_mean[group])
    residuals = residuals[np.argsort(pattern, kind="stable")]
    roots = np.zeros((root_start[-1], z.shape[1]))
    for p in np.flatnonzero(ranks):
        block = residuals[cell_start[p] : cell_start[p + 1], seen[p]]
        _, lengths, directions = np.linalg.svd(block, full_matrices=False)
        roots[root_start[p] : root_start[p + 1], seen[p]] = (lengths * directions.T).T[: ranks[p]]
    return Statistics(
        patterns, seen, _starts(n_groups), group_class, group_size, group_mean, root_start, roots
    )


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)])
