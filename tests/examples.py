"""Data and fits that several test files share."""

from functools import cache

import numpy as np
import pandas as pd

import bayes_mnar as bm

KNOWN_SIBLING = {"haveSibling": {"yes": 0.9, "no": 0}}


@cache
def example_2(n_rows=20_000):
    return bm.Dataset(bm.simulate.example_2().sample(n_rows, 1), "happyAlone")


@cache
def example_fit(model, n_rows=20_000):
    return bm.fit(example_2(n_rows), model, random_seed=1)


def of_counts(network, n_rows):
    """The network's expected table, which has no sampling noise."""
    table = network.distribution()
    counts = (n_rows * table.pop("probability")).round().astype(int)
    return bm.Dataset(table.assign(n=counts), network.outcome, counts="n")


def rare_mentions(n_rows=120, n_items=40):
    """Strong items that few rows mention, so that importance sampling fails."""
    rng = np.random.default_rng(0)
    said = rng.random((n_rows, n_items)) < 0.07
    odds = said @ rng.normal(0, 6, n_items)
    frame = pd.DataFrame(np.where(said, 1, np.nan)).add_prefix("x")
    return frame.assign(y=odds + rng.logistic(size=n_rows) > 0)
