"""The logistic selection network, row by row in plain PyMC. See selection_logistic.md."""

from itertools import product

import numpy as np
import pymc as pm
from scipy.special import roots_hermitenorm


def model(x: np.ndarray, z: np.ndarray, y: np.ndarray) -> pm.Model:
    """``x`` is 1 for yes and 0 for no, in a few columns. ``z`` holds z-scores, and ``y`` 0 or 1.

    NaN is silence. The numbers' masking slopes are 0, as they are by default.
    """
    n_items, n_numbers, gaps = x.shape[1], z.shape[1], np.isnan(z)
    reports_per_row = (np.sum(~np.isnan(x)) + np.sum(~gaps)) / len(x)
    values = np.array(list(product([0, 1], repeat=n_items)))
    with pm.Model() as selection_logistic:
        p_yes = pm.Beta("p_yes", 1, 1, shape=n_items)
        rate_no = pm.Beta("rate_no", 1, 1, shape=n_items)
        rate_yes = pm.Beta("rate_yes", 1, 1, shape=n_items)

        mu = pm.Normal("mu", 0, 1, shape=n_numbers)
        variance = pm.InverseGamma("variance", 2, 2, shape=n_numbers)
        probit = pm.Normal("probit", shape=n_numbers)
        pm.Bernoulli("reported", pm.math.invprobit(probit), observed=~gaps)
        row, j = np.nonzero(~gaps)
        pm.Normal("z", mu[j], pm.math.sqrt(variance[j]), observed=z[row, j])

        scale = pm.LogNormal("scale", np.log(1.5 / np.sqrt(1 + reports_per_row / 4)), 1)
        w = pm.StudentT("w", nu=7, sigma=scale, shape=n_items)
        w_number = pm.StudentT("w_number", nu=7, sigma=scale / 2, shape=n_numbers)
        w0 = pm.Normal("w0", -p_yes @ w - mu @ w_number, 2.5)

        # A row's silent numbers add one normal term: [row, combination of true values, node]
        nodes, weights = roots_hermitenorm(60)
        mean = w0 + pm.math.where(gaps, mu, np.nan_to_num(z)) @ w_number
        sd = pm.math.sqrt(gaps @ (w_number**2 * variance) + 1e-300)
        log_odds = (mean[:, None] + sd[:, None] * nodes)[:, None] + (values @ w)[:, None]
        p_y = pm.math.sigmoid(log_odds) @ (weights / weights.sum())

        # [row, combination of true values, predictor]
        rate, said = pm.math.where(values, rate_yes, rate_no), x[:, None, :]
        p_said = pm.math.where(np.isnan(said), 1 - rate, (said == values) * rate)
        p_values = pm.math.where(values, p_yes, 1 - p_yes)
        joint = (p_values * p_said).prod(axis=2) * pm.math.where(y[:, None], p_y, 1 - p_y)
        pm.Potential("rows", pm.math.log(joint.sum(axis=1)))
    return selection_logistic
