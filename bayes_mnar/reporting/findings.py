"""The tables that a report draws on, and which fit each comes from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.effects import odds_ratios, widened
from ..analysis.validation import Validation, validate
from ..comparison.holdout import evaluate
from ..comparison.stacked import Comparison
from ..diagnostics.characteristics import as_given, characteristics
from ..diagnostics.descriptive import common_patterns, report_weights, unreported_shares
from ..diagnostics.diagnose import diagnose
from ..diagnostics.evidence import STACK, grouped_lines
from ..diagnostics.records import Diagnosis
from ..diagnostics.theorem_3 import with_sign
from ..inference.cases import NOT_REPORTED
from ..inference.repeats import design_effects
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..io.encoding import Unseen
from ..numerics.clusters import Sample
from .assumption import Assumption, assumption

# Of a large vocabulary, the most reported predictors get odds ratios: this many, over the classes.
_MOST_EFFECTS = 1000
# A yes or no that under this share of the rows report is shown against silence, the usual case.
_SELDOM = 0.25


@dataclass(frozen=True, eq=False)
class Sourced:
    """A table, and the name of the fit behind it."""

    model: str
    table: pd.DataFrame


@dataclass(frozen=True, eq=False)
class OnTestSet:
    """A test set, and how the stack and each model do on it."""

    data: Dataset
    validation: Validation
    scores: pd.DataFrame
    characteristics: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Findings:
    comparison: Comparison
    prob: float
    #: The lines of the data, in the groups that were held out together.
    lines: Sample
    #: The checks and the cross-validated performance are of the stack.
    diagnosis: Diagnosis
    validation: Validation
    test: OnTestSet | None
    characteristics: pd.DataFrame
    unreported: pd.DataFrame
    unreported_by_site: pd.DataFrame | None
    patterns: pd.DataFrame
    odds_ratios: Sourced
    weights: Sourced
    #: Each class's probability for a case that reports nothing.
    nothing: Sourced
    assumption: Assumption | None

    @property
    def data(self) -> Dataset:
        return self.comparison.data


def gather(
    comparison: Comparison, test: Any, thresholds: Any, prob: float, unseen: Unseen
) -> Findings:
    data, options = comparison.data, {"thresholds": thresholds, "prob": prob}
    tested = None
    if test is not None:  # first, as it is the likeliest to be refused
        rows = Dataset.under(comparison.schema, test, unseen=unseen)
        on_test = validate(
            comparison, test if isinstance(test, Dataset) else rows, unseen=unseen, **options
        )
        tested = OnTestSet(
            rows, on_test, evaluate(comparison, test, unseen=unseen), characteristics(rows)
        )
        if thresholds is None and len(data.schema.classes) == 2:
            options["thresholds"] = on_test.thresholds.index.unique("threshold")
    name, fit = _explainer(comparison)
    lines = grouped_lines(data, comparison)
    nothing = fit.predict_interval([{}], prob).iloc[0].unstack(sort=False).rename_axis("class")
    return Findings(
        comparison=comparison,
        prob=prob,
        lines=lines,
        validation=validate(comparison, **options),
        diagnosis=diagnose(comparison, model=STACK, thorough=False, progressbar=False),
        test=tested,
        characteristics=characteristics(data),
        unreported=unreported_shares(data),
        unreported_by_site=None if data.site is None else unreported_shares(data, by="site"),
        patterns=common_patterns(data),
        odds_ratios=Sourced(name, _odds_ratios(fit, lines, prob)),
        weights=Sourced(name, report_weights(fit, prob)),
        nothing=Sourced(name, nothing),
        assumption=assumption(comparison, prob),
    )


def _explainer(comparison: Comparison) -> tuple[str, Trained]:
    """Effects are read most fairly from a model that adds them up and may break Theorem 3."""
    names = {comparison.fits[name]: name for name in comparison.table.index}
    regressions = (with_sign(list(names), sign) for sign in ("soft", "free", "strict"))
    fit = next(filter(None, regressions), comparison.best)
    return names[fit], fit


def _odds_ratios(fit: Trained, lines: Sample, prob: float) -> pd.DataFrame:
    most = _MOST_EFFECTS // len(fit.schema.classes)
    commonest = set(np.argsort(-fit.profile.reported_rows, kind="stable")[:most])
    names = [name for name in as_given(fit.data) if fit.schema.positions[name] in commonest]
    seldom = fit.profile.reported_rows < _SELDOM * fit.profile.n_rows
    mentions = {c.name: NOT_REPORTED for j, c in enumerate(fit.schema.booleans) if seldom[j]}
    table = odds_ratios(fit, prob, reference=mentions, per="spread", predictors=names)
    if lines.too_few_groups:
        return table
    # The fit knows of people, but not of the comparison's own groups.
    effects = design_effects(fit.data, lines.group) / fit.profile.design_effects
    return widened(table, fit.schema, np.maximum(effects, 1))
