"""Each check, where it must fire and where it must stay quiet."""

import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from tests.examples import KNOWN_SIBLING, example_2, example_fit, of_counts

XOR = bm.simulate.TableNetwork([0.5, 0.5], [[0.1, 0.9], [0.9, 0.1]], reporting=[[0.6, 0.8]] * 2)


def check(frame, model, name):
    return bm.diagnose(bm.fit(bm.Dataset(frame, "y"), model, random_seed=0), name)[name]


def mcar(n_rows=3000, seed=0):
    frame = bm.simulate.random_network("A", 8, seed).sample(n_rows, seed)
    hidden = np.random.default_rng([1, seed]).random(frame.shape) < [0.4] * 8 + [0]
    return frame.mask(hidden)


def test_the_right_model_passes_all_but_what_cannot_be_identified():
    found = bm.diagnose(example_fit("selection_nb"))
    assert [name for name in found if found[name].fired] == ["silence", "identification"]
    assert "[ok] theorem_3" in repr(found)
    assert found._repr_html_().count("<strong>") == 1 + len(found)


def test_short_chains_are_flagged():
    with pytest.warns(bm.ConvergenceWarning):
        fit = bm.fit(example_2(), "lr_pm", draws=20, random_seed=0)
    assert bm.diagnose(fit, "convergence")["convergence"].verdict == "warning"


@pytest.mark.filterwarnings("ignore:lr_pm has not converged")  # as the data contradict it
def test_theorem_3_finds_the_predictor_that_is_asked_about_when_suspected():
    frame = bm.simulate.random_network("C", 6, 0).sample(4000, 0)
    unasked = ~frame["y"] & (np.random.default_rng(1).random(4000) < 0.9)
    frame["x3"] = pd.Series(np.arange(4000) % 2 == 0, dtype="boolean").mask(unasked)
    found = check(frame, "lr_pm_soft", "theorem_3")
    assert found.flagged.index.tolist() == ["x3"]
    assert found.figures["elpd_diff"] > 4 * found.figures["dse"]


@pytest.mark.filterwarnings("ignore::bayes_mnar.ConvergenceWarning")
def test_theorem_3_flags_under_one_predictor_in_twenty_of_network_c():
    flags = []
    for seed in range(6):
        data = bm.Dataset(bm.simulate.random_network("C", 10, seed).sample(600, seed), "y")
        fit = bm.fit(data, "lr_pm_soft", draws=300, chains=2, random_seed=0)
        flags += list(bm.diagnose(fit, "theorem_3", thorough=False)["theorem_3"].table["flagged"])
    assert len(flags) > 50
    assert np.mean(flags) < 0.05


def test_the_cost_of_ignoring_silence_is_that_of_the_true_network():
    table = bm.simulate.example_2().distribution()
    truth = bm.simulate.example_2().predict_proba(table)
    ignoring = example_fit("naive_bayes").predict_proba(table)
    gaps = np.log(truth / ignoring.to_numpy()).to_numpy()[table.index, table["happyAlone"] * 1]
    found = bm.diagnose(example_fit("naive_bayes"), "silence")["silence"]
    assert found.fired
    expected = pytest.approx(table["probability"] @ gaps, abs=4 * found.figures["se"])
    assert found.figures["nats_per_row"] == expected


def test_silence_is_quiet_under_mcar():
    # Each run may raise a false alarm about once in thirty.
    assert sum(check(mcar(seed=s), "naive_bayes", "silence").fired for s in range(12)) <= 3


def test_a_value_that_is_recorded_only_for_one_class_is_named_as_a_leak():
    frame = mcar()
    assert check(frame, "naive_bayes", "leak").verdict == "ok"
    frame["dose"] = np.where(frame["y"], np.linspace(1, 2, len(frame)), np.nan)
    assert check(frame, "naive_bayes", "leak").flagged.index.tolist() == ["dose"]


def test_the_siblings_prevalence_rests_on_the_prior_and_anxietys_does_not():
    table = bm.diagnose(example_fit("selection_nb"), "identification")["identification"].table
    assert table["flagged"]["prevalence[haveSibling=yes]"]
    assert not table["flagged"]["prevalence[anxious=yes]"]

    informed = bm.fit(example_2(), bm.SelectionNaiveBayes(reporting=KNOWN_SIBLING), random_seed=0)
    assert bm.diagnose(informed, "identification")["identification"].verdict == "ok"


def test_calibration_catches_naive_bayes_counting_one_predictor_four_times():
    frame = bm.simulate.example_2().sample(5000, 0, hide=False).rename(columns={"happyAlone": "y"})
    assert check(frame, "naive_bayes", "calibration").verdict == "ok"
    copies = dict.fromkeys("abc", frame["anxious"])
    assert check(frame.assign(**copies), "naive_bayes", "calibration").verdict == "warning"


def test_calibration_respects_counts_and_looks_at_every_class():
    frame = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": [*"abcabc"], "n": [700, 200, 100] * 2})
    frame.loc[3:, "n"] = [100, 500, 400]
    fit = bm.fit(bm.Dataset(frame, "y", counts="n"), "naive_bayes", random_seed=0)
    table = bm.diagnose(fit, "calibration")["calibration"].table
    assert table["rows"].tolist() == [1000] * 6
    assert table["observed"].tolist() == pytest.approx([0.1, 0.7, 0.2, 0.5, 0.1, 0.4])


@pytest.mark.parametrize(("model", "verdict"), [("lr_pm", "warning"), ("selection_table", "ok")])
def test_patterns_catch_an_interaction_that_the_model_lacks(model, verdict):
    fit = bm.fit(of_counts(XOR, 5000), model, random_seed=0)
    assert bm.diagnose(fit, "patterns")["patterns"].verdict == verdict


def test_the_tipping_point_is_where_the_reported_share_over_the_rate_meets_the_claim():
    data, fit = example_2(), example_fit("selection_nb")
    reported = (data.counts @ data.reports.levels)[1] / data.n_rows
    sweep = {"rate": [0.82, 0.9, 1.0], "cases": [{}]}
    found = bm.sensitivity(fit, "haveSibling", conclusion="prevalence > 0.5", **sweep)
    lower = reported - 1.645 * np.sqrt(reported * (1 - reported) / data.n_rows)
    assert found.figures["tipping_point"] == pytest.approx(lower / 0.5, abs=0.005)
    means = found.table.groupby("quantity")["mean"]
    np.testing.assert_allclose(
        means.get_group("prevalence"), reported / np.array(sweep["rate"]), atol=0.002
    )
    assert np.ptp(means.get_group("P(True | case 0)")) < 0.002

    safe = bm.sensitivity(fit, "haveSibling", rate=[0.82, 1], conclusion="prevalence > 0.3")
    assert (found.verdict, safe.verdict) == ("note", "ok")


def test_an_explanation_starts_from_w0_and_adds_the_weights():
    fit = example_fit("lr_pm")
    found, summary = fit.explain({"anxious": True, "haveSibling": True}), fit.summary()
    assert found.index.tolist() == ["nothing reported", "haveSibling=yes", "anxious=yes", "total"]
    expected = summary.loc[
        ["w0", "w_yes[haveSibling]", "w_yes[anxious]"], ["mean", "lower", "upper"]
    ]
    np.testing.assert_allclose(found.iloc[:3, :3], expected)
    assert found["log_odds"]["total"] == pytest.approx(expected["mean"].sum())
