"""The selection networks as the paper draws them."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import bayes_mnar as bm
from bayes_mnar.builders.parts.graphs import interpreted

FRAME = pd.DataFrame({"cough": [True, None, False], "colour": [None, None, "red"]})
NETWORKS = [bm.SelectionNaiveBayes, bm.SelectionLogistic, bm.SelectionTable]


def densities(builder, data):
    """Both models' log densities, and a point of the collapsed one."""
    collapsed, latent = builder.build(data), builder.build(data, latent=True)
    rng = np.random.default_rng(0)
    point = {k: x + rng.normal(0, 0.5, x.shape) for k, x in collapsed.initial_point().items()}
    return collapsed.compile_logp(mode=interpreted())(point), latent, point


@pytest.mark.filterwarnings("ignore::bayes_mnar.DataWarning", "ignore:divide by zero")
@pytest.mark.parametrize("classes", ["aba", "abc"])
@pytest.mark.parametrize("kind", NETWORKS)
def test_summing_x_out_gives_the_collapsed_density(kind, classes):
    kinds = {"colour": ["red", "green", "blue"]}
    data = bm.Dataset(FRAME.assign(y=[*classes]), "y", kinds=kinds)
    expected, latent, point = densities(kind(reporting={"cough": {"yes": 0.7}}), data)
    assert {"X", "RepX", "X_star", "y"} <= set(latent.named_vars)

    logp = latent.compile_logp(mode=interpreted())
    every = np.array(list(product(range(2), range(3), repeat=3))).reshape(-1, 3, 2)
    assert logsumexp([logp(point | {"X": x}) for x in every]) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::bayes_mnar.DataWarning")
@pytest.mark.parametrize("kind", NETWORKS[:2])
def test_integrating_a_hidden_number_out_gives_it_too(kind):
    data = bm.Dataset(pd.DataFrame({"u": [1.5, None, 0.2, 2.7], "y": [*"abab"]}), "y")
    builder = kind(reporting={"u": {"slope": 0.8}})
    expected, latent, point = densities(builder, data)
    logp, grid = latent.compile_logp(mode=interpreted()), np.linspace(-12, 12, 121)
    total = logsumexp([logp(point | {"X_number_hidden": [x]}) for x in grid]) + np.log(0.2)
    assert total == pytest.approx(expected)


def test_other_models_name_one_that_has_a_latent_form():
    data = bm.Dataset(bm.simulate.example_2().sample(50, 0), "happyAlone")
    with pytest.raises(ValueError, match="such as SelectionNaiveBayes"):
        bm.LRPlusMinus().build(data, latent=True)
