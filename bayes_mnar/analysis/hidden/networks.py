"""The hidden values of the paper's networks, from their own scores."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_ndtr, softmax
from scipy.stats import truncnorm

from ...builders.parts.graphs import TINY
from ...builders.parts.masked_numbers import GRID
from ...builders.parts.numbers import in_units, varies
from ...builders.selection_causes import CausesBuilder
from ...data.reports import Reports
from ...inference.fitted import Fit

#: Of rows × the values that are tried in each.
_CHUNK = 16_384


class PaperNetwork:
    """`HiddenValues` under the `chosen` draws of a fit."""

    def __init__(self, fit: Fit, chosen: np.ndarray) -> None:
        self.fit, self.n_draws = _with_draws(fit, chosen), len(chosen)

    def expect(
        self, reports: Reports, y: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        fit, schema, y = self.fit, self.fit.schema, _classes(y, reports)
        levels, codes, numbers = reports.levels.toarray(), reports.codes(schema), reports.numbers
        for j in range(len(schema.discrete)):
            rows = np.flatnonzero(codes[:, j] < 0)
            found = _level_probabilities(fit, reports, y, rows, j)
            levels[np.ix_(rows, schema.level_column == j)] = found
        if schema.numerics and isinstance(fit.builder, CausesBuilder):
            numbers = _filled(fit, numbers, _causing_scores(fit, reports, y))
        elif schema.numerics:
            means = fit.posterior.flat["mu_silent"]

            def average(scores: np.ndarray, rows: slice) -> np.ndarray:
                classes = softmax(_given(scores, y[rows]), axis=1)
                return np.einsum("rcd,dcn->rn", classes, means) / len(means)

            numbers = _filled(fit, numbers, np.concatenate(fit.map_scores(average, reports)))
        return levels, numbers

    def draw(
        self, reports: Reports, y: np.ndarray | None, which: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        fit, y = _with_draws(self.fit, np.array([which])), _classes(y, reports)
        schema, numbers = fit.schema, reports.numbers
        if len(rows := np.flatnonzero(y < 0)):
            scores = np.concatenate(fit.map_scores(lambda x, _: x[:, :, 0], reports.take(rows)))
            y[rows] = _pick(softmax(scores, axis=1), rng)
        codes = reports.codes(schema)
        # A value that has been drawn enters as a report, so that later columns are drawn given it.
        for j in range(len(schema.discrete)):
            rows = np.flatnonzero(codes[:, j] < 0)
            codes[rows, j] = _pick(_level_probabilities(fit, reports, y, rows, j), rng)
            reports = _with_reports(reports, rows, schema.level_starts[j] + codes[rows, j])
        if schema.numerics and isinstance(fit.builder, CausesBuilder):
            numbers = _filled(fit, numbers, _causing_scores(fit, reports, y, rng))
        elif schema.numerics:
            numbers = _filled(fit, numbers, _draw_silent_scores(fit, y, rng))
        return codes, numbers


def _classes(y: np.ndarray | None, reports: Reports) -> np.ndarray:
    return np.full(len(reports), -1) if y is None else y.copy()


def _given(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """``[row, class, draw]`` scores, with the other classes ruled out where `y` is known."""
    possible = (y[:, None] < 0) | (y[:, None] == np.arange(scores.shape[1]))
    return np.where(possible[:, :, None], scores, -np.inf)


def _pick(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    below = probabilities.cumsum(axis=1)[:, :-1]
    return (rng.random((len(below), 1)) >= below).sum(axis=1)


def _level_probabilities(
    fit: Fit, reports: Reports, y: np.ndarray, rows: np.ndarray, column: int
) -> np.ndarray:
    """``[row, level]`` probabilities of a `column` that is silent in `rows`.

    The joint probability of a hidden level is that of the same level reported, times its odds of
    going unreported. So any of these networks' own score gives the imputations.
    """
    levels = np.flatnonzero(fit.schema.level_column == column)
    rate = fit.posterior.flat["reporting_rate"].T[levels]
    log_odds = np.log(np.maximum(1 - rate, TINY)) - np.log(rate + TINY)

    def tell(copies: Reports, part: slice) -> tuple[Reports, np.ndarray]:
        each = np.arange(len(copies))
        return _with_reports(copies, each, levels[each % len(levels)]), log_odds

    return _probabilities(fit, reports.take(rows), y[rows], len(levels), tell)


def _causing_scores(
    fit: Fit, reports: Reports, y: np.ndarray, rng: np.random.Generator | None = None
) -> np.ndarray:
    """The silent z-scores of network (d): their means, or with `rng` a joint draw.

    A number is a column whose levels are the nodes of a grid. Every shift of that grid has the same
    total, so a node of a randomly shifted one is a draw from the density.
    """
    state, p, z = fit.state, fit.posterior.flat, np.zeros(reports.numbers.shape)
    # Reports are held within bounds, but hidden values are not.
    reports = replace(reports, numbers=reports.numbers.clip(state["low"], state["high"]))
    far = np.where(varies(state), np.inf, 0)
    fit = replace(fit, state={**state, "low": state["low"] - far, "high": state["high"] + far})
    for j in np.flatnonzero(varies(state)).tolist():
        rows = np.flatnonzero(np.isnan(reports.numbers[:, j]))
        grids = p["mu_silent"][:, j, None] + np.sqrt(p["variance"][:, j, None]) * GRID
        step = np.diff(grids).min()
        shift = rng.random(len(rows)) if rng else np.zeros(len(rows))
        nodes = np.arange(grids.min(), grids.max(), step) + step * shift[:, None]
        chances = _node_probabilities(fit, reports.take(rows), y[rows], j, nodes)
        if rng:
            z[rows, j] = nodes[np.arange(len(rows)), _pick(chances, rng)]
            reports.numbers[rows, j] = in_units(z, state)[rows, j]
        else:
            z[rows, j] = (chances * nodes).sum(axis=1)
    return z


def _node_probabilities(
    fit: Fit, reports: Reports, y: np.ndarray, j: int, nodes: np.ndarray
) -> np.ndarray:
    """`_level_probabilities` of the ``[row, node]`` z-scores of a number."""
    a, b = (fit.posterior.flat[name][:, j] for name in ("masking_intercept", "masking_slope"))

    def tell(copies: Reports, part: slice) -> tuple[Reports, np.ndarray]:
        copies.numbers[:, j] = in_units(nodes[part].reshape(-1, 1), fit.state)[:, j]
        probit = a + b * nodes[part, :, None]
        return copies, log_ndtr(-probit) - log_ndtr(probit)

    return _probabilities(fit, reports, y, nodes.shape[1], tell)


def _probabilities(
    fit: Fit,
    reports: Reports,
    y: np.ndarray,
    n_values: int,
    tell: Callable[[Reports, slice], tuple[Reports, np.ndarray]],
) -> np.ndarray:
    """``[row, value]`` probabilities, averaged over the draws.

    `tell` makes the copies of some rows report each value, and gives its log odds of silence.
    """
    probabilities, size = np.empty((len(y), n_values)), max(_CHUNK // n_values, 1)
    for start in range(0, len(y), size):
        part = slice(start, start + size)
        each = np.arange(len(y))[part].repeat(n_values)
        told, log_odds = tell(reports.take(each), part)
        joint = _log_joint(fit, told, y[each]).reshape(-1, *log_odds.shape[-2:]) + log_odds
        probabilities[part] = softmax(joint, axis=1).mean(axis=2)
    return probabilities


def _log_joint(fit: Fit, reports: Reports, y: np.ndarray) -> np.ndarray:
    """``[row, draw]`` log p(reports, y), or log p(reports) where `y` is unknown."""

    def reduce(scores: np.ndarray, rows: slice) -> np.ndarray:
        # SciPy's logsumexp wakes ArviZ's lazy import of JAX, which threads break.
        return np.logaddexp.reduce(_given(scores, y[rows]), axis=1)

    return np.concatenate(fit.map_scores(reduce, reports))


def _with_reports(reports: Reports, rows: np.ndarray, levels: np.ndarray) -> Reports:
    added = csr_array((np.ones(len(rows)), (rows, levels)), shape=reports.levels.shape)
    return replace(reports, levels=reports.levels + added)


def _draw_silent_scores(fit: Fit, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A z-score is silent when a + bz + noise < 0. Draw that sum, and then z given it."""
    p = {name: values[0] for name, values in fit.posterior.flat.items()}
    mu, variance, slope = p["mu"][y], p["variance"][y], p["masking_slope"]
    width = np.sqrt(1 + slope**2 * variance)
    excess = truncnorm.rvs(
        -np.inf, -(p["masking_intercept"] + slope * mu) / width, random_state=rng
    )
    return rng.normal(mu + slope * variance * excess / width, np.sqrt(variance) / width)


def _filled(fit: Fit, numbers: np.ndarray, z: np.ndarray) -> np.ndarray:
    """`numbers`, with these z-scores where they are silent, but within the reported range."""
    spans = [column.span or (-np.inf, np.inf) for column in fit.schema.numerics]
    values = np.clip(in_units(z, fit.state), *np.transpose(spans))
    known = fit.profile.reported_rows[len(fit.schema.discrete) :] > 0
    return np.where(np.isnan(numbers) & known, values, numbers)


def _with_draws(fit: Fit, chosen: np.ndarray) -> Fit:
    draws = {name: values[None, chosen] for name, values in fit.posterior.flat.items()}
    return replace(fit, posterior=replace(fit.posterior, draws=draws, statistics={}))
