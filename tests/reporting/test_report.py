import io
import json
import re
from base64 import b64decode
from html import escape, unescape

import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from tests.examples import short_fit, suitable, visits

CONJUGATE = ["intercept", "naive_bayes", "naive_bayes_silence"]


@pytest.fixture(scope="module")
def report(example):
    return bm.report(example)


@pytest.fixture(scope="module")
def page(report):
    return report.to_html()


def quick_comparison(frame, models=CONJUGATE, **options):
    fits = bm.fit_all(bm.Dataset(frame, outcome="y"), models, random_seed=1)
    return bm.compare(fits, **options)


def answers(report):
    return [" ".join(part["answer"]) for part in report.numbers["answer"]]


def coin_flips(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.integers(2, size=(n, 3)), columns=["a", "b", "y"])


def test_the_answer_is_that_of_example_2_in_plain_words(report, example):
    performance, silence, effects, _ = answers(report)
    rows = example.data.to_frame()
    right = (example.predict(rows) == rows["happyAlone"]).mean()
    assert f"the right class in {right:.0%}" in performance
    assert silence.startswith("Yes")
    assert "when haveSibling is yes rather than not reported" in effects
    assert not re.search("nats|Theorem|log-loss|lr_pm|selection_|naive_", repr(report))


@pytest.fixture(scope="module")
def heart():
    """Fitted at two hospitals, and tested at the two others."""
    table = bm.datasets.heart()
    home = table["hospital"].isin(["Cleveland", "Budapest"])
    fits = bm.fit_all(
        bm.Dataset(table[home], "disease", site="hospital"), CONJUGATE[1:], random_seed=1
    )
    comparison = bm.compare(fits)
    return comparison, table[~home], bm.report(comparison, test=table[~home], thresholds=0.3)


def test_a_test_set_is_shown_beside_the_cross_validation_and_by_site(heart):
    comparison, test, report = heart
    page, tables = report.to_html(), report.tables
    for prefix, rows in [("", None), ("test_", test)]:
        expected = bm.validate(comparison, rows, thresholds=0.3)
        pd.testing.assert_frame_equal(tables[f"{prefix}performance"], expected.table.reset_index())
        pd.testing.assert_frame_equal(
            tables[f"{prefix}thresholds"], expected.thresholds.reset_index()
        )
        aucs = [expected.table["estimate"]["auc"], *expected.by_site["estimate"][:, "auc"]]
        assert len(aucs) == 3
        assert all(f">{auc:.3f}<" in page for auc in aucs)
    assert tables["flow"].query("step == 'Analysed'")["count"].tolist() == [597, 323]
    assert "a clue to the site" in answers(report)[1]
    assert "In the test rows, disease was predicted to be yes" in answers(report)[3]


def test_one_quantity_has_one_value_under_groups():
    frame = visits(0).rename(columns={"id": "ward"})
    data = bm.Dataset(frame, "y", person=False, drop="ward")
    comparison = bm.compare([bm.fit(data, "intercept", random_seed=1)], groups=frame["ward"])
    found = bm.report(comparison).tables
    loss = found["performance"].set_index("measure")["estimate"]["log_loss"]
    assert [loss, comparison.stack["log_loss"]] == pytest.approx(
        [found["models"]["log_loss"][0]] * 2
    )


def test_the_tables_are_saved_as_csv_and_the_page_holds_the_same(heart, tmp_path):
    report = heart[2]
    report.save_tables(tmp_path / "new" / "tables")
    attached = re.findall(r'data:text/csv;base64,([^"]+)" download="(.*?)"', report.to_html())
    assert {"flow", "characteristics", "missingness_by_site", "odds_ratios"} < set(report.tables)
    for (text, name), table in zip(attached, report.tables.values(), strict=True):
        saved = pd.read_csv(tmp_path / "new" / "tables" / name)
        pd.testing.assert_frame_equal(saved, pd.read_csv(io.BytesIO(b64decode(text))))
        numbers = table.select_dtypes("number")
        np.testing.assert_allclose(saved[numbers.columns], numbers)


def test_the_extremes_are_the_shares_and_means_with_every_gap_at_one_end(heart):
    rows = heart[0].data.to_frame()
    table = heart[2].tables["hidden_values"].set_index(["predictor", "level"])
    for line, x in [
        (("cholesterol", "mean"), rows["cholesterol"]),
        (("high_blood_sugar", "yes"), rows["high_blood_sugar"].astype(float)),
    ]:
        expected = [x.mean(), x.fillna(x.min()).mean(), x.fillna(x.max()).mean()]
        assert table.loc[line, ["reported", "least", "most"]].tolist() == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::bayes_mnar.DataWarning")
def test_no_id_and_no_row_label_is_in_anything_that_is_shared():
    frame = visits(0)
    frame["patient_name"] = "Secret" + frame.pop("id").astype(str)
    frame["ticket"] = [f"Secret-{i}" for i in frame.index]
    frame.index = pd.Index([f"Secret row {i}" for i in frame.index])
    frame.loc["Secret row 3", "y"] = None
    report = bm.report(quick_comparison(frame, ["naive_bayes"]), test=frame[:50])
    page = report.to_html()
    attached = [b64decode(x).decode() for x in re.findall(r';base64,([^"]+)"', page)]
    assert "patient_name" in page
    assert "Secret" not in "".join([page, repr(report), report.to_json(), *attached])
    assert answers(report)[2].startswith("Cannot tell")


def test_ordered_levels_and_classes_keep_their_order_in_every_table():
    rng, grades = np.random.default_rng(0), ["none", "mild", "severe"]
    frame = pd.DataFrame(
        {
            x: pd.Categorical.from_codes(rng.integers(-(x == "x"), 3, 200), grades, ordered=True)
            for x in "xy"
        }
    )
    checked = 0
    for table in bm.report(quick_comparison(frame, ["naive_bayes"])).tables.values():
        for name in {"level", "class"} & set(table):
            found = [x for x in table[name].unique() if x in grades]
            assert found in (grades, grades[1:])
            checked += 1
    assert checked >= 8


def test_fits_of_different_predictors_get_a_report():
    frame = suitable("naive_bayes")
    fits = {
        x: bm.fit(bm.Dataset(frame, "y", drop=x), "naive_bayes", random_seed=1)
        for x in ("age", "cough")
    }
    comparison = bm.compare(fits)
    found = bm.report(comparison, test=frame).numbers["validation"]["performance"][2]
    assert found["estimate"] == pytest.approx(comparison.stack["log_loss"])


def test_hidden_values_come_from_the_mixture_and_never_from_another_network(report):
    assert report.numbers["hidden"]["model"] is None
    assert "estimate" not in report.tables["hidden_values"]

    frame = suitable("selection_mixture")
    fit = short_fit(bm.Dataset(frame, "y"), "selection_mixture")
    found, expected = bm.report(bm.compare([fit])), bm.silence(fit, 0.95)
    table = found.tables["hidden_values"].set_index(["predictor", "level"])
    assert table["estimate"]["age", "mean"] == expected["true_mean"]["age", "mean"]
    assert table["upper"]["cough", "yes"] == expected["prevalence_upper"]["cough", "yes"]
    assert table["prior_only"]["only yes", "yes"]  # nobody says no
    assert "the prior decides" in answers(found)[3]
    assert "prior only</span>" in found.to_html()
    assert "prevalence" not in json.dumps(found.numbers["hidden"])


def test_the_page_opens_with_the_answer(report, page):
    opening = unescape(page[page.index("<main>") : page.index("<nav")])
    for part in report.numbers["answer"]:
        assert all(paragraph in opening for paragraph in part["answer"])


def test_the_json_and_the_page_hold_the_comparisons_numbers(report, page, example):
    table = pd.DataFrame(json.loads(report.to_json())["comparison"]["table"]).set_index("model")
    pd.testing.assert_series_equal(table["elpd"], example.table["elpd"], check_names=False)
    assert all(f">{loss:.4f}<" in page for loss in example.table["log_loss"])
    attached = re.search(r"data:application/json;base64,([^\"]+)", page)[1]
    assert json.loads(b64decode(attached)) == report.numbers


def test_a_row_that_reports_nothing_gets_the_papers_probability(report):
    happy = report.numbers["nothing_reported"]["table"][1]
    assert abs(happy["probability"] - 0.844) < happy["upper"] - happy["lower"]


def test_the_page_refers_to_nothing_outside_itself(page):
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert all(f'id="{a[1:]}"' in page for a in addresses if a.startswith("#"))
    assert page.count("<img") >= 7
    assert not re.search(r"<script|<link|url\(|@import", page)


def test_the_suffix_chooses_between_the_page_and_the_json(report, page, tmp_path):
    report.save(tmp_path / "out.html")
    report.save(tmp_path / "out.JSON")
    assert (tmp_path / "out.html").read_text("utf-8") == page
    assert json.loads((tmp_path / "out.JSON").read_text("utf-8")) == report.numbers


def test_the_printed_call_gives_the_same_comparison():
    table = coin_flips(200).assign(zip=[1, 2, 3, 9] * 50, note=["x", "refused"] * 100, n=2, id=1)
    options = {"drop": ["id"], "missing": ["refused", {"zip": [9]}], "counts": "n"}
    data = bm.Dataset(table, "y", kinds={"zip": "numeric"}, **options)
    fits = {
        "mine": bm.fit(data, bm.NaiveBayes(concentration=3), draws=900),
        "none": bm.fit(data, "intercept"),
    }
    comparison, scope = bm.compare(fits, folds=3, random_seed=5), {"table": table}
    exec(bm.report(comparison).numbers["reproduce"]["call"], scope)
    pd.testing.assert_frame_equal(scope["comparison"].table, comparison.table)


def test_a_model_that_knows_nothing_is_not_said_to_help():
    report = bm.report(quick_comparison(coin_flips(60), ["intercept"]))
    performance, silence, effects, cautions = answers(report)
    assert "not clearly better than a coin" in performance
    assert silence == "Every predictor is always reported, or never."
    assert effects.startswith("Cannot tell")
    assert "under 100 rows" in cautions


def test_a_leak_and_short_chains_are_named_at_the_top():
    frame = coin_flips(300)
    data = bm.Dataset(frame.assign(biopsy=frame["a"].where(frame["y"] == 1)), outcome="y")
    fits = [short_fit(data, "naive_bayes_silence", draws=20)]
    report = bm.report(bm.compare(fits))
    page, cautions = unescape(report.to_html()), answers(report)[-1]
    assert "'biopsy'" in page[page.index("<main>") : page.index('id="answer"')]
    assert "biopsy" in cautions
    assert "naive_bayes_silence may be off" in cautions


def test_the_models_left_out_are_listed_with_their_reasons():
    frame = coin_flips(100).assign(age=np.linspace(20, 60, 100))
    with pytest.warns(UserWarning, match="Left out selection_table"):
        comparison = quick_comparison(frame, ["naive_bayes", "selection_table"])
    assert comparison.left_out["selection_table"] in unescape(bm.report(comparison).to_html())


@pytest.mark.parametrize(
    "frame",
    [
        coin_flips(50)[["y"]],
        coin_flips(50).assign(a=lambda f: f["a"].where(f["a"] == 1)).drop(columns="b"),
        pd.DataFrame({"x": [0.5, 1.5, None, 4.1, 2.2, 7.3] * 5, "y": [1, 2, 3] * 10}),
    ],
    ids=["no predictors", "only ever yes", "a number and three classes"],
)
def test_unusual_data_get_a_page_with_no_blank_numbers(frame):
    page = bm.report(quick_comparison(frame)).to_html()
    text = re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL)
    assert not re.search(r"\b(nan|None(?! of)|inf)\b", text)


def test_users_text_stays_text(crowded, awkward_names):
    page = crowded.to_html()
    assert not re.search("<script|<img src=x|<i>mine|<b>y<", page)
    assert all(name in unescape(page) for name in awkward_names)
    assert escape("<b>y</b>") in crowded._repr_html_()


def test_a_fit_in_place_of_a_comparison_is_refused_with_the_remedy(example):
    with pytest.raises(ValueError, match=r"not a Fit.*compare\(\[fit\]\)"):
        bm.report(example.best)


def test_the_code_that_reproduces_a_comparison_by_site_names_the_sites():
    data = bm.Dataset(bm.datasets.heart(), "disease", site="hospital")
    comparison = bm.compare([bm.fit(data, "intercept")], groups="site")
    assert bm.report(comparison).numbers["reproduce"]["call"].endswith("(fits, groups='site')")
