import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from bayes_mnar.adaptation.rehiding import _pieces
from bayes_mnar.cli import main
from tests.examples import fitted, of_counts, short_fit, table

pytestmark = pytest.mark.filterwarnings("error::bayes_mnar.ShiftWarning")
TRUTH = bm.simulate.example_2()
KNOWN = {"haveSibling": {"no": 0, "yes": 0.9}, "anxious": {"no": 0.1, "yes": 0.8}}
MODELS = {
    "selection_nb": bm.SelectionNaiveBayes(reporting=KNOWN),
    "selection_mixture": bm.SelectionMixture(reporting=KNOWN),
    "naive_bayes_silence": "naive_bayes_silence",
}


def with_rates(truth, rates):
    names = {"names": truth.names, "outcome": truth.outcome}
    return bm.simulate.NaiveBayesNetwork(truth.p_y, truth.p_x, reporting=rates, **names)


def largest_error(predictor, truth):
    cases = truth.distribution()[list(truth.names)].drop_duplicates()
    return np.abs(predictor.predict_proba(cases) - truth.predict_proba(cases)).max().max()


@cache
def example(name):
    return short_fit(
        of_counts(TRUTH, 200_000), MODELS[name], draws=100 if "mixture" in name else 300
    )


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize(("change", "rate"), [("not_asked", 0), ("always_asked", 1)])
def test_a_new_form_matches_the_closed_form_of_example_2(name, column, change, rate):
    rates = TRUTH.reporting.copy()
    rates[column] = rate
    told = {"reporting": KNOWN} if rate and name == "naive_bayes_silence" else {}
    adapted = example(name).adapt(**{change: TRUTH.names[column]}, **told)
    # The rarest cell has about 4,000 rows, and so a standard error of up to 0.008.
    assert largest_error(adapted, with_rates(TRUTH, rates)) < 0.015


def test_independent_causes_sum_out_what_is_not_asked_at_its_prevalence():
    def network(first):
        rates = [first, [0.3, 0.6]]
        return bm.simulate.TableNetwork([0.5, 0.3], [[0.1, 0.4], [0.7, 0.9]], reporting=rates)

    known = bm.SelectionTable(reporting={"x1": {"no": 0.2, "yes": 0.9}, "x2": {"no": 0.3}})
    fit = short_fit(of_counts(network([0.2, 0.9]), 200_000), known).without_rows()
    assert largest_error(fit.adapt(not_asked="x1"), network([0, 0])) < 0.01


def test_silence_to_a_direct_question_is_no_evidence():
    fit = example("selection_mixture")
    asked, dropped = fit.adapt(always_asked="anxious"), fit.adapt(not_asked="anxious")
    pd.testing.assert_frame_equal(asked.predict_proba({}), dropped.predict_proba({}))


def test_not_asked_is_the_model_without_the_columns():
    frame = table(2)
    rest = frame.drop(columns=["cough", "age"])
    adapted = fitted("boosted_ridge").adapt(not_asked=["cough", "age"])
    without = bm.fit(bm.Dataset(rest, "y"), "boosted_ridge", random_seed=1)
    expected = without.predict_proba(rest)
    pd.testing.assert_frame_equal(adapted.predict_proba(rest), expected)
    pd.testing.assert_frame_equal(adapted.predict_proba(frame), expected)
    pd.testing.assert_frame_equal(adapted.explain(rest[:1]), without.explain(rest[:1]), atol=0.02)
    assert bm.odds_ratios(adapted).index.equals(bm.odds_ratios(without).index)


@pytest.mark.filterwarnings("ignore::bayes_mnar.ConvergenceWarning")
def test_a_column_that_the_settings_name_can_be_not_asked():
    fit = short_fit(bm.Dataset(table(2), "y"), bm.LRPlusMinus(odds_ratios={"cough": (2, 9)}))
    assert fit.adapt(not_asked="cough").predict_proba([{"cough": True}, {}]).nunique().max() == 1


OLD = bm.simulate.NaiveBayesNetwork(
    0.4, [[0.2, 0.8], [0.7, 0.2], [0.3, 0.7], [0.6, 0.2]], reporting=[[0.2, 0.9]] * 2 + [[1, 1]] * 2
)
NEW = with_rates(OLD, [[0.8, 0.3], [0.2, 0.3], [1, 1], [1, 1]])


@cache
def stack():
    data = bm.Dataset(OLD.sample(4000, 1), "y")
    return bm.compare({x: short_fit(data, x) for x in ["naive_bayes_silence", "boosted_ridge"]})


@cache
def moved():
    return stack().adapt(NEW.sample(4000, 2).drop(columns="y"))


def excess_loss(predictor):
    """Over the truth's, on all cases at the new site."""
    cells = NEW.distribution()
    counts = (1e6 * cells.pop("probability")).round().astype(int)
    truth = NEW.predict_proba(cells).to_numpy()[np.arange(len(cells)), cells["y"] * 1]
    data = bm.Dataset(cells.assign(n=counts), "y", counts="n")
    loss = bm.evaluate({"": predictor}, data)["log_loss"].item()
    return loss + np.average(np.log(truth), weights=counts)


def test_rows_without_outcomes_remove_most_of_the_harm_of_new_rates():
    with pytest.warns(bm.ShiftWarning):
        before = excess_loss(stack())
    assert excess_loss(moved()) < before / 10
    with pytest.warns(bm.ShiftWarning):
        moved().predict_proba(OLD.sample(500, 3))


def test_a_form_that_asks_what_was_only_ever_mentioned_is_learned_from_its_rows():
    def network(rates):
        return with_rates(OLD, [rates, rates, [1, 1], [1, 1]])

    data = bm.Dataset(network([0, 0.4]).sample(6000, 1), "y")
    fit = short_fit(data, "naive_bayes_silence")
    for rates in ([1, 1], [0, 0.9]):
        there = network(rates)
        cases = there.sample(3000, 2)
        errors = (fit.adapt(cases).predict_proba(cases) - there.predict_proba(cases)).abs()
        assert errors[True].mean() < 0.025  # It is 0.05 or more before adapting.


def test_more_of_one_class_is_no_change_in_reporting():
    cases = OLD.sample(4000, 6)
    assert not stack().adapt(cases[cases["y"] | (cases.index % 4 == 0)]).changed


def test_the_odds_follow_the_new_class_shares_within_a_limit_and_only_if_wanted():
    cases = NEW.sample(4000, 7)
    mostly_ill, fit = (
        cases[cases["y"] | (cases.index % 4 == 0)],
        stack().fits["naive_bayes_silence"],
    )
    assert np.exp(np.diff(fit.adapt(mostly_ill).offsets)) == pytest.approx(1.5)
    assert not fit.adapt(mostly_ill, prevalence=False).offsets.any()
    assert np.ptp(moved().offsets) < 0.15


@pytest.mark.parametrize("new", [OLD.sample(1000, 4), NEW.sample(3, 4)])
def test_rows_that_show_no_change_make_none_and_need_no_training_rows(new):
    adapted = stack().without_rows().adapt(new)
    assert not adapted.changed
    pd.testing.assert_frame_equal(adapted.predict_proba(new), stack().predict_proba(new))


def test_a_saved_adaptation_predicts_the_same_and_holds_no_rows(tmp_path):
    new, path = NEW.sample(30, 5), tmp_path / "adapted.nc"
    moved().save(path)
    loaded = bm.load(path)
    pd.testing.assert_frame_equal(loaded.predict_interval(new), moved().predict_interval(new))
    assert repr(loaded) == repr(moved())
    assert not any(part.has_rows for part in [loaded, *(x.fit for x in loaded.members)])
    assert bm.load(path, data=stack().data).has_rows
    with pytest.raises(ValueError, match="Pass them again"):
        loaded.adapt(not_asked="x3")


def test_adapting_again_adds_to_the_changes():
    fit = example("selection_nb")
    twice = fit.adapt(not_asked="anxious").adapt(always_asked="haveSibling")
    assert largest_error(twice, with_rates(TRUTH, [[1, 1], [0, 0]])) < 0.01


def test_only_a_network_adapts_without_its_rows(tmp_path):
    example("selection_nb").without_rows().adapt(always_asked="haveSibling").save(tmp_path / "a.nc")
    rates = [[1, 1], TRUTH.reporting[1]]
    assert largest_error(bm.load(tmp_path / "a.nc"), with_rates(TRUTH, rates)) < 0.01
    with pytest.raises(ValueError, match=r"load\(path, data=table\)"):
        stack().without_rows().adapt(not_asked="x1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Say what has changed"),
        ({"not_asked": "X1"}, "not a predictor. Did you mean 'x1'"),
        ({"not_asked": "x1", "always_asked": ["x1"]}, "cannot be in both"),
        ({"not_asked": "x1", "reporting": {}}, "serves always_asked="),
        ({"new": NEW.sample(9, 1).drop(columns="x1")}, "not_asked="),
        ({"new": []}, "no rows"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        stack().adapt(**arguments)


def test_pieces_of_heavy_lines_keep_every_row():
    counts = np.array([1, 7, 10**9 + 3, 5 * 10**6])
    line, rows = _pieces(counts)
    assert np.bincount(line, rows).tolist() == counts.tolist()
    assert rows.min() >= 1
    assert len(line) < 250_000


def test_the_estimator_gives_an_adapted_copy():
    X = OLD.sample(300, 1)
    y, rest = X.pop("y"), X.drop(columns="x2")
    model = bm.MNARClassifier("boosted_ridge").fit(X, y)
    before, adapted = model.predict_proba(X), model.adapt(not_asked=["x2"])
    expected = bm.MNARClassifier("boosted_ridge").fit(rest, y).predict_proba(rest)
    for cases in (rest, X):
        np.testing.assert_allclose(
            pickle.loads(pickle.dumps(adapted)).predict_proba(cases), expected
        )
    np.testing.assert_array_equal(model.predict_proba(X), before)
    with pytest.raises(ValueError, match="pickle_rows=True"):
        pickle.loads(pickle.dumps(model)).adapt(not_asked=["x2"])


def test_the_commands_warn_show_adapt_and_ask(tmp_path, monkeypatch, capsys):
    def run(line, status=0):
        with warnings.catch_warnings(action="always"):
            assert main(line.split()) == status
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    OLD.sample(600, 1).to_csv("old.csv", index=False)
    NEW.sample(300, 2).drop(columns="y").to_csv("new.csv", index=False)
    run("fit old.csv --outcome y --model naive_bayes_silence -o fit.nc")
    assert "the result of bayes-mnar adapt" in run("predict fit.nc new.csv")
    assert "predictors are plainly" in run("shift fit.nc new.csv -o shift.csv --plot shift.svg")
    assert pd.read_csv("shift.csv").set_index("predictor").loc["x2", "differs"]
    assert "<svg" in (tmp_path / "shift.svg").read_text(encoding="utf-8")
    assert "--data FILE" in run("adapt fit.nc new.csv -o new.nc", 1)
    assert "not asked: 'x4'" in run("adapt fit.nc new.csv --not-asked x4 --data old.csv -o new.nc")
    assert "warning" not in run("predict new.nc new.csv")
    assert "Ask about 'x2'" in run("ask new.nc --said x3=yes --answered x1= --cost x2=2")
