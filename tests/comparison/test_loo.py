import arviz as az
import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from tests.examples import example_fit, rare_mentions


@pytest.mark.parametrize("as_counts", [False, True])
def test_thirty_ones_and_ten_zeros(as_counts):
    if as_counts:
        data = bm.Dataset(pd.DataFrame({"y": [1, 0], "n": [30, 10]}), "y", counts="n")
    else:
        data = bm.Dataset(pd.DataFrame({"y": [1] * 30 + [0] * 10}), "y")
    found = bm.loo(bm.fit(data, "intercept", draws=50_000, random_seed=0))
    assert found.n_data_points == len(found.elpd_i) == 40
    assert found.elpd == pytest.approx(30 * np.log(30 / 41) + 10 * np.log(10 / 41), abs=0.01)
    assert round(30 * np.log(30 / 41) + 10 * np.log(10 / 41), 2) == -23.48


@pytest.mark.parametrize("model", ["naive_bayes", "lr_pm", "selection_nb"])
def test_loo_by_cells_is_arviz_loo_by_rows(model):
    fit = example_fit(model, 300)
    found, expected = bm.loo(fit, repair=False), az.loo(fit.to_arviz(), pointwise=True)
    assert isinstance(found, type(expected))
    np.testing.assert_allclose(found.elpd_i, expected.elpd_i, atol=1e-9)
    np.testing.assert_allclose(found.pareto_k, expected.pareto_k, atol=1e-6)
    for figure in ("elpd", "se", "p"):
        assert getattr(found, figure) == pytest.approx(getattr(expected, figure), abs=1e-6)


def test_psis_agrees_with_real_refits_of_naive_bayes():
    frame = bm.simulate.example_2().sample(40, 0)
    fit = bm.fit(bm.Dataset(frame, "happyAlone"), "naive_bayes", draws=10_000, random_seed=0)
    found = bm.loo(fit, repair=False).elpd_i.to_numpy()
    for row, outcome in frame["happyAlone"].items():
        refit = bm.fit(bm.Dataset(frame.drop(row), "happyAlone"), "naive_bayes", draws=100)
        exact = np.log(refit.predict_proba(frame.loc[[row]])[outcome].item())
        # A row's log likelihood has a posterior sd below 0.6, and there are 40,000 draws.
        assert found[row] == pytest.approx(exact, abs=5 * 0.6 / 200)


def test_rows_that_psis_fails_on_are_scored_exactly_under_a_conjugate_model():
    data = bm.Dataset(rare_mentions(), "y")
    fit = bm.fit(data, bm.NaiveBayes(silence="level", concentration=0.1), random_seed=0)
    found = bm.loo(fit)
    flagged = (found.pareto_k > found.good_k).to_numpy()
    exact = fit.builder.exact_loo(data, fit.state)[np.arange(len(data.y)), data.y][data.row_cells()]
    assert flagged.sum() > 10
    assert (found.method_i == np.where(flagged, "exact", "psis")).all()
    np.testing.assert_allclose(found.elpd_i[flagged], exact[flagged])
    assert not found.warning
    assert "scored exactly" in repr(found)
    with pytest.warns(UserWarning, match="repair=True"):
        assert bm.loo(fit, repair=False).warning


@pytest.mark.filterwarnings("ignore::bayes_mnar.ConvergenceWarning")
def test_rows_that_psis_fails_on_get_the_score_of_a_refit_without_them():
    data = bm.Dataset(rare_mentions(), "y")
    fit = bm.fit(data, "lr_pm", random_seed=0)
    found = bm.loo(fit)
    rows = np.flatnonzero(found.method_i == "refit")
    rows = rows[np.argsort(found.elpd_i.to_numpy()[rows])][:6]
    assert len(rows) == 6
    exact = []
    for cell in data.row_cells()[rows]:
        refit = fit.refit(data.counts - (np.arange(len(data.y)) == cell), [cell], chains=2)
        exact.append(refit.log_proba(data.reports.take([cell]))[0, data.y[cell]])
    within = fit.log_proba(data.reports)[np.arange(len(data.y)), data.y][data.row_cells()[rows]]
    repaired = found.elpd_i.to_numpy()[rows]
    # The repair closes the gap between the optimistic score and the exact one.
    assert abs(repaired.sum() - sum(exact)) < 0.25 * (within.sum() - sum(exact))
