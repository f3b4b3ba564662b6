import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import log_softmax, logsumexp

import bayes_mnar as bm
from bayes_mnar.baselines import paired_bayes
from bayes_mnar.baselines.members import deal_members
from models import calibrated
from tests.examples import table


def items(n_classes, n=60):
    rng = np.random.default_rng(0)
    x, y = rng.integers(-1, 2, (n, 4)), rng.integers(n_classes, size=n)
    x[:, 0] = np.where(rng.random(n) < 0.6, y % 2, x[:, 0])
    x[:, 3] = np.where(np.arange(n) == 0, 1, np.minimum(x[:, 3], 0))  # a value of one row
    return x, y, bm.Dataset(pd.DataFrame(np.where(x < 0, np.nan, x)).assign(y=y), "y")


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_paired_model_is_the_script_that_leaves_out_each_row_in_turn(n_classes):
    (x, y, data), builder = items(n_classes), bm.PairedNaiveBayes(concentrations=[2.5])
    expected = calibrated.held_out_opinions(x, y, 2.5)
    np.testing.assert_allclose(builder.train(data)[1][data.line_cell], expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_calibration_is_the_posterior_of_the_script(n_classes):
    (_, y, data), builder = items(n_classes), bm.PairedNaiveBayes(concentrations=[2.5])
    grid = np.stack(np.meshgrid(*[np.linspace(-5, 5, 121)] * 2)).reshape(2, -1)
    opinions = builder.train(data)[1][data.line_cell]
    scores = np.stack([calibrated.scores(opinions, y, np.exp(a), b) for a, b in grid.T], axis=2)
    log_lik = log_softmax(scores, axis=1)[np.arange(len(y)), y]
    log_mass = log_lik.sum(axis=0) + stats.norm.logpdf(grid).sum(axis=0)
    expected = logsumexp(log_mass) - logsumexp(log_mass - log_lik, axis=1)
    found = builder.learn(data)[1][data.line_cell, y]
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_held_out_opinions_are_those_of_real_refits():
    data = bm.Dataset(table(3).drop(columns=["age", "level"]), "y")
    builder = bm.PairedNaiveBayes(concentrations=[3])

    def refitted(counts):
        state = builder.train(data.with_counts(counts))[0]
        return builder.opinions(data.reports, data.schema, state)

    state, opinions = builder.train(data)
    for cell, held_out in enumerate(opinions[:20]):
        others = data.counts - (np.arange(len(data.y)) == cell)
        np.testing.assert_allclose(held_out, refitted(others)[cell])
    member = deal_members(data, 0)[2]
    np.testing.assert_allclose(
        builder.member_opinions(data.reports, data.schema, state)[..., 2],
        refitted(np.bincount(member.seen, member.seen_rows, len(data.y))),
    )


def test_without_room_for_parents_it_is_naive_bayes(monkeypatch):
    x, y, data = items(2)
    monkeypatch.setattr(paired_bayes, "_MAX_ENTRIES", 10)
    builder = bm.PairedNaiveBayes(concentrations=[1e-9])
    found = builder.opinions(data.reports, data.schema, builder.train(data)[0])[data.line_cell]
    expected = [[np.log((x[y == c] == row).mean(axis=0)).sum() for c in (0, 1)] for row in x[1:]]
    np.testing.assert_allclose(found[1:], expected, atol=1e-6)
