import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from models import selection_logistic, selection_nb, selection_table
from tests.agreement import assert_same_density

rng = np.random.default_rng(1)
x = rng.choice([0, 1, np.nan], (50, 3))
numbers = np.where(rng.random((50, 2)) < 0.3, np.nan, rng.normal(5, 3, (50, 2)).round())
z = (numbers - np.nanmean(numbers, axis=0)) / np.nanstd(numbers, axis=0)


def dataset(predictors, y):
    return bm.Dataset(pd.DataFrame(predictors).add_prefix("x").assign(y=y), "y")


def by_item(p, probabilities):
    rates = p["reporting_rate"].reshape(-1, 2)
    renamed = {"rates": rates, "rate_no": rates[:, 0], "rate_yes": rates[:, 1]}
    return p | renamed | {"p_yes": p[probabilities][..., 1::2]}


@pytest.mark.parametrize("scale", [0, 0.5])
def test_selection_nb_script(scale):
    y = np.arange(50) % 3
    assert_same_density(
        bm.SelectionNaiveBayes(slope_scale=scale).build(dataset(np.hstack([x, numbers]), y)),
        selection_nb.model(x, z, y, scale),
        lambda p: (
            by_item(p, "p_level")
            | {"probit": p["reported_raw"], "slope": scale * p.get("slope_raw", 0)}
        ),
    )


def test_selection_logistic_script():
    y = np.arange(50) % 2
    assert_same_density(
        bm.SelectionLogistic().build(dataset(np.hstack([x, numbers]), y)),
        selection_logistic.model(x, z, y),
        lambda p: by_item(p, "prevalence") | {"w": p["w"][1::2], "probit": p["reported_raw"]},
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_selection_table_script(n_classes):
    y = np.arange(50) % n_classes
    assert_same_density(
        bm.SelectionTable().build(dataset(x, y)),
        selection_table.model(x, y),
        lambda p: by_item(p, "prevalence"),
    )
