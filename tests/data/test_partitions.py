import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import bayes_mnar as bm
from bayes_mnar.data import partitions


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", protocol="tcp", processes=False, **options) as local,
        Client(local) as client,
    ):
        yield client


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    n = 3000
    return pd.DataFrame(
        {
            "id": np.arange(n),
            "cough": rng.choice(["yes", "Y", "no", "?"], n),
            # Sorted, so that no partition sees every level.
            "pain": np.sort(rng.choice(["None", "Mild", "Severe"], n)),
            "dose": rng.choice([0.5, 1.5, 999, np.nan], n),
            "n": rng.integers(4, size=n),
            "y": rng.choice(["a", "b"], n),
        }
    )


@pytest.mark.parametrize("options", [{"drop": ["id", "n"]}, {"drop": "id", "counts": "n"}])
def test_a_cluster_counts_the_cells_that_memory_does(cluster, frame, options):
    spread = dd.from_pandas(frame, npartitions=11)
    expected = bm.Dataset(frame, "y", missing=999, **options)
    found = bm.Dataset(spread, "y", missing=999, **options)
    assert found.schema == expected.schema
    for data in (found, expected.like(spread)):
        np.testing.assert_array_equal(data.line_counts, expected.counts)
        cells = expected.with_counts(expected.counts)
        pd.testing.assert_frame_equal(data.to_frame(), cells.to_frame())
    pd.testing.assert_frame_equal(found.describe(), expected.describe())


def test_too_many_distinct_rows_are_refused_by_naming_the_column(cluster, frame, monkeypatch):
    monkeypatch.setattr(partitions, "MAX_DASK_CELLS", 1000)
    with pytest.raises(ValueError, match="most varied columns are 'id'"):
        bm.Dataset(dd.from_pandas(frame, npartitions=4), "y")
