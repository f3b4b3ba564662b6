import numpy as np
import pytest

import bayes_mnar as bm
from bayes_mnar.speedups.regression import sampler
from bayes_mnar.speedups.regression.surrogate import Surrogate
from benchmarks.speed import simulate
from tests.agreement import assert_same_draws
from tests.examples import short_fit, table

SETTINGS = {"draws": 600, "chains": 2, "random_seed": 0}


@pytest.fixture(autouse=True)
def for_any_size(monkeypatch):
    monkeypatch.setattr(sampler, "worth_a_surrogate", lambda *_: True)


def tall(n_classes):
    """With an item that few rows report, all of one class, which is far from Gaussian."""
    if n_classes == 2:
        frame = simulate(5000, 12, 0.5, 0)
    else:
        frame = table(3).sample(2500, replace=True, random_state=0).reset_index(drop=True)
        frame["level"] += np.random.default_rng(0).random(2500)
    rare = (frame["y"] == frame["y"][0]) & (frame.index < 14)
    return bm.Dataset(frame.assign(rare=np.where(rare, 1, np.nan)), "y")


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_shortcut_for_tall_data_draws_from_the_posterior_that_nuts_does(n_classes, monkeypatch):
    data = tall(n_classes)
    fast = short_fit(data, "lr_pm", **SETTINGS)
    monkeypatch.setattr(sampler, "worth_a_surrogate", lambda *_: False)
    plain = short_fit(data, "lr_pm", target_accept=0.95, **SETTINGS)
    assert (fast.posterior.method, plain.posterior.method) == ("reweighted", "nuts")
    assert_same_draws(fast, plain)


def test_a_shortcut_that_fails_its_check_gives_way_to_all_rows(monkeypatch):
    summarise = Surrogate.summarise

    def biased(self, cells, weights):
        expansion = summarise(self, cells, weights)
        expansion.data["tilt"][0] += 100
        return expansion

    monkeypatch.setattr(Surrogate, "summarise", biased)
    fit = short_fit(tall(2), "lr_pm", **SETTINGS | {"draws": 100})
    assert fit.posterior.method == "hmc"
    assert "failed its check" in repr(fit)
    monkeypatch.delattr(Surrogate, "summarise")  # Its folds do not try again.
    assert np.isfinite(bm.kfold(fit, folds=2).elpd)


def test_chains_that_go_on_are_reweighted_again(monkeypatch):
    monkeypatch.setattr("bayes_mnar.inference.convergence.MIN_ESS", 1400)
    fit = bm.fit(tall(2), "lr_pm_soft", draws=500, random_seed=0)
    assert "times as long as asked" in repr(fit)
    assert fit.posterior.method == "reweighted"
