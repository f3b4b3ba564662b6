from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

import bayes_mnar as bm
from tests.examples import KNOWN_SIBLING, example_2, example_fit, fitted, of_counts

NETWORKS = ["selection_nb", "selection_logistic", "selection_table"]


def true_joint(p, values, schema):
    """P(every true value, class), from what the variables are documented to mean."""
    levels = np.add(values, schema.level_starts)
    if "p_class" in p:
        return p["p_class"] * p["p_level"][:, levels].prod(axis=1)
    if "p_outcome" in p:
        outcome = p["p_outcome"][np.ravel_multi_index(values, schema.level_sizes)]
    else:
        odds = p["w0"] + p["w"][..., levels].sum(axis=-1)
        outcome = softmax(odds if odds.ndim else [0, odds])
    return p["prevalence"][levels].prod() * outcome


@pytest.mark.parametrize(
    ("name", "n_classes"), [("selection_nb", 2), *product(NETWORKS[1:], [2, 3])]
)
def test_the_score_equals_enumeration_of_the_hidden_values(name, n_classes):
    fit = fitted(name, n_classes)
    fit = example_fit(name) if fit.schema.numerics else fit
    schema, p = fit.data.schema, {key: x[0] for key, x in fit.posterior.flat.items()}
    scores = np.concatenate(fit.map_scores(lambda x, _: x[..., 0], fit.data.reports))
    for codes, score in zip(fit.data.reports.codes(schema), scores, strict=True):
        total = 0
        for values in product(*map(range, schema.level_sizes)):
            rate = p["reporting_rate"][np.add(values, schema.level_starts)]
            said = np.where(codes < 0, 1 - rate, (codes == values) * rate)
            total += said.prod() * true_joint(p, values, schema)
        np.testing.assert_allclose(np.exp(score), total, rtol=1e-9)


@pytest.mark.parametrize(("name", "family"), [*zip(NETWORKS, ["C", "DLR", "D4"], strict=True)])
def test_each_network_learns_a_truth_of_its_own_family(name, family):
    network = bm.simulate.random_network(family, 2, 3)
    cases = network.distribution()[["x1", "x2"]]
    found = bm.fit(of_counts(network, 20_000), name, random_seed=0).predict_interval(cases, 0.5)
    truth = network.predict_proba(cases)[True]
    assert truth.between(found[True, "lower"], found[True, "upper"]).all()


@pytest.mark.parametrize(
    "kind", [bm.SelectionNaiveBayes, bm.SelectionLogistic, bm.SelectionTable], ids=NETWORKS
)
def test_known_rates_recover_the_siblings_of_example_1(kind):
    fit = bm.fit(example_2(), kind(reporting=KNOWN_SIBLING), random_seed=0)
    mean = fit.summary()["mean"]
    assert mean["reporting_rate[haveSibling=yes]"] == pytest.approx(0.9)
    # The share who report a sibling has a standard error of 0.0035.
    assert mean["prevalence[haveSibling=yes]"] == pytest.approx(0.5, abs=4 * 0.0035 / 0.9)
    assert mean["p_given_silent[haveSibling=yes]"] == pytest.approx(5 / 55, abs=0.005)


def test_without_that_knowledge_the_interval_is_wide():
    row = bm.silence(example_fit("selection_nb")).loc["haveSibling", "yes"]
    assert row["prevalence_upper"] - row["prevalence_lower"] > 0.05
    assert row["prevalence_lower"] < 0.5 < row["prevalence_upper"]


def test_a_prior_on_a_rate_narrows_the_interval_around_it():
    known = {"haveSibling": {True: bm.Reporting(rate=0.9, strength=500), False: 0}}
    fit = bm.fit(example_2(), bm.SelectionNaiveBayes(reporting=known), random_seed=0)
    row = bm.silence(fit).loc["haveSibling", "yes"]
    # The data say nothing of the rate, so its 90% interval is that of Beta(450, 50).
    ends = row[["reporting_rate_lower", "reporting_rate_upper"]].tolist()
    assert ends == pytest.approx([0.877, 0.921], abs=0.005)


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"sibling": {"yes": 0.9}}, "not a predictor"),
        ({"anxious": {"maybe": 0.9}}, "level 'maybe'"),
        ({"anxious": {"yes": 90}}, "from 0 to 1"),
        ({"anxious": {"no": 0}}, "rows report it"),
        ({"anxious": {"no": 1, "yes": 1}}, "always reported"),
    ],
)
def test_knowledge_that_cannot_be_true_is_refused(known, message):
    with pytest.raises(ValueError, match=message):
        bm.fit(example_2(), bm.SelectionNaiveBayes(reporting=known))


def test_exponential_models_are_refused_by_naming_the_one_to_use():
    frame = bm.simulate.random_network("DLR", 40, 0).sample(1500, 0)
    two, three = bm.Dataset(frame, "y"), bm.Dataset(frame.assign(y=np.arange(1500) % 3), "y")
    with pytest.raises(ValueError, match="Use 'selection_logistic'"):
        bm.fit(two, "selection_table")
    with pytest.raises(ValueError, match="Use 'selection_nb'"):
        bm.fit(three, "selection_logistic")
    assert bm.SelectionLogistic().refusal(two) is None
