"""What every fitted thing can do, given its probabilities."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd

from ..atomic import require_writable
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from ..io.encoding import Unseen, encode
from . import storage
from .alarm import warn_of_shift
from .explanation import explain
from .habits import Habits
from .posterior import tails
from .profile import Profile
from .storage import Record

# ArviZ leaves jax lazily loaded and SciPy then touches it, which fails from two threads at once.
if "jax" in sys.modules or find_spec("jax"):
    _ = import_module("jax").Array


class Predictor(ABC):
    """A fit, a baseline's fit, a stack, or anything else that gives probabilities for new cases."""

    schema: Schema
    #: The training rows if it has them, and their totals, which remain when it does not.
    rows: Dataset | None
    profile: Profile

    @property
    def has_rows(self) -> bool:
        return self.rows is not None

    @property
    def data(self) -> Dataset:
        """The training rows. A fit that was saved without them raises ValueError."""
        if self.rows is None:
            raise ValueError(
                "This needs the training rows, and the fit was saved without them. Pass them "
                "again, as in bayes_mnar.load(path, data=table), or save with rows=True."
            )
        return self.rows

    def predict_proba(self, new: Any, *, unseen: Unseen = "error") -> pd.DataFrame:
        """The predictive probability of each class.

        Parameters
        ----------
        new
            A table or a file with the training columns; dicts of what each case reports, and
            nothing else; or the pair ``(mentions, cases)``.
        unseen
            ``"unreported"`` reads a level that training did not see as silence.

        Returns
        -------
        pandas.DataFrame
            The cases' index by the class labels. No case's depend on the others.

        Warns
        -----
        ShiftWarning
            If the cases are plainly reported unlike the training rows, and that moves their
            probabilities. See `shift` and `adapt`.
        """
        reports, index = encode(self.schema, new, unseen)
        log_proba = self.log_proba(reports)
        warn_of_shift(self, reports, log_proba)
        return pd.DataFrame(np.exp(log_proba), index, self._classes)

    def predict(self, new: Any, *, unseen: Unseen = "error") -> pd.Series:
        """The most probable class of each case. The arguments are those of `predict_proba`."""
        return self.predict_proba(new, unseen=unseen).idxmax(axis=1).rename(self.schema.outcome)

    def predict_interval(
        self, new: Any, prob: float = 0.9, *, unseen: Unseen = "error"
    ) -> pd.DataFrame:
        """Equal-tailed intervals for the probabilities of `predict_proba`.

        They are credible intervals, except for a baseline: its intervals are a jackknife over
        refits that each leave out a share of the rows.

        Returns
        -------
        pandas.DataFrame
            The cases' index by the columns ``(class, "lower" | "probability" | "upper")``.
        """
        quantiles = tails(prob)
        reports, index = encode(self.schema, new, unseen)
        distinct, position = reports.distinct()
        bounds = self.map_draws(lambda log_p, _: np.quantile(log_p, quantiles, axis=2), distinct)
        lower, upper = np.concatenate(bounds, axis=1)
        log_proba = self.log_proba(distinct)
        warn_of_shift(self, reports, log_proba[position])
        table = np.exp(np.stack([lower, log_proba, upper], axis=2))
        columns = pd.MultiIndex.from_product([self._classes, ["lower", "probability", "upper"]])
        return pd.DataFrame(table[position].reshape(len(index), len(columns)), index, columns)

    explain = explain

    def adapt(
        self,
        new: Any = None,
        *,
        not_asked: Any = None,
        always_asked: Any = None,
        reporting: Any = None,
        prevalence: bool = True,
        unseen: Unseen = "error",
        progressbar: bool = True,
    ) -> Any:
        """Return a predictor for a site or a form at which cases are reported differently.

        What is true of a case must go with its outcome as it did in training. Only a selection
        network that is told of a new form does without the training rows.

        Parameters
        ----------
        new
            Cases from there, as for `predict_proba`, or a `Dataset`. No outcome is read. If they
            cannot be told from the training rows, they change nothing.
        not_asked
            Predictors that the new form lacks. New tables need not have them.
        always_asked
            Predictors that it puts to every case, so that their being reported is no evidence.
        reporting
            For ``always_asked`` without new rows: what is known of the rates in training, as for
            `SelectionMixture`. By default, what the predictor's own networks were told.
        prevalence
            Where the reporting has changed, also move the odds of the classes towards their shares
            among the new rows, by a factor of at most 1.5, if the predictions are sharp. That
            suits a diagnosis. Pass False if the predictors cause the outcome.
        unseen
            As for `predict_proba`.
        progressbar
            Show the progress of refits.

        Returns
        -------
        Adapted

        Examples
        --------
        >>> import bayes_mnar as bm
        >>> votes = bm.Dataset(bm.datasets.house_votes(), outcome="party")
        >>> bm.fit(votes, "naive_bayes_silence").adapt(not_asked="crime")
        naive_bayes_silence, adapted
          not asked: 'crime'
        """
        # Adapting fits predictors and makes one, so it lives above this class and is found by name.
        return import_module("..adaptation.adapting", __package__).adapt(
            self, new, not_asked, always_asked, reporting, prevalence, unseen, progressbar
        )

    def save(self, path: str | os.PathLike[str], *, rows: bool = False) -> None:
        """Write one netCDF file, which `load` opens.

        Parameters
        ----------
        path
        rows
            Include the encoded training rows, which refits and most checks need. By default the
            file has only each row's held-out score, which is computed now if it has not been.
        """
        require_writable(path)
        storage.write(path, self._packed(rows))

    # What a subclass writes, and what comparisons and analyses build on.

    @abstractmethod
    def log_proba(self, reports: Reports) -> np.ndarray:
        """The ``[row, class]`` log predictive probabilities of encoded rows."""

    @abstractmethod
    def map_draws[T](self, work: Callable[[np.ndarray, slice], T], reports: Reports) -> list[T]:
        """Call ``work(log_p, rows)`` on consecutive chunks of the rows, perhaps on many threads.

        ``log_p`` is ``[row, class, draw]``, normalised, and varies by all that is uncertain.
        """

    @abstractmethod
    def to_record(self, rows: bool) -> Record:
        """What `save` writes. Its ``parts`` are other predictors, which save themselves."""

    @classmethod
    @abstractmethod
    def from_record(cls, record: Record) -> Self:
        """The inverse of `to_record`. `load` finds the class among the package's public names."""

    @cached_property
    def habits(self) -> Habits | None:
        """How it expects new cases to be reported. None if `profile` lacks some of its columns."""
        whole = len(self.profile.reported_rows) == len(self.schema.columns)
        return Habits.of(self.profile) if whole else None

    def _packed(self, rows: bool) -> Record:
        record = self.to_record(rows)
        parts = {name: part._packed(rows) for name, part in record.parts.items()}
        return Record(record.meta | {"kind": type(self).__name__}, record.groups, parts)

    @cached_property
    def _classes(self) -> pd.Index:
        return pd.Index(self.schema.classes, name=self.schema.outcome)


def require_predictor(given: Any) -> None:
    """Raise ValueError unless this is one thing that predicts."""
    if not isinstance(given, Predictor):
        raise ValueError(
            f"Expected a fit or a comparison, not a {type(given).__name__}. Make one with "
            "bayes_mnar.fit(data), or with bayes_mnar.compare(fits) from several."
        )
