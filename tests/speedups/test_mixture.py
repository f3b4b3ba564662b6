import numba
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import expit

import bayes_mnar as bm
from bayes_mnar.builders.parts.mixture.layout import Layout
from bayes_mnar.builders.parts.mixture.placing import training_rows
from bayes_mnar.builders.parts.mixture.rows import Rows
from bayes_mnar.numerics.mixing import mean_ess
from bayes_mnar.speedups.mixture.answers_step import _tables
from bayes_mnar.speedups.mixture.chain import Chain
from tests.examples import short_fit, table

SWEEPS = 6000


def watched(p):
    """Bounded functions of every kind of variable, from ``[draw, ...]`` values."""
    found = {name: expit(x) for name, x in p.items() if name not in ("weight", "precision")}
    found |= {f"{name} squared": expit(np.abs(x) - 1) for name, x in p.items() if name in found}
    found["weight"] = p["weight"][:, 0] / p["weight"][:, :2].sum(axis=1)
    if "precision" in p:
        found["precision"] = np.arctan(p["precision"])
    return {name: x.reshape(len(x), -1) for name, x in found.items()}


@pytest.mark.parametrize("with_sites", [False, True])
def test_the_sampler_leaves_the_joint_distribution_of_parameters_and_rows_as_it_is(with_sites):
    """Geweke's test: sweeps that alternate with new rows must keep PyMC's own prior."""
    frame = table(2).assign(site=list("pqqp") * 30)
    frame["level"] = frame["level"].mask(frame.index % 3 == 0, 0).mask(frame.index % 5 == 0)
    names = ["cough", "colour", "site"] if with_sites else ["colour", "age", "level"]
    data = bm.Dataset(frame[[*names, "y"]], "y", site="site" if with_sites else None)
    known = {"cough": {"yes": bm.Reporting(rate=0.7, strength=5)}} if with_sites else {}
    builder, rng = bm.SelectionMixture(components=3, reporting=known), np.random.default_rng(0)
    state = builder.learn(data)
    chain, draws = Chain(layout := Layout(data.schema, state), rng), []
    for _ in range(SWEEPS):
        chain.take(rows_from(layout, chain.draw, 6, rng))
        chain.place(hidden=False)
        chain.update()
        draws.append(chain.variables())
    found = watched({name: np.array([x[name] for x in draws[200:]], float) for name in draws[0]})
    free = builder.declare(data, state, pm.Model(model=None)).free_RVs
    prior = pm.draw(free, 2000, random_seed=0, mode="FAST_COMPILE")
    for name, x in watched({v.name: x for v, x in zip(free, prior, strict=True)}).items():
        error = np.sqrt(
            x.var(axis=0) / len(x) + found[name].var(axis=0) / mean_ess(found[name][None])
        )
        assert (np.abs(found[name].mean(axis=0) - x.mean(axis=0)) < 4.5 * error).all(), name


def rows_from(layout, draw, n, rng):
    """Rows of the model itself, with exact normal scores. One has no outcome."""
    tables = layout.tables(draw)
    cell = rng.choice(len(tables.prior), n, p=(p := layout.population(tables)) / p.sum())
    k, y, site = layout.cells[:, cell]
    said = np.zeros((n, layout.starts[-1]), bool)
    for first, end in zip(layout.starts, layout.starts[1:], strict=False):
        code = (rng.random(n) >= tables.said[first:end, cell].cumsum(axis=0)).sum(axis=0)
        said[:, first:end] = code[:, None] == np.arange(end - first)
    scores = draw.x[layout.places["mean"]][:, k] + draw.x[layout.places["shift"]][:, y]
    scores += np.linalg.solve(np.linalg.cholesky(draw.precision).T, rng.normal(size=scores.shape))
    scores = np.ascontiguousarray(np.where(said[:, layout.last], scores.T, np.nan))
    starts, given = np.append(0, said.sum(axis=1).cumsum()), said.nonzero()[1].astype(np.uint32)
    y = np.append(y[:-1], -1)
    return Rows(starts, given, scores, np.zeros(scores.shape), site.copy(), y, np.ones(n, np.int64))


def test_identical_rows_are_placed_as_single_ones_would_be():
    data = bm.Dataset(pd.DataFrame({"x": ["yes", None], "y": [0, 1], "n": 50_000}), "y", counts="n")
    layout = Layout(data.schema, bm.SelectionMixture(components=5).learn(data))
    chain = Chain(layout, np.random.default_rng(0))
    chain.draw.share = share = np.array([0.5, 0.3, 0.15, 0.0499, 0.0001])
    chain.take(training_rows(layout, data))
    chain.place(hidden=False)
    _, cell, count = chain.placement.placed.T
    found = np.bincount(cell % 5, count, 5) / 100_000
    assert count.sum() == 100_000
    assert (np.abs(found - share) < 4.5 * np.sqrt(share / 100_000)).all()


def test_the_draws_follow_the_seed_and_not_the_cores():
    data = bm.Dataset(table(2), "y")
    one, two = (short_fit(data, "selection_mixture", draws=10, cores=n) for n in (1, 2))
    np.testing.assert_array_equal(one.posterior.draws["weight"], two.posterior.draws["weight"])


@pytest.mark.parametrize(
    ("rows", "weight", "total"), [(3, 0.02, 0.07), (40, 5, 5.05), (10**5, 90, 90.05)]
)
def test_skipping_ahead_counts_what_single_trials_would(rows, weight, total):
    repeated = numba.njit(lambda rng, n, w, t: [_tables(n, w, t, rng) for _ in range(20_000)])
    found = np.array(repeated(np.random.default_rng(0), *map(float, (rows, weight, total))))
    chance = weight / (total + np.arange(rows))
    for x, exact in [(found, chance.sum()), ((found - chance.sum()) ** 2, chance @ (1 - chance))]:
        assert abs(x.mean() - exact) < 4.5 * x.std() / np.sqrt(len(x))


def test_the_shares_of_many_unrelated_levels_mix_and_have_their_binomial_spread():
    rng, n = np.random.default_rng(0), 3000
    frame = pd.DataFrame({"state": rng.integers(40, size=n), "y": rng.integers(2, size=n)})
    frame["state"] = "s" + frame["state"].astype(str)
    data = bm.Dataset(frame, "y", person=False)
    fit = bm.fit(data, "selection_mixture", random_seed=0)
    table, share = fit.summary("prevalence"), data.counts @ data.reports.levels / n
    assert not fit.problems
    error = np.sqrt(share * (1 - share) / n)
    assert (np.abs(table["mean"] - share) < error).all()
    assert abs(np.mean(table["sd"] / error) - 1) < 0.1
