from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytensor
import pytest
from scipy.special import logsumexp

import bayes_mnar as bm
from bayes_mnar.builders.parts.graphs import interpreted
from bayes_mnar.builders.parts.mixture.answers import answers, learn_answers
from bayes_mnar.builders.parts.mixture.draws import Mixture
from bayes_mnar.builders.parts.mixture.layout import Layout
from bayes_mnar.builders.score_graph import ScoreGraph
from bayes_mnar.data.reports import Reports
from tests.examples import short_fit, table

KNOWN = {"cough": {"no": 0.4, "yes": bm.Reporting(rate=0.7, strength=5)}, "level": {"slope": 0.3}}


@cache
def awkward():
    """Every kind of column, three sites, and rows without an outcome."""
    rng, frame = np.random.default_rng(0), table(3)
    n = len(frame)
    frame["dose"] = np.where(rng.random(n) < 0.5, 0, rng.lognormal(size=n).round(1))
    frame["count"], frame["constant"] = rng.poisson(1, n).clip(0, 3) * 2.5, 7.5
    frame["grade"] = pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "mid", "hi"], True)
    for name in ["dose", "count", "constant", "grade", "level", "y"]:
        frame[name] = frame[name].mask(rng.random(n) < 0.25)
    with pytest.warns(bm.DataWarning):
        return bm.Dataset(
            frame.assign(site=rng.choice(list("pqr"), n)),
            "y",
            site="site",
            kinds={"count": "numeric", "constant": "numeric"},
        )


@cache
def awkward_fit():
    return short_fit(awkward(), bm.SelectionMixture(reporting=KNOWN, components=3), draws=10)


def test_the_fast_scores_are_those_of_the_plain_graph():
    fit, reports = awkward_fit(), awkward().reports
    reports = replace(reports, site=np.where(np.arange(len(reports)) % 5, reports.site, -1))
    draws = {name: x[::25].astype(float) for name, x in fit.posterior.flat.items()}
    p, inputs, score = ScoreGraph.of(fit.builder, draws, fit.schema, fit.state)
    given = [*p.values(), *inputs.values()]
    plain = pytensor.function(given, score, on_unused_input="ignore", mode=interpreted())
    arrays = fit.builder.inputs(reports, fit.schema, fit.state)
    fast = Mixture(Layout(fit.schema, fit.state), draws).scores(reports)
    for i in range(fast.shape[2]):
        expected = plain(*(draws[name][i] for name in p), *(arrays[name] for name in inputs))
        np.testing.assert_allclose(fast[:, :, i], expected, atol=1e-8)


def test_the_scores_of_all_possible_rows_sum_to_one():
    data = bm.Dataset(table(3)[["cough", "only yes", "colour", "y"]], "y")
    fit = short_fit(data, bm.SelectionMixture(components=3), draws=10)
    codes = np.indices(data.schema.level_sizes + 1).reshape(3, -1).T - 1
    scores = np.concatenate(fit.map_scores(lambda x, _: x, Reports.from_codes(data.schema, codes)))
    np.testing.assert_allclose(logsumexp(scores, axis=(0, 1)), 0, atol=1e-5)


def test_a_number_is_seen_by_its_ranks_alone():
    frame = table(2)[["level", "y"]]
    found = []
    for shape in (frame["level"], np.log(frame["level"]) ** 3):
        data = bm.Dataset(frame.assign(level=shape), "y")
        state = learn_answers(data.schema, data.reports, data.counts)
        found.append(answers(data.reports, data.schema, state).scores)
    np.testing.assert_allclose(*found, atol=0.05)
    assert np.average(found[0][:, 0], weights=data.counts) == pytest.approx(0, abs=0.01)


def test_draws_of_the_hidden_values_average_to_their_expectations():
    fit, n = awkward_fit(), 4000
    mixture = Mixture(
        Layout(fit.schema, fit.state), {k: x[:1] for k, x in fit.posterior.flat.items()}
    )
    rows, y = awkward().reports.take(np.arange(0, 60, 10)), np.array([0, 1, 2, -1, -1, -1])
    levels, means = mixture.expect(rows, y)
    each = np.arange(6).repeat(n)
    codes, numbers = mixture.draw(rows.take(each), y[each], 0, np.random.default_rng(0))
    drawn = np.hstack([Reports.from_codes(fit.schema, codes).levels.toarray(), numbers])
    drawn, expected = drawn.reshape(6, n, -1), np.hstack([levels, means])
    # Seven nodes integrate a number's quantiles to within 3% of their spread.
    error = drawn.std(axis=1) * (4.5 / n**0.5 + 0.03) + 1e-3
    assert (np.abs(drawn.mean(axis=1) - expected) < error).all()


def test_simulated_rows_are_as_frequent_as_their_scores_say():
    data = bm.Dataset(table(2)[["cough", "colour", "y"]], "y")
    fit, n = short_fit(data, bm.SelectionMixture(components=3), draws=10), 20_000
    draw = {name: x[0] for name, x in fit.posterior.flat.items()}
    like, rng = data.reports.take(np.zeros(n, int)), np.random.default_rng(0)
    rows, which = fit.builder.simulate(draw, like, data.schema, fit.state, rng).distinct()
    p = np.exp(np.concatenate(fit.map_scores(lambda x, _: logsumexp(x[:, :, 0], axis=1), rows)))
    assert (np.abs(np.bincount(which) / n - p) < 4.5 * np.sqrt(p / n)).all()


def test_a_site_is_not_taken_to_hide_what_it_merely_has_less_of():
    rng, n = np.random.default_rng(0), 1500
    # No way of hiding so few values could make one population look so different.
    site = rng.random(n) < 0.5
    frame = pd.DataFrame({f"x{j}": rng.random(n) < np.where(site, 0.8, 0.2) for j in range(3)})
    gone = rng.random((n, 3)) < np.where(site, 0.3, 0.1)[:, None]
    said = frame.mask(gone).assign(y=rng.random(n) < 0.5, site=np.where(site, "a", "b"))
    fit = short_fit(
        bm.Dataset(said, "y", site="site"), bm.SelectionMixture(components=6), draws=250
    )
    imputed = bm.imputations(fit)["x0"]
    assert imputed[gone[:, 0] & site].mean() == pytest.approx(0.8, abs=0.15)
    # The other site's few gaps are not identified: a hidden yes would explain its rate as well.
    assert imputed[gone[:, 0] & ~site].mean() < imputed[gone[:, 0] & site].mean() - 0.15


def test_a_stated_rate_that_the_data_rule_out_is_refused():
    with pytest.raises(ValueError, match="rows report it"):
        bm.fit(awkward(), bm.SelectionMixture(reporting={"cough": {"no": 0}}))


def test_pymc_has_a_finite_density_of_the_whole_model():
    model = bm.SelectionMixture(reporting=KNOWN, components=2).build(awkward())
    assert np.isfinite(model.compile_logp(mode=interpreted())(model.initial_point()))


@pytest.mark.filterwarnings("ignore::bayes_mnar.ConvergenceWarning")
def test_folds_side_by_side_give_the_scores_of_folds_in_turn():
    data = bm.Dataset(bm.datasets.house_votes().iloc[::3, :6], "party")
    options = {"draws": 20, "tune": 20, "random_seed": 1}
    fits = [bm.fit(data, "selection_mixture", cores=cores, **options) for cores in (1, 3)]
    in_turn, side_by_side = (fit.held_out().elpd for fit in fits)
    np.testing.assert_allclose(side_by_side, in_turn, rtol=1e-9)
