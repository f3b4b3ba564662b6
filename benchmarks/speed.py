"""One LR± fit of 4 × 1,000 draws plus LOO, beside PyMC, Bambi, NumPyro and Stan.

    python -m benchmarks.speed [--cases small paper tall wide] [--peers pymc numpyro ...]

Each time is taken in a new process, after its imports, and after an earlier process has filled the
disk caches on other data. The peers need the extra `peers`, and Stan needs CmdStan in $CMDSTAN.
"""

import argparse
import warnings
from importlib import import_module
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
from scipy.special import expit

import bayes_mnar as bm

from .measure import in_new_process, peak_gb, timed
from .peers import PEERS

#: Rows, yes/no predictors, and the mean share of them that a row reports.
CASES = {
    "small": (500, 16, 0.5),
    "paper": (20_000, 2, 0.5),
    "tall": (20_000, 30, 0.5),
    "wide": (5_000, 1_000, 0.012),
}


def simulate(
    n_rows: int, n_items: int, share: float, seed: int, n_classes: int = 2
) -> pd.DataFrame:
    """Network (d) with a logistic outcome. A yes is reported more often than a no."""
    rng = np.random.default_rng(seed)
    x = rng.random((n_rows, n_items)) < rng.uniform(0.2, 0.8, n_items)
    rate = share * rng.uniform(0.6, 1.4, n_items) * np.where(x, 1.3, 0.7)
    reported = rng.random(x.shape) < rate
    w = rng.normal(0, 3 / np.sqrt(2 + n_items * share), (n_items, n_classes - 1))
    # In a wide vocabulary, what nobody mentions is mostly what does not matter.
    odds = ((x - x.mean(axis=0)) * (reported if share < 0.1 else 1)) @ w
    if n_classes == 2:
        y = (rng.random(n_rows) < expit(odds[:, 0])).astype(int)
    else:
        y = (np.pad(odds, [(0, 0), (1, 0)]) + rng.gumbel(size=(n_rows, n_classes))).argmax(axis=1)
    return pd.DataFrame(np.where(reported, x, np.nan)).add_prefix("x").assign(y=y)


def _ours(frame: pd.DataFrame) -> tuple[Any, float]:
    fit = bm.fit(bm.Dataset(frame, "y"), "lr_pm", random_seed=1, progressbar=False)
    return fit.idata, bm.loo(fit, repair=False).elpd


def _measure(tool: str, shape: tuple[int, int, float], seed: int) -> dict[str, float]:
    warnings.simplefilter("ignore")
    frame = simulate(*shape, seed)
    if tool == "bayes_mnar":
        run, given = _ours, [frame]
        _ = bm.Dataset, bm.fit, bm.loo, bm.LRPlusMinus  # These names import their modules.
        import_module("bayes_mnar.speedups.regression.sampler")
    else:
        x = frame.drop(columns="y").to_numpy()
        run, given = PEERS[tool](), [x == 1, x == 0, frame["y"].to_numpy()]
    (tree, elpd), seconds = timed(run, *given)
    found = {"seconds": seconds, "peak_gb": peak_gb(), "elpd": elpd}
    if tool == "bayes_mnar":
        found["second_fit"] = timed(run, simulate(*shape, seed + 1))[1]
    names = {"w", "w_yes", "w_no", "w_mean", "scale"} & set(tree["posterior"].data_vars)
    ess = az.ess(tree["posterior"].dataset[sorted(names)])
    return found | {"ess": min(float(x.min()) for x in ess.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time LR± and its LOO against other tools.")
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS)
    parser.add_argument("--seed", type=int, default=0, help="of the simulated data")
    args = parser.parse_args()

    for tool in ["bayes_mnar", *(peer for peer in args.peers if peer != "numpyro")]:
        in_new_process(_measure, tool, (300, 16, 0.5), 99)
    in_new_process(_measure, "bayes_mnar", (4000, 20, 0.5), 99)
    for case in args.cases:
        # On wide data the dense tools take over five minutes each.
        tools = ["bayes_mnar", *(x for x in args.peers if ("sparse" in x) == (case == "wide"))]
        rows = {tool: in_new_process(_measure, tool, CASES[case], args.seed) for tool in tools}
        table = pd.DataFrame.from_dict(rows, orient="index")
        table["ess_per_second"] = table["ess"] / table["seconds"]
        table["ratio"] = table["seconds"] / rows["bayes_mnar"]["seconds"]
        table["ratio_to_second_fit"] = table["seconds"] / rows["bayes_mnar"]["second_fit"]
        print(f"{case}: {CASES[case][0]:,} × {CASES[case][1]:,}")
        print(table.to_string(float_format="{:.2f}".format, na_rep=""), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
