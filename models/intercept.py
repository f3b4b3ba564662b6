"""The class shares alone, row by row in plain PyMC. See intercept.md."""

import numpy as np
import pymc as pm


def model(y: np.ndarray, n_classes: int) -> pm.Model:
    """``y`` holds class codes."""
    with pm.Model() as intercept:
        p_class = pm.Dirichlet("p_class", np.ones(n_classes))
        pm.Categorical("y", p_class, observed=y)
    return intercept
