"""How common each value is under three assumptions about why values are missing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..analysis.silence import silence
from ..builders.selection_mixture import SelectionMixture
from ..comparison.stacked import Comparison
from ..data.messages import counted
from ..inference.fitted import Fit
from ..io.dataset import Dataset

# A number's mean is among the estimates, so none of them is called a prevalence.
_ESTIMATES = {
    "prevalence": "estimate",
    "prevalence_lower": "lower",
    "prevalence_upper": "upper",
    "depends_on": "depends_on",
    "prior_only": "prior_only",
}


@dataclass(frozen=True, eq=False)
class Assumption:
    """What silence may hide."""

    #: The fit behind the estimates. Without one, the table has only what the reports say.
    model: str | None
    #: One line for each level or number that is sometimes silent.
    table: pd.DataFrame
    #: For the plot: the lines of `silence` that do not rest on the prior alone.
    silence: pd.DataFrame | None
    doubts: list[str]


def assumption(comparison: Comparison, prob: float) -> Assumption | None:
    """None if nothing is missing."""
    table = _from_reports(comparison.data)
    if table.empty:
        return None
    # Never another network, however well it predicts: its figures rest on independent predictors.
    for name in comparison.table.index:
        fit = comparison.fits[name]
        if isinstance(fit, Fit) and isinstance(fit.builder, SelectionMixture):
            found = silence(fit, prob)
            table = table.join(
                pd.DataFrame(found)[list(_ESTIMATES)].rename(columns=_ESTIMATES), how="inner"
            )
            table = table.sort_values("prior_only", kind="stable")
            return Assumption(name, table, found[~found["prior_only"]], _doubts(fit, table))
    return Assumption(None, table, None, [])


def _doubts(fit: Fit, table: pd.DataFrame) -> list[str]:
    doubts = []
    if unknown := table.index[table["prior_only"]].unique("predictor").size:
        doubts.append(f"for {counted(unknown, 'predictor')} the prior decides, not the data")
    if fit.problems:
        doubts.append("the computation did not settle")
    return doubts


def _from_reports(data: Dataset) -> pd.DataFrame:
    """The share or the mean among the reports, and the least and most that it can be in all rows.

    A silent number is taken to lie within the range of the reported ones.
    """
    schema, numbers = data.schema, data.reports.numbers
    lines = [
        (c.name, x, "share" if c.levels else "mean")
        for c in schema.columns
        for x in c.levels or ["mean"]
    ]
    table = pd.DataFrame(lines, columns=["predictor", "level", "quantity"])
    said = (data.counts @ data.reports.reported(schema))[[schema.positions[x[0]] for x in lines]]
    totals = np.append(data.counts @ data.reports.levels, data.counts @ np.nan_to_num(numbers))
    table["silent"] = 1 - said / data.n_rows
    table["reported"] = totals / np.where(said, said, np.nan)
    for name, level, end in [("least", 0, np.fmin), ("most", 1, np.fmax)]:
        ends = np.append(np.full(len(schema.level_column), level), end.reduce(numbers, axis=0))
        table[name] = totals / data.n_rows + table["silent"] * ends
    mirrored = table["predictor"].isin([c.name for c in schema.booleans]) & (table["level"] == "no")
    table = table[(said > 0) & (table["silent"] > 0) & ~mirrored]
    # Those that are about as often silent as not have the most to show.
    return table.sort_values("silent", key=lambda x: abs(x - 0.5), kind="stable").set_index(
        ["predictor", "level"]
    )
