"""How often 90% intervals cover what new training rows would predict, on a large real set.

    python -m benchmarks.intervals FOLDER SET ...

The set is cut into test rows and disjoint training samples. A row's target is its median prediction
over the samples, so this measures variance and not the bias of a model.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

import bayes_mnar as bm

from .real_sets import add_arguments, load

MODELS = [
    "naive_bayes_silence",
    "lr_pm_soft",
    "naive_bayes_pairs",
    "boosted_trees",
    "boosted_ridge",
    "random_trees",
]
_SAMPLES, _ROWS = 20, 500


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Coverage of the stack's and baselines' intervals."
    )
    add_arguments(parser)
    args = parser.parse_args()
    warnings.simplefilter("ignore", bm.DataWarning)
    for name, real in load(args.folder, args.sets).items():
        test, *samples = np.arange((_SAMPLES + 1) * _ROWS).reshape(-1, _ROWS)
        found: dict[str, list[np.ndarray]] = {}
        for rows in samples:
            fits = bm.fit_all(real.dataset(rows), MODELS, random_seed=0, draws=500, chains=2)
            for model, fit in {**fits, "stack": bm.compare(fits)}.items():
                ends = fit.predict_interval(real.cases(test), unseen="unreported")
                found.setdefault(model, []).append(logit(ends.to_numpy()[:, -3:]).T)
        table = {}
        for model, each in found.items():
            lower, middle, upper = np.stack(each, axis=1)
            target, needed = np.median(middle, axis=0), 2 * ndtri(0.95) * middle.std(axis=0, ddof=1)
            table[model] = {
                "coverage": np.mean((lower < target) & (target < upper)),
                "width_over_needed": np.median((upper - lower).mean(axis=0) / needed),
            }
        print(name, pd.DataFrame(table).T.round(2), sep="\n")


if __name__ == "__main__":
    main()
