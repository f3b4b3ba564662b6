import arviz as az
import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from bayes_mnar.speedups.compiled.metric import Stretch
from bayes_mnar.speedups.compiled.trajectories import advance
from tests.agreement import assert_same_draws
from tests.examples import short_fit, table


@pytest.fixture(scope="module")
def data():
    return bm.Dataset(table(3), "y")


def test_it_draws_from_the_posterior_that_nuts_does(data):
    hmc = short_fit(data, "lr_pm_soft", draws=2000)
    nuts = short_fit(data, "lr_pm_soft", draws=1500, target_accept=0.95)
    assert (hmc.posterior.method, nuts.posterior.method) == ("hmc", "nuts")
    assert_same_draws(hmc, nuts)
    assert (az.bfmi(hmc.idata)["energy"] > 0.3).all()


def test_the_draws_do_not_depend_on_the_cores(data):
    one, two = (short_fit(data, "lr_pm_soft", cores=n).posterior.draws["w0"] for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_chains_that_have_not_converged_go_on_and_are_thinned(data, monkeypatch):
    monkeypatch.setattr("bayes_mnar.inference.convergence.MIN_ESS", 1400)
    fit = bm.fit(data, "lr_pm_soft", draws=500, random_seed=0)
    assert (fit.posterior.size, fit.problems) == ((4, 500), ())
    assert "times as long as asked" in repr(fit)


def test_after_a_divergence_the_draws_begin_anew_in_shorter_steps(data, monkeypatch):
    def diverging_once(*args, left=[True]):  # noqa: B006
        advance(*args)
        gains, statistics = args[6], args[-1]
        if not gains.any() and left and left.pop():
            statistics[0, 0] = True

    usual = bm.fit(data, "lr_pm_free", random_seed=0, cores=1).posterior
    monkeypatch.setattr("bayes_mnar.speedups.compiled.hmc.advance", diverging_once)
    found = bm.fit(data, "lr_pm_free", random_seed=0, cores=1).posterior
    assert (found.size, found.divergences) == ((4, 1000), 0)
    assert "began anew" in found.notes[0]
    steps = [x.statistics["step_size"].mean() for x in (found, usual)]
    assert steps[0] / steps[1] == pytest.approx(0.75, rel=0.02)


def test_near_copies_of_a_number_cost_few_steps_and_change_no_posterior():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 1)) + 0.02 * rng.normal(size=(1500, 3))
    frame = pd.DataFrame(x, columns=[*"abc"]).assign(y=rng.logistic(size=1500) < x[:, 0])
    data = bm.Dataset(frame, "y")
    hmc, nuts = (short_fit(data, "lr_pm", draws=1500, target_accept=x) for x in (0.8, 0.95))
    assert_same_draws(hmc, nuts)
    steps = [fit.posterior.statistics["n_steps"].mean() for fit in (hmc, nuts)]
    assert steps[0] < steps[1] / 3


def test_the_stretch_is_a_gaussians_covariance_where_that_stands_out():
    rng, n = np.random.default_rng(0), 20
    turn, variance = np.linalg.qr(rng.normal(size=(n, n))).Q, np.ones(n)
    variance[:2] = 16, 1 / 16
    z = rng.normal(size=(4000, n))
    found = Stretch.learn(z * variance**0.5 @ turn, z / variance**0.5 @ turn)
    # For a Gaussian the sampling errors of the two covariances cancel.
    np.testing.assert_allclose(found.factor, [1 / 16, 16], rtol=0.02)
    np.testing.assert_allclose(np.abs(found.rows @ turn[[1, 0]].T), np.eye(2), atol=0.02)
    along = found.momenta(z) @ found.rows.T
    np.testing.assert_allclose(along.var(axis=0) * found.factor, 1, atol=4 * (2 / len(z)) ** 0.5)
