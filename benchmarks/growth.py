"""How time and memory grow, and how fast each interface is, on simulated data.

python -m benchmarks.growth [sizes] [numbers] [interfaces] [batches]
"""

import argparse
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bayes_mnar as bm

from .measure import in_new_process, peak_gb, timed
from .peers import fit_bambi, indicators
from .speed import simulate

#: Rows, yes/no predictors and classes: a base, then ten times each.
SIZES = [(2000, 10, 2), (20_000, 10, 2), (2000, 100, 2), (2000, 10, 20)]


def _fit_and_loo(data: bm.Dataset, model: str) -> None:
    bm.loo(bm.fit(data, model, random_seed=1, progressbar=False), repair=False)


def _size(n_rows: int, n_items: int, n_classes: int) -> dict[str, float]:
    warnings.simplefilter("ignore")
    few = bm.Dataset(simulate(100, 10, 0.5, 9, n_classes), "y")
    models = bm.compare(bm.fit_all(few, draws=10, tune=100, chains=1), repair=False).fits
    data, read = timed(bm.Dataset, simulate(n_rows, n_items, 0.5, 0, n_classes), "y")
    seconds = {model: timed(_fit_and_loo, data, model)[1] for model in models}
    return {"read": read, **seconds, "peak_gb": peak_gb()}


def sizes() -> pd.DataFrame:
    table = pd.DataFrame({size: in_new_process(_size, *size) for size in SIZES}).T
    return table.rename_axis(["rows", "predictors", "classes"])


def numbers() -> pd.DataFrame:
    """1,000 rows with a fifth of the numbers missing at random."""
    models, rows = ["lda", "pattern_lda", "pattern_logistic", "impute_lda", "impute_logistic"], {}
    for d in (4, 5, 20, 50):  # The first only loads the compiled code.
        truth = bm.simulate.poster_truth(n_columns=d, mask=bm.simulate.MCAR(0.2), random_seed=0)
        truth.means[1] = truth.means[0] + 2 / np.sqrt(d)
        data = bm.Dataset(truth.sample(1000, 0), "y")
        rows[d] = {model: timed(_fit_and_loo, data, model)[1] for model in models}
    return pd.DataFrame(rows).T[1:].rename_axis("numeric columns")


def _command(*arguments: object) -> float:
    command = [Path(sys.executable).with_name("bayes-mnar"), *map(str, arguments)]
    return timed(subprocess.run, command, check=True, capture_output=True)[1]


def interfaces() -> pd.DataFrame:
    """Fitting `lr_pm_soft` and predicting all the rows. A command's time includes its imports."""
    rows = {}
    for shape in [(100, 3), (500, 16), (20_000, 30)]:  # The first only loads the compiled code.
        frame = simulate(*shape, 0.5, 5)
        x, estimator = frame.drop(columns="y"), bm.MNARClassifier(random_state=0)
        fit, fitting = timed(lambda x=frame: bm.fit(bm.Dataset(x, "y"), progressbar=False))
        with TemporaryDirectory() as folder:
            table, saved = Path(folder, "rows.csv"), Path(folder, "fit.nc")
            frame.to_csv(table, index=False)
            rows[shape] = {
                "python fit": fitting,
                "estimator fit": timed(estimator.fit, x, frame["y"])[1],
                "command fit": _command("fit", table, "--outcome=y", "-o", saved),
                "python predict": timed(fit.predict_proba, x)[1],
                "estimator predict": timed(estimator.predict_proba, x)[1],
                "command predict": _command("predict", saved, table),
                "command --help": _command("--help"),
            }
    return pd.DataFrame(rows).iloc[:, 1:]


def batches() -> pd.DataFrame:
    """Predicting 20,000 new rows from 4,000 draws, beside Bambi. It needs the extra `peers`."""
    frame = simulate(20_500, 16, 0.5, 6)
    x, y = frame.drop(columns="y"), frame["y"].to_numpy()
    fit = bm.fit(bm.Dataset(frame[:500], "y"), "lr_pm", progressbar=False)
    design = indicators(x == 1, x == 0)
    model, tree = fit_bambi(design[:500], y[:500])

    def by_bambi(rows: slice) -> None:
        found = model.predict(tree, data=design[rows], inplace=False)
        group = "predictions" if "predictions" in found else "posterior"
        found[group]["p"].mean(("chain", "draw"))

    rows = {}
    for name, predict in {
        "bayes_mnar": lambda s: fit.predict_proba(x[s]),
        "bambi": by_bambi,
    }.items():
        predict(slice(100))
        rows[name] = {"seconds": timed(predict, slice(500, None))[1]}
    return pd.DataFrame(rows).T


def main() -> None:
    parts = {part.__name__: part for part in (sizes, numbers, interfaces, batches)}
    parser = argparse.ArgumentParser(description="Seconds at default settings.")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    warnings.simplefilter("ignore")
    for name in parser.parse_args().parts:
        print(parts[name]().to_string(float_format="{:.2f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
