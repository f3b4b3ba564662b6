from dataclasses import replace

import numpy as np
import pytest

import bayes_mnar as bm
from bayes_mnar.inference import sampling
from tests.examples import example_fit, visits


def with_sticky_chains(monkeypatch, rounds):
    """Chains repeat each draw fifty times, for so many rounds. Returns each round's number."""
    sampler_of, seen = sampling.sampler_of, []

    def sticking(run, done):
        seen.append(done)
        if done == rounds:
            return run
        draws = {name: x[:, np.arange(x.shape[1]) // 50] for name, x in run.draws.items()}
        return replace(run, draws=draws, longer=lambda x: sticking(run.longer(x), done + 1))

    def sticky(*model):
        return lambda *given: sticking(sampler_of(*model)(*given), 0)

    monkeypatch.setattr("bayes_mnar.inference.sampling._OVERSTATED", np.inf)  # never hopeless
    monkeypatch.setattr(sampling, "sampler_of", sticky)
    return seen


def test_a_refit_whose_score_is_unreliable_is_sampled_further(monkeypatch):
    fit = example_fit("lr_pm", 500)
    seen = with_sticky_chains(monkeypatch, rounds=1)
    assert not bm.kfold(fit, 2).warning
    assert seen == [0, 1, 0, 1]


def test_one_that_stays_unreliable_is_reported(monkeypatch):
    fit = example_fit("lr_pm", 500)
    with_sticky_chains(monkeypatch, rounds=np.inf)
    with pytest.warns(UserWarning, match="in 2 of 2 refits"):
        assert bm.kfold(fit, 2).warning


def test_leaving_a_site_out_also_leaves_out_its_patients_visits_elsewhere():
    frame = visits(0, each=2)
    frame["site"] = np.where(frame.index < 60, frame.index % 2, 2)
    fit = bm.fit(bm.Dataset(frame, "y", person="id", site="site"), "intercept")
    scores = bm.kfold(fit, 3, groups="site").elpd_i.to_numpy()
    shares = (frame["y"][60:].value_counts() + 1) / 62
    np.testing.assert_allclose(scores[:60], np.log(shares[frame["y"][:60]]))
