import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit

from bayes_mnar.networks.gaussian import GaussianTruth, LDATruth, LogisticTruth, poster_truth
from bayes_mnar.networks.gaussian_masks import MAR, MCAR, SelfMasking

COVARIANCE = [[1, 0.6], [0.6, 1]]


@pytest.mark.parametrize(("rate", "risk"), [(0.5, 0.13837), (0, 0.04677), (1, 0.5)])
def test_the_isotropic_setting_has_its_known_bayes_risk(rate, risk):
    truth = poster_truth("lda", mask=MCAR(rate), random_seed=0)
    assert truth.bayes_risk() == pytest.approx(risk, abs=5e-6)


def test_the_closed_form_is_the_risk_of_the_true_rule_with_unbalanced_classes():
    truth = LDATruth([[0, 0], [1, -0.5]], COVARIANCE, shares=[0.8, 0.2], mask=MCAR(0.3))
    n = 20_000
    simulated = GaussianTruth.bayes_risk(truth, n)
    assert truth.bayes_risk() == pytest.approx(simulated, abs=4 * 0.25 / np.sqrt(n))


@pytest.mark.parametrize("mask", [MCAR(0.4), MAR(), SelfMasking()], ids=repr)
@pytest.mark.parametrize("kind", ["lda", "logistic"])
def test_the_true_rule_is_calibrated_in_every_pattern(kind, mask):
    if kind == "lda":
        truth = LDATruth([[0, 0], [1, -1], [1, 1]], COVARIANCE, [0.5, 0.3, 0.2], mask)
    else:
        truth = LogisticTruth([1, -2], COVARIANCE, 0.5, mask)
    frame = truth.sample(6000, 0)
    chance = truth.predict_proba(frame)[1]
    pattern = [frame["x1"].isna(), frame["x2"].isna(), chance > chance.median()]

    surplus = (frame["y"].eq(1) - chance).groupby(pattern).sum()
    variance = (chance * (1 - chance)).groupby(pattern).sum()

    assert (surplus.abs() < 4 * np.sqrt(variance)).all()


def test_the_true_rule_under_self_masking_equals_quadrature():
    means = np.array([[0, 0], [1, -1]])
    truth = LDATruth(means, COVARIANCE, mask=SelfMasking(0.5, 2))

    def joint(mean):
        density = stats.multivariate_normal(mean, COVARIANCE).pdf
        return integrate.quad(lambda x2: density([0.3, x2]) * expit(0.5 + 2 * x2), -10, 10)[0]

    expected = np.array([joint(mean) for mean in means])
    found = truth.predict_proba(pd.DataFrame({"x1": [0.3], "x2": [np.nan]}))
    np.testing.assert_allclose(found.iloc[0], expected / expected.sum(), atol=2e-3)


def test_mar_never_hides_the_column_that_hides_the_others():
    frame = LogisticTruth([1, 1], mask=MAR(slope=50)).sample(500, 0)
    clear = frame[frame["x1"].abs() > 0.5]
    assert frame["x1"].notna().all()
    assert clear["x2"].isna().equals(clear["x1"] > 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MCAR(50), "rate"),
        (lambda: LDATruth([0, 1]), "two or more classes"),
        (lambda: LDATruth([[0], [1]], shares=[0.5, 0.6]), "sum to 1"),
        (lambda: LogisticTruth([1, 1], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: poster_truth("qda"), "'qda'"),
    ],
)
def test_impossible_settings_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
