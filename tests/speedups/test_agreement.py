"""Each speed-up against its builder's own model and score, evaluated with NumPy."""

import numpy as np
import pytensor
import pytest
from scipy.special import log_softmax, logsumexp

import bayes_mnar as bm
from bayes_mnar.builders.parts.graphs import interpreted
from bayes_mnar.builders.score_graph import ScoreGraph
from bayes_mnar.inference.routes import sampler_of
from bayes_mnar.networks.gaussian import LDATruth
from bayes_mnar.networks.gaussian_masks import SelfMasking
from bayes_mnar.speedups.compiled.sampler import NativeSampler
from tests.agreement import Interpreted, assert_same_density, derivatives
from tests.examples import BUILDERS, fitted, short_fit, suitable

EXACT = ["intercept", "naive_bayes", "naive_bayes_silence", "lda", "pattern_lda", "impute_lda"]
#: The mixture's labels switch, so it has tests of its own.
BY_NUTS = [name for name in BUILDERS if name not in [*EXACT, "selection_mixture"]]
each_size = pytest.mark.parametrize("n_classes", [2, 3])


class Compiled:
    """The density that NUTS is given, in the shape of `Interpreted`."""

    def __init__(self, sampler: NativeSampler):
        self._density, self._bound = sampler.density, sampler.density.bind()
        self.size, self.with_gradient = self._bound.n_dim, self._bound.density

    def variables(self, point):
        return self._density.variables(self._bound, point)

    def logp(self, point):
        return self.with_gradient(point)[0]


def assert_sampled_as_built(builder, data):
    compiled = Compiled(sampler_of(builder, data, builder.learn(data)))
    assert_same_density(compiled, builder.build(data))
    point = np.random.default_rng(0).normal(0, 0.3, compiled.size)
    slopes = derivatives(compiled.logp, point)
    np.testing.assert_allclose(compiled.with_gradient(point)[1], slopes, atol=1e-5, rtol=1e-5)


@each_size
@pytest.mark.parametrize("name", BY_NUTS)
def test_nuts_is_given_the_built_density_and_its_gradient(name, n_classes):
    fit = fitted(name, n_classes)
    assert_sampled_as_built(fit.builder, fit.data)


@pytest.mark.parametrize("name", ["selection_nb"])
def test_stated_rates_and_slopes_are_in_that_density_too(name):
    known = {"cough": {"yes": 0.9}, "only yes": {"no": 0}, "age": {"slope": 0.5}}
    assert_sampled_as_built(bm.SelectionNaiveBayes(reporting=known), fitted(name).data)


def assert_drawn_from_the_built_density(fit):
    """Under the true posterior the gradient g has mean 0, and (x − mean)·g has mean −1 (Stein)."""
    model, draws = Interpreted(fit.model), fit.posterior.draws
    gradient, (chains, length) = model.gradient(), fit.posterior.size
    each = [{k: x[c, s] for k, x in draws.items()} for c in range(chains) for s in range(length)]
    points = np.array([*map(model.point_of, each)])
    slopes = np.array([*map(gradient, points)])
    for terms in (slopes, 1 + (points - points.mean(axis=0)) * slopes):
        batches = terms.reshape(30, -1, model.size).mean(axis=1)
        z = batches.mean(axis=0) / batches.std(axis=0, ddof=1) * np.sqrt(30)
        # Student's t with 29 degrees of freedom, and skewed terms, at up to 200 coordinates.
        assert abs(z).max() < 6
        assert np.mean(z**2) < 1 + 8 / np.sqrt(model.size)


@pytest.mark.parametrize("name", EXACT)
def test_exact_draws_and_gibbs_sweeps_follow_the_built_density(name):
    assert_drawn_from_the_built_density(fitted(name, 3))


@pytest.mark.parametrize("name", ["pattern_lda"])
def test_so_they_do_on_few_rows_where_priors_show_and_patterns_lack_classes(name):
    covariance = [[1, 0.7, 0.2], [0.7, 1, 0.4], [0.2, 0.4, 1]]
    means = [[0, 0, 0], [1, 0, 2], [-1, 1, 0]]
    truth = LDATruth(means, covariance, [0.6, 0.3, 0.1], SelfMasking(-0.7))
    data = bm.Dataset(truth.sample(45, 0), "y")
    assert_drawn_from_the_built_density(short_fit(data, bm.PatternLDA(min_rows=4)))


@pytest.mark.parametrize("name", ["naive_bayes"])
def test_that_check_fails_draws_from_twice_the_rows(name):
    fit = fitted(name, 3)
    wrong = fit.refit(fit.data.with_counts(2 * fit.data.counts))
    with pytest.raises(AssertionError):
        assert_drawn_from_the_built_density(fit._with({}, posterior=wrong.posterior))


def written_scores(fit, reports, n_draws):
    """``[row, class, draw]`` from `log_score` itself."""
    draws = fit.posterior.flat
    p, inputs, score = ScoreGraph.of(fit.builder, draws, fit.schema, fit.state)
    arguments = [*p.values(), *inputs.values()]
    function = pytensor.function(arguments, score, interpreted(), on_unused_input="ignore")
    arrays = fit.builder.inputs(reports, fit.schema, fit.state)
    given = [arrays[name] for name in inputs]
    return np.stack([function(*(draws[k][s] for k in p), *given) for s in range(n_draws)], axis=2)


@each_size
@pytest.mark.parametrize("name", BUILDERS)
def test_fast_scores_are_the_written_score(name, n_classes):
    fit = fitted(name, n_classes)
    fast = np.concatenate(fit.map_scores(lambda scores, _: scores[..., :3], fit.data.reports))
    written = written_scores(fit, fit.data.reports, 3)
    if not fit.builder.generative:
        fast, written = log_softmax(fast, axis=1), log_softmax(written, axis=1)
    np.testing.assert_allclose(fast, written, atol=1e-5 if name == "selection_mixture" else 1e-7)


@pytest.mark.parametrize("name", [name for name in BUILDERS if name != "selection_mixture"])
def test_prediction_is_the_posterior_predictive(name):
    fit = fitted(name)
    cells = fit.data.reports.take(fit.data.line_cell[:12])
    (scores,) = fit.map_scores(lambda scores, rows: scores, cells)
    if not fit.builder.generative:
        scores = log_softmax(scores, axis=1)
    mean = np.exp(log_softmax(logsumexp(scores, axis=2), axis=1))
    # A closed form differs from the average by the Monte Carlo error of a weighted mean.
    weights = np.exp(log_softmax(logsumexp(scores, axis=1), axis=1))[:, None]
    deviations = np.exp(log_softmax(scores, axis=1)) - mean[:, :, None]
    error = np.sqrt(np.sum((weights * deviations) ** 2, axis=2))
    assert (np.abs(fit.predict_proba(suitable(name)[:12]) - mean) <= 5 * error + 1e-12).all(
        axis=None
    )
