"""What a draw of the mixture says that does not depend on the labels of its components."""

import numpy as np

from ....numerics.jit import kernel
from .layout import Draw, Layout, Tables
from .placing import Placement
from .rows import quantile

FIGURES = {
    "prevalence": "level",
    "reporting_rate": "level",
    "p_given_silent": "level",
    "true_mean": "number",
    "p_reported": "number",
    "mean_given_silent": "number",
}


def figures(
    placement: Placement, draw: Draw, tables: Tables, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Those of `FIGURES` that have entries, given training rows that this draw has placed."""
    layout = placement.layout
    first, schema = layout.starts[:-1], layout.schema
    n_levels, n_discrete = len(schema.level_column), len(schema.discrete)
    said, hidden = (x @ layout.population(tables) for x in (tables.said, tables.hidden))
    true, silent = said + hidden, np.add.reduceat(hidden, first)

    # A number that nobody reports has no mean. NaN would read as a failure of the sampler.
    value = np.where(np.isnan(atom := layout.state["atom"]), np.zeros((2, 1)), atom)
    if len(layout.ranked):
        value[:, layout.last] = _ranked_means(placement, draw, tables, rng)
    totals = np.add.reduceat(value * [said, hidden], first, axis=1)[:, n_discrete:]
    found = {
        "prevalence": true[:n_levels],
        "reporting_rate": (said / true)[:n_levels],
        "p_given_silent": (hidden / silent[layout.column])[:n_levels],
        "true_mean": totals.sum(axis=0),
        "p_reported": 1 - silent[n_discrete:],
        "mean_given_silent": totals[1] / silent[n_discrete:],
    }
    # Twelve digits, or the rounding error of a constant would be judged as if it were a draw.
    return {name: _rounded(x) for name, x in found.items() if len(x)}


def sizes_of_effects(layout: Layout, draw: Draw) -> np.ndarray:
    """``[term, column]`` standard deviations over all cases, in log odds of being reported.

    The terms are the value, and the kind of case together with its outcome and its site.
    """
    tables, places, first, x = layout.tables(draw), layout.places, layout.starts[:-1], draw.x
    cells, state = layout.population(tables), layout.state
    true, slope = (tables.said + tables.hidden) @ cells, x[places["slope"]]
    effect = x[places["by_value"]] + slope[layout.column] * state["position"]
    effect -= np.add.reduceat(true * effect, first)[layout.column]
    by_value = np.add.reduceat(true * effect**2, first)
    by_value[layout.ranked] += true[layout.last] * (slope[layout.ranked] * state["width"]) ** 2
    k, c, g = layout.cells
    effect = x[places["by_case"]][:, k] + x[places["by_class"]][:, c]
    effect += x[places["by_site"]][:, g % layout.n_sites]
    return np.sqrt([by_value, (effect - (effect @ cells)[:, None]) ** 2 @ cells])


def _rounded(x: np.ndarray) -> np.ndarray:
    mantissa, exponent = np.frexp(x)
    return np.ldexp(mantissa.round(12), exponent)


def _ranked_means(
    placement: Placement, draw: Draw, tables: Tables, rng: np.random.Generator
) -> np.ndarray:
    """The means of the reported and of the silent values that are not atoms.

    They are the rows' own, so that a heavy tail counts as it was seen, plus the sampling error.
    """
    layout = placement.layout
    weight, total = _sum_silent(
        placement.placed, placement.scores, placement.silent_ranked,
        layout.given_silent(tables)[layout.last], layout.drop(draw), layout.state["quantiles"],
    )  # fmt: skip
    mean, sd, n = layout.state["moments"]
    error = sd * rng.standard_normal(len(mean)) / np.sqrt(n + weight)
    return np.array([mean, np.where(weight > 0, total / (weight + 1e-300), mean)]) + error


@kernel
def _sum_silent(
    placed: np.ndarray, scores: np.ndarray, silent: np.ndarray, share: np.ndarray,
    drop: np.ndarray, quantiles: np.ndarray,
) -> np.ndarray:  # fmt: skip
    sums = np.zeros((2, len(drop)))
    for i in range(len(placed)):
        for p in range(len(drop)):
            if silent[placed[i, 0], p]:
                weight = share[p, placed[i, 1]]
                sums[0, p] += weight
                sums[1, p] += weight * quantile(quantiles[p], scores[i, p] - drop[p])
    return sums
