"""Which parameters the data decide, and which the prior does."""

from dataclasses import replace

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from ..builders.capabilities import Generates
from ..data.messages import listing
from ..inference.fitted import Fit
from .evidence import STACK, Evidence, cell_log_likelihood
from .records import Check

TITLE = "What do the data not identify?"
_DRAWS, _PRIOR_DRAWS, _MOST_POWER_SCALED = 1000, 400, 200
_LEAST_DATA_SHARE, _NARROW = 0.25, 0.05
_POWERS = 0.99, 1.01
_MOST_WORK = 1e8  # parameters times cells


def identification(evidence: Evidence) -> Check:
    """Compare posterior with prior, and measure how far the posterior answers to the rows."""
    readable = (
        (name, fit)
        for name, fit in evidence.fits.items()
        if evidence.name in (name, STACK)
        and isinstance(fit, Fit)
        and not isinstance(fit.builder, Generates)
    )
    name, fit = next(readable, (None, None))
    if fit is None:
        return Check(TITLE, "skipped", f"{evidence.name} has no parameters that can be read.")
    n_parameters = sum(x[0].size for x in fit.posterior.flat.values())
    if n_parameters * len(fit.data.y) > _MOST_WORK and not evidence.thorough:
        reason = f"This would be slow for {n_parameters:,} parameters."
        return Check(TITLE, "skipped", reason, "Pass thorough=True.")
    table = _table(_thinned(fit))
    flagged = table[table["flagged"]]
    if flagged.empty:
        return Check(
            TITLE, "ok", f"The data inform all {len(table):,} parameters of {name}.", "", table
        )
    sentence = f"{len(flagged):,} of {len(table):,} parameters of {name} rest mostly on the prior"
    estimands = flagged.index[flagged["variable"].isin(fit.builder.estimands)]
    if estimands.empty:
        sentence += f": {listing(flagged.index, 3)}. The predictions allow for that."
        return Check(TITLE, "note", sentence, "Do not quote these as findings.", table)
    sentence += (
        f", among them {listing(estimands, 4)}. How common a value is trades off against how "
        "often it is reported, most of all if the other answer is never given."
    )
    next_step = "State what you know of the reporting rates, or sweep them with sensitivity()."
    return Check(TITLE, "warning", sentence, next_step, table)


def _thinned(fit: Fit) -> Fit:
    step = max(1, fit.posterior.n_draws // _DRAWS)
    draws = {name: x[:, ::step] for name, x in fit.posterior.draws.items()}
    return replace(fit, posterior=replace(fit.posterior, draws=draws, statistics={}))


def _table(fit: Fit) -> pd.DataFrame:
    posterior = fit.posterior
    prior = fit.builder.prior_draws(fit.data, _PRIOR_DRAWS, np.random.default_rng(fit.random_seed))
    flat = {name: x.reshape(len(x), -1) for name, x in posterior.flat.items()}
    entries = [(name, i) for name, x in flat.items() for i in range(x.shape[1])]
    draws = np.hstack([*flat.values()])
    prior_draws = np.hstack([prior[name].reshape(_PRIOR_DRAWS, -1) for name in flat])

    # A fixed rate, or the weight of a reference level, is not estimated at all.
    free = np.flatnonzero((_width(draws) > 0) & (_width(prior_draws) > 0))
    draws, prior_draws = draws[:, free], prior_draws[:, free]
    data_share, totals = _data_share(fit, draws)
    table = pd.DataFrame(
        {
            "variable": [entries[i][0] for i in free],
            "mean": draws.mean(axis=0),
            "width_ratio": _width(draws) / _width(prior_draws),
            "data_share": data_share,
            "power_scaling": np.nan,
        },
        pd.Index([posterior.label(*entries[i]) for i in free], name="parameter"),
    )
    # A rate that the data pin at zero does not answer to any one row either, but it is narrow.
    table["flagged"] = (data_share < _LEAST_DATA_SHARE) & (table["width_ratio"] > _NARROW)
    order = np.lexsort(
        (data_share, ~table["variable"].isin(fit.builder.estimands), ~table["flagged"])
    )
    first = order[:_MOST_POWER_SCALED]
    table.loc[table.index[first], "power_scaling"] = _power_scaling(draws[:, first], totals)
    return table.iloc[order]


def _width(draws: np.ndarray) -> np.ndarray:
    return np.subtract(*np.quantile(draws, [0.95, 0.05], axis=0))


def _data_share(fit: Fit, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of each posterior variance that is sampling variance, and the log likelihoods.

    Raising one row's likelihood to a power moves a posterior mean by its covariance with that
    row's log likelihood. The squares of these add up to the variance of the mean over new samples:
    the infinitesimal jackknife. That is the posterior variance where the data decide, and nothing
    where the prior does.
    """
    counts, middle = fit.data.counts, len(draws) // 2
    halves = slice(middle), slice(middle, None)
    scaled = (draws - draws.mean(axis=0)) / draws.std(axis=0)
    centred = [(scaled[half] - scaled[half].mean(axis=0)) / len(scaled[half]) for half in halves]

    def of_cells(scores: np.ndarray, cells: slice) -> tuple[np.ndarray, np.ndarray]:
        log_lik, rows = cell_log_likelihood(fit, scores, cells), counts[cells]
        # Multiplying two independent estimates keeps Monte Carlo error out of the square.
        a, b = (log_lik[:, half] @ x for half, x in zip(halves, centred, strict=True))
        return np.stack([rows @ (a * b), rows @ a, rows @ b]), rows @ log_lik

    moments, totals = zip(*fit.map_scores(of_cells, fit.data.reports), strict=True)
    squares, a, b = np.sum(moments, axis=0)
    return np.clip(squares - a * b / counts.sum(), 0, 1), np.sum(totals, axis=0)


def _power_scaling(draws: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """ArviZ's sensitivity of each ``[draw, parameter]`` to a power of the whole likelihood."""
    smoothed = [array_stats.power_scale_lw(totals, alpha, prob=0.05) for alpha in _POWERS]
    weights = [np.broadcast_to(np.exp(logs), draws.T.shape) for logs, _pareto_k in smoothed]
    return array_stats.power_scale_sense(draws.T, *weights, *_POWERS, chain_axis=None)
