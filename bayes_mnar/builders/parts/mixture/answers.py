"""How the mixture sees a column: as one of a few answers, and a number also by its rank.

A number's answers are its atoms, such as the zeros of a dose, and last "any other value". Those
other values enter by their normal scores, so the shape of a column is evidence of nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri

from ....data.reports import Reports
from ....data.schema import Schema
from ....data.values import spell
from ....io.dataset import Dataset
from ...specification import Arrays

#: The normal scores at which a number's quantiles are kept.
GRID = np.linspace(-4, 4, 161)
_FEW_VALUES = 6
#: The shares of the reports that make an atom of a value at an end of the range, and inside it.
_AT_AN_END, _INSIDE = 0.2, 0.4
#: Keeps the precision finite when two columns rank the rows alike.
_LEAST_BLUR = 1e-4


class Answers(NamedTuple):
    """Some rows, as the mixture sees them."""

    #: ``[row, answer]`` ones.
    given: csr_array
    #: ``[row, ranked number]`` normal scores; NaN for silence and for atoms.
    scores: np.ndarray
    #: The variance of the scores that a tied value stands for; 0 where there is no score.
    blur: np.ndarray


def all_rows(data: Dataset) -> tuple[Reports, np.ndarray, np.ndarray]:
    """The reports, classes and counts of the cells, and then of the lines whose class is -1."""
    reports = Reports.joined([data.reports, data.unlabelled.reports])
    y = np.append(data.y, np.full(len(data.unlabelled), -1))
    return reports, y, np.append(data.counts, data.unlabelled.counts)


def learn_answers(schema: Schema, reports: Reports, counts: np.ndarray) -> dict[str, np.ndarray]:
    """The answers of every column.

    Returns
    -------
    dict
        Each column's first answer, and then their number, in ``starts``. For each answer its
        ``atom``, or NaN, and its ``position`` as a normal score, which is 0 without an order. For
        each number with other values than atoms, its column in ``ranked``, their ``quantiles`` at
        `GRID`, their ``width`` on the scale of the positions, and their mean, sd and count in
        ``moments``.
    """
    totals = np.split(counts @ reports.levels, schema.level_starts[1:])
    atoms = [np.full(size, np.nan) for size in schema.level_sizes]
    positions = [
        column.ordered * _bands(total + 0.5)[0]
        for column, total in zip(schema.discrete, totals, strict=False)
    ]
    ranked, quantiles, widths, moments = [], [], [], []
    for j, numbers in enumerate(reports.numbers.T, len(schema.discrete)):
        said = ~np.isnan(numbers)
        values, which = np.unique(numbers[said], return_inverse=True)
        if not said.any():
            atoms.append(np.array([np.nan]))
            positions.append(np.zeros(1))
            continue
        rows = np.bincount(which, counts[said])
        atom, score = _atoms(rows), _bands(rows)[0]
        atoms.append(values[atom])
        positions.append(score[atom])
        if not atom.all():
            values, score, rows = values[~atom], score[~atom], rows[~atom]
            middle = np.average(score, weights=rows)
            atoms[-1] = np.append(atoms[-1], np.nan)
            positions[-1] = np.append(positions[-1], middle)
            ranked.append(j)
            quantiles.append(np.quantile(values, ndtr(GRID), weights=rows, method="inverted_cdf"))
            widths.append(np.average((score - middle) ** 2, weights=rows) ** 0.5)
            mean = np.average(values, weights=rows)
            moments.append(
                [mean, np.average((values - mean) ** 2, weights=rows) ** 0.5, rows.sum()]
            )
    return {
        "starts": np.cumsum([0, *map(len, positions)]),
        "atom": np.concatenate([[], *atoms]),
        "position": np.concatenate([[], *positions]),
        "ranked": np.array(ranked, dtype=np.int64),
        "quantiles": np.reshape(quantiles, (-1, len(GRID))),
        "moments": np.reshape(moments, (-1, 3)).T,
        "width": np.array(widths, dtype=float),
    }


def answers(reports: Reports, schema: Schema, state: Arrays) -> Answers:
    """Encode some rows. In a column of atoms alone, a new value counts as the nearest."""
    starts, ranked = state["starts"], state["ranked"].tolist()
    scores = np.full((len(reports), len(ranked)), np.nan)
    blur = np.zeros_like(scores)
    entries = [reports.levels.nonzero()]
    for j, numbers in enumerate(reports.numbers.T, len(schema.discrete)):
        rows = np.flatnonzero(~np.isnan(numbers))
        atoms = state["atom"][starts[j] : starts[j + 1]]
        code = np.nan_to_num(np.abs(numbers[rows, None] - atoms), nan=np.inf).argmin(axis=1)
        if j in ranked:
            other, p = numbers[rows] != atoms[code], ranked.index(j)
            code[other] = len(atoms) - 1
            at = rows[other]
            scores[at, p], blur[at, p] = _normal_scores(numbers[at], state["quantiles"][p])
        entries.append((rows, starts[j] + code))
    row, answer = np.concatenate(entries, axis=1)
    given = csr_array((np.ones(len(row)), (row, answer)), shape=(len(reports), starts[-1]))
    return Answers(given, scores, blur)


def answer_labels(schema: Schema, state: Arrays) -> list[str]:
    """A label for each answer, such as ``cough=yes``, ``dose=0`` and ``dose=other``."""
    labels = list(schema.level_labels)
    for j, column in enumerate(schema.numerics, len(schema.discrete)):
        atoms = state["atom"][state["starts"][j] : state["starts"][j + 1]]
        labels += [f"{column.name}={'other' if np.isnan(x) else spell(x)}" for x in atoms]
    return labels


def _atoms(rows: np.ndarray) -> np.ndarray:
    """Which of the ascending values, each reported by some `rows`, are answers of their own."""
    limit = np.full(len(rows), _INSIDE)
    limit[[0, -1]] = _AT_AN_END
    atom = rows >= np.maximum(limit * rows.sum(), 3)
    few = len(rows) <= _FEW_VALUES and rows.sum() >= 3 * len(rows)
    return atom | few | ((~atom).sum() < 3)


def _bands(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = np.clip(ndtri(np.append(0, rows.cumsum()) / rows.cumsum()[-1]), -8, 8)
    return _between(edges[:-1], edges[1:])


def _normal_scores(values: np.ndarray, quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A value stands for the band of scores at which it is the quantile."""
    values = np.clip(values, quantiles[0], quantiles[-1])
    high = np.interp(values, quantiles, GRID)
    low = -np.interp(-values, -quantiles[::-1], GRID)
    mean, variance = _between(low - 1e-3, high + 1e-3)
    return mean, np.maximum(variance, _LEAST_BLUR)


def _between(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a standard normal between two bounds."""
    mass = (ndtr(high) - ndtr(low)) * np.sqrt(2 * np.pi)
    left, right = np.exp(-(low**2) / 2) / mass, np.exp(-(high**2) / 2) / mass
    return left - right, 1 + low * left - high * right - (left - right) ** 2
