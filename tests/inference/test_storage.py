import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

import bayes_mnar as bm
from tests.examples import example_fit

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def path(tmp_path):
    example_fit("naive_bayes").save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def test_a_file_of_format_1_still_opens_whole():
    """Never rewrite these files: they stand for the ones that users hold."""
    fit = bm.load(SAVED / "format-1.nc")
    expected = json.loads((SAVED / "format-1.json").read_text(encoding="utf-8"))
    assert fit.builder.model_dump().items() >= expected["builder"].items()
    assert (fit.data.n_rows, fit.random_seed) == (expected["n_rows"], expected["random_seed"])
    np.testing.assert_allclose(fit.predict_proba(expected["cases"]), expected["probabilities"])
    assert fit.summary()["mean"].to_dict() == pytest.approx(expected["means"])
    with pytest.warns(UserWarning, match="Pareto k"):
        assert bm.loo(fit, repair=False).elpd == pytest.approx(expected["elpd"])


def test_other_tools_can_read_the_posterior_and_the_json(path):
    with xr.open_datatree(path) as tree:
        assert tree.attrs["bayes_mnar_format"] == 1
        assert json.loads(tree.attrs["fit"])["builder"]["kind"] == "NaiveBayes"
        expected = example_fit("naive_bayes").posterior.draws["p_class"]
        np.testing.assert_array_equal(tree["posterior"]["p_class"], expected)


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full_disk(tree, target, **options):
        Path(target).write_bytes(b"half")
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(xr.DataTree, "to_netcdf", full_disk)
    with pytest.raises(OSError, match="No space"):
        example_fit("intercept").save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def changed_draw(path):
    with h5py.File(path, "r+") as file:
        file["posterior/p_class"][0, 0, 0] = 0.5


@pytest.mark.parametrize(
    "damage",
    [
        changed_draw,
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(pickle.dumps({"a": 1})),
        lambda path: example_fit("intercept").idata.to_netcdf(path),
    ],
    ids=["changed", "cut short", "empty", "pickle", "foreign"],
)
def test_a_damaged_or_foreign_file_gets_a_clear_error(path, damage):
    damage(path)
    with pytest.raises(ValueError, match="is damaged, or is not a fit"):
        bm.load(path)


def test_a_later_format_asks_for_an_upgrade(path):
    with h5py.File(path, "r+") as file:
        file.attrs["bayes_mnar_format"] = 2
    with pytest.raises(ValueError, match="Upgrade"):
        bm.load(path)


def test_loading_notices_when_the_model_would_predict_differently(path, monkeypatch):
    monkeypatch.setattr(bm.NaiveBayes, "_class_posterior", lambda self, data: np.ones(2))
    with pytest.raises(ValueError, match="no longer gives the predictions"):
        bm.load(path)


@pytest.mark.parametrize("name", ["naive_bayes_pairs", "random_trees", "boosted_trees"])
def test_saved_classifiers_of_format_1_still_mean_the_same(name):
    """Never rewrite these files either. They pin what the arrays of trees and tables mean."""
    fit = bm.load(SAVED / f"format-1-{name}.nc")
    expected = json.loads((SAVED / "format-1-classifiers.json").read_text(encoding="utf-8"))
    found = fit.predict_proba(expected["cases"])
    np.testing.assert_allclose(found, expected[name]["probabilities"], rtol=1e-6)
    assert bm.loo(fit, repair=False).elpd == pytest.approx(expected[name]["elpd"])
