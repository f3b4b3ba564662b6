from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chisquare

from bayes_mnar import simulate
from bayes_mnar.networks.paper import FAMILIES


def test_example_1_a_sibling_not_mentioned_has_probability_5_in_55():
    sibling = simulate.example_2().silence().loc["haveSibling"]
    assert sibling["prevalence"] == pytest.approx(0.5)
    assert sibling["yes_if_silent"] == pytest.approx(5 / 55)


def test_example_2_saying_nothing_is_evidence_of_being_happy_alone():
    happy = 0.6 * (0.3 * 0.1 + 0.7) * (0.2 * 0.2 + 0.8 * 0.9)
    unhappy = 0.4 * (0.8 * 0.1 + 0.2) * (0.5 * 0.2 + 0.5 * 0.9)
    nothing = simulate.example_2().predict_proba([{}])
    assert nothing.loc[0, True] == pytest.approx(happy / (happy + unhappy))


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_follow_the_exact_distribution(family):
    truth = simulate.random_network(family, 2, random_seed=1)
    exact = truth.distribution()
    counts = truth.sample(200_000, random_seed=2).value_counts(dropna=False).reset_index()
    both = exact.merge(counts, how="outer").fillna({"count": 0})
    assert chisquare(both["count"], 200_000 * both["probability"]).pvalue > 1e-4


@pytest.mark.parametrize("family", ["C", "DLR", "D4"])
def test_hidden_values_have_the_stated_probability_of_yes(family):
    truth = simulate.random_network(family, 3, random_seed=3)
    reports, whole = truth.sample(50_000, 4), truth.sample(50_000, 4, hide=False)
    assert reports.fillna(whole).equals(whole)
    for name, expected in truth.silence()["yes_if_silent"].items():
        hidden = whole.loc[reports[name].isna(), name]
        assert hidden.mean() == pytest.approx(expected, abs=2 / np.sqrt(len(hidden)))


@pytest.mark.parametrize("scale", [1, 30])
def test_the_logistic_network_predicts_as_its_full_table(scale):
    logistic = simulate.random_network("DLR", 10, random_seed=5)
    weights = scale * logistic.weights
    table = expit(1 + np.array(list(product([0, 1], repeat=10))) @ weights).reshape([2] * 10)
    shared = {"prevalence": logistic.prevalence, "reporting": logistic.reporting}
    new = logistic.sample(50, random_seed=6)
    pd.testing.assert_frame_equal(
        simulate.LogisticNetwork(bias=1, weights=weights, **shared).predict_proba(new),
        simulate.TableNetwork(table=table, **shared).predict_proba(new),
        rtol=0,
        atol=1e-12,
    )


@pytest.mark.parametrize("family", ["C", "DLR"])
def test_a_wide_network_is_calibrated(family):
    truth = simulate.random_network(family, 60, random_seed=7)
    cases = truth.sample(1000, random_seed=8)
    p = truth.predict_proba(cases)[True]
    assert abs((cases["y"] - p).sum()) < 4 * np.sqrt((p * (1 - p)).sum()) + 1


def test_a_report_that_cannot_happen_is_refused():
    with pytest.raises(ValueError, match="Row 1 cannot happen"):
        simulate.example_2().predict_proba([{}, {"haveSibling": False}])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate.NaiveBayesNetwork(1.5, [[0.1, 0.2]]), "p_y holds 1.5"),
        (lambda: simulate.TableNetwork([0.5, 0.5], [0.1, 0.2]), r"give it shape \(2, 2\)"),
        (lambda: simulate.LogisticNetwork([0.5], 0, [1, 2]), "with 1 weights"),
        (lambda: simulate.LogisticNetwork([0.5], 0, [1], names=["y"]), "none of them the outcome"),
        (lambda: simulate.random_network("E"), "choose from A, B, C"),
        (lambda: simulate.random_network("D4", 40), "Use 'DLR'"),
        (lambda: simulate.random_network("C", 40).distribution(), "limit is 12"),
        (lambda: simulate.example_2().predict_proba([{"sibling": True}]), "'sibling' is no"),
        (lambda: simulate.example_2().predict_proba(pd.DataFrame()), "'haveSibling' is absent"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
