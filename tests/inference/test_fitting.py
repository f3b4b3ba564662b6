import os
import signal
import sys
import threading
from dataclasses import replace

import numpy as np
import pymc as pm
import pytest

import bayes_mnar as bm
from bayes_mnar.inference import registry, sampling
from bayes_mnar.inference.fitted import Fit
from bayes_mnar.numerics.chains import Settings
from tests.examples import BUILDERS, example_2, example_fit, suitable


def test_a_seed_gives_the_same_draws_on_any_cores_and_another_seed_does_not():
    first = example_fit("lr_pm").posterior.draws["w_yes"]
    for seed in (1, 2):
        again = bm.fit(example_2(), "lr_pm", random_seed=seed, cores=1).posterior.draws["w_yes"]
        assert np.array_equal(again, first) == (seed == 1)


def test_the_seed_that_was_drawn_repeats_the_fit():
    fit = bm.fit(example_2(), "naive_bayes")
    assert bm.fit(example_2(), "naive_bayes", random_seed=fit.random_seed).idata.equals(fit.idata)


def test_ctrl_c_raises_and_returns_no_fit():
    example_fit("lr_pm")
    # A shell starts its background jobs with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    alarm = threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT))
    alarm.start()
    with pytest.raises(KeyboardInterrupt):
        bm.fit(example_2(), "lr_pm", draws=500_000)
    alarm.join()
    signal.signal(signal.SIGINT, before)


def test_chains_that_are_too_short_get_a_warning_with_the_remedy():
    with pytest.warns(bm.ConvergenceWarning, match=r"effective sample size.*Try four times"):
        bm.fit(example_2(), "lr_pm", draws=20, random_seed=0)


def test_a_run_that_diverges_is_repeated_with_smaller_steps_and_says_so(monkeypatch):
    sampler_of = sampling.sampler_of

    def reckless_at_first(*model):
        def sample(settings, *rest):
            first = settings.target_accept == 0.8
            return sampler_of(*model)(
                replace(settings, target_accept=0.02) if first else settings, *rest
            )

        return sample

    monkeypatch.setattr(sampling, "sampler_of", reckless_at_first)
    fit = bm.fit(example_2(), "lr_pm", random_seed=0)
    assert not fit.convergence.problems
    assert "Sampled again, with tune=600, target_accept=0.96" in repr(fit)
    assert not fit.refit(example_2(500)).posterior.divergences  # A refit keeps the smaller steps.
    with pytest.warns(bm.ConvergenceWarning, match="diverged"):
        bm.fit(example_2(), "lr_pm", random_seed=0, tune=300)


@pytest.mark.parametrize("shown", [True, False])
def test_a_terminal_gets_a_progress_bar(shown, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    bm.fit(example_2(), "lr_pm", random_seed=1, progressbar=shown)
    assert ("100%" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lrpm"}, "no model 'lrpm'.*lr_pm"),
        ({"draws": 0}, "draws=0"),
        ({"chains": 1.5}, "chains=1.5"),
        ({"target_accept": 1}, "between 0 and 1"),
        ({"draws": 10**9}, "Ask for at most"),
        ({"data": "votes.csv"}, "Expected a Dataset"),
    ],
)
def test_bad_arguments_are_refused_with_the_remedy(options, message):
    with pytest.raises(ValueError, match=message):
        bm.fit(**{"data": example_2(), **options})


def test_fit_all_accounts_for_every_model():
    fits = bm.fit_all(example_2(), random_seed=0)
    assert sorted([*fits, *fits.left_out]) == sorted(registry.names())
    assert "numeric" in fits.left_out["lda"]
    assert {"lr_pm", "selection_table"} <= set(fits)


def test_where_the_mixture_is_too_slow_another_selection_network_stands_in(monkeypatch):
    votes = bm.Dataset(bm.datasets.house_votes(), "party")
    assert "Name it" in registry.on_request("selection_nb", votes)
    monkeypatch.setattr("bayes_mnar.builders.selection_mixture._MANY_ROWS", 100)
    assert registry.on_request("selection_nb", votes) is None


class Count(bm.Builder):
    """A user's model: the log odds follow the number of reports."""

    sigma: float = 2.0

    def priors(self, data, state):
        pm.Normal("b", 0, self.sigma, shape=2)

    def inputs(self, reports, schema, state):
        return {"n": reports.levels.sum(axis=1)}

    def log_score(self, p, inputs):
        return pm.math.stack([0 * inputs["n"], p["b"][0] + p["b"][1] * inputs["n"]], axis=1)


def test_a_users_builder_is_fitted_compared_saved_and_reopened(tmp_path, monkeypatch):
    from sklearn.linear_model import LogisticRegression

    data, fit = example_2(), bm.fit(example_2(), Count(), random_seed=0)
    n = data.reports.levels.sum(axis=1)[:, None]
    best = LogisticRegression().fit(n, data.y, data.counts).predict_proba(n)
    np.testing.assert_allclose(np.exp(fit.log_proba(data.reports)), best, atol=0.002)
    assert bm.compare([fit, example_fit("lr_pm")]).table.index.tolist() == ["lr_pm", "Count()"]

    with pytest.raises(ValueError, match=r"bayes_mnar\.register"):
        fit.save(tmp_path / "fit.nc")
    monkeypatch.setattr(registry, "_registered", {})
    bm.register("count", Count())
    fit.save(tmp_path / "fit.nc")
    assert bm.load(tmp_path / "fit.nc").predict_proba([{}]).equals(fit.predict_proba([{}]))


@pytest.mark.parametrize("name", BUILDERS)
def test_every_model_can_be_asked_to_sample_further(name):
    data, judged = bm.Dataset(suitable(name), "y"), []

    def judge(fit):
        judged.append(fit.posterior)
        problems = ("it is too short",) if len(judged) == 1 else ()
        return replace(fit.convergence, rhat=1.0, least=1, divergences=0, problems=problems)

    settings = Settings(draws=20, tune=100, chains=2, open_ended=True)
    fit = Fit.train(name, registry.resolve(name), data, 0, settings, judge=judge)
    first, second = judged
    assert second.names == first.names
    assert not all(np.array_equal(x, second.draws[k]) for k, x in first.draws.items())
    assert np.isfinite(fit.log_proba(data.reports)).all()


@pytest.mark.parametrize(("rhat", "goes_on"), [(1.015, True), (1.025, False)])
def test_only_chains_that_are_nearly_there_go_on_past_their_limit(rhat, goes_on, monkeypatch):
    sampler_of = sampling.sampler_of

    def spent(*model):
        return lambda *given: replace(run := sampler_of(*model)(*given), most_work=run.work)

    def judge(fit):
        return replace(fit.convergence, rhat=rhat, least=1, divergences=0, problems=("R-hat",))

    monkeypatch.setattr(sampling, "sampler_of", spent)
    settings = Settings(open_ended=True)
    fit = Fit.train("lr", bm.LRPlusMinus(), example_2(), 0, settings, judge=judge)
    assert ("times as long as asked" in repr(fit)) == goes_on
