"""The table of models: each one's score, what it does, and its priors."""

import pandas as pd

from ..comparison.stacked import Comparison
from ..comparison.table import TIED, WORSE
from ..inference.fitted import Fit
from ..inference.trained import Trained


def models(comparison: Comparison) -> pd.DataFrame:
    """`Comparison.table`, with a ``tag``, a sentence ``about`` each model, and its ``priors``."""
    table = comparison.table.rename_axis("model")
    fits = [comparison.fits[name] for name in table.index]
    return table.assign(
        tag=table["verdict"].replace({TIED: "tied", WORSE: ""}),
        about=[fit.builder.about for fit in fits],
        priors=[_priors(fit) for fit in fits],
    )


def _priors(fit: Trained) -> str:
    """All of the model's settings, then its priors as PyMC prints them."""
    lines = [repr(fit.builder)]
    if isinstance(fit, Fit):
        variables = fit.builder.assemble(fit.data, fit.state).free_RVs
        lines += [variable.str_repr().replace("<constant>", "…") for variable in variables]
    return "\n".join(lines)
