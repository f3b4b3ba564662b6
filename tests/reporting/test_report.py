import json
import re
from base64 import b64decode
from html import escape, unescape

import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm

CONJUGATE = ["intercept", "naive_bayes", "naive_bayes_silence"]
pytestmark = pytest.mark.filterwarnings("ignore::bayes_mnar.ConvergenceWarning")


@pytest.fixture(scope="module")
def report(example):
    return bm.report(example)


@pytest.fixture(scope="module")
def page(report):
    return report.to_html()


def quick_comparison(frame, models=CONJUGATE, **options):
    fits = bm.fit_all(bm.Dataset(frame, outcome="y"), models, draws=250, random_seed=1)
    return bm.compare(fits, **options)


def answers(report):
    return [" ".join(part["answer"]) for part in report.numbers["answer"]]


def coin_flips(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.integers(2, size=(n, 3)), columns=["a", "b", "y"])


def test_the_answer_is_that_of_example_2(report, example):
    best, silence, theorem, cautions = answers(report)
    assert best.startswith(example.table.index[0])
    assert "cannot tell it from" in best
    assert "naive_bayes" not in best
    assert silence.startswith("Yes")
    assert not theorem.startswith(("No:", "Not tested"))
    assert "the prior decides" in cautions  # nobody says that they have no sibling


def test_the_answer_names_a_blend_only_where_it_clearly_helps(report):
    frame = coin_flips(400)
    echo = frame["y"] ^ (frame["a"] & frame["b"])
    copies = pd.DataFrame(dict.fromkeys("cdefgh", echo) | {"y": frame["y"]})
    assert "A blend" in answers(bm.report(quick_comparison(copies)))[0]
    assert "A blend" not in answers(bm.report(quick_comparison(copies, ["naive_bayes_pairs"])))[0]
    assert "A blend" not in answers(report)[0]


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
    assert page.count("<img") == 8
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
        "mine": bm.fit(data, bm.NaiveBayes(concentration=3), draws=150),
        "none": bm.fit(data, "intercept"),
    }
    comparison, scope = bm.compare(fits, folds=3, random_seed=5), {"table": table}
    exec(bm.report(comparison).numbers["reproduce"]["call"], scope)
    pd.testing.assert_frame_equal(scope["comparison"].table, comparison.table)


def test_a_model_that_knows_nothing_is_not_said_to_help():
    best, silence, theorem, cautions = answers(
        bm.report(quick_comparison(coin_flips(60), ["intercept"]))
    )
    assert "only model" in best
    assert "no less than" in best
    assert silence.startswith("Not tested")
    assert theorem.startswith("Not tested")
    assert "under 100 rows" in cautions


def test_a_leak_and_short_chains_are_named_at_the_top():
    frame = coin_flips(300)
    data = bm.Dataset(frame.assign(biopsy=frame["a"].where(frame["y"] == 1)), outcome="y")
    fits = [bm.fit(data, "naive_bayes_silence", draws=20, chains=2, random_seed=1)]
    cautions = answers(bm.report(bm.compare(fits)))[-1]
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
    assert escape("<i>mine</i>") in crowded._repr_html_()


def test_a_fit_in_place_of_a_comparison_is_refused_with_the_remedy(example):
    with pytest.raises(ValueError, match=r"not a Fit.*compare\(\[fit\]\)"):
        bm.report(example.best)
