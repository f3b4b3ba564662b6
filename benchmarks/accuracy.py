"""Out-of-fold log-loss on real data, beside tuned scikit-learn on the same ten folds.

    python -m benchmarks.accuracy FOLDER [SET ...] [--quick] [--baselines logistic boosting]

The folder is as for `real_sets`. Each fold learns its schema, its models and its stack anew.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

import bayes_mnar as bm

from .baselines import BASELINES
from .measure import timed
from .real_sets import RealSet, add_arguments, load
from .resumable import parser_for, run_all

FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
QUICK = {"draws": 200, "tune": 150, "chains": 1}


def _fold(folder: str, name: str, fold: int, tool: str) -> dict[str, dict[str, Any]]:
    """For each predictor: its seconds, and each test row's log-loss and most probable class."""
    real = load(folder, [name])[name]
    rows, held_out = list(FOLDS.split(real.labels, real.labels))[fold]
    train = real.dataset(rows)
    test = train.like(real.cases(held_out), unseen="unreported")
    reports, y = test.reports.take(test.row_cells()), test.y[test.row_cells()]
    if tool in BASELINES:
        proba, seconds = timed(BASELINES[tool], train, reports)
        found = {tool: proba}
    else:
        quick = tool == "quick"
        options = {"random_seed": fold, "cores": 1, "progressbar": False} | (QUICK if quick else {})
        stack, seconds = timed(lambda: bm.compare(bm.fit_all(train, **options), repair=not quick))
        found = {model: np.exp(fit.log_proba(reports)) for model, fit in stack.fits.items()}
        found["stack"] = sum(weight * found[model] for model, weight in stack.weights.items())
    return {
        model: {
            "seconds": seconds,
            "loss": (-np.log(np.maximum(p[np.arange(len(y)), y], 1e-15))).round(6).tolist(),
            "confidence": p.max(axis=1).round(6).tolist(),
            "right": (p.argmax(axis=1) == y).astype(int).tolist(),
        }
        for model, p in found.items()
    }


def _calibration_error(rows: pd.DataFrame) -> float:
    """The mean gap between confidence and accuracy, in ten equal bins of confidence."""
    bins = pd.qcut(rows["confidence"].rank(method="first"), 10)
    return float((rows["right"] - rows["confidence"]).groupby(bins).mean().abs().mean())


def _summary(real: RealSet, results: list[dict[str, dict[str, Any]]]) -> dict[str, float]:
    def of(model: str) -> list[dict[str, Any]]:
        return [result[model] for result in results if model in result]

    baselines = [model for model in BASELINES if of(model)]
    rows = {
        model: pd.concat(map(pd.DataFrame, of(model)), ignore_index=True)
        for model in [*baselines, "lr_pm_soft", "stack"]
    }
    loss = {model: each["loss"].mean() for model, each in rows.items()}
    rival = min(baselines, key=loss.__getitem__)
    best = min(loss[rival], real.log_loss.get("best", np.inf))
    gap = rows["stack"]["loss"] - rows[rival]["loss"]
    logistic = min(loss["logistic"], real.log_loss.get("logistic", np.inf))
    return loss | {
        "best_known": best,
        "stack_vs_best_%": 100 * (loss["stack"] / best - 1),
        "soft_vs_logistic_%": 100 * (loss["lr_pm_soft"] / logistic - 1),
        "paired_difference": gap.mean(),
        "paired_se": gap.sem(),
        "calibration_stack": _calibration_error(rows["stack"]),
        "calibration_rival": _calibration_error(rows[rival]),
        "seconds_stack": np.mean([fold["seconds"] for fold in of("stack")]),
        "seconds_logistic": np.mean([fold["seconds"] for fold in of("logistic")]),
    }


def main() -> None:
    parser = parser_for("Out-of-fold log-loss against scikit-learn.", "accuracy")
    add_arguments(parser)
    parser.add_argument("--quick", action="store_true", help="one short chain, and plain PSIS")
    parser.add_argument("--baselines", nargs="*", default=list(BASELINES), choices=BASELINES)
    args = parser.parse_args()
    sets = load(args.folder, args.sets)
    tools = dict.fromkeys(["quick" if args.quick else "default", "logistic", *args.baselines])
    jobs = [(args.folder, x, fold, tool) for x in sets for tool in tools for fold in range(10)]
    results = list(zip(jobs, run_all(_fold, jobs, args), strict=True))
    table = pd.DataFrame(
        {x: _summary(sets[x], [found for job, found in results if job[1] == x]) for x in sets}
    )
    print(table.assign(mean=table.mean(axis=1)).to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
