"""Every step of an analysis at default settings, timed on real data beside CatBoost.

    python -m benchmarks.budgets FOLDER [SET ...] [--catboost 10]

The folder is as for `real_sets`. Each set runs in a new process, which first loads the compiled
code on a few of its rows. CatBoost has its defaults, and all the cores.
"""

import argparse
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bayes_mnar as bm

from .baselines import catboost
from .measure import in_new_process, peak_gb, timed
from .real_sets import RealSet, add_arguments, load


def _ten_fold_catboost(real: RealSet, n_run: int) -> float:
    import_module("catboost")  # before the clock starts, as ours is
    table, fold = real.table(), np.random.default_rng(0).permutation(len(real)) % 10
    seconds = [
        timed(catboost, table[fold != f], real.labels[fold != f], table[fold == f], threads=-1)[1]
        for f in range(n_run)
    ]
    return 10 * float(np.mean(seconds))


def _steps(real: RealSet, comparison: bm.Comparison, reports: str | None) -> dict[str, float]:
    fit, case = comparison.fits["lr_pm_soft"], real.cases(slice(1))
    if real.mentions is None:
        case = case[list(fit.schema.positions)].iloc[0].to_dict()
    else:
        case = dict(case[0][["item", "value"]].to_numpy())
    with TemporaryDirectory() as scratch:
        page, saved = Path(reports or scratch, f"{real.name}.html"), Path(scratch, "fit.nc")
        return {
            "one_case_ms": 1e3 * np.median([timed(fit.predict_proba, case)[1] for _ in range(50)]),
            "predict_all": timed(fit.predict_proba, real.cases())[1],
            "report": timed(bm.report, comparison, page)[1],
            "save": timed(fit.save, saved)[1],
            "load": timed(bm.load, saved)[1],
        }


def _measure(args: argparse.Namespace, name: str) -> tuple[pd.DataFrame, dict[str, float]]:
    warnings.simplefilter("ignore")
    real = load(args.folder, [name])[name]
    data, read = timed(real.dataset)
    few = data.take_lines(np.arange(len(real)) % (1 + len(real) // 100) == 0)
    bm.compare(bm.fit_all(few, draws=10, tune=100, chains=1), repair=False)

    fits, fitting = timed(bm.fit_all, data, random_seed=1)
    scoring = {model: timed(fit.held_out)[1] for model, fit in fits.items()}
    comparison, comparing = timed(bm.compare, fits)
    table = comparison.table[["log_loss", "stack_weight"]].assign(
        scoring=scoring, problems={model: "; ".join(fit.problems) for model, fit in fits.items()}
    )
    whole = fitting + sum(scoring.values()) + comparing
    totals = {"read": read, "fit_all": fitting, "whole": whole, "peak_gb": peak_gb()}
    if args.catboost:
        totals["catboost"] = _ten_fold_catboost(real, args.catboost)
        totals["ratio"] = totals["catboost"] / whole
    return table, totals | (_steps(real, comparison, args.reports) if args.steps else {})


def main() -> None:
    parser = argparse.ArgumentParser(description="Time whole analyses of real data.")
    add_arguments(parser)
    parser.add_argument("--catboost", type=int, default=10, help="how many of its folds to run")
    parser.add_argument("--least-rows", type=int, default=0, help="skip smaller sets")
    parser.add_argument("--steps", action="store_true", help="also predict, report, save and load")
    parser.add_argument("--reports", help="a folder in which to keep those reports")
    args = parser.parse_args()
    if args.reports:
        Path(args.reports).mkdir(parents=True, exist_ok=True)
    totals = {}
    for name in [k for k, x in load(args.folder, args.sets).items() if len(x) >= args.least_rows]:
        table, totals[name] = in_new_process(_measure, args, name)
        print(f"{name}\n{table.to_string(float_format='{:.4g}'.format)}", flush=True)
        print(", ".join(f"{k} {x:.3g}" for k, x in totals[name].items()), end="\n\n", flush=True)
    if args.catboost:
        ratios = pd.DataFrame(totals).loc["ratio"]
        print(f"CatBoost's time over ours, geometric mean: {np.exp(np.log(ratios).mean()):.2f}")


if __name__ == "__main__":
    main()
