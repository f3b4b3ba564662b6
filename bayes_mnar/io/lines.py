"""Which lines of a table are cases, and which of those have an outcome."""

from dataclasses import dataclass

import numpy as np

from ..data.messages import quote
from ..data.values import Silence
from .mentions import Cases
from .outcomes import has_outcome, read_counts


@dataclass(frozen=True)
class Lines:
    """Some lines, and the rows that each stands for."""

    cases: Cases
    counts: np.ndarray

    def take(self, positions: np.ndarray) -> Lines:
        """The lines at these increasing positions."""
        if len(positions) == len(self.counts):
            return self
        return Lines(self.cases.take(positions), self.counts[positions])


def sort_lines(
    cases: Cases, outcome: str, silent: Silence, counts: str | None
) -> tuple[Lines, np.ndarray]:
    """The lines that stand for some rows, and which of them have an outcome."""
    table = cases.table
    table.require([outcome], "the outcome")
    if counts == outcome:
        raise ValueError(f"{quote(outcome)} cannot be both the outcome and counts=.")
    if counts is not None:
        table.require([counts], "counts=")
    known = has_outcome(table, outcome, silent)
    present = np.ones(len(table), dtype=bool)
    if table.file and not known.all():
        # An empty row of a file is layout, not a case.
        present[~known] = ~table.take(np.flatnonzero(~known)).blank_rows()
    weights = np.zeros(len(table), dtype=np.int64)
    weights[present] = read_counts(table if present.all() else table.take(present), counts)
    if not weights.any():
        raise ValueError("The data have no rows. Check the file, or the filter that made them.")
    kept = np.flatnonzero(weights)
    if not known[kept].any():
        raise ValueError(
            f"The outcome {quote(outcome)} is unreported in every row. Choose another column, "
            "or check missing=."
        )
    return Lines(cases, weights).take(kept), known[kept]
