"""Given the rows' cells, draw what each component answers."""

from math import lgamma

import numpy as np

from ...builders.parts.mixture.blocks import (
    BASE,
    CASE,
    CLASS,
    CLASS_OF,
    COMPONENT_OF,
    SITE,
    SITE_OF,
    SITE_TILT,
    SITE_VALUE,
    STATED,
    TILT,
    WEIGHT,
    n_answers,
)
from ...builders.parts.mixture.priors import CONCENTRATION_SD, LEAST_COUNT, pseudo_count
from ...numerics.jit import part
from ...numerics.vector import exp, log

_SMALLEST = 1e-250


@part
def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    return log_ratio >= 0 or -rng.standard_exponential() < log_ratio


@part
def gamma(shape: float, rng: np.random.Generator) -> float:
    """Never zero, and quick for the small shapes of a sparse Dirichlet."""
    if shape >= 1:
        return rng.standard_gamma(shape)
    return max(rng.standard_gamma(shape + 1) * exp(-rng.standard_exponential() / shape), _SMALLEST)


@part
def _tables(rows: float, weight: float, total: float, rng: np.random.Generator) -> float:
    """Count successes in `rows` trials, of which the i-th has the chance weight / (total + i).

    It skips ahead at the present chance, and thins, so that many rows cost little more than few.
    """
    found, i = 0.0, 0.0
    while i < rows:
        skipped = np.floor(rng.standard_exponential() / np.log1p(weight / (total + i - weight)))
        if i + skipped < rows and (not skipped or rng.random() * (total + i + skipped) < total + i):
            found += 1
        i += skipped + 1
    return found


@part
def _draw_base(
    base: np.ndarray, counts: np.ndarray, rate: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw each answer's base with the weights summed out, as Zhou and Carin (2015) do.

    Given the `rate` of `draw_weights`, the ``[answer, component]`` counts are negative binomial.
    """
    concentration = base[len(counts)]
    for a in range(len(counts)):
        weight, total = concentration * base[a], pseudo_count(concentration, base[a])
        tables, exposure = 0.0, 0.0
        for k in range(counts.shape[1]):
            tables += _tables(counts[a, k], weight, total, rng)
            exposure += log(rate[a, k])
        base[a] = gamma(1 + tables, rng) / (1 + concentration * exposure)


@part
def draw_weights(
    x: np.ndarray, at: np.ndarray, cells: np.ndarray, counts: np.ndarray, tilted: np.ndarray,
    live: np.ndarray, with_base: bool, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw the weights of the `live` components given ``[answer, cell]`` counts, and their base.

    `tilted` holds each cell's total of the weights times its tilts, or nothing without
    tilts. A gamma variable for each cell takes that normaliser out of the likelihood. A step
    `with_base` needs it either way.
    """
    size, n_components, n_classes = n_answers(at), at[CLASS] - at[CASE], at[TILT] - at[CLASS]
    shape, rate = np.zeros((size, n_components)), np.ones((size, n_components))
    concentration, total = x[at[BASE] + size], 0.0
    for a in range(size):
        total += pseudo_count(concentration, x[at[BASE] + a])
        for s in range(cells.shape[1]):
            shape[a, cells[COMPONENT_OF, s]] += counts[a, s]
    if len(tilted):
        length, n_sites = np.zeros(n_components), at[SITE_VALUE] - at[SITE]
        for s in range(cells.shape[1]):
            k, rows = cells[COMPONENT_OF, s], 0.0
            for a in range(size):
                rows += counts[a, s]
            if rows:
                length[k] = length[k] if length[k] else max(gamma(total, rng), 1e-30)
                time = gamma(rows, rng) / (length[k] * tilted[s])
                for a in range(size):
                    tilt = x[at[TILT] + a * n_classes + cells[CLASS_OF, s]]
                    tilt += x[at[SITE_TILT] + a * n_sites + cells[SITE_OF, s]]
                    rate[a, k] += time * exp(tilt)
    if with_base:
        _draw_base(x[at[BASE] : at[WEIGHT]], shape, rate, rng)
    for k in range(n_components):
        if live[k]:
            total = 0.0
            for a in range(size):
                prior = pseudo_count(concentration, x[at[BASE] + a])
                shape[a, k] = gamma(prior + shape[a, k], rng) / rate[a, k]
                total += shape[a, k]
            for a in range(size):
                x[at[WEIGHT] + a * n_components + k] = max(shape[a, k] / total, _SMALLEST)


@part
def draw_pseudo_counts(
    x: np.ndarray, at: np.ndarray, live: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw the Dirichlet's parameters given the `live` components, and the others from it."""
    size, n_components = n_answers(at), len(live)
    base, logs, n_live = x[at[BASE] : at[WEIGHT]], np.zeros(size), 0
    for k in range(n_components):
        if live[k]:
            n_live += 1
            for a in range(size):
                logs[a] += log(x[at[WEIGHT] + a * n_components + k])
    total = 0.0
    for a in range(size):
        total += pseudo_count(base[size], base[a])
    for a in range(size):
        old = pseudo_count(base[size], base[a])
        width = 2.5 / np.sqrt(1 + n_live * (0.5 + old * (1 - old / total)))
        step = width * rng.standard_normal()
        value = base[a] * exp(step)
        new = pseudo_count(base[size], value)
        change = lgamma(total + new - old) - lgamma(total) - lgamma(new) + lgamma(old)
        change = n_live * change + (new - old) * logs[a] + base[a] - value + step
        back = 2.5 / np.sqrt(1 + n_live * (0.5 + new * (1 - new / (total + new - old))))
        change += log(width / back) + ((step / width) ** 2 - (step / back) ** 2) / 2
        if accepts(change, rng):
            base[a], total = value, total + new - old

    step = 3 * rng.standard_normal() / np.sqrt(0.5 + n_live * (size - 1))
    now, value = log(base[size]), base[size] * exp(step)
    after = LEAST_COUNT * size + (total - LEAST_COUNT * size) * exp(step)
    change = n_live * (lgamma(after) - lgamma(total))
    for a in range(size):
        old, new = pseudo_count(base[size], base[a]), pseudo_count(value, base[a])
        change += n_live * (lgamma(old) - lgamma(new)) + (new - old) * logs[a]
    if accepts(change + (now**2 - (now + step) ** 2) / (2 * CONCENTRATION_SD**2), rng):
        base[size], now = value, now + step

    # Only the products matter, so their common factor follows the prior.
    step, total = 2 * rng.standard_normal() / np.sqrt(size), 0.0
    for a in range(size):
        total += base[a]
    change = size * step + total * (1 - exp(step))
    if accepts(change + (now**2 - (now - step) ** 2) / (2 * CONCENTRATION_SD**2), rng):
        for a in range(size + 1):
            base[a] *= exp(step if a < size else -step)

    for k in range(n_components):
        if not live[k]:
            total = 0.0
            for a in range(size):
                logs[a] = gamma(pseudo_count(base[size], base[a]), rng)
                total += logs[a]
            for a in range(size):
                x[at[WEIGHT] + a * n_components + k] = max(logs[a] / total, _SMALLEST)


@part
def draw_stated(
    x: np.ndarray, at: np.ndarray, counts: np.ndarray, rows: np.ndarray, hidden: np.ndarray,
    belief: np.ndarray, rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """Deal the silent rows to the answers, draw the rates with a `belief`, and count all rows."""
    size, n = counts.shape
    complete = counts.copy()
    for s in range(n):
        left, total = rows[s], 0.0
        for a in range(size):
            left, total = left - counts[a, s], total + hidden[a, s]
        for a in range(size):
            dealt = left
            if left and a < size - 1 and hidden[a, s] < total:
                dealt = rng.binomial(int(left), hidden[a, s] / total)
            complete[a, s] += dealt
            left, total = left - dealt, total - hidden[a, s]
    for a in range(size):
        if belief[a, 0] > 0:
            said, unsaid = belief[a, 0], belief[a, 1]
            for s in range(n):
                said, unsaid = said + counts[a, s], unsaid + complete[a, s] - counts[a, s]
            said = gamma(said, rng)
            x[at[STATED] + a] = said / (said + gamma(unsaid, rng))
    return complete


@part
def propose_concentration(
    x: np.ndarray, at: np.ndarray, cells: np.ndarray, counts: np.ndarray, live: np.ndarray,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Move the concentration with the weights summed out, as if the reports were all there is.

    Given the weights it can hardly move.
    """
    size, base = n_answers(at), x[at[BASE] : at[WEIGHT]]
    seen = np.zeros((size + 1, len(live)))
    for a in range(size):
        for s in range(cells.shape[1]):
            seen[a, cells[COMPONENT_OF, s]] += counts[a, s]
            seen[size, cells[COMPONENT_OF, s]] += counts[a, s]
    for _ in range(2):
        step, old = 1.5 * rng.standard_normal() * exp(-rng.random()), base[size]
        change = -step * (log(old) + step / 2) / CONCENTRATION_SD**2
        for sign in range(-1, 2, 2):
            base[size], total = old * exp(step) if sign > 0 else old, 0.0
            for a in range(size + 1):
                prior = pseudo_count(base[size], base[a]) if a < size else total
                total += prior
                signed, none = sign if a < size else -sign, lgamma(prior)
                for k in range(len(live)):
                    if seen[a, k]:
                        change += signed * (lgamma(prior + seen[a, k]) - none)
        if not accepts(change, rng):
            base[size] = old
