import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import expit, logit

import bayes_mnar as bm
from bayes_mnar.builders.parts.graphs import interpreted
from tests.examples import (
    example_2,
    example_fit,
    fitted,
    of_counts,
    rare_mentions,
    short_fit,
    table,
)


def same_sign(draws):
    return np.asarray(draws["w_yes"]) * np.asarray(draws["w_no"]) > 0


@pytest.mark.parametrize(("sign", "low", "high"), [("strict", 0, 0), ("free", 0.45, 0.55)])
def test_only_the_strict_prior_obeys_theorem_3(sign, low, high):
    model = bm.LRPlusMinus(sign=sign).build(bm.Dataset(rare_mentions(), "y"))
    prior = pm.sample_prior_predictive(
        100, model, random_seed=0, compile_kwargs={"mode": interpreted()}
    )["prior"]
    assert prior["w_yes"].dims == ("chain", "draw", "item")
    assert low <= same_sign(prior).mean() <= high  # 4,000 signs have a standard error of 0.008


def test_data_that_break_theorem_3_move_the_soft_posterior_and_never_the_strict():
    frame = pd.DataFrame({"x": [1, 1, 0, 0, None, None], "y": [0, 1] * 3})
    data = bm.Dataset(frame.assign(n=[50, 400, 100, 300, 600, 200]), "y", counts="n")
    strict, soft = (bm.fit(data, x, random_seed=0) for x in ("lr_pm", "lr_pm_soft"))
    assert not same_sign(strict.posterior.draws).any()
    assert same_sign(soft.posterior.draws).all()


def test_with_more_classes_silence_lies_among_the_levels_for_every_pair():
    draws = fitted("lr_pm", 3).posterior.flat
    odds = {name: x - np.roll(x, 1, axis=1) for name, x in draws.items() if name[:2] == "w_"}
    assert not same_sign(odds).any()
    assert (odds["w_category"].min(axis=2) * odds["w_category"].max(axis=2) <= 0).all()


def test_among_many_classes_useless_columns_learn_smaller_scales():
    rng, frame = np.random.default_rng(0), table(3)
    frame["colour"] = frame["y"].where(rng.random(len(frame)) < 0.8, "d")
    for name in "uvw":
        frame[name] = rng.choice([*"abcd"], len(frame))
    fit = short_fit(bm.Dataset(frame, "y"), "lr_pm", draws=300, chains=2, random_seed=0)
    relevance = fit.idata["posterior"]["relevance"].median(("chain", "draw")).to_series()
    assert relevance[[*"uvw"]].max() < 1 < 2 < relevance["colour"]


def test_the_weights_are_those_of_the_true_network():
    rows = [{}, {"anxious": True}, {"anxious": False}, {"haveSibling": True}]
    silent, *said = logit(bm.simulate.example_2().predict_proba(rows)[True])
    names = ["w0", "w_yes[anxious]", "w_no[anxious]", "w_yes[haveSibling]"]
    found = example_fit("lr_pm").summary().loc[names]
    assert (abs(found["mean"] - [silent, *np.subtract(said, silent)]) < 4 * found["sd"]).all()


def test_the_posterior_mean_equals_importance_sampling_from_the_prior():
    """The prior is drawn here from the model card's formulas, with NumPy alone."""
    data, rng, n = example_2(30), np.random.default_rng(0), 400_000
    x = data.reports.levels.toarray()[data.row_cells()]
    scale = 1.5 / np.sqrt(1 + x.sum(axis=1).mean() / 4) * rng.lognormal(size=(n, 1))
    delta, lam = scale * rng.standard_t(7, (n, 2)), rng.random((n, 2))
    w = np.stack([-delta * lam, delta * (1 - lam)], axis=2).reshape(n, 4)
    odds = rng.normal(0, 5, (n, 1)) + w @ (x - x.mean(axis=0)).T
    weights = expit(odds * (2 * data.y[data.row_cells()] - 1)).prod(axis=1)
    weights /= weights.sum()

    found = example_fit("lr_pm", 30).summary("w_yes")
    error = found["sd"] * np.sqrt(1 / found["ess_bulk"] + weights @ weights)
    assert (abs(found["mean"] - weights @ w[:, 1::2]) < 4.5 * error).all()


@pytest.mark.parametrize("n_items", [2, 50, 2000])
def test_the_prior_spread_of_the_log_odds_is_plausible_for_any_vocabulary(n_items):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((60, n_items)) < 0.5, rng.random((60, n_items)) < 0.5, np.nan)
    data = bm.Dataset(pd.DataFrame(x).assign(y=np.arange(60) % 2), "y")
    prior = bm.LRPlusMinus(sign="soft").prior_draws(data, 200, rng)
    w = np.stack([prior["w_no"], prior["w_yes"]], axis=2).reshape(200, -1)
    low, middle, high = np.quantile((data.reports.levels @ w.T).std(axis=0), [0.1, 0.5, 0.9])
    # From predictors that hardly matter to ones that nearly decide the outcome.
    assert low < 1.2 and 0.4 < middle < 3.5 and 1.5 < high < 12  # noqa: PT018


def test_one_positive_in_a_hundred_stays_calibrated():
    network = bm.simulate.LogisticNetwork([0.3] * 3, -5.8, [1.5, 1, 0], reporting=[[0.3, 0.8]] * 3)
    data = of_counts(network, 5000)
    predicted = data.counts @ np.exp(
        bm.fit(data, "lr_pm_soft", random_seed=0).log_proba(data.reports)
    )
    assert data.class_counts[1] < 60
    # A fit to noise-free counts should miss them by far less than their sampling error of 7.
    assert predicted[1] == pytest.approx(data.class_counts[1], abs=1.5)


def test_curves_find_a_threshold_and_a_u_shape_despite_skew_and_an_outlier():
    def sample(seed, n):
        rng = np.random.default_rng(seed)
        frame = table(2).sample(n, replace=True, random_state=seed).reset_index(drop=True)
        age, level = rng.normal(50, 15, n), rng.lognormal(0, 1.5, n)
        p = expit(-3 + 6 * (level > 4) + ((age - 50) / 15) ** 2)
        return frame.assign(age=age, level=level, y=rng.random(n) < p), p

    (train, _), (test, p) = sample(0, 1000), sample(1, 3000)
    train.loc[0, "age"] = 455

    def excess(model):
        fit = short_fit(bm.Dataset(train, "y"), model, draws=200, chains=2, random_seed=0)
        q = fit.predict_proba(test)[True]
        return np.mean(p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q)))

    assert excess("lr_pm_smooth") < excess("lr_pm_soft") / 3


def test_a_named_pair_learns_an_interaction_that_single_weights_cannot():
    network = bm.simulate.TableNetwork(
        [0.5, 0.5], [[0.1, 0.9], [0.9, 0.1]], reporting=[[0.6, 0.8]] * 2
    )
    data, cases = of_counts(network, 20_000), network.distribution()[["x1", "x2"]]
    paired = bm.fit(data, bm.Interactions(pairs=[("x2", "x1")]), random_seed=0)
    truth = network.predict_proba(cases)[True]
    assert abs(paired.predict_proba(cases)[True] - truth).max() < 0.01
    assert abs(bm.fit(data, "lr_pm_soft").predict_proba(cases)[True] - truth).max() > 0.3


@pytest.mark.parametrize(
    ("pair", "message"),
    [(("anxious", "x"), "'x', which is not a predictor"), (("anxious",) * 2, "twice")],
)
def test_a_bad_pair_is_refused(pair, message):
    with pytest.raises(ValueError, match=message):
        bm.fit(example_2(), bm.Interactions(pairs=[pair]))


def test_a_stated_odds_ratio_is_the_priors_interval_for_that_predictor_alone():
    data, stated = fitted("lr_pm").data, {"cough": (1.5, 3.0), "age": (1.01, 1.05)}
    builder = bm.LRPlusMinus(odds_ratios=stated)
    prior = builder.prior_draws(data, 1000, np.random.default_rng(0))
    per_year = prior["w_slope"][:, 0] / builder.learn(data)["spread"][0]
    for name, log_ratio in {"cough": prior["delta"][:, 0], "age": per_year}.items():
        below = [np.mean(np.exp(log_ratio) < end) for end in stated[name]]
        assert below == pytest.approx([0.05, 0.95], abs=4 * 0.007)
    assert np.mean(prior["delta"][:, 1] < 0) == pytest.approx(0.5, abs=4 * 0.016)
    with pytest.raises(ValueError, match="'colour', which is not a yes/no predictor"):
        bm.fit(data, bm.LRPlusMinus(odds_ratios={"colour": (1, 2)}))


def test_a_rare_level_of_an_ordered_column_borrows_from_its_neighbours():
    grades, rows = [*"abcde"], [400, 200, 200, 200, 2]
    frame = pd.DataFrame({"grade": np.repeat(grades, rows)})
    frame["y"] = np.random.default_rng(0).random(1002) < np.repeat([0.1, 0.3, 0.7, 0.9, 1], rows)
    frame.loc[1001, "y"] = False
    for column in ("cough", "age"):
        frame[column] = table(2)[column].sample(1002, replace=True, random_state=0).to_numpy()

    def of_the_last(kind):
        fit = short_fit(bm.Dataset(frame, "y", kinds={"grade": kind}), "lr_pm_soft")
        return fit.predict_proba([{"grade": "e", "age": 50, "cough": True}])[True].item()

    assert of_the_last("categorical") < 0.5 < 0.65 < of_the_last(grades)


def test_each_site_has_its_own_risk_and_silence_and_a_new_site_is_uncertain():
    rng, site = np.random.default_rng(0), np.repeat([*"abcd"], 1000)
    silent = rng.random(4000) < 0.3
    odds = np.repeat([-1, 0, 0, 1], 1000) + silent * np.repeat([0, 1.5, -1.5, 0], 1000)
    x = np.where(silent, np.nan, rng.random(4000) < 0.5)
    frame = pd.DataFrame({"x": x, "site": site, "y": rng.random(4000) < expit(odds)})
    fit = short_fit(bm.Dataset(frame, "y", site="site"), "lr_pm_soft")

    cases = [{"site": each} for each in "abcd"] + [{"site": "a", "x": True}]
    expected = expit([-1, 1.5, -1.5, 1, -1])
    np.testing.assert_allclose(fit.predict_proba(cases)[True], expected, atol=0.08)
    new = fit.predict_interval([{"site": "elsewhere"}])[True].iloc[0]
    assert new["lower"] < 0.25 < 0.75 < new["upper"]
