import arviz as az
import numpy as np
import pytest

import bayes_mnar as bm
from bayes_mnar.networks.gaussian import LDATruth
from bayes_mnar.networks.gaussian_masks import SelfMasking

pytestmark = pytest.mark.filterwarnings("ignore::bayes_mnar.ConvergenceWarning")


def by_nuts(builder):
    class Plain(type(builder)):
        def exact_draws(self, data, state, size, rng):
            return None

    return Plain(**builder.model_dump())


@pytest.mark.parametrize("builder", [bm.LDA(), bm.PatternLDA(min_rows=4)], ids=["lda", "pattern"])
def test_gibbs_sweeps_and_nuts_draw_the_same_posterior(builder):
    """Few rows, so that priors and degrees of freedom show; some patterns lack a class."""
    covariance = [[1, 0.7, 0.2], [0.7, 1, 0.4], [0.2, 0.4, 1]]
    means = [[0, 0, 0], [1, 0, 2], [-1, 1, 0]]
    truth = LDATruth(means, covariance, [0.6, 0.3, 0.1], SelfMasking(-0.7))
    data = bm.Dataset(truth.sample(45, 0), "y")
    settings = {"chains": 2, "target_accept": 0.9, "random_seed": 0}

    gibbs = bm.fit(data, builder, draws=2000, **settings).idata["posterior"].dataset
    nuts = bm.fit(data, by_nuts(builder), draws=1000, **settings).idata["posterior"].dataset

    names = [name for name in gibbs if not name.endswith("_raw")]
    assert set(names) == {name for name in nuts if not name.endswith("_raw")}
    centre = gibbs[names].mean(("chain", "draw"))
    for statistic in (lambda x: x, lambda x: abs(x - centre)):
        first, second = statistic(gibbs[names]), statistic(nuts[names])
        gap = first.mean(("chain", "draw")) - second.mean(("chain", "draw"))
        error = np.hypot(az.mcse(first), az.mcse(second))
        for name in names:
            assert (abs(gap[name]) < 4.5 * error[name]).all(), name
