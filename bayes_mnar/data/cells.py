"""Rows collapsed into cells: the distinct combinations of reports, site and outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .fingerprint import digest, hash_labels, hash_reports
from .reports import Reports, rank_rows, representatives
from .schema import Schema


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """The lines whose outcome is missing, in the order of the input.

    Attributes
    ----------
    reports : Reports
    counts : numpy.ndarray
        The rows that each line stands for.
    positions : numpy.ndarray
        Where each stands among all lines, with an outcome or without.
    """

    reports: Reports
    counts: np.ndarray
    positions: np.ndarray

    @classmethod
    def none(cls, like: Reports) -> Unlabelled:
        """No lines, under the schema of `like`."""
        nothing = np.zeros(0, dtype=np.int64)
        return cls(like.take(nothing), nothing, nothing)

    def __len__(self) -> int:
        return len(self.counts)


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """Encoded rows. `Dataset` describes the attributes, and adds the ways to read and show them."""

    schema: Schema
    reports: Reports
    y: np.ndarray
    line_cell: np.ndarray
    line_counts: np.ndarray
    index: pd.Index
    person: np.ndarray | None
    unlabelled: Unlabelled
    notes: tuple[str, ...] = ()

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows in each cell."""
        return np.bincount(self.line_cell, self.line_counts, len(self.y)).astype(np.int64)

    @property
    def n_rows(self) -> int:
        """The number of rows that the cells stand for."""
        return int(self.counts.sum())

    @property
    def class_counts(self) -> np.ndarray:
        """The number of rows in each class."""
        return np.bincount(self.y, self.counts, len(self.schema.classes)).astype(np.int64)

    @property
    def site(self) -> np.ndarray | None:
        """Each line's position in ``schema.sites``, if there are sites."""
        return None if self.reports.site is None else self.reports.site[self.line_cell]

    @cached_property
    def outcome_fingerprint(self) -> str:
        """A hash of the lines' outcomes and counts, in their order."""
        return digest(hash_labels(self.schema.classes)[self.y[self.line_cell]], self.line_counts)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the lines' reports, outcomes and counts, in their order.

        The order of the columns, their kinds and the labels of the rows make no difference.
        """
        outcomes = hash_labels(self.schema.classes)[self.y]
        cells = np.column_stack([hash_reports(self.schema, self.reports), outcomes])
        return digest(cells[self.line_cell], self.line_counts)

    def row_cells(self) -> np.ndarray:
        """The cell of each row, in the order of the input."""
        return np.repeat(self.line_cell, self.line_counts)


def collapse(schema: Schema, reports: Reports, y: np.ndarray, counts: np.ndarray) -> Cells:
    """The cells of some lines."""
    distinct, positions = reports.distinct()
    line_cell = rank_rows([y], positions)
    first = representatives(line_cell)
    cells, index = distinct.take(positions[first]), pd.RangeIndex(len(y))
    return Cells(schema, cells, y[first], line_cell, counts, index, None, Unlabelled.none(cells))


def one_line_each(cells: Cells) -> Cells:
    """The same rows, with one line per cell and so without their people."""
    lines = np.arange(len(cells.y))
    unlabelled = replace(cells.unlabelled, positions=len(lines) + np.arange(len(cells.unlabelled)))
    index = pd.RangeIndex(len(lines))
    return Cells(cells.schema, cells.reports, cells.y, lines, cells.counts, index, None, unlabelled)


def recounted(cells: Cells, counts: Any) -> Cells:
    """The same lines with other counts. Lines at 0 go, and so do the cells that are left empty."""
    counts = checked_counts(counts, len(cells.line_cell))
    lines = np.flatnonzero(counts)
    line_cell, kept = pd.factorize(cells.line_cell[lines], sort=True)
    order = np.arange(len(cells.unlabelled))
    positions = np.searchsorted(lines, cells.unlabelled.positions - order) + order
    return Cells(
        cells.schema,
        cells.reports.take(kept),
        cells.y[kept],
        line_cell,
        counts[lines],
        cells.index[lines],
        None if cells.person is None else cells.person[lines],
        replace(cells.unlabelled, positions=positions),
    )


def checked_counts(counts: Any, size: int) -> np.ndarray:
    """`counts` as integers, if they can be the rows of `size` lines."""
    counts = np.asarray(counts)
    if counts.shape != (size,) or (counts < 0).any() or (counts % 1).any() or not counts.any():
        raise ValueError(f"Expected {size:,} whole counts, none negative and not all zero.")
    return counts.astype(np.int64)
