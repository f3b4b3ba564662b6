"""`silence`: how common each value really is, and what its silence depends on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..builders.selection_mixture import SelectionMixture
from ..inference.fitted import Fit
from ..inference.fitting import Seed
from ..inference.posterior import tails
from ..io.dataset import Dataset
from .hidden import causes
from .hidden.values import trusted_fit

_ENDS = ("", "_lower", "_upper")
_SHARES, _MEANS = ([name + end for end in _ENDS] for name in ("prevalence", "true_mean"))
_VARIABLES = {
    "prevalence": ("prevalence", "true_mean"),
    "reporting_rate": ("reporting_rate", "p_reported"),
    "given_silent": ("p_given_silent", "mean_given_silent"),
}


def silence(
    fit: Dataset | Fit, prob: float = 0.9, *, random_seed: Seed = None, progressbar: bool = True
) -> pd.DataFrame:
    """Tabulate how common each value really is, how often it is reported, and what silence hides.

    Parameters
    ----------
    fit
        A dataset, to which `SelectionMixture` is fitted, or a fit of a selection network.
    prob
        The mass of the equal-tailed intervals.
    random_seed, progressbar
        As for `fit`, given a dataset.

    Returns
    -------
    pandas.DataFrame
        One row per predictor and level. ``silent`` is the share of rows that do not report the
        predictor, and ``naive`` the level's share among those that do. Then come posterior means,
        each with its ``_lower`` and ``_upper`` bound: the ``prevalence`` among all cases, the
        ``reporting_rate`` P(reported | level), and ``given_silent``, P(level | not reported).

        A numeric predictor has one row, with the level ``"mean"``, means in place of shares, and
        its overall reporting rate. Its mean among all cases is ``true_mean``; the unprinted
        ``prevalence`` repeats it, so that one column has every estimate.

        ``depends_on`` says what the predictor's silence depends on. For the mixture, ``by_value``
        and ``by_case`` say how far, as standard deviations of the log odds of being reported.
        ``prior_only`` marks figures on which the data are silent too.

    Raises
    ------
    ValueError
        If the fit is of one of the paper's networks, and the rows contradict its independence.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> data = bm.Dataset(bm.simulate.example_2().sample(20_000, 1), outcome="happyAlone")
    >>> model = bm.SelectionNaiveBayes(reporting={"haveSibling": {"yes": 0.9, "no": 0}})
    >>> table = bm.silence(bm.fit(data, model, random_seed=1))
    >>> table[["naive", "prevalence", "given_silent"]].round(2).loc["haveSibling", "yes"].tolist()
    [1.0, 0.5, 0.09]
    """
    bounds = tails(prob)
    fit = trusted_fit(fit, random_seed, progressbar, short=False)
    schema, draws = fit.schema, fit.posterior.readable.flat
    index = [(c.name, level) for c in schema.columns for level in c.levels or ["mean"]]
    column = np.array([schema.positions[name] for name, _ in index], dtype=int)
    is_number = column >= len(schema.discrete)
    n_rows, reported, totals = _reported(fit)
    silent, reported = 1 - reported / n_rows, np.where(reported > 0, reported, np.nan)[column]
    table = {"silent": silent[column], "naive": totals / reported}
    for name, variables in _VARIABLES.items():
        found = np.hstack([draws[variable] for variable in variables if variable in draws])
        if name != "reporting_rate":
            found = np.where(is_number & np.isnan(reported), np.nan, found)
        summary = found.mean(axis=0), *np.quantile(found, bounds, axis=0)
        table |= {name + end: x for end, x in zip(_ENDS, summary, strict=True)}
        if name == "prevalence" and schema.numerics:
            table |= dict(zip(_MEANS, np.where(is_number, summary, np.nan), strict=True))

    builder: Any = fit.builder
    stated = np.array([bool(builder.reporting.get(name)) for name in schema.positions])
    explain = causes.of_mixture if isinstance(builder, SelectionMixture) else causes.of_network
    table |= {str(name): x.to_numpy()[column] for name, x in explain(fit, silent, stated).items()}
    return SilenceTable(table, pd.MultiIndex.from_tuples(index, names=["predictor", "level"]))


def _reported(fit: Fit) -> tuple[float, np.ndarray, np.ndarray]:
    """The rows that a fit learned from, those that report each column, and the reports' totals."""
    if isinstance(fit.builder, SelectionMixture):
        return float(fit.state["n_rows"]), fit.state["reported_rows"], fit.state["totals"]
    data = fit.data
    totals = np.append(fit.profile.level_rows, data.counts @ np.nan_to_num(data.reports.numbers))
    return data.n_rows, fit.profile.reported_rows, totals


class SilenceTable(pd.DataFrame):
    """A DataFrame that prints the means of numbers apart from the shares of levels."""

    @property
    def _constructor(self) -> Callable[..., SilenceTable]:
        return SilenceTable

    def _parts(self) -> list[pd.DataFrame]:
        plain = pd.DataFrame(self)
        if "level" not in plain.index.names or not set(_SHARES) & set(plain.columns):
            return [plain]
        is_number = plain.index.get_level_values("level") == "mean"
        means = plain[is_number]
        for share, mean in zip(_SHARES, _MEANS, strict=True):
            means = means.drop(columns=mean, errors="ignore").rename(columns={share: mean})
        parts = [plain[~is_number].drop(columns=_MEANS, errors="ignore"), means]
        return [part for part in parts if len(part)] or [plain]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._parts()))

    def _repr_html_(self) -> str:
        most = pd.get_option("display.max_rows")
        return "".join(part.to_html(max_rows=most, notebook=True) for part in self._parts())
