"""`validate`: discrimination, calibration and clinical usefulness, on rows that were not seen."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from ..data.messages import listing
from ..diagnostics.descriptive import in_order
from ..diagnostics.predictions import Predictions, held_out, on_test_set
from ..inference.posterior import tails
from ..inference.predictor import Predictor, require_predictor
from ..io.encoding import Unseen
from ..numerics import performance
from ..numerics.clusters import FEWEST_GROUPS
from ..numerics.odds import telling_classes
from ..numerics.performance import Estimate

# Fewer than this many rows of a class make for wide, rough intervals (Collins et al., 2016).
_FEW_EVENTS = 100
_THRESHOLDS = (0.1, 0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """How well a predictor does on rows that it has not seen. Made by `validate`.

    Each table has an ``estimate`` with the ``lower`` and ``upper`` ends of its confidence interval.
    What the rows cannot estimate is NaN.

    Attributes
    ----------
    table : pandas.DataFrame
        By ``measure``: ``auc``, ``brier``, ``log_loss`` and ``accuracy``. For the positive class,
        also its ``observed`` and ``predicted`` shares, ``calibration_in_the_large`` (0 is right)
        and ``calibration_slope`` (1 is right).
    by_class : pandas.DataFrame
        By ``class`` and ``measure``, for each class against the rest, with its ``rows``.
    by_site : pandas.DataFrame
        `table` for each ``site``, with its ``rows``. Empty without sites.
    calibration : pandas.DataFrame
        The smooth curve: for each ``class``, the observed share against the ``predicted``.
    thresholds : pandas.DataFrame
        By ``threshold`` and ``measure``: ``sensitivity``, ``specificity``, ``ppv``, ``npv`` and
        ``net_benefit``, if a probability at or above the threshold counts as positive.
    decision_curve : pandas.DataFrame
        The net benefit at each ``threshold``, and that of acting on every row, ``treat_all``.
    roc : pandas.DataFrame
        ``specificity`` and ``sensitivity``. This and the two above need a positive class.
    about : str
        Which rows were scored.
    notes : tuple of str
        What limits the figures.
    """

    table: pd.DataFrame
    by_class: pd.DataFrame
    by_site: pd.DataFrame
    calibration: pd.DataFrame
    thresholds: pd.DataFrame
    decision_curve: pd.DataFrame
    roc: pd.DataFrame
    prob: float
    about: str
    notes: tuple[str, ...]

    def _parts(self) -> tuple[str, list[pd.DataFrame]]:
        title = f"Validation {self.about}, with {self.prob:.0%} confidence intervals"
        tables = [self.table.round(3)]
        if len(self.by_class.index.unique("class")) > 1:
            tables.append(_side_by_side(self.by_class))
        return title, tables + [_side_by_side(x) for x in (self.by_site, self.thresholds) if len(x)]

    def __repr__(self) -> str:
        title, tables = self._parts()
        return "\n\n".join([title, *(table.to_string() for table in tables), *self.notes])

    def _repr_html_(self) -> str:
        title, tables = self._parts()
        shown = "".join(table.to_html() for table in tables)
        notes = "<br>".join(map(escape, self.notes))
        return f"<div><p><strong>{escape(title)}</strong></p>{shown}<p>{notes}</p></div>"


def validate(
    predictor: Predictor,
    test: Any = None,
    *,
    model: str | None = None,
    by: Any = None,
    positive: Any = None,
    thresholds: float | Iterable[float] | None = None,
    prob: float = 0.95,
    unseen: Unseen = "error",
) -> Validation:
    """Measure discrimination, calibration and net benefit, each with a confidence interval.

    The intervals allow for a person's repeated rows, and for the groups of a grouped comparison.

    Parameters
    ----------
    predictor
        A fit, a comparison (its stack), or any other predictor.
    test
        Other rows with known outcomes: a table or file, a `Dataset`, or the pair ``(mentions,
        cases)``. Without it, the training rows are scored by cross-validation.
    model
        One of a comparison's models, in place of its stack.
    by
        What to split `Validation.by_site` by, if not the data's site: a label for each row, or the
        name of a discrete predictor or of a column of ``test``.
    positive
        The class that calibration in `Validation.table` and the thresholds are about. By default
        the second of two, and none among more.
    thresholds
        Probabilities of that class at which one would act. By default 0.1, 0.25, 0.5
        and 0.75, or multiples of the class's share if that is under 0.1.
    prob
        The level of the confidence intervals.
    unseen
        As for `predict_proba`.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> data = bm.Dataset(bm.datasets.heart(), outcome="disease", site="hospital")
    >>> found = bm.validate(bm.fit(data, "naive_bayes", random_seed=1), thresholds=0.3)
    >>> found.by_site.loc[("Cleveland", "observed"), ["estimate", "rows"]].round(2).tolist()
    [0.46, 303.0]
    """
    require_predictor(predictor)
    tails(prob)
    event = _positive(predictor.schema.classes, positive)
    cuts = _checked(thresholds, event)
    if test is None:
        found = held_out(predictor, model, by)
    else:
        found = on_test_set(predictor, test, model, by, unseen)
    classes, sample = found.data.schema.classes, found.sample
    telling = [event] if event is not None and len(classes) == 2 else range(len(classes))
    curves = [
        _frame(
            performance.calibration_curve(found.events[:, c], found.log_odds[:, c], sample, prob),
            "predicted",
        ).assign(**{"class": classes[c]})
        for c in telling
    ]
    by_class = {classes[c]: (_of_class(found, c, prob), found.class_rows[c]) for c in telling}
    by_site = {
        name: (_overall(at, event, prob), at.sample.n_rows) for name, at in found.sites().items()
    }
    overall = _overall(found, event, prob)
    return Validation(
        table=pd.DataFrame(overall, Estimate._fields).T.rename_axis("measure"),
        by_class=_stacked(by_class, "class"),
        by_site=_stacked(by_site, "site"),
        calibration=pd.concat(curves).set_index("class"),
        **_decisions(found, event, cuts, prob),
        prob=prob,
        about=found.about if event is None else f"of {classes[event]!r} {found.about}",
        notes=_notes(found, overall["auc"].estimate),
    )


def _positive(classes: tuple[Any, ...], given: Any) -> int | None:
    if given is None:
        return 1 if len(classes) == 2 else None
    if given not in classes:
        raise ValueError(f"positive={given!r} is not among the classes {listing(classes, 20)}.")
    return classes.index(given)


def _checked(given: float | Iterable[float] | None, positive: int | None) -> list[float] | None:
    """The thresholds, in order."""
    if given is None:
        return None
    if positive is None:
        raise ValueError("Thresholds need two classes. Among more, use validate(positive=...).")
    cuts = np.unique(np.array(list(given) if isinstance(given, Iterable) else [given], float))
    if not ((cuts > 0) & (cuts < 1)).all():
        raise ValueError(f"thresholds={given!r} are not all between 0 and 1. For 20% pass 0.2.")
    return cuts.tolist()


def _overall(found: Predictions, positive: int | None, prob: float) -> dict[str, Estimate]:
    events, sample = found.events, found.sample
    telling = telling_classes(events.shape[1])
    squared_error = ((np.exp(found.log_proba) - events)[:, telling] ** 2).sum(axis=1)
    ranked = events[:, telling], found.log_odds[:, telling]
    return {
        "auc": performance.auc(*ranked, sample, prob, found.alike),
        "brier": performance.mean_loss(squared_error, sample, prob),
        "log_loss": performance.mean_loss(-found.log_proba[events], sample, prob),
        "accuracy": performance.share(found.log_odds.argmax(axis=1) == found.y, sample, prob),
    } | ({} if positive is None else _calibration(found, positive, prob))


def _of_class(found: Predictions, c: int, prob: float) -> dict[str, Estimate]:
    ranked = found.events[:, [c]], found.log_odds[:, [c]]
    auc = performance.auc(*ranked, found.sample, prob, found.alike)
    return {"auc": auc} | _calibration(found, c, prob)


def _calibration(found: Predictions, c: int, prob: float) -> dict[str, Estimate]:
    given = found.events[:, c], found.log_odds[:, c], found.sample, prob
    return {
        "observed": performance.share(found.events[:, c], found.sample, prob),
        "predicted": performance.mean_loss(np.exp(found.log_proba[:, c]), found.sample, prob),
        "calibration_in_the_large": performance.calibration_intercept(*given),
        "calibration_slope": performance.calibration_slope(*given),
    }


def _decisions(
    found: Predictions, c: int | None, cuts: list[float] | None, prob: float
) -> dict[str, pd.DataFrame]:
    event, odds, sample = found.events[:, c or 0], found.log_odds[:, c or 0], found.sample
    share = sample.mean(event)
    if cuts is None:
        rare = [float(f"{share * times:.1g}") for times in (0.5, 1, 2, 4)]
        cuts = sorted(set(rare if 0 < share < _THRESHOLDS[0] else _THRESHOLDS))
    grid = np.linspace(0, min(1, max(10 * share, 1.25 * max(cuts, default=0))), 101)[1:-1]
    if c is None:
        cuts, grid = [], grid[:0]

    def benefit(cut: float) -> Estimate:
        return performance.net_benefit(event, odds >= logit(cut), cut, sample, prob)

    def measures(cut: float) -> tuple[dict[str, Estimate], int]:
        positive = odds >= logit(cut)
        accuracy = performance.at_threshold(event, positive, sample, prob)
        return accuracy | {"net_benefit": benefit(cut)}, int(sample.counts @ positive)

    curve = _frame(np.array([(cut, *benefit(cut)) for cut in grid]), "threshold")
    curve["treat_all"] = share - (1 - share) * grid / (1 - grid)
    roc = np.empty((0, 2)) if c is None else performance.roc(event, odds, sample)
    return {
        "thresholds": _stacked({cut: measures(cut) for cut in cuts}, "threshold", "positives"),
        "decision_curve": curve,
        "roc": pd.DataFrame(roc, columns=["specificity", "sensitivity"]),
    }


def _notes(found: Predictions, auc: float) -> tuple[str, ...]:
    notes, classes = list(found.notes), found.data.schema.classes
    if found.alike is not None and auc < 0.5:
        notes.append(
            "Read figures that are worse than chance as no skill: leaving a row out moves its "
            "prediction away from its own outcome."
        )
    if found.sample.too_few_groups:
        notes.append(
            f"There are no overall intervals: they would rest on the spread of "
            f"{found.sample.n_independent} groups, and need {FEWEST_GROUPS}."
        )
    if few := [c for c, rows in zip(classes, found.class_rows, strict=True) if rows < _FEW_EVENTS]:
        notes.append(f"Under {_FEW_EVENTS} rows are {listing(few, 4)}, so the intervals are rough.")
    return tuple(notes)


def _frame(rows: np.ndarray, first: str) -> pd.DataFrame:
    return pd.DataFrame(rows.reshape(-1, 4), columns=[first, *Estimate._fields])


def _stacked(
    parts: Mapping[Any, tuple[dict[str, Estimate], int]], name: str, size: str = "rows"
) -> pd.DataFrame:
    lines = [
        (label, measure, *found, rows)
        for label, (measures, rows) in parts.items()
        for measure, found in measures.items()
    ]
    table = pd.DataFrame(lines, columns=[name, "measure", *Estimate._fields, size])
    return in_order(table, [name, "measure"])


def _side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    """The estimates alone, with a line for each measure."""
    return table["estimate"].unstack(0, sort=False).round(3)
