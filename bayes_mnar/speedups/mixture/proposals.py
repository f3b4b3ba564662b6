"""Proposals for one column's effects. Each changes the draw, and returns the log ratio of priors.

Silence by value and silence by case can stand in for each other, so a move of one is sheared: the
other makes up for it as far as its prior allows.
"""

from typing import NamedTuple

import numpy as np

from ...builders.parts.mixture.blocks import (
    CASE,
    CLASS,
    CLASS_OF,
    COMPONENT_OF,
    MEAN,
    POSITION,
    RATE,
    SCALE,
    SHIFT,
    SITE,
    SITE_VALUE,
    TILT,
    VALUE,
)
from ...builders.parts.mixture.priors import LARGEST, RATE_SD, SPREAD
from ...numerics.jit import part
from ...numerics.vector import exp, log
from .answers_step import accepts
from .likelihood import NORMALISER, absorb, add_absorbed


class Column(NamedTuple):
    """What the moves of one column need, besides the draw."""

    at: np.ndarray
    cells: np.ndarray
    #: ``[answer, cell]``, then a line for silence.
    counts: np.ndarray
    rows: np.ndarray
    #: Of each cell, about its log odds of silence.
    information: np.ndarray
    #: Parallel to the draw: an effect's prior standard deviation over its scale; 0 if fixed.
    unit: np.ndarray
    work: np.ndarray
    #: The present fit and a proposed one.
    fits: np.ndarray
    absorbed: np.ndarray


@part
def scale(x: np.ndarray, at: np.ndarray, term: int) -> float:
    return LARGEST[term] / (1 + exp(-x[at[SCALE] + term]))


@part
def is_free(unit: np.ndarray, at: np.ndarray, term: int) -> bool:
    return unit[at[SCALE] + term] > 0


@part
def rescale(x: np.ndarray, at: np.ndarray, unit: np.ndarray, term: int, step: float) -> None:
    """Move a scale's logit, and its effects with it."""
    before = scale(x, at, term)
    x[at[SCALE] + term] += step
    factor = scale(x, at, term) / before
    for i in range(at[term], at[term + 1]):
        x[i] *= factor if unit[i] else 1.0


@part
def propose_scale(
    x: np.ndarray, column: Column, term: int, centre: float, rng: np.random.Generator
) -> float:
    step = 2.5 * SPREAD * rng.standard_normal() * exp(-2 * rng.random())
    prior = -step * (x[column.at[SCALE] + term] - centre + step / 2) / SPREAD**2
    rescale(x, column.at, column.unit, term, step)
    return prior


@part
def nudged(value: float, sd: float, known: float, rng: np.random.Generator) -> float:
    """A proposal that keeps the prior Normal(0, `sd`), given a likelihood of precision `known`.

    It is a random walk where the data are strong, and a new draw where they are weak.
    """
    share = min(1.0, 4 / (1 + known * sd**2))
    return np.sqrt(1 - share) * value + np.sqrt(share) * sd * rng.standard_normal()


@part
def propose_afresh(
    x: np.ndarray, column: Column, term: int, centre: float, rng: np.random.Generator
) -> float:
    """Draw a scale and its effects from their prior, which is often all that is known of them."""
    at, unit = column.at, column.unit
    x[at[SCALE] + term] = centre + SPREAD * rng.standard_normal()
    sd = scale(x, at, term)
    for i in range(at[term], at[term + 1]):
        if unit[i]:
            x[i] = sd * unit[i] * rng.standard_normal()
    return 0.0


@part
def propose_value(x: np.ndarray, column: Column, answer: int, rng: np.random.Generator) -> float:
    """Move an answer's effect, or after the last the slope, by about as much as the data allow."""
    at, cells, counts, rows, information, unit, work, fits, absorbed = column
    size, where, direction = len(counts) - 1, at[VALUE] + answer, work[4, 3]
    for s in range(len(rows)):
        if answer < size:
            direction[s] = work[0, answer, s]
        else:
            mean = x[at[MEAN] + cells[COMPONENT_OF, s]] + x[at[SHIFT] + cells[CLASS_OF, s]]
            direction[s] = work[0, size - 1, s] * mean * x[at[POSITION] + size]
            for a in range(size):
                direction[s] += work[0, a, s] * x[at[POSITION] + a]
        direction[s] /= fits[0, NORMALISER, s]
    sd, case_sd, class_sd = (
        unit[where] * scale(x, at, VALUE),
        scale(x, at, CASE),
        scale(x, at, CLASS),
    )
    known = absorb(direction, cells, information, case_sd, class_sd, absorbed, at[CLASS] - at[CASE])
    x[where] = nudged(x[where], sd, known, rng)
    return 0.0


@part
def propose_class(x: np.ndarray, column: Column, rng: np.random.Generator) -> float:
    """Move one class's effect, against the rate and its components."""
    at, cells, _, rows, information, _, work, _, absorbed = column
    chosen, direction = int(rng.random() * (at[TILT] - at[CLASS])), work[4, 3]
    for s in range(len(rows)):
        direction[s] = -1.0 * (cells[CLASS_OF, s] == chosen)
    case_sd, class_sd, n = scale(x, at, CASE), scale(x, at, CLASS), at[CLASS] - at[CASE]
    known = absorb(direction, cells, information, case_sd, 0.0, absorbed, n)
    step = 2.4 * rng.standard_normal() / np.sqrt(known + 1 / class_sd**2)
    absorbed[0, n + chosen] = 1.0
    for i in range(absorbed.shape[1]):
        absorbed[0, i] *= step
    return add_absorbed(x, at, absorbed[0], case_sd, class_sd, RATE_SD)


@part
def propose_rate(
    x: np.ndarray, column: Column, against_sites: bool, rng: np.random.Generator
) -> float:
    at, known = column.at, 1 / RATE_SD**2
    for s in range(len(column.rows)):
        known += column.information[s]
    sd, n = scale(x, at, SITE), against_sites * (at[SITE_VALUE] - at[SITE] - 1)
    step = 2.4 * rng.standard_normal() * (sd / np.sqrt(n) if n else 1 / np.sqrt(known))
    prior = -step * (x[at[RATE]] + step / 2) / RATE_SD**2
    x[at[RATE]] += step
    for i in range(at[SITE], at[SITE] + n):
        prior += step * (x[i] - step / 2) / sd**2
        x[i] -= step
    return prior


@part
def centre_scale(
    x: np.ndarray, at: np.ndarray, unit: np.ndarray, term: int, centre: float, live: np.ndarray,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Move a scale given its effects, and the rate against their mean."""
    n, total, squares, where = 0, 0.0, 0.0, at[SCALE] + term
    for i in range(at[term], at[term + 1]):
        if unit[i] and (term != CASE or live[i - at[term]]):
            n, total, squares = n + 1, total + x[i], squares + (x[i] / unit[i]) ** 2
    sd, shift = scale(x, at, term), 0.0
    if term in (CASE, CLASS):
        precision = n / sd**2 + 1 / RATE_SD**2
        shift = (total / sd**2 - x[at[RATE]] / RATE_SD**2) / precision
        shift += rng.standard_normal() / np.sqrt(precision)
        x[at[RATE]] += shift
        squares += shift * (n * shift - 2 * total)
    for _ in range(2):
        step = 2.4 * rng.standard_normal() / np.sqrt(n + 1 / SPREAD**2)
        change = -step * (x[where] - centre + step / 2) / SPREAD**2
        new = LARGEST[term] / (1 + exp(-x[where] - step))
        if accepts(change + n * log(sd / new) + squares * (1 / sd**2 - 1 / new**2) / 2, rng):
            x[where], sd = x[where] + step, new
    for i in range(at[term], at[term + 1]):
        idle = term == CASE and not live[i - at[term]]
        x[i] = sd * rng.standard_normal() if idle else x[i] - shift
