"""Probabilities for rows that a predictor has not seen, beside what happened to those rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..comparison.stacked import Comparison
from ..data.messages import listing
from ..data.reports import rank_rows, representatives
from ..data.values import spell
from ..inference.cases import NOT_REPORTED
from ..inference.held_out import HeldOut
from ..inference.predictor import Predictor
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..io.encoding import Unseen
from ..numerics.clusters import Sample
from ..numerics.odds import log_odds

# Log odds beyond this are certainty, and would only upset a regression on them.
_CERTAIN = 700
_MOST_SITES = 200


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry per piece: the rows of a cell that share a prediction, group and site."""

    data: Dataset
    cell: np.ndarray
    log_proba: np.ndarray
    sample: Sample
    #: Each piece's site, as a position among the names.
    site: np.ndarray
    site_names: tuple[Any, ...]
    #: Under cross-validation, a number shared by the pieces that the full fit cannot tell apart.
    alike: np.ndarray | None
    about: str
    notes: tuple[str, ...] = ()

    @property
    def y(self) -> np.ndarray:
        return self.data.y[self.cell]

    @cached_property
    def events(self) -> np.ndarray:
        """``[piece, class]``, true at the outcome."""
        return self.y[:, None] == np.arange(self.log_proba.shape[1])

    @property
    def class_rows(self) -> np.ndarray:
        return self.sample.counts @ self.events

    @cached_property
    def log_odds(self) -> np.ndarray:
        """``[piece, class]``, against the other classes."""
        found = log_odds(self.log_proba).clip(-_CERTAIN, _CERTAIN)
        if self.alike is None:
            return found
        # Leaving a row out moves the log odds against its outcome. Where they vary by little more
        # than that, they are a constant, and their order would be the reverse of the outcomes'.
        share, rows = self.sample.counts / self.sample.n_rows, self.data.class_counts
        shift, mean = 1 / np.maximum(rows, 1) + 1 / np.maximum(rows.sum() - rows, 1), share @ found
        flat = np.sqrt(share @ (found - mean) ** 2) < 2 * shift
        return np.where(flat | (not np.ptp(self.alike)), mean, found)

    def sites(self) -> dict[Any, Self]:
        """The pieces of each site."""
        found = {name: np.flatnonzero(self.site == s) for s, name in enumerate(self.site_names)}
        return {name: self._within(pieces) for name, pieces in found.items() if len(pieces)}

    def _within(self, pieces: np.ndarray) -> Self:
        sample = self.sample.take(pieces)
        if sample.n_independent == 1 and self.data.person is None:  # the groups are the sites
            sample = Sample(sample.counts)
        alike = None if self.alike is None else self.alike[pieces]
        taken = {name: getattr(self, name)[pieces] for name in ("cell", "log_proba", "site")}
        return replace(self, **taken, sample=sample, alike=alike)


def held_out(predictor: Predictor, model: str | None = None, by: Any = None) -> Predictions:
    """The training rows, under the cross-validation of a fit, or of a comparison and its stack."""
    subject = _subject(predictor, model)
    if isinstance(predictor, Comparison):
        scores, method = predictor.held_out(model), predictor.method
    elif isinstance(predictor, Trained):
        scores, method = predictor.held_out(classes=True), "cross-validation"
    else:
        raise ValueError(
            f"A {type(predictor).__name__} has no cross-validated scores. Pass test=, with rows "
            "that had no part in making it."
        )
    data = subject.data
    found = _pieces(data, scores, _sites(data, by), f"by {method}, on {data.n_rows:,} rows")
    return replace(found, alike=_alike(subject)[found.cell], notes=scores.problems)


def _alike(predictor: Predictor) -> np.ndarray:
    """A number for each training cell, shared by those that get the same probabilities."""
    fits, line = [predictor], representatives(predictor.data.line_cell)
    if isinstance(predictor, Comparison):  # Each of its fits may read the rows in its own way.
        fits = [predictor.fits[str(name)] for name, weight in predictor.weights.items() if weight]
    full = [fit.log_proba(fit.data.reports)[fit.data.line_cell[line]] for fit in fits]
    return np.unique(np.hstack(full).round(9), axis=0, return_inverse=True)[1]


def on_test_set(
    predictor: Predictor, test: Any, model: str | None, by: Any, unseen: Unseen
) -> Predictions:
    """The rows of a test set."""
    subject = _subject(predictor, model)
    data = Dataset.under(subject.schema, test, unseen=unseen)
    log_proba = subject.log_proba(data.reports)
    own = log_proba[np.arange(len(data.y)), data.y]
    # A Dataset may know of people and sites where the training rows had none.
    given = test if isinstance(test, Dataset) else data
    scores = HeldOut.of_cells(
        data, kind="k-fold", elpd=own, lppd=own, log_proba=log_proba, group=given.person
    )
    return _pieces(data, scores, _sites(given, by), f"on {data.n_rows:,} test rows")


def _subject(predictor: Predictor, model: str | None) -> Predictor:
    if model is None:
        return predictor
    if not isinstance(predictor, Comparison):
        raise ValueError(f"model={model!r} is for a comparison, and this is not one. Leave it out.")
    if model not in predictor.fits:
        raise ValueError(
            f"model={model!r} is not among the fits. Choose from {listing(predictor.fits, 20)}."
        )
    return predictor.fits[model]


def _pieces(data: Dataset, scores: HeldOut, sites: pd.Categorical, about: str) -> Predictions:
    assert scores.log_proba is not None
    cell, site = data.line_cell[scores.line], sites.codes[scores.line].astype(np.int64)
    keys = [cell, site + 1, *([] if scores.group is None else [scores.group])]
    piece = rank_rows(keys, scores.unit)
    first = representatives(piece)
    counts = np.bincount(piece, scores.counts).astype(np.int64)
    sample = Sample(counts, None if scores.group is None else scores.group[first])
    log_proba, names = scores.log_proba[scores.unit[first]], tuple(sites.categories)
    return Predictions(data, cell[first], log_proba, sample, site[first], names, None, about)


def _sites(data: Dataset, by: Any) -> pd.Categorical[Any]:
    """Each line's site, or its subgroup."""
    schema = data.schema
    if by is None or (isinstance(by, str) and by == schema.site):
        site = np.full(len(data.index), -1) if data.site is None else data.site
        # A site that training did not have is known only to the table.
        if (site < 0).any() and (named := _column(data, schema.site)) is not None:
            return pd.Categorical(named)
        return pd.Categorical.from_codes(site, pd.Index(schema.sites))
    j = schema.positions.get(spell(by), -1) if isinstance(by, str) else -1
    if 0 <= j < len(schema.discrete):
        levels = np.array([*schema.columns[j].levels, NOT_REPORTED], object)
        codes = data.reports.codes(schema)[data.line_cell, j]
        return pd.Categorical(levels[codes], pd.unique(levels))
    labels = _column(data, spell(by)) if isinstance(by, str) else by
    if isinstance(labels, pd.Series) and not labels.index.equals(data.index):
        known = labels.index.is_unique and data.index.isin(labels.index).all()
        labels = labels.loc[data.index] if known else None
    if labels is None or np.shape(labels) != (len(data.index),):
        raise ValueError(
            f"by must name a column of the table, or label each of its {len(data.index):,} "
            "rows with an outcome, as table['age'] > 65 does. A Series is matched by its index."
        )
    found = pd.Categorical(labels)
    if len(found.categories) > _MOST_SITES:
        raise ValueError(
            f"by has {len(found.categories):,} labels, and the limit is {_MOST_SITES}. "
            "Merge them, or cut a number into bands."
        )
    return found


def _column(data: Dataset, name: str | None) -> np.ndarray | None:
    """A column of the user's table, for the lines that have an outcome."""
    factor = None if data.source is None else data.source.cases.table.grouping(name)
    if factor is None:
        return None
    labels = np.array([spell(value) or NOT_REPORTED for value in factor.values], object)
    return np.delete(labels[factor.codes], data.unlabelled.positions)
