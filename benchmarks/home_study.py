"""`selection_logistic` against LR±, on many predictors drawn from its own family.

    python -m benchmarks.home_study [--truths 8] [--rows 1500] [--predictors 40] [--draws 300]

Both scores are in nats over the training rows, and higher is better. The expected one is the log
score that so many new rows would get, less that of the truth. LOO is without refits.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr

import bayes_mnar as bm

from .resumable import parser_for, run_all

HOME, RIVALS = "selection_logistic", ["lr_pm", "lr_pm_soft"]
N_TEST = 5_000


def replicate(number: int, n_rows: int, n_predictors: int, draws: int) -> list[dict[str, Any]]:
    """One record for each model on one truth."""
    rng = np.random.default_rng([n_predictors, number])
    truth = bm.simulate.random_network("DLR", n_predictors, rng)
    data, cases = bm.Dataset(truth.sample(n_rows, rng), "y"), truth.sample(N_TEST, rng)
    options = {"draws": draws, "chains": 2, "cores": 1, "random_seed": number, "progressbar": False}
    fits = {name: bm.fit(data, name, **options) for name in [HOME, *RIVALS]}
    elpd = bm.compare(fits, repair=False, progressbar=False).table["elpd"]
    exact = truth.predict_proba(cases).to_numpy()
    return [
        {
            "truth": number,
            "model": name,
            "expected": -n_rows
            * rel_entr(exact, fit.predict_proba(cases).to_numpy()).sum()
            / N_TEST,
            "loo": elpd[name],
            "ess": fit.convergence.ess,
            "divergences": fit.convergence.divergences,
        }
        for name, fit in fits.items()
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = parser_for("selection_logistic against LR±, on its own family.", "home")
    for name, default in {"truths": 8, "rows": 1500, "predictors": 40, "draws": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args(argv)
    jobs = [(number, args.rows, args.predictors, args.draws) for number in range(args.truths)]
    results = pd.DataFrame([row for rows in run_all(replicate, jobs, args) for row in rows])
    results = results.set_index(["truth", "model"])
    print(results.round(1).to_string(), f"The lead of {HOME}:", sep="\n\n")
    for score in ("expected", "loo"):
        each = results[score].unstack()
        for rival in RIVALS:
            lead = each[HOME] - each[rival]
            print(
                f"{score}, over {rival}: {lead.mean():.1f} ± {lead.sem():.1f}, "
                f"ahead on {(lead > 0).sum()} of {len(lead)}"
            )


if __name__ == "__main__":
    main()
