"""The experiment of Reyero Lobo et al.: error rates against the training size, with ours added.

    python -m benchmarks.poster_study [--repeats 10] [--sizes 40 150 ...]

Our models run one chain of 300 draws, which is enough to choose a class.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import bayes_mnar as bm
from bayes_mnar.plots.style import BLUE, GREY, INK, ORANGE

from .resumable import parser_for, run_all

SIZES = [40, 150, 300, 1000, 10_000]
MASKS = {"MCAR": bm.simulate.MCAR(), "MNAR": bm.simulate.SelfMasking()}
SETTINGS = list(product(["lda", "logistic"], [0.0, 0.6], MASKS))
CLASSIFIERS = {
    "LDA": LinearDiscriminantAnalysis,
    "logistic": LogisticRegression,
    "perceptron": Perceptron,
}
OURS = ["lda", "pattern_lda", "pattern_logistic", "impute_lda", "impute_logistic"]
N_TEST = 2000


def _projected_lda(x: pd.DataFrame, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The poster's plug-in rule: moments of what was observed, projected on each pattern."""
    means = x.groupby(y).mean().fillna(x.mean()).fillna(0).to_numpy()
    covariance = (x - means[y]).cov().fillna(0).to_numpy()
    odds = np.full(len(new), np.log(y.mean() / (1 - y.mean())))
    patterns, pattern = np.unique(~np.isnan(new), axis=0, return_inverse=True)
    for m, seen in enumerate(patterns):
        slopes = np.linalg.pinv(covariance[np.ix_(seen, seen)]) @ (means[1] - means[0])[seen]
        odds[pattern == m] += (new[pattern == m] - means.mean(axis=0))[:, seen] @ slopes
    return (odds > 0).astype(int)


def _predictions(train: pd.DataFrame, new: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
    x, y = train[new.columns], train["y"].to_numpy()
    found = {"projected LDA": _projected_lda(x, y, new.to_numpy())}
    zeros = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True).fit(x)
    imputers = {"zeros": zeros, "iterative": IterativeImputer().fit(x)}
    for name, kind in CLASSIFIERS.items():
        for how, imputer in imputers.items():
            pipeline = make_pipeline(FunctionTransformer(imputer.transform), kind())
            found[f"{name}, {how}"] = pipeline.fit(x, y).predict(new)
        found[f"{name}, by pattern"] = bm.PatternByPattern(kind()).fit(x, y).predict(new)
    options = {"draws": 300, "tune": 150, "chains": 1, "random_seed": seed, "progressbar": False}
    fits = bm.fit_all(bm.Dataset(train, "y"), OURS, **options)
    return found | {name: fit.predict(new).to_numpy() for name, fit in fits.items()}


def replicate(kind: Any, correlation: float, mask: str, n: int, repeat: int) -> dict[str, Any]:
    """The Bayes risk of one truth, and by how much each classifier exceeds it."""
    truth = bm.simulate.poster_truth(
        kind, correlation=correlation, mask=MASKS[mask], random_seed=repeat
    )
    train = truth.sample(n, np.random.default_rng([repeat, n]))
    new = truth.sample(N_TEST, np.random.default_rng([repeat, 1]))[truth.columns]
    proba = truth.predict_proba(new).to_numpy()
    right = {
        k: proba[np.arange(N_TEST), y].mean() for k, y in _predictions(train, new, repeat).items()
    }
    best = proba.max(axis=1).mean()
    return {"bayes_risk": 1 - best} | {name: best - share for name, share in right.items()}


def plot(results: pd.DataFrame) -> Figure:
    figure = Figure((12, 6.4), layout="constrained")
    means = results.groupby(["data", "correlation", "mask", "n"]).mean()
    colours = {"LDA": BLUE, "logistic": ORANGE, "perceptron": GREY, "projected LDA": "#009E73"}
    dashes = {"zeros": ":", "iterative": "--", "by pattern": "-", "": "-"}
    for ax, setting in zip(
        figure.subplots(2, 4, sharex=True, sharey=True).flat, SETTINGS, strict=True
    ):
        excess = means.loc[setting]
        risk = excess.pop("bayes_risk").mean()
        for name, values in excess.drop(columns=OURS).items():
            family, _, how = str(name).partition(", ")
            ax.plot(values, dashes[how], color=colours[family], linewidth=1, label=name)
        for name, marker in zip(OURS, "osD^v", strict=True):
            ax.plot(
                excess[name],
                color=INK,
                marker=marker,
                mfc="white",
                ms=4,
                lw=0.8,
                label=f"ours: {name}",
            )
        ax.axhline(0, color="#CC79A7", linewidth=2, label="Bayes risk")
        ax.set_xscale("log")
        ax.set_yscale("symlog", linthresh=0.01)
        ax.set_yticks(
            [0, 0.005, 0.01, 0.03, 0.1, 0.3], ["0", "0.005", "0.01", "0.03", "0.1", "0.3"]
        )
        ax.set_title("{} data, ρ = {:g}, {}".format(*setting) + f"\nBayes risk {risk:.3f}", size=10)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.supxlabel("training rows", size="medium")
    figure.supylabel("error rate above the Bayes risk", size="medium")
    return figure


def main(argv: Sequence[str] | None = None) -> pd.DataFrame:
    parser = parser_for("The experiment of Reyero Lobo et al.", "poster")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    args = parser.parse_args(argv)
    jobs = [(*s, n, r) for r in range(args.repeats) for s in SETTINGS for n in args.sizes]
    index = pd.MultiIndex.from_tuples(jobs, names=["data", "correlation", "mask", "n", "repeat"])
    results = pd.DataFrame(run_all(replicate, jobs, args), index)
    means = results.groupby(["data", "mask", "n"]).mean()
    print("Mean excess risk, over both covariances", means.round(4).T.to_string(), sep="\n")
    results.to_csv(args.out / "excess-risk.csv")
    plot(results).savefig(args.out / "poster-study.png", dpi=100)
    return results


if __name__ == "__main__":
    main()
