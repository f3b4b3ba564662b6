from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import bayes_mnar as bm
from bayes_mnar import networks

probability = st.floats(1e-3, 1 - 1e-3)
weight = st.floats(-4, 4)
size = st.floats(1e-6, 5)
tables = st.lists(st.tuples(probability, probability), min_size=1, max_size=4)


def bayes_rule(p_y, p_x, values):
    """P(y | values) under naive Bayes, skipping the values that are None."""
    joint = np.array([1 - p_y, p_y])
    for pair, value in zip(np.asarray(p_x), values, strict=True):
        if value is not None:
            joint = joint * (pair if value else 1 - pair)
    return joint[1] / joint.sum()


def test_example_2_has_the_papers_weights():
    truth = bm.simulate.example_2()
    bias, weights = networks.naive_bayes_to_logistic(truth.p_y, truth.p_x)
    assert [bias, *weights] == pytest.approx([2.13, -2.23, -1.39], abs=0.005)


@given(probability, tables)
def test_theorem_1_logistic_regression_predicts_as_the_naive_bayes(p_y, p_x):
    bias, weights = networks.naive_bayes_to_logistic(p_y, p_x)
    for x in product([0, 1], repeat=len(p_x)):
        assert expit(bias + weights @ x) == pytest.approx(bayes_rule(p_y, p_x, x))


@given(weight, st.lists(st.tuples(weight, probability), min_size=1, max_size=4))
def test_theorem_2_any_free_choice_predicts_as_the_logistic_regression(bias, pairs):
    weights, choice = np.transpose(pairs)
    p_y, p_x = networks.logistic_to_naive_bayes(bias, weights, choice)
    assert p_x[:, 0] == pytest.approx(choice)
    for x in product([0, 1], repeat=len(pairs)):
        assert bayes_rule(p_y, p_x, x) == pytest.approx(expit(bias + weights @ x))


@given(probability, tables)
def test_lr_pm_predicts_as_the_naive_bayes_whatever_is_missing(p_y, p_x):
    w0, w_yes, w_no = networks.naive_bayes_to_lr_pm(p_y, p_x)
    for x in product([0, 1, None], repeat=len(p_x)):
        log_odds = w0 + w_yes @ np.equal(x, 1) + w_no @ np.equal(x, 0)
        assert expit(log_odds) == pytest.approx(bayes_rule(p_y, p_x, x))


@given(probability, tables)
def test_theorem_3_yes_and_no_never_push_the_same_way(p_y, p_x):
    _, w_yes, w_no = networks.naive_bayes_to_lr_pm(p_y, p_x)
    assert (w_yes * w_no <= 0).all()


@given(weight, size, size, st.sampled_from([-1, 0, 1]))
def test_weights_that_obey_theorem_3_survive_the_round_trip(w0, up, down, sign):
    weights = (w0, sign * up, -sign * down)
    back = networks.naive_bayes_to_lr_pm(*networks.lr_pm_to_naive_bayes(*weights))
    assert np.hstack(back) == pytest.approx(weights, rel=1e-6, abs=1e-9)


@given(size, size | st.just(0.0), st.sampled_from([-1, 1]))
def test_weights_that_break_theorem_3_are_refused(w_yes, w_no, sign):
    with pytest.raises(ValueError, match=r"Predictor 1 .* breaks Theorem 3"):
        networks.lr_pm_to_naive_bayes(0, [1, sign * w_yes], [-1, sign * w_no])


def test_a_zero_probability_is_refused():
    with pytest.raises(ValueError, match="p_x holds 0 or 1"):
        networks.naive_bayes_to_logistic(0.5, [[0.0, 0.5]])
