"""The tables that a report draws on, and which fit each comes from."""

from dataclasses import dataclass

import pandas as pd

from ..comparison.compare import Comparison
from ..data.dataset import Dataset
from ..diagnostics.descriptive import common_patterns, report_weights, unreported_shares
from ..diagnostics.diagnose import diagnose
from ..diagnostics.records import Diagnosis


@dataclass(frozen=True, eq=False)
class Sourced:
    """A table, and the name of the fit behind it."""

    model: str
    table: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Findings:
    comparison: Comparison
    diagnosis: Diagnosis
    unreported: pd.DataFrame
    patterns: pd.DataFrame
    weights: Sourced
    #: Each class's probability for a case that reports nothing.
    nothing: Sourced

    @property
    def data(self) -> Dataset:
        return self.comparison.best.data


def gather(comparison: Comparison) -> Findings:
    data = comparison.best.data
    # The weights are read most fairly from a model that adds them up and is free to break
    # Theorem 3. Failing that, any model has them for a case that says nothing else.
    explainer = _best_with(comparison, "departure") or _best_with(comparison, "w0")
    explainer = explainer or comparison.table.index[0]
    fit = comparison.fits[explainer]
    nothing = fit.predict_interval([{}]).iloc[0].unstack(sort=False).rename_axis("class")
    return Findings(
        comparison,
        diagnose(comparison, thorough=False, progressbar=False),
        unreported_shares(data),
        common_patterns(data),
        Sourced(explainer, report_weights(fit)),
        Sourced(explainer, nothing),
    )


def _best_with(comparison: Comparison, variable: str) -> str | None:
    """The name of the best fit that has this variable."""
    ranked = comparison.table.index
    return next((n for n in ranked if variable in comparison.fits[n].posterior.names), None)
