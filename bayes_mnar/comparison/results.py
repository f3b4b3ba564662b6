"""One fit's cross-validation, as ArviZ's records with one entry per row."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from arviz_stats.utils import ELPDDataLOO, ELPDDataLOOKFold

from ..inference.fitted import Fit
from .cells import CellScores, cell_scores
from .folds import fold_scores, make_folds
from .pointwise import total_and_se

_REPAIRS = {"exact": "scored exactly", "refit": "scored by refits"}


@dataclass(kw_only=True, repr=False)
class RepairedLOO(ELPDDataLOO):
    """ArviZ's record, and how each row was scored: "psis", "exact" or "refit"."""

    method_i: xr.DataArray

    def _footer(self) -> str:
        counts = {how: int((self.method_i == how).sum()) for how in _REPAIRS}
        lines = [
            f"\n{n:,} rows with a bad k were {_REPAIRS[how]}." for how, n in counts.items() if n
        ]
        return super()._footer() + "".join(lines)


def loo(fit: Fit, *, repair: bool = True, progressbar: bool = True) -> ELPDDataLOO:
    """Leave-one-out cross-validation of log p(outcome | reports and nothing else).

    Parameters
    ----------
    fit
    repair
        Score again the rows where Pareto-smoothed importance sampling is unreliable: exactly if
        the model is conjugate, otherwise by refits that leave them out in groups. ``False`` gives
        what ``az.loo(fit.to_arviz())`` does.
    progressbar
        Show the progress of refits.

    Returns
    -------
    arviz.ELPDDataLOO
        With one entry per row in ``elpd_i`` and ``pareto_k``, and in ``method_i``, which says how
        the row was scored. ``pareto_k`` is the value before any repair.
    """
    scores, data = cell_scores(fit, repair, progressbar), fit.data
    elpd, se = total_and_se(scores.elpd, data.counts)
    cells = data.row_cells()
    method = np.where(scores.flagged, scores.repair, "psis").astype(object)
    return RepairedLOO(
        elpd=elpd,
        se=se,
        p=float(data.counts @ (scores.lppd - scores.elpd)),
        n_samples=fit.posterior.n_draws,
        n_data_points=data.n_rows,
        scale="log",
        warning=warn_if_unreliable(fit, scores),
        good_k=scores.good_k,
        elpd_i=_by_row(scores.elpd[cells]),
        pareto_k=_by_row(scores.pareto_k[cells]),
        method_i=_by_row(method[cells]),
    )


def kfold(
    fit: Fit, folds: int = 10, *, groups: Any = None, random_seed: int = 0, progressbar: bool = True
) -> ELPDDataLOOKFold:
    """K-fold cross-validation, by refits that learn everything anew, imputers included.

    Parameters
    ----------
    fit
    folds
        The number of folds. Without groups they are stratified by class.
    groups
        A label for each row, such as its patient or site. A group stays within one fold, and the
        standard error comes from the spread between groups. A Series is matched by its index.
    random_seed
        Decides the folds. Fits of the same rows get the same folds from the same seed.
    progressbar
        Show the progress of the refits.
    """
    split = make_folds(fit.data, folds, groups, random_seed)
    held_out, within = fold_scores(fit, split, progressbar)
    elpd, se = total_and_se(held_out, split.counts, split.group)
    return ELPDDataLOOKFold(
        elpd=elpd,
        se=se,
        p=float(split.counts @ (within - held_out)),
        n_samples=fit.posterior.n_draws,
        n_data_points=fit.data.n_rows,
        scale="log",
        warning=False,
        good_k=None,
        elpd_i=_by_row(np.repeat(held_out, split.counts)),
        n_folds=folds,
    )


def warn_if_unreliable(fit: Fit, scores: CellScores) -> bool:
    """Warn of rows that have a bad k and were not repaired; return whether there are any."""
    n_rows = fit.data.counts[scores.flagged].sum() if scores.repair == "psis" else 0
    if n_rows:
        warnings.warn(
            f"{fit.name}: {n_rows:,} rows have Pareto k above {scores.good_k:.2f}, so the score is "
            "probably too good. Pass repair=True.",
            stacklevel=3,
        )
    return bool(n_rows)


def _by_row(values: np.ndarray) -> xr.DataArray:
    return xr.DataArray(values, dims="row")
