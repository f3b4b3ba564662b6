"""Several models' scores on the same rows, with rows that score alike held once."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..data.reports import rank_rows, representatives
from ..inference.fitted import Fit
from .cells import cell_scores
from .folds import Folds, fold_scores


@dataclass(frozen=True)
class Pointwise:
    """``[unit, model]`` scores. A unit stands for ``counts`` rows."""

    elpd: np.ndarray
    lppd: np.ndarray
    counts: np.ndarray
    #: Each unit's group, where rows are not independent within groups.
    group: np.ndarray | None = None


def total_and_se(
    values: np.ndarray, counts: np.ndarray, group: np.ndarray | None = None, ddof: int = 1
) -> tuple[float, float]:
    """The sum over rows, and its standard error, from the spread between rows or groups.

    Over rows, ArviZ takes ``ddof=1`` for a score and ``ddof=0`` for a difference of scores.
    """
    total = float(counts @ values)
    if not np.isfinite(total):
        return total, np.inf
    residual = values - total / counts.sum()
    if group is None:
        return total, float(np.sqrt(counts @ residual**2 / (1 - ddof / max(counts.sum(), 2))))
    sums = np.bincount(group, counts * residual)
    return total, float(np.sqrt(len(sums) * sums.var(ddof=1)))


def leave_one_out(fits: Mapping[str, Fit], repair: bool, progressbar: bool) -> Pointwise:
    # Fits with different predictors have different cells. A unit is one cell of each.
    datasets = list({id(fit.data): fit.data for fit in fits.values()}.values())
    unit = rank_rows([data.line_cell for data in datasets[1:]], datasets[0].line_cell)
    line, elpd, lppd = representatives(unit), [], []
    for fit in fits.values():
        scores, cell = cell_scores(fit, repair, progressbar), fit.data.line_cell[line]
        elpd.append(scores.elpd[cell])
        lppd.append(scores.lppd[cell])
    counts = np.bincount(unit, datasets[0].line_counts).astype(np.int64)
    return Pointwise(np.column_stack(elpd), np.column_stack(lppd), counts)


def cross_validated(fits: Mapping[str, Fit], folds: Folds, progressbar: bool) -> Pointwise:
    elpd, lppd = zip(*(fold_scores(fit, folds, progressbar) for fit in fits.values()), strict=True)
    return Pointwise(np.column_stack(elpd), np.column_stack(lppd), folds.counts, folds.group)
