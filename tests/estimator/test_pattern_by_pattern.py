import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.utils.estimator_checks import check_estimator

from bayes_mnar.estimator.pattern_by_pattern import PatternByPattern
from bayes_mnar.networks.gaussian import poster_truth

NAN = np.nan


def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(PatternByPattern(LogisticRegression()), on_skip=None)


def test_a_pattern_is_fitted_to_its_own_rows_and_columns():
    frame = poster_truth("logistic", n_columns=3, random_seed=0).sample(400, 1)
    x, y = frame.drop(columns="y"), frame["y"]
    rows = x["x1"].notna() & x["x2"].isna() & x["x3"].notna()
    own = x.loc[rows, ["x1", "x3"]]

    model = PatternByPattern(LogisticRegression()).fit(x, y)

    alone = LogisticRegression().fit(own, y[rows])
    np.testing.assert_allclose(model.predict_proba(x)[rows], alone.predict_proba(own))


def test_patterns_with_nothing_to_fit_predict_class_shares():
    x = [[NAN, NAN]] * 3 + [[1, NAN], [2, NAN], [NAN, 1], [NAN, 2]]
    model = PatternByPattern(LinearDiscriminantAnalysis()).fit(x, list("aabccac"))

    silent, one_class, too_few, unseen = model.predict_proba(
        [[NAN, NAN], [5, NAN], [NAN, 5], [5, 5]]
    )

    np.testing.assert_allclose(silent, [2 / 3, 1 / 3, 0])
    np.testing.assert_allclose(one_class, [0, 0, 1])
    np.testing.assert_allclose(too_few, [1 / 2, 0, 1 / 2])
    np.testing.assert_allclose(unseen, [3 / 7, 1 / 7, 3 / 7])


def test_a_perceptron_has_an_error_rate_and_no_probabilities():
    x = [[-2, NAN], [-1, NAN], [3, NAN], [NAN, 2], [NAN, 1], [NAN, -3]]
    model = PatternByPattern(Perceptron()).fit(x, [0, 0, 1, 0, 0, 1])

    assert model.score([[4, NAN], [NAN, 4]], [1, 0]) == 1
    assert not hasattr(model, "predict_proba")


def test_an_infinite_number_is_refused():
    with pytest.raises(ValueError, match="infinity"):
        PatternByPattern(Perceptron()).fit([[np.inf], [1], [2]], [0, 1, 1])
