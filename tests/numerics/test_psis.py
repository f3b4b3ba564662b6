import arviz as az
import numpy as np
import pytest
from scipy.special import logsumexp

from bayes_mnar.numerics.psis import psis


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("efficiency", [0.3, 1.0])
def test_scores_and_shapes_are_those_of_arviz(efficiency):
    rng = np.random.default_rng(0)
    log_lik = -np.logaddexp(0, rng.normal(size=(30, 2000)) * np.geomspace(0.01, 5, 30)[:, None])
    groups = {"posterior": {"x": rng.normal(size=(4, 500))}}
    tree = az.from_dict(groups | {"log_likelihood": {"y": log_lik.T.reshape(4, 500, 30)}})
    expected, found = az.loo(tree, pointwise=True, reff=efficiency), psis(log_lik, efficiency)
    assert found.pareto_k.min() < 0.3 and found.pareto_k.max() > 0.7  # noqa: PT018
    np.testing.assert_allclose(found.pareto_k, expected.pareto_k, atol=1e-8)
    np.testing.assert_allclose(found.elpd, expected.elpd_i, atol=1e-9)

    weights = found.log_weights(log_lik)
    by_weights = logsumexp(weights + log_lik, axis=1) - logsumexp(weights, axis=1)
    np.testing.assert_allclose(by_weights, found.elpd, atol=1e-9)


def test_a_constant_likelihood_is_its_own_score():
    found = psis(np.full((1, 1000), -0.7))
    assert (found.elpd.item(), found.pareto_k.item()) == (pytest.approx(-0.7), 0)


def test_a_tied_tail_is_trusted_only_if_its_weights_are_level():
    log_lik = np.full((2, 1000), -1.0)
    log_lik[:, :5] = [[-1.1], [-30]]
    found = psis(log_lik)
    assert found.pareto_k.tolist() == [0, np.inf]
    np.testing.assert_allclose(found.elpd, -np.log(np.exp(-log_lik).mean(axis=1)))


def test_a_draw_that_rules_the_row_out_is_flagged_and_spares_the_other_rows():
    log_lik = np.random.default_rng(0).normal(-1, 0.1, (2, 1000))
    log_lik[0, 7] = -np.inf
    found = psis(log_lik)
    assert (found.elpd[0], found.pareto_k[0]) == (-np.inf, np.inf)
    assert found.elpd[1] == psis(log_lik[1:]).elpd.item()
