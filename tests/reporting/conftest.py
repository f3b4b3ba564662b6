import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm

AWKWARD = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    r"$\frac{x$",
    "{{ 7 * 7 }}",
    "咳嗽伴有发热和流涕",
    "did_the_patient_mention_" * 8,
]


@pytest.fixture(scope="package")
def awkward_names():
    return AWKWARD


@pytest.fixture(scope="package")
def example():
    """Example 2, in which silence is informative and Theorem 3 holds."""
    data = bm.Dataset(bm.simulate.example_2().sample(4000, 1), outcome="happyAlone")
    models = ["intercept", "naive_bayes", "lr_pm_soft", "selection_nb"]
    return bm.compare(bm.fit_all(data, models, random_seed=1))


@pytest.fixture(scope="package")
def crowded():
    """300 predictors and 19 classes. The awkward names are the strongest, so that they show."""
    rng = np.random.default_rng(0)
    classes = np.array([*AWKWARD, *(f"class {k}" for k in range(13))])
    y = rng.integers(19, size=600)
    silent = rng.random((600, 300)) < 0.9
    silent[:, :6] = (y[:, None] != np.arange(6)) & (rng.random((600, 6)) < 0.8)
    frame = pd.DataFrame(np.where(silent, np.nan, rng.integers(2, size=(600, 300))))
    frame.columns = [*AWKWARD, *(f"item {j}" for j in range(294))]
    data = bm.Dataset(frame.assign(**{"<b>y</b>": classes[y]}), outcome="<b>y</b>")
    fits = bm.fit_all(
        data, {"<i>mine</i>": "naive_bayes", "$x$": "intercept"}, draws=200, random_seed=1
    )
    return bm.report(bm.compare(fits))
