"""LR± with a weight for each pair of reports, row by row in plain PyMC. See pairs.md."""

import numpy as np
import pymc as pm


def model(x: np.ndarray, y: np.ndarray) -> pm.Model:
    """``x`` has two columns: 1 for yes, 0 for no and NaN for silence. ``y`` is 0 or 1."""
    yes, no = x == 1, x == 0
    both = np.column_stack([(x[:, 0] == a) & (x[:, 1] == b) for a in (0, 1) for b in (0, 1)])
    median = 1.5 / np.sqrt(1 + (yes.sum() + no.sum()) / len(y) / 4)

    with pm.Model() as pairs:
        scale = pm.LogNormal("scale", np.log(median), 1)
        departure = pm.LogNormal("departure", np.log(median / 4), 1)
        delta = pm.StudentT("delta", nu=7, sigma=scale, shape=2)
        gamma = pm.StudentT("gamma", nu=7, sigma=departure, shape=2)
        lam = pm.Beta("lam", 1, 1, shape=2)
        single = pm.math.dot(yes, delta * (1 - lam) + gamma) + pm.math.dot(no, gamma - delta * lam)

        pair_scale = pm.LogNormal("pair_scale", np.log(median / 2), 1)
        paired = pm.math.dot(both, pm.StudentT("w_pair", nu=7, sigma=pair_scale, shape=4))

        log_odds = pm.Normal("w_mean", 0, 5) + single - single.mean() + paired
        pm.Bernoulli("y", logit_p=log_odds, observed=y)
    return pairs
