"""The statements of Reyero Lobo et al., "A primer on linear classification with missing data"."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import logit

from bayes_mnar.networks.gaussian import LDATruth, LogisticTruth, poster_truth
from bayes_mnar.networks.gaussian_masks import SelfMasking


def separable(x, y):
    """Whether some hyperplane has every row on its class's side: a linear programme."""
    signed = (2 * y[:, None] - 1) * np.column_stack([np.ones(len(x)), x])
    return linprog(
        np.zeros(signed.shape[1]), -signed, -np.ones(len(x)), bounds=(None, None)
    ).success


def log_odds(truth, x):
    return logit(truth.predict_proba(pd.DataFrame(x, columns=truth.columns))[1].to_numpy())


def distance_from_linear(x, values):
    design = np.column_stack([np.ones(len(x)), x])
    return np.abs(values - design @ np.linalg.lstsq(design, values)[0]).max()


def test_data_that_are_separable_when_complete_are_not_when_masked():
    x = np.array([[0, 1], [2, 3], [1, 0], [3, 2]])
    y = np.array([1, 1, 0, 0])

    assert separable(x, y)
    assert not separable(x[:, [0]], y)
    assert not separable(x[:, [1]], y)


@pytest.mark.parametrize(("hidden_weight", "logistic"), [(0, True), (3, False)])
def test_a_pattern_keeps_the_logistic_form_only_if_what_it_hides_has_no_weight(
    hidden_weight, logistic
):
    x1 = np.linspace(-5, 5, 41)
    odds = log_odds(LogisticTruth([2, hidden_weight]), {"x1": x1, "x2": np.nan})

    distance = distance_from_linear(x1, odds)

    assert distance < 1e-9 if logistic else distance > 0.1


def projected_lda(truth, x):
    """The poster's pattern-by-pattern rule, before taking its sign."""
    seen = ~np.isnan(x)
    first, second = truth.means[:, seen]
    direction = np.linalg.solve(truth.covariance[np.ix_(seen, seen)], second - first)
    return direction @ (x[seen] - (first + second) / 2)


def errors_of_projected_lda(truth, n):
    frame = truth.sample(n, 1)
    scores = np.array([projected_lda(truth, x) for x in frame[truth.columns].to_numpy()])
    return np.mean((scores > 0) != frame["y"]), scores, frame


def test_projected_lda_is_the_bayes_rule_under_mcar():
    truth, n = poster_truth("lda", correlation=0.6, random_seed=0), 10_000
    error, scores, frame = errors_of_projected_lda(truth, n)
    risk = truth.bayes_risk()

    np.testing.assert_allclose(scores, log_odds(truth, frame), atol=1e-4)
    assert error == pytest.approx(risk, abs=4 * np.sqrt(risk * (1 - risk) / n))


def test_projected_lda_is_not_the_bayes_rule_under_self_masking():
    truth, n = LDATruth([[-0.75, -0.75], [0.75, 0.75]], mask=SelfMasking()), 5000
    error, _, _ = errors_of_projected_lda(truth, n)
    assert error > truth.bayes_risk(n) + 4 * 0.75 / np.sqrt(n)


@pytest.mark.parametrize(("correlation", "optimal"), [(0, True), (0.6, False)])
def test_constant_imputation_is_optimal_only_for_a_diagonal_covariance(correlation, optimal):
    """Any constants, then any linear rule, is linear in the zero-filled values and the mask.

    To be optimal it must vanish on the Bayes boundary of every pattern, so the points of those
    boundaries must all lie in one hyperplane.
    """
    scales = np.diag([1, 2, 0.5])
    covariance = scales @ np.where(np.eye(3), 1, correlation) @ scales
    truth = LDATruth([[0, 1, 2], [1.5, -1, 2.5]], covariance)
    rng = np.random.default_rng(0)
    boundary = []
    for seen in list(product([False, True], repeat=3))[1:]:
        a, b = np.where(seen, rng.normal(truth.means.mean(axis=0), size=(2, 5, 3)), np.nan)
        at_a, at_b = log_odds(truth, a)[:, None], log_odds(truth, b)[:, None]
        boundary.append(a + (b - a) * at_a / (at_a - at_b))
    x = np.vstack(boundary)

    design = np.column_stack([np.ones(len(x)), np.nan_to_num(x), np.isnan(x)])
    misfit = np.linalg.svdvals(design)[-1]

    assert misfit < 1e-6 if optimal else misfit > 0.1
