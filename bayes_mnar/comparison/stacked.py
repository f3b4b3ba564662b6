"""A comparison of fits, which predicts as their stack."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ..data.messages import listing
from ..data.reports import Reports
from ..data.schema import Schema
from ..inference.baseline_fit import BaselineFit
from ..inference.folds import Folds
from ..inference.held_out import HeldOut
from ..inference.predictor import Predictor
from ..inference.profile import Profile
from ..inference.storage import Record
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..io.encoding import Unseen
from ..numerics.scores import log_softmax
from . import table as tables
from .columns import merged, narrowed
from .pooling import DRAWS, in_turn, spaced_draws
from .stacking import stack_held_out

_PLAIN = ("left_out", "method", "options", "doubts")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Predictor):
    """How well some models predict rows that they have not seen. Made by `compare`.

    It predicts, explains and saves as their stack: the weighted mean of their probabilities.

    Attributes
    ----------
    table : pandas.DataFrame
        One row per model, best first: the columns of ``az.compare``, then ``log_loss`` in nats per
        row, the ``stack_weight`` and a ``verdict`` in words. ArviZ's ``weight`` follows the
        slightest lead; ``stack_weight`` is spread over models that the rows cannot tell apart.
    stack : pandas.Series
        The stack's ``elpd``, ``se``, ``log_loss``, and ``elpd_diff`` and ``dse`` against the best
        model, on rows that had no part in choosing the weights.
    fits : dict of str to Fit or BaselineFit
    left_out : dict of str to str
        The models that `fit_all` skipped, and why.
    method : str
        The kind of cross-validation, in words.
    options : dict
        The arguments of `compare` that were not at their defaults. Labels of groups are True.
    doubts : dict of str to str
        The models whose scores are unreliable, and why.
    """

    table: pd.DataFrame
    stack: pd.Series
    fits: dict[str, Trained]
    left_out: dict[str, str]
    method: str
    options: dict[str, Any]
    doubts: dict[str, str] = field(default_factory=dict)
    #: None if each fit was scored by its own `held_out`.
    folds: Folds | None = None
    #: The fits' scores on those folds, as far as they are known.
    _scores: dict[str, HeldOut] = field(default_factory=dict)

    @property
    def best(self) -> Trained:
        """The fit with the best score."""
        return self.fits[self.table.index[0]]

    @property
    def weights(self) -> pd.Series:
        """The weights with which `predict_proba` averages the models."""
        return self.table["stack_weight"]

    @property
    def verdict(self) -> str:
        """The result, in a sentence or two."""
        return tables.verdict(self.table)

    @cached_property
    def schema(self) -> Schema:  # type: ignore[override]
        """The columns of all the fits that have weight."""
        return merged([fit.schema for fit, _ in self._members])

    @property
    def rows(self) -> Dataset | None:  # type: ignore[override]
        """The training rows, as the stacked fit with the most predictors read them."""
        return self._members[0][0].rows

    @property
    def profile(self) -> Profile:  # type: ignore[override]
        return self._members[0][0].profile

    def without_rows(self) -> Self:
        """The same comparison without its training rows."""
        return replace(
            self, fits={k: fit.without_rows() for k, fit in self.fits.items()}, _scores={}
        )

    def with_rows(self, data: Any) -> Self:
        """The same comparison with its training rows: a `Dataset`, a table or a file."""
        return replace(self, fits={k: fit.with_rows(data) for k, fit in self.fits.items()})

    def held_out(self, model: str | Trained | None = None, *, progressbar: bool = False) -> HeldOut:
        """Every class's log probability for the training rows, as this comparison held them out.

        Parameters
        ----------
        model
            The name of one of the fits, or another fit of the same rows. By default the stack,
            with weights that each row had no part in choosing.
        progressbar
            Show the progress of refits.
        """
        if model is None:
            each = [self.held_out(name, progressbar=progressbar) for name in self.fits]
            return stack_held_out(each, self.profile.class_counts)
        if isinstance(model, Trained):
            self.best.require_same_rows(model)
            return self._scored(model, progressbar)
        if model not in self.fits:
            raise ValueError(
                f"There is no fit {model!r} here. Pass one of {listing(self.fits, 20)}."
            )
        if model not in self._scores:
            self._scores[model] = self._scored(self.fits[model], progressbar)
        return self._scores[model]

    def predict_proba(self, new: Any, *, unseen: Unseen = "error") -> pd.DataFrame:
        """The stack's probabilities. The arguments are those of `Fit.predict_proba`."""
        if all(fit.schema == self.schema for fit, _ in self._members):
            return super().predict_proba(new, unseen=unseen)
        first, *rest = (w * fit.predict_proba(new, unseen=unseen) for fit, w in self._members)
        return first + sum(each.to_numpy() for each in rest)

    def log_proba(self, reports: Reports) -> np.ndarray:
        each = [
            np.log(weight) + fit.log_proba(narrowed(reports, self.schema, fit.schema))
            for fit, weight in self._members
        ]
        return logsumexp(each, axis=0)

    def map_draws[T](self, work: Callable[[np.ndarray, slice], T], reports: Reports) -> list[T]:
        """A draw is the weighted mean of one draw of each fit.

        Fits learn from the same rows and err alike, yet only the baselines' draws go together. So
        the spread is widened as if the others' had a correlation of one half.
        """
        apart = [weight for fit, weight in self._members if not isinstance(fit, BaselineFit)]
        widening = np.sqrt((1 + 1 / np.sum(np.square([*apart, 1 - sum(apart)]))) / 2)

        def of_rows(rows: slice) -> T:
            some, total = reports.take(rows), np.array(-np.inf)
            for fit, weight in self._members:
                draws = spaced_draws(fit, narrowed(some, self.schema, fit.schema), DRAWS)
                total = np.logaddexp(total, np.log(weight) + draws)
            mean = total.mean(axis=2, keepdims=True)
            return work(log_softmax(np.ascontiguousarray(mean + widening * (total - mean))), rows)

        return in_turn(of_rows, len(reports), len(self.schema.classes))

    def to_record(self, rows: bool) -> Record:
        meta = {name: getattr(self, name) for name in _PLAIN}
        meta |= {"table": self.table.to_dict("list"), "stack": self.stack.to_dict()}
        meta["ranking"], groups = self.table.index.tolist(), {}
        if self.folds is not None:
            groups["folds"] = {k: x for k, x in asdict(self.folds).items() if x is not None}
        return Record(meta, groups, self.fits)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        meta, folds = record.meta, None
        if arrays := record.groups.get("folds"):
            pieces = arrays["line"], arrays["fold"], arrays["counts"], arrays.get("group")
            folds = Folds(*pieces, int(arrays["n_folds"]))
        return cls(
            tables.as_table(meta["table"], meta["ranking"]),
            pd.Series(meta["stack"], name="stack"),
            dict(record.parts),
            **{name: meta[name] for name in _PLAIN},
            folds=folds,
        )

    def _scored(self, fit: Trained, progressbar: bool) -> HeldOut:
        if self.folds is not None:
            return fit.cross_validated(self.folds, progressbar)
        return fit.held_out(self.options.get("repair", True), classes=True, progressbar=progressbar)

    @cached_property
    def _members(self) -> list[tuple[Trained, float]]:
        """The fits that have weight: those with the most predictors first, and then the best."""
        found = [(self.fits[str(name)], weight) for name, weight in self.weights.items() if weight]
        return sorted(found, key=lambda member: -len(member[0].schema.columns))

    def _footnotes(self) -> list[str]:
        lines = [f"By {self.method}, on {self.profile.n_rows:,} rows."]
        if len(self.fits) > 1:
            lines.append(f"The stack has log-loss {self.stack['log_loss']:.4f}.")
        for name, doubt in self.doubts.items():
            share = f" It has {self.weights[name]:.1%} of the stack." if self.weights[name] else ""
            lines.append(f"{name} {doubt}.{share}")
        for reason in dict.fromkeys(self.left_out.values()):
            names = [name for name, why in self.left_out.items() if why == reason]
            lines.append(f"Left out {', '.join(names)}: {reason}")
        return lines

    def __repr__(self) -> str:
        table = tables.shown(self.table).to_string()
        return "\n".join([self.verdict, "", table, "", *self._footnotes()])

    def _repr_html_(self) -> str:
        notes = "<br>".join(map(escape, self._footnotes()))
        verdict, table = escape(self.verdict), tables.shown(self.table).to_html()
        return f"<div><p><strong>{verdict}</strong></p>{table}<p><small>{notes}</small></p></div>"
