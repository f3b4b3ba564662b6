"""`recalibrate`: correct a predictor's level and confidence on a few labelled rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from ..data.reports import Reports
from ..inference.posterior import tails
from ..inference.predictor import Predictor, require_predictor
from ..inference.profile import Profile
from ..inference.storage import Record
from ..io.dataset import Dataset
from ..io.encoding import Unseen
from ..numerics.clusters import Sample
from ..numerics.odds import log_odds, telling_classes

# Prior standard deviations: of the shift between two classes' log odds, and of the log slope.
_SHIFT_SD, _SLOPE_SD = 1.0, 0.3
_DRAWS = 4000
# A probability of 0 has no log odds to correct.
_FLOOR = -700


@dataclass(frozen=True, eq=False, repr=False)
class Recalibrated(Predictor):
    """A predictor whose log odds are shifted and scaled. Made by `recalibrate`.

    Attributes
    ----------
    original : Predictor
    n_rows : int
        The labelled rows behind the correction.
    """

    original: Predictor
    n_rows: int
    #: The normal approximation to the posterior of each class's shift, then the log slope.
    mode: np.ndarray
    covariance: np.ndarray

    def __post_init__(self) -> None:
        for name in ("schema", "profile", "rows", "habits"):
            object.__setattr__(self, name, getattr(self.original, name))

    def summary(self, prob: float = 0.9) -> pd.DataFrame:
        """The ``slope``, and the ``shift`` in the log odds of a case of average risk."""
        points = np.column_stack([self.mode, self._draws])
        centre, shown = _centre(self.profile), telling_classes(len(self.schema.classes))
        moved = _corrected(centre[None, :, None], centre, points)
        shifts = (log_odds(moved) - log_odds(centre[None, :, None]))[0, shown]
        values = np.vstack([shifts, np.exp(points[-1])])
        lower, upper = np.quantile(values[:, 1:], tails(prob), axis=1)
        index = [*(f"shift[{self.schema.classes[c]}]" for c in shown), "slope"]
        return pd.DataFrame({"estimate": values[:, 0], "lower": lower, "upper": upper}, index)

    def log_proba(self, reports: Reports) -> np.ndarray:
        log_p = self.original.log_proba(reports)[..., None]
        return _corrected(log_p, _centre(self.profile), self.mode[:, None])[..., 0]

    def map_draws[T](self, work: Callable[[np.ndarray, slice], T], reports: Reports) -> list[T]:
        centre, draws = _centre(self.profile), self._draws

        def corrected(log_p: np.ndarray, rows: slice) -> T:
            paired = draws[:, np.arange(log_p.shape[2]) % _DRAWS]
            return work(_corrected(log_p, centre, paired), rows)

        return self.original.map_draws(corrected, reports)

    def to_record(self, rows: bool) -> Record:
        arrays = {"correction": {"mode": self.mode, "covariance": self.covariance}}
        return Record({"n_rows": self.n_rows}, arrays, {"original": self.original})

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(record.parts["original"], record.meta["n_rows"], **record.groups["correction"])

    @cached_property
    def _draws(self) -> np.ndarray:
        return np.random.default_rng(0).multivariate_normal(self.mode, self.covariance, _DRAWS).T

    def __repr__(self) -> str:
        return (
            f"Recalibrated on {self.n_rows:,} rows, with 90% intervals\n{self.summary().round(2)}"
        )


def recalibrate(
    predictor: Predictor, labelled: Any, *, slope: bool = True, unseen: Unseen = "error"
) -> Recalibrated:
    """Shift and scale a predictor's log odds to suit new rows whose outcomes are known.

    This is logistic recalibration, with a prior centred on no change, so a few rows move it little.
    Validate the result on other rows than these.

    Parameters
    ----------
    predictor
        A fit, a comparison (its stack), or any other predictor. It is left as it is.
    labelled
        Rows that it was not fitted to: a table or file with the outcome column, a `Dataset`, or the
        pair ``(mentions, cases)``. A person's rows together count as one.
    slope
        ``False`` only shifts, which suits a change in how common the classes are.
    unseen
        As for `predict_proba`.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> heart = bm.datasets.heart().set_index("hospital")
    >>> fit = bm.fit(bm.Dataset(heart.loc["Cleveland"], outcome="disease"), "naive_bayes")
    >>> bm.recalibrate(fit, heart.loc["Long Beach"][:50]).summary().index.tolist()
    ['shift[yes]', 'slope']
    """
    require_predictor(predictor)
    data = Dataset.under(predictor.schema, labelled, unseen=unseen)
    rows = data.line_counts / (1 + Sample(data.line_counts, data.person).companions)
    weights, centre = np.bincount(data.line_cell, rows), _centre(predictor.profile)
    log_p = predictor.log_proba(data.reports)[..., None]
    evidence, own = np.maximum(log_p[..., 0], _FLOOR) - centre, (np.arange(len(data.y)), data.y)
    precision = np.append(np.full(len(centre), 2 / _SHIFT_SD**2), _SLOPE_SD**-2)

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        found = _corrected(log_p, centre, x[:, None])[..., 0]
        error = weights[:, None] * np.exp(found)
        error[own] -= weights
        gradient = np.append(error.sum(axis=0), np.exp(x[-1]) * (error * evidence).sum())
        return precision @ x**2 / 2 - weights @ found[own], gradient + precision * x

    bounds = [(None, None)] * len(centre) + [(-5, 5) if slope else (0, 0)]
    mode = minimize(loss, np.zeros(len(precision)), jac=True, bounds=bounds, tol=1e-12).x
    scaled = np.exp(mode[-1]) * evidence
    information = _information(softmax(centre + mode[:-1] + scaled, axis=1), scaled, weights)
    free, covariance = slice(None if slope else -1), np.zeros_like(information)
    covariance[free, free] = np.linalg.inv((information + np.diag(precision))[free, free])
    return Recalibrated(predictor, data.n_rows, mode, covariance)


def _centre(profile: Profile) -> np.ndarray:
    """The log probabilities that the slope leaves alone: the training rows' class shares."""
    counts = profile.class_counts + 0.5
    return np.log(counts / counts.sum())


def _corrected(log_p: np.ndarray, centre: np.ndarray, x: np.ndarray) -> np.ndarray:
    """``[row, class, draw]`` log probabilities under ``[parameter, draw]`` corrections."""
    scores = (
        centre[:, None] + x[:-1] + np.exp(x[-1]) * (np.maximum(log_p, _FLOOR) - centre[:, None])
    )
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def _information(p: np.ndarray, scaled: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fisher's information: the covariance, over each row's classes, of the scores' gradients."""
    weighted = weights[:, None] * p
    spread = scaled - (p * scaled).sum(axis=1, keepdims=True)
    shifts, both = np.diag(weighted.sum(axis=0)) - weighted.T @ p, (weighted * spread).sum(axis=0)
    return np.block([[shifts, both[:, None]], [both, (weighted * spread**2).sum()]])
