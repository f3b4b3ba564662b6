"""Compare models on more rows than memory holds, through a Dask cluster on this machine.

    python -m benchmarks.dask_rows                 # 100 million rows
    python -m benchmarks.dask_rows --rows 10000000

Eight yes/no predictors follow a naive Bayes network, and each is reported at a rate that depends
on its value: network (c) of Poole et al. (2020). The workers simulate their own partitions.
"""

import argparse
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import bayes_mnar as bm

from .measure import peak_gb

PARTITION_ROWS = 1_000_000
MODELS = ["intercept", "naive_bayes", "naive_bayes_silence", "lr_pm"]
PREDICTORS = 8


def partition(number: int) -> pd.DataFrame:
    truth, rng = np.random.default_rng(0), np.random.default_rng([1, number])
    y = rng.random(PARTITION_ROWS, np.float32) < 0.4
    columns = {}
    for j in range(PREDICTORS):
        prevalence, reporting = truth.uniform(0.1, 0.9, (2, 2))
        x = rng.random(PARTITION_ROWS, np.float32) < np.where(y, *prevalence)
        silent = rng.random(PARTITION_ROWS, np.float32) > np.where(x, *reporting)
        columns[f"x{j}"] = pd.arrays.BooleanArray(x, silent)
    return pd.DataFrame(columns | {"y": y})


def main() -> None:
    parser = argparse.ArgumentParser(description="Count, fit and compare through Dask.")
    parser.add_argument("--rows", type=int, default=100_000_000, help="in whole millions")
    rows = dd.from_map(partition, range(parser.parse_args().rows // PARTITION_ROWS))
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
        Client(cluster) as client,
    ):
        start = time.perf_counter()
        data = bm.Dataset(rows, outcome="y")
        print(f"{data.n_rows:,} rows in {len(data.y):,} cells: {time.perf_counter() - start:.0f} s")
        print(f"workers' CPU time: {sum(client.run(time.process_time).values()):.0f} s")
        print(f"largest worker's peak: {max(client.run(peak_gb).values()):.2f} GB")
        print(f"client's peak after counting: {peak_gb():.2f} GB")

    start, cpu = time.perf_counter(), time.process_time()
    print(bm.compare(bm.fit_all(data, MODELS, random_seed=0)))
    print(
        f"fit and compare: {time.perf_counter() - start:.0f} s, {time.process_time() - cpu:.0f} s "
        f"of CPU time, peak {peak_gb():.2f} GB"
    )


if __name__ == "__main__":
    main()
