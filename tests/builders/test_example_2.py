"""Poole et al. (2020), Example 2: what is said by saying nothing."""

import pytest

import bayes_mnar as bm
from tests.examples import example_fit


@pytest.mark.parametrize(
    ("model", "expected"), [("naive_bayes", 0.600), ("lr_pm", 0.844), ("selection_nb", 0.844)]
)
def test_the_chance_of_being_happy_alone_when_nothing_is_reported(model, expected):
    assert example_fit(model).predict_proba([{}])[True].item() == pytest.approx(expected, abs=0.015)


def test_loo_puts_the_two_right_models_level_and_naive_bayes_far_behind():
    table = bm.compare([*map(example_fit, ["naive_bayes", "lr_pm", "selection_nb"])]).table
    assert abs(table["elpd"]["lr_pm"] - table["elpd"]["selection_nb"]) < 4
    assert table["verdict"].tolist() == ["best", "cannot be told from the best", "worse"]
    assert -table["elpd_diff"]["naive_bayes"] > 20 * table["dse"]["naive_bayes"]
