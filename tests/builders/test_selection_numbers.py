"""The logistic network with numbers, against Gauss–Hermite integration of its definition."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr, roots_hermitenorm
from scipy.stats import norm

import bayes_mnar as bm
from bayes_mnar.adaptation.direct import asked_directly
from bayes_mnar.analysis.hidden.values import hidden_values
from bayes_mnar.io.encoding import encode
from tests.examples import short_fit
from tests.speedups.test_agreement import assert_sampled_as_built, written_scores

SLOPES = {"u": {"slope": -1.0}, "v": {"slope": 0.5}}
CASES = [{}, {"u": 58.0}, {"cough": True, "v": -1.0}, {"cough": False, "u": 41.0, "v": 0.3}]


@cache
def tables(n=600):
    """Rows of the model's own family: as they are, and as they are reported."""
    rng = np.random.default_rng(0)
    cough, (u, v) = rng.random(n) < 0.4, rng.normal(size=(2, n))
    true = pd.DataFrame({"cough": cough, "u": 50 + 10 * u, "v": v})
    rates = np.column_stack([0.5 + 0.3 * cough, ndtr(0.5 - u), ndtr(0.5 + 0.5 * v)])
    y = rng.random(n) < expit(cough + 2 * u - 1.5 * v)
    return true, true.mask(rng.random((n, 3)) >= rates).assign(y=y)


@cache
def fit():
    return short_fit(bm.Dataset(tables()[1], "y"), bm.SelectionLogistic(reporting=SLOPES))


def with_draws(n):
    posterior = fit().posterior
    draws = {name: x[:1, :n] for name, x in posterior.draws.items()}
    return replace(fit(), posterior=replace(posterior, draws=draws, statistics={}))


def integrand(case, draw=0, asked=None):
    """``[class, cough, u, v]`` shares of p(reports, class), and the values of u and v there."""
    p, state = {name: x[draw] for name, x in fit().posterior.flat.items()}, fit().state
    said = np.arange(2) == case.get("cough")
    mass = [
        p["prevalence"]
        * (said * p["reporting_rate"] if "cough" in case else 1 - p["reporting_rate"])
    ]
    scores, (nodes, weights) = [], roots_hermitenorm(200)
    for j, name in enumerate("uv"):
        mu, sd = p["mu"][j], np.sqrt(p["variance"][j])
        if name in case:
            z = np.array([case[name] - state["center"][j]]) / state["spread"][j]
        else:
            z = mu + sd * nodes
        rate = ndtr(p["masking_intercept"][j] + p["masking_slope"][j] * z)
        rate = 0.5 if name == asked else rate
        mass.append(
            norm.pdf(z, mu, sd) * rate if name in case else weights / weights.sum() * (1 - rate)
        )
        scores.append(z)
    w, u, v = np.meshgrid(p["w"], *scores, indexing="ij")
    log_odds = p["w0"] + w + p["w_number"][0] * u + p["w_number"][1] * v
    values = state["center"] + state["spread"] * np.stack([u, v], axis=-1)
    return np.einsum("i,j,k->ijk", *mass) * expit([-log_odds, log_odds]), values


def test_both_routes_score_as_integration_does():
    reports = encode(fit().schema, CASES)[0]
    expected = [integrand(case)[0].sum(axis=(1, 2, 3)) for case in CASES]
    (fast,) = fit().map_scores(lambda scores, _: scores, reports)
    for scores in (fast, written_scores(fit(), reports, 1)):
        np.testing.assert_allclose(np.exp(scores[..., 0]), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("known", "drop"), [(SLOPES, []), ({}, ["u", "v"])], ids=["slopes", "none"]
)
def test_nuts_is_given_the_built_density_with_slopes_and_without_numbers(known, drop):
    data = bm.Dataset(tables()[1][:40], "y", drop=drop)
    assert_sampled_as_built(bm.SelectionLogistic(reporting=known), data)


def test_the_written_score_keeps_its_sign_at_any_log_odds():
    one = with_draws(1)
    draws = one.posterior.draws | {"w0": np.full((1, 1), 100.0)}
    one = replace(one, posterior=replace(one.posterior, draws=draws))
    scores = written_scores(one, encode(one.schema, CASES)[0], 1)
    assert (scores[:, 1] - scores[:, 0] > 20).all()


def test_a_number_that_is_asked_outright_is_silent_by_chance():
    direct = asked_directly(with_draws(1), ["u"])
    joint = np.array([integrand(case, asked="u")[0].sum(axis=(1, 2, 3)) for case in CASES])
    found = np.exp(direct.log_proba(encode(direct.schema, CASES)[0]))
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), rtol=1e-8)


def test_the_expected_numbers_are_those_of_integration():
    hidden = hidden_values(with_draws(3))
    for case, y in product(CASES[:3], [-1, 0, 1]):
        means = []
        for draw in range(3):
            mass, values = integrand(case, draw)
            mass = mass.sum(axis=0) if y < 0 else mass[y]
            means.append(np.tensordot(mass, values, 3) / mass.sum())
        _, found = hidden.expect(encode(fit().schema, [case])[0], np.array([y]))
        np.testing.assert_allclose(found[0], np.mean(means, axis=0), rtol=1e-6)


def test_silent_numbers_are_drawn_jointly_given_the_outcome():
    n, (mass, values) = 2000, integrand({})
    reports = encode(fit().schema, [{}] * n)[0]
    rng = np.random.default_rng(0)
    _, drawn = hidden_values(with_draws(1)).draw(reports, np.zeros(n, int), 0, rng)
    values = values.clip(*np.transpose([column.span for column in fit().schema.numerics]))

    def moments(x):
        u, v = x[..., 0] - 50, x[..., 1]
        return np.stack([u, v, u**2, v**2, u * v], axis=-1)

    expected, found = np.tensordot(mass[0], moments(values), 3) / mass[0].sum(), moments(drawn)
    assert (abs(found.mean(axis=0) - expected) < 4 * found.std(axis=0) / np.sqrt(n)).all()
    assert len(np.unique(drawn[:, 0])) > 0.9 * n


def test_it_recovers_the_weights_and_the_means_that_silence_shifts():
    draws = fit().posterior.flat
    found = np.hstack([draws["w_number"] / fit().state["spread"], draws["true_mean"]])
    assert (abs(found.mean(axis=0) - [0.2, -1.5, 50, 0]) < 4 * found.std(axis=0)).all()
    row = bm.silence(fit()).loc["u", "mean"]
    assert row["naive"] < 47 < row["true_mean_lower"]


def test_numbers_with_more_than_two_classes_are_refused():
    data = bm.Dataset(tables()[1].assign(y=np.arange(600) % 3), "y")
    with pytest.raises(ValueError, match=r"more than two classes.*'u' is numeric.*'selection_nb'"):
        bm.fit(data, "selection_logistic")
