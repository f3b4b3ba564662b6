import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import bayes_mnar as bm
from bayes_mnar.cli import commands, main

VOTES = ("votes.csv", "--outcome", "party")
EXACT = ("--models", "intercept", "naive_bayes")  # conjugate, so nothing is compiled


@pytest.fixture
def votes():
    return bm.datasets.house_votes()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, votes):
    monkeypatch.chdir(tmp_path)
    votes.to_csv("votes.csv", index=False)

    def run(*argv, status=0):
        try:
            found = main(argv)
        except SystemExit as stop:
            found = stop.code
        out, err = capsys.readouterr()
        assert found == status, err
        return out, err

    return run


def test_help_imports_neither_pandas_nor_pymc():
    script = (
        "import atexit, sys; from bayes_mnar.cli import main;"
        "atexit.register(lambda: print({'pandas', 'pymc'} & set(sys.modules)));"
        "main(['compare', '--help'])"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "lr_pm_soft" in out
    assert out.endswith("set()\n")


def test_a_stack_of_the_default_models_predicts_without_pymc(run, votes):
    votes.assign(age=np.arange(len(votes)) % 60 + 0.5).to_csv("votes.csv", index=False)
    run("fit", *VOTES, "--model", "stack", "--draws", "100", "--chains", "2", "-o", "stack.nc")
    script = (
        "import sys; from bayes_mnar.cli import main;"
        "status = main(['predict', 'stack.nc', 'votes.csv', '-o', 'p.csv']);"
        "print(status, {'pymc', 'pytensor', 'arviz_stats', 'lightgbm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 set()\n"
    assert len(pd.read_csv("p.csv")) == len(votes)


def test_fit_and_predict_give_the_librarys_probabilities(run, votes):
    run("fit", *VOTES, "--model", "naive_bayes", "--seed", "3", "-o", "fit.nc")
    out, _ = run("predict", "fit.nc", "votes.csv", "--keep", "party", "--interval", "0.8")
    found = pd.read_csv(io.StringIO(out))
    fit = bm.fit(bm.Dataset(votes, "party"), "naive_bayes", random_seed=3)
    np.testing.assert_allclose(found[["p_democrat", "p_republican"]], fit.predict_proba(votes))
    upper = fit.predict_interval(votes, 0.8)["democrat", "upper"]
    np.testing.assert_allclose(found["upper_democrat"], upper)
    assert found["prediction"].tolist() == fit.predict(votes).tolist()
    assert found["party"].tolist() == votes["party"].tolist()


@pytest.mark.parametrize(
    ("flags", "options"),
    [((), {}), (("--folds", "3"), {"folds": 3}), (("--groups", "state"), {"groups": "state"})],
)
def test_compare_gives_the_librarys_table(run, votes, flags, options):
    votes["state"] = np.arange(len(votes)) % 4
    votes.loc[5, ["party", "state"]] = None
    votes.to_csv("votes.csv", index=False)
    drop = () if "groups" in options else ("--drop", "state")
    out, err = run("compare", *VOTES, *EXACT, *flags, *drop, "-o", "table.csv")
    assert err.startswith("warning: Left out of scoring: 1 row without the outcome")
    assert err.count("\n") == 1
    votes = votes.drop(5)
    fits = bm.fit_all(bm.Dataset(votes, "party", drop="state"), EXACT[1:], random_seed=0)
    expected = bm.compare(fits, **{k: votes.get(v, v) for k, v in options.items()})
    assert expected.verdict in out
    found = pd.read_csv("table.csv", index_col="model")
    np.testing.assert_allclose(found["elpd"], expected.table["elpd"])


def test_mention_files_go_from_fit_to_predictions_for_the_whole_roster(run, tmp_path):
    (tmp_path / "said.csv").write_text("who,symptom\na,cough\nb,rash\n")
    (tmp_path / "all.csv").write_text("who,y\nc,well\na,flu\nb,pox\n")
    files = ("said.csv", "--cases", "all.csv")
    layout = ("--outcome", "y", "--case", "who", "--item", "symptom")
    run("fit", *files, *layout, "--model", "naive_bayes_silence", "-o", "fit.nc")
    found = pd.read_csv(io.StringIO(run("predict", "fit.nc", *files)[0]))
    assert found[["who", "prediction"]].values.tolist() == [
        ["c", "well"],
        ["a", "flu"],
        ["b", "pox"],
    ]


def test_text_that_a_spreadsheet_would_run_stays_text(run):
    frame = pd.DataFrame({"@id": ["-2+3", "-1"], "x": [1, 0], "y": ["=1+1", "+A1"]})
    frame.to_csv("odd.csv", index=False)
    run("fit", "odd.csv", "--outcome", "y", "--drop", "@id", "--model", "naive_bayes", "-o", "f.nc")
    run("predict", "f.nc", "odd.csv", "--keep", "@id", "-o", "out.csv")
    found = pd.read_csv("out.csv")
    assert found.iloc[:, :2].to_dict("list") == {
        "'@id": ["'-2+3", "-1"],
        "prediction": ["'=1+1", "'+A1"],
    }


def test_describe_shows_every_column_and_every_problem(run, tmp_path):
    (tmp_path / "bad.csv").write_text("a,b,c,y\n1.5,7.5,y,p\n2.5,inf,99,q\nhigh,3.5,n,p\n")
    for outcome in ((), ("--outcome", "y")):
        out, err = run("describe", "bad.csv", *outcome, "--missing-in", "c=99", status=1)
        assert "'high' in row 3" in out
        assert "'inf' in row 2" in out
        assert "99: 1" in out
        assert err.count("\n") == 1
    out, err = run("describe", "bad.csv", "--outcome", "y", "--missing", "inf", "high")
    assert "1.5 to 2.5" in out
    assert not err


@pytest.mark.parametrize(
    ("argv", "status", "message"),
    [
        (("compare", "votes.csv", "--outcome", "Party"), 1, "Did you mean 'party'?"),
        (("compare", "absent.csv", "--outcome", "y"), 1, "There is no file 'absent.csv'"),
        (("compare", *VOTES, "--drop", "crim"), 1, "--drop names 'crim'"),
        (("compare", *VOTES, "--kind", "crime=text"), 1, "--kind gives 'crime'"),
        (("compare", *VOTES, "--groups", "crime"), 1, "'crime' is empty in row"),
        (("compare", *VOTES, "--encoding", "utf-99"), 1, "unknown encoding"),
        (("compare", *VOTES, "--report", "./votes.csv"), 1, "already an input"),
        (
            ("compare", *VOTES, "--report", "no/report.html"),
            1,
            "no/report.html: its folder does not",
        ),
        (("compare", *VOTES, "-o", "table.xlsx"), 1, "use a .csv name"),
        (("compare", *VOTES, "--test", "votes.csv"), 1, "Add --report or --tables"),
        (("compare", *VOTES, "--tables", "t", "--test", "no.csv"), 1, "no file 'no.csv'"),
        (("compare", *VOTES, "--tables", "."), 1, "holds an input"),
        (("compare", *VOTES, "--tables", "votes.csv"), 1, "Cannot write 'votes.csv'"),
        (("fit", *VOTES, "-o", "."), 1, "is a folder"),
        (("fit", *VOTES, "-o", "f" * 300), 1, "ffff"),
        (("fit", *VOTES, "-o", "f.nc", "--site", "crime"), 1, "'crime' is unreported in row"),
        (("fit", *VOTES, "-o", "f.nc", "--person", "who"), 1, "no column 'who' (--person)"),
        (("fit", *VOTES, "-o", "f.nc", "--draws", "2"), 1, "--draws 2 is not allowed"),
        (("predict", "votes.csv", "votes.csv"), 1, "not a fit saved by bayes_mnar"),
        (("compare", *VOTES, "--models", "forest"), 2, "invalid choice: 'forest'"),
        (("compare", *VOTES, "--folds", "1"), 2, "2 or more"),
        (("compare", "votes.csv"), 2, "--outcome"),
        ((), 2, "COMMAND"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_status(run, argv, status, message):
    out, err = run(*argv, status=status)
    assert not out
    assert err.startswith("error: ")
    assert err.count("\n") == 1
    assert message in err


def test_an_interrupted_fit_leaves_no_file(run, monkeypatch, tmp_path):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(commands.bm, "fit", interrupt)
    assert run("fit", *VOTES, "-o", "fit.nc", status=130) == ("", "error: Interrupted.\n")
    assert not (tmp_path / "fit.nc").exists()


def test_outputs_are_what_their_names_say_and_a_kept_column_survives(run, votes):
    votes.assign(prediction="guess").to_csv("new.csv", index=False)
    run("fit", *VOTES, "--model", "naive_bayes", "-o", "fit.nc")
    for name, sep in (("p.tsv", "\t"), ("p.tsv.gz", "\t"), ("p.zip", ",")):
        run("predict", "fit.nc", "new.csv", "--keep", "prediction", "-o", name)
        found = pd.read_csv(name, sep=sep)
        assert found.iloc[0, :2].to_dict() == {
            "input_prediction": "guess",
            "prediction": "republican",
        }
    with zipfile.ZipFile("p.zip") as archive:
        assert archive.namelist() == ["p.csv"]


def test_predictions_are_utf_8_whatever_the_console_has(run, monkeypatch):
    pd.DataFrame({"x": [1, 0], "y": ["咳嗽", "é"]}).to_csv("odd.csv", index=False)
    run("fit", "odd.csv", "--outcome", "y", "--model", "naive_bayes", "-o", "f.nc")
    console = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(console, "cp1252"))
    assert main(["predict", "f.nc", "odd.csv"]) == 0
    assert pd.read_csv(io.BytesIO(console.getvalue()))["prediction"].tolist() == ["咳嗽", "é"]


def test_an_output_that_cannot_be_written_is_refused_before_sampling(run, monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("bayes_mnar.cli.output.TemporaryFile", refuse)
    monkeypatch.setattr(commands.bm, "fit", None)
    assert "Cannot write 'f.nc': Permission denied" in run("fit", *VOTES, "-o", "f.nc", status=1)[1]


def test_a_saved_fit_has_its_rows_only_on_request_and_never_an_id(run, votes, tmp_path):
    votes.assign(who=[f"secret {k // 3}" for k in votes.index], at="a").to_csv("v.csv", index=False)
    fit = ("fit", "v.csv", *VOTES[1:], "--model", "naive_bayes", "--person", "who", "--site", "at")
    run(*fit, "-o", "bare.nc")
    run(*fit, "-o", "whole.nc", "--with-rows")
    assert not bm.load("bare.nc").has_rows
    data = bm.load("whole.nc").data
    assert (data.person.tolist(), data.schema.sites) == ([k // 3 for k in votes.index], ("a",))
    assert b"secret" not in (tmp_path / "whole.nc").read_bytes()


def test_a_saved_stack_predicts_as_the_librarys_does(run, votes):
    run("fit", *VOTES, *EXACT, "-o", "stack.nc")
    found = pd.read_csv(io.StringIO(run("predict", "stack.nc", "votes.csv", "--interval", ".9")[0]))
    stack = bm.compare(bm.fit_all(bm.Dataset(votes, "party"), EXACT[1:], random_seed=0))
    np.testing.assert_allclose(found[["p_democrat", "p_republican"]], stack.predict_proba(votes))
    assert (found["lower_democrat"] < found["upper_democrat"]).all()


def test_the_reports_tables_are_the_librarys_for_a_test_set(run, votes, tmp_path):
    train, test = votes[:300], votes[300:]
    train.to_csv("votes.csv", index=False)
    test.to_csv("test.csv", index=False)
    run("compare", *VOTES, *EXACT, "--test", "test.csv", "--thresholds", ".3", "--tables", "found")
    comparison = bm.compare(bm.fit_all(bm.Dataset(train, "party"), EXACT[1:], random_seed=0))
    bm.report(comparison, test=test, thresholds=0.3).save_tables("expected")
    found, expected = (
        {path.name: path.read_text() for path in (tmp_path / name).iterdir()}
        for name in ("found", "expected")
    )
    assert found
    assert found == expected
