"""`imputations` and `completed`: what each row's silence hides, as expectations and as draws."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..builders.parts.mixture.answers import all_rows
from ..inference.fitted import Fit
from ..inference.fitting import Seed
from ..io.dataset import Dataset
from ..io.encoding import Unseen, encode
from ..io.filling import Filler
from .hidden.values import HiddenValues, hidden_values, trusted_fit

#: The mixture keeps this many draws.
_MOST_COPIES = 200


def imputations(
    fit: Dataset | Fit,
    new: Any = None,
    *,
    unseen: Unseen = "error",
    random_seed: Seed = None,
    progressbar: bool = True,
) -> pd.DataFrame:
    """Each row's posterior expectation of every predictor, reported or not.

    Parameters
    ----------
    fit
        A dataset, to which `SelectionMixture` is fitted, or a fit of a selection network.
    new, unseen
        Cases as for `Fit.predict_proba`, whose outcome is taken as unknown. By default the
        training rows, whose outcome is used too where it is known.
    random_seed, progressbar
        As for `fit`, given a dataset.

    Returns
    -------
    pandas.DataFrame
        The cases' index by: P(yes) under the name of a yes/no predictor, the probability of each
        level of a categorical under ``name=level``, and the mean of a number under its name.

    See Also
    --------
    completed : Draws in place of expectations, which is what a later analysis needs.
    """
    if new is not None and isinstance(fit, Dataset):
        encode(fit.schema, new, unseen=unseen)  # Refuse bad cases before the time goes in.
    fit = trusted_fit(fit, random_seed, progressbar, short=True)
    schema = fit.schema
    if new is None:
        (reports, y, _), (position, index) = all_rows(fit.data), _lines(fit.data)
    else:
        cases, index = encode(schema, new, unseen=unseen)
        (reports, position), y = cases.distinct(), None
    levels, numbers = hidden_values(fit).expect(reports, y)

    n_yes_no = 2 * len(schema.booleans)
    names = [column.name for column in schema.booleans] + schema.level_labels[n_yes_no:]
    names += [column.name for column in schema.numerics]
    values = np.hstack([levels[:, 1:n_yes_no:2], levels[:, n_yes_no:], numbers])
    return pd.DataFrame(values[position], index, names)


def completed(
    fit: Dataset | Fit, m: int = 5, *, random_seed: Seed = None, progressbar: bool = True
) -> list[pd.DataFrame]:
    """Return `m` copies of your table with its silence filled in: multiple imputation.

    Each copy takes its own posterior draw, and then draws the unreported values of a row jointly,
    given its reports and its outcome. A number is filled with one of its column's reported values.
    Pass the copies to `pool`.

    Parameters
    ----------
    fit
        A dataset, to which `SelectionMixture` is fitted, or a fit of a selection network.
    m
        The number of copies: at most 200, or as many as a fit has draws.
    random_seed
        The same seed gives the same copies.
    progressbar
        Show the progress of the fit.

    Returns
    -------
    list of pandas.DataFrame
        All rows and columns in their order, with their types and spellings. Only predictors are
        filled: not the outcome, nor a dropped column. A line that stands for several rows is
        repeated, and a mention list becomes one row per case.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> votes = bm.Dataset(bm.datasets.house_votes(), outcome="party")
    >>> first, second = bm.completed(votes, 2, random_seed=1)
    >>> first.shape, bool(first.isna().any(axis=None))
    ((435, 17), False)
    """
    require_copies(m, fit)
    rng = np.random.default_rng(random_seed)
    fit = trusted_fit(fit, rng, progressbar, short=True)
    fill = Filler(fit.data)
    return [fill(*values) for values in drawn_values(hidden_values(fit, m), fit.data, rng)]


def require_copies(m: Any, fit: Dataset | Fit, least: int = 1) -> None:
    """Raise ValueError unless the fit can give `m` copies, each from a draw of its own."""
    most = fit.posterior.n_draws if isinstance(fit, Fit) else _MOST_COPIES
    if not isinstance(m, int | np.integer) or not least <= m <= most:
        raise ValueError(f"{m!r} copies are not allowed. Ask for {least} to {most:,}.")


def drawn_values(
    hidden: HiddenValues, data: Dataset, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each draw, the codes and numbers of all rows, in the order that `Filler` takes."""
    # A stream of its own: a table that was simulated from the same seed would leak its values.
    rng = np.random.default_rng(rng.integers(2**63))
    reports, y, _ = all_rows(data)
    others = len(data.y) + np.arange(len(data.unlabelled))
    rows = np.append(data.row_cells(), others.repeat(data.unlabelled.counts))
    reported = [np.unique(x[~np.isnan(x)]) for x in reports.numbers.T]
    reports, y = reports.take(rows), y[rows]
    for which in range(hidden.n_draws):
        codes, numbers = hidden.draw(reports, y, which, rng)
        for column, values in zip(numbers.T, reported, strict=True):
            if len(values):
                column[:] = values[np.searchsorted(values[:-1] + np.diff(values) / 2, column)]
        yield codes, numbers


def _lines(data: Dataset) -> tuple[np.ndarray, pd.Index]:
    """Each line's position in `all_rows`, and its label. Without a source, the labelled lines'."""
    rest = data.unlabelled
    if not len(rest) or data.source is None:
        return data.line_cell, data.index
    position = np.empty(len(data.line_cell) + len(rest), np.int64)
    position[rest.positions] = len(data.y) + np.arange(len(rest))
    position[np.setdiff1d(np.arange(len(position)), rest.positions)] = data.line_cell
    return position, data.source.cases.index
