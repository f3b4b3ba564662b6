"""A dataset's cells as plain numeric arrays, and back, trusting nothing about them."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from .limits import MAX_ROWS
from .reports import Reports
from .schema import Schema

_INTEGERS = ("level_indices", "level_starts", "y", "line_cell", "line_counts")


def checked_reports(schema: Schema, arrays: Mapping[str, np.ndarray]) -> Reports:
    """The reports in the result of `Dataset.to_arrays`, if all its arrays fit `schema`."""
    for name in (*_INTEGERS, "numbers"):
        _require(name in arrays, f"{name} is absent")
    for name in _INTEGERS:
        array = arrays[name]
        _require(array.ndim == 1 and array.dtype.kind == "i", f"{name} is not a list of integers")
    indices, starts, y, line_cell, line_counts = (arrays[name] for name in _INTEGERS)
    numbers, n_levels = arrays["numbers"], len(schema.level_column)
    _require(len(y) > 0 and _within(y, len(schema.classes)), "an outcome is out of range")
    _require(
        numbers.dtype.kind == "f"
        and numbers.shape == (len(y), len(schema.numerics))
        and not np.isinf(numbers).any(),
        "the numbers do not fit the numeric columns",
    )
    _require(
        len(starts) == len(y) + 1
        and (starts[0], starts[-1]) == (0, len(indices))
        and _within(starts, len(indices) + 1)
        and (np.diff(starts) >= 0).all()
        and _within(indices, n_levels),
        "a level is out of range",
    )
    levels = sparse.csr_array((np.ones(len(indices)), indices, starts), shape=(len(y), n_levels))
    reports = Reports(levels, numbers.astype(float))
    _require(reports.reported(schema).has_canonical_format, "a row reports a column twice")
    _require(
        len(line_cell) == len(line_counts)
        and _within(line_cell, len(y))
        and np.bincount(line_cell, minlength=len(y)).all()
        and (line_counts > 0).all()
        and line_counts.sum(dtype=float) <= MAX_ROWS,
        "the lines do not fit the cells",
    )
    return reports


def _within(array: np.ndarray, size: int) -> bool:
    return bool(((array >= 0) & (array < size)).all())


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(f"The stored data are damaged: {fault}.")
