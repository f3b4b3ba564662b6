"""The selection network with a full table, row by row in plain PyMC. See selection_table.md."""

from itertools import product

import numpy as np
import pymc as pm


def model(x: np.ndarray, y: np.ndarray) -> pm.Model:
    """``x`` is 1 for yes, 0 for no and NaN for silence, in a few columns. ``y`` has class codes."""
    n_items, n_classes = x.shape[1], y.max() + 1
    values = np.array(list(product([0, 1], repeat=n_items)))
    with pm.Model() as selection_table:
        p_yes = pm.Beta("p_yes", 1, 1, shape=n_items)
        rates = pm.Beta("rates", 1, 1, shape=(n_items, 2))
        table = pm.Dirichlet("p_outcome", np.ones(n_classes), shape=(len(values), n_classes))

        # [row, combination of true values]
        joint = table.T[y]
        for j, value in enumerate(values.T):
            rate, said = rates[j, value], x[:, [j]]
            joint *= pm.math.where(value, p_yes[j], 1 - p_yes[j])
            joint *= pm.math.where(np.isnan(said), 1 - rate, (said == value) * rate)
        pm.Potential("rows", pm.math.log(joint.sum(axis=1)))
    return selection_table
