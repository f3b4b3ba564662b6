"""What each row reported, stored so that silence costs nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from .schema import Schema


@dataclass(frozen=True, eq=False)
class Reports:
    """The predictors of some rows, encoded under a `Schema`.

    Attributes
    ----------
    levels : scipy.sparse.csr_array
        [row, level] ones, with sorted indices. A silent column has no entry.
    numbers : numpy.ndarray
        [row, numeric column] in the user's units, NaN when silent.
    site : numpy.ndarray or None
        Each row's position in ``schema.sites``, or -1 for any other site. None without sites.
    """

    levels: sparse.csr_array
    numbers: np.ndarray
    site: np.ndarray | None = None

    @classmethod
    def from_codes(
        cls, schema: Schema, codes: np.ndarray, numbers: np.ndarray | None = None
    ) -> Reports:
        """The inverse of `codes`. Without `numbers`, every numeric column is silent."""
        said = codes >= 0
        indices = (codes + schema.level_starts.astype(np.int32))[said]
        if numbers is None:
            numbers = np.full((len(codes), len(schema.numerics)), np.nan)
        return cls(_ones(indices, said.sum(axis=1), len(schema.level_column)), numbers)

    @classmethod
    def from_entries(
        cls, schema: Schema, n_rows: int, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
    ) -> Reports:
        """Reports from at most one entry per row and column: a level's code, or a number."""
        n_discrete = len(schema.discrete)
        numeric = columns >= n_discrete
        numbers = np.full((n_rows, len(schema.numerics)), np.nan)
        numbers[rows[numeric], columns[numeric] - n_discrete] = values[numeric]
        rows = rows[~numeric]
        indices = schema.level_starts[columns[~numeric]] + values[~numeric].astype(np.int64)
        lengths = np.bincount(rows, minlength=n_rows)
        levels = _ones(indices[np.lexsort((indices, rows))], lengths, len(schema.level_column))
        return cls(levels, numbers)

    @classmethod
    def joined(cls, parts: Sequence[Reports]) -> Reports:
        """The rows of each part in turn."""
        sites = [part.site for part in parts if part.site is not None]
        return cls(
            sparse.vstack([part.levels for part in parts], format="csr"),
            np.vstack([part.numbers for part in parts]),
            np.concatenate(sites) if len(sites) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: slice | np.ndarray) -> Reports:
        """The reports of some of the rows."""
        site = None if self.site is None else self.site[rows]
        return type(self)(self.levels[rows], self.numbers[rows], site)

    def reported(self, schema: Schema) -> sparse.csr_array:
        """[row, column] ones where a column was reported, over ``schema.columns``."""
        discrete = _ones(
            schema.level_column[self.levels.indices],
            np.diff(self.levels.indptr),
            len(schema.discrete),
        )
        if not schema.numerics:
            return discrete
        numeric = sparse.csr_array(~np.isnan(self.numbers), dtype=float)
        return sparse.hstack([discrete, numeric], format="csr")

    def codes(self, schema: Schema) -> np.ndarray:
        """Dense [row, discrete column] levels within each column, -1 when silent."""
        codes = np.full((len(self), len(schema.discrete)), -1)
        rows = np.repeat(np.arange(len(self)), np.diff(self.levels.indptr))
        columns = schema.level_column[self.levels.indices]
        codes[rows, columns] = self.levels.indices - schema.level_starts[columns]
        return codes

    def distinct(self) -> tuple[Reports, np.ndarray]:
        """The distinct rows in a canonical order, and each row's position among them."""
        numbers = (pd.factorize(column, sort=True)[0] + 1 for column in self.numbers.T)
        positions = rank_rows(numbers, self._level_ranks())
        if self.site is not None:
            positions = rank_rows([self.site + 1], positions)
        return self.take(representatives(positions)), positions

    def _level_ranks(self) -> np.ndarray:
        # Rows with equally many reports form a dense block, so no work is spent on silence.
        indices, starts = self.levels.indices, self.levels.indptr
        lengths = np.diff(starts)
        order = np.argsort(lengths, kind="stable")
        ranks = np.empty(len(self), dtype=np.int64)
        taken = 0
        for length, rows in enumerate(np.split(order, np.cumsum(np.bincount(lengths))[:-1])):
            if len(rows):
                first = starts[rows]
                block = (indices[first + step] for step in range(length))
                within = rank_rows(block, np.zeros(len(rows), dtype=np.int64))
                ranks[rows] = taken + within
                taken += within.max() + 1
        return ranks


def rank_rows(columns: Iterable[np.ndarray], key: np.ndarray) -> np.ndarray:
    """Number the distinct rows of non-negative integer columns, in the order of `key` first."""
    size = int(key.max(initial=0)) + 1
    for column in columns:
        radix = int(column.max(initial=0)) + 1
        if size * radix >= 2**63:
            key, distinct = pd.factorize(key, sort=True)
            size = len(distinct)
            if size == len(key):
                return key
        key = key * radix + column
        size *= radix
    return pd.factorize(key, sort=True)[0]


def representatives(ranks: np.ndarray) -> np.ndarray:
    """The first row of each rank."""
    rows = np.empty(ranks.max(initial=-1) + 1, dtype=np.int64)
    rows[ranks[::-1]] = np.arange(len(ranks))[::-1]
    return rows


def _ones(indices: np.ndarray, lengths: np.ndarray, width: int) -> sparse.csr_array:
    dtype = np.int32 if len(indices) < 2**31 else np.int64
    starts = np.zeros(len(lengths) + 1, dtype=dtype)
    np.cumsum(lengths, out=starts[1:])
    entries = (np.ones(len(indices)), indices.astype(dtype, copy=False), starts)
    return sparse.csr_array(entries, shape=(len(lengths), width))
