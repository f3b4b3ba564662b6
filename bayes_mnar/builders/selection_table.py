"""Network (d) of Poole et al. (2020) with a full table for the outcome: their "Full (d)"."""

from itertools import product

import numpy as np
import pymc as pm
from pydantic import PositiveFloat
from pytensor.tensor import TensorVariable

from ..io.dataset import Dataset
from .base import Tensors
from .parts.graphs import given
from .selection_causes import CausesBuilder, n_configurations, too_many_entries
from .specification import Arrays

#: Past this many configurations, the table has more entries than most data can inform.
_MANY_CONFIGURATIONS = 64


class SelectionTable(CausesBuilder):
    """Independent self-masking predictors, and a free P(class | values) for every combination.

    It can express any interaction, and takes at most 8,192 combinations times classes.

    Parameters
    ----------
    reporting
        What is known, by column and level: a fixed rate, or a `Reporting` prior. For example,
        ``{"cough": {"no": 0}}`` says that a cough is never denied.
    reporting_prior
        The prior of every other rate.
    concentration
        Pseudo-counts per value, in the Dirichlet priors of ``prevalence``.
    outcome_concentration
        Pseudo-counts per class, in the Dirichlet prior of each line of the table ``p_outcome``.
    """

    outcome_concentration: PositiveFloat = 1.0

    def rule_priors(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        schema = data.schema
        by_column = np.split(np.array(schema.level_labels, dtype=object), schema.level_starts[1:])
        labels = [", ".join(values) for values in product(*by_column)]
        pm.modelcontext(None).add_coord("configuration", labels)
        prior = given(np.full(len(schema.classes), self.outcome_concentration))
        pm.Dirichlet("p_outcome", prior, dims=("configuration", "class"))

    def rule(self, p: Tensors, values: TensorVariable, line: TensorVariable) -> TensorVariable:
        return p["p_outcome"][line]

    def refusal(self, data: Dataset) -> str | None:
        if reason := super().refusal(data):
            return reason
        instead = "selection_logistic" if len(data.schema.classes) == 2 else "selection_nb"
        if numerics := data.schema.numerics:
            return (
                "SelectionTable takes yes/no and categorical predictors only, and "
                f"{numerics[0].name!r} is numeric. Use {instead!r}, or bin the numbers."
            )
        if reason := too_many_entries(data.schema):
            return f"SelectionTable {reason} Use {instead!r}."
        return None

    def left_out(self, data: Dataset) -> str | None:
        if (lines := n_configurations(data.schema)) > _MANY_CONFIGURATIONS:
            return f"Its table would have {lines:,} lines, each to be learned by itself."
        return None

    @property
    def about(self) -> str:
        return "Models what is true and what gets reported. Effects may interact."
