"""How time and memory grow with the cases and the vocabulary of a mention list.

    python -m benchmarks.mentions
    python -m benchmarks.mentions --sizes 100000x20000 --models lr_pm --draws 250 --chains 2

Every case mentions about six items, whatever the vocabulary. Each line is measured in a fresh
process, after a tiny fit that loads the compiled code.
"""

import argparse
import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import bayes_mnar as bm

from .measure import in_new_process, peak_gb, timed

SIZES = ["1000x200", "10000x2000"]
MODELS = ["naive_bayes", "naive_bayes_silence", "naive_bayes_pairs", "lr_pm_soft"]
MODELS += ["random_trees", "boosted_trees", "boosted_ridge"]
MENTIONS_PER_CASE = 6


def simulate(n_cases: int, n_items: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A mention list with Zipf-like item frequencies, and its roster, from an LR± model."""
    rng = np.random.default_rng(0)
    popularity = 1 / (np.arange(n_items) + 50)
    case = np.repeat(np.arange(n_cases), rng.poisson(MENTIONS_PER_CASE, n_cases))
    item = rng.choice(n_items, len(case), p=popularity / popularity.sum())
    mentions = pd.DataFrame({"case": case, "item": item}).drop_duplicates()
    mentions["value"] = rng.random(len(mentions)) < 0.7
    weights = rng.normal(size=n_items)[mentions["item"]] * np.where(mentions["value"], 0.7, -0.3)
    log_odds = np.bincount(mentions["case"], weights, n_cases)
    cases = pd.DataFrame({"case": np.arange(n_cases), "y": rng.random(n_cases) < expit(log_odds)})
    return mentions, cases


def measure(model: str, size: str, draws: int, chains: int) -> dict[str, Any]:
    warnings.simplefilter("ignore")  # the table shows convergence
    options = {"draws": draws, "chains": chains, "random_seed": 0, "progressbar": False}
    tiny = simulate(100, 20)
    bm.loo(bm.fit(bm.Dataset.from_mentions(*tiny, "y"), model, draws=10, tune=100), repair=False)

    mentions, cases = simulate(*map(int, size.split("x")))
    data, read = timed(lambda: bm.Dataset.from_mentions(mentions, cases, "y"))
    fit, fitting = timed(lambda: bm.fit(data, model, **options))
    _, scoring = timed(bm.loo, fit, repair=False)
    _, predicting = timed(lambda: fit.predict_proba((mentions, cases)))
    _, hundred = timed(lambda: [fit.predict_proba({"0": True, "1": False}) for _ in range(100)])
    return {
        "model": model,
        "cases": len(cases),
        "items": len(data.schema.columns),
        "mentions": len(mentions),
        "read_s": read,
        "fit_s": fitting,
        "loo_s": scoring,
        "predict_all_s": predicting,
        "one_dict_ms": 10 * hundred,
        "peak_gb": peak_gb(),
        "converged": not fit.problems,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Growth with the size of a mention list.")
    parser.add_argument("--sizes", nargs="+", default=SIZES, metavar="CASESxITEMS")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--chains", type=int, default=4)
    args = parser.parse_args()
    jobs = [(model, size, args.draws, args.chains) for model in args.models for size in args.sizes]
    rows = []
    for job in jobs:
        rows.append(in_new_process(measure, *job))
        print(rows[-1], file=sys.stderr, flush=True)
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
