"""The likelihood of a sparse logistic regression and its gradient, as one operation.

Written with PyTensor's own operations it makes a dozen passes over the rows and calls ``exp`` one
number at a time. The quadratic term stands in for rows that `surrogate` has summarised.
"""

from typing import Any

import numpy as np
from pytensor.tensor import TensorVariable
from scipy.sparse import csr_array

from ...numerics.jit import kernel
from ...numerics.vector import add_four, exp, log
from ..compiled.kernel_op import KernelOp


def regression_data(design: csr_array, y: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """The inputs of `softmax_likelihood` after the weights, with an empty quadratic term.

    A constant first feature takes over each feature that is 1 in most rows, such as a symptom that
    nearly all deny, which then costs time only where it is not.
    """
    ones = np.bincount(design.indices[design.data == 1], minlength=design.shape[1])
    usual = (2 * ones > len(y)) & (ones[0] == len(y))
    usual[0] = False
    design = design - csr_array(np.ones((len(y), 1))) @ csr_array(usual[None] * 1.0)
    # Among rows of one length, the processor foresees where each ends.
    order = np.argsort(np.diff(design.indptr), kind="stable")
    design, y, counts = design[order], y[order], counts[order]
    return {
        # Unsigned indices spare numba its test for negative ones.
        "row_start": design.indptr.astype(np.uint64),
        "feature": design.indices.astype(np.uint32),
        "value": design.data.astype(float),
        "y": y.astype(np.int64),
        "counts": counts.astype(float),
        "usual": np.flatnonzero(usual).astype(np.int64),
        "tilt": np.zeros(0),
        "curvature": np.zeros((0, 0)),
    }


@kernel
def _two_classes(
    weights: np.ndarray,
    row_start: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    gradient: np.ndarray,
) -> float:
    n = len(y)
    odds, terms = np.empty(n), np.empty(n)
    for i in range(n):
        total = 0.0
        for at in range(row_start[i], row_start[i + 1]):
            total += value[at] * weights[feature[at]]
        odds[i] = total
    for i in range(n):
        sign = 1.0 if y[i] == 1 else -1.0
        margin = sign * odds[i]
        small = exp(-abs(margin))
        terms[i] = counts[i] * (min(margin, 0.0) - log(1.0 + small))
        odds[i] = counts[i] * sign * (small if margin > 0 else 1.0) / (1.0 + small)
    total = 0.0
    for i in range(n):
        total += terms[i]
        residual = odds[i]
        for at in range(row_start[i], row_start[i + 1]):
            gradient[feature[at]] += value[at] * residual
    return total


@kernel
def _many_classes(
    weights: np.ndarray,
    row_start: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    gradient: np.ndarray,
) -> float:
    n, (n_features, n_odds) = len(y), weights.shape
    width = n_odds + 4 - n_odds % 4  # the first class, the others, then padding
    padded, sums = np.zeros(n_features * width), np.zeros(n_features * width)
    for j in range(n_features):
        for c in range(n_odds):
            padded[j * width + c + 1] = weights[j, c]

    scores, norms, total = np.zeros(n * width), np.empty(n), 0.0
    for i in range(n):
        for at in range(row_start[i], row_start[i + 1]):
            start, factor = np.int64(feature[at]) * width, value[at]
            for c in range(0, width, 4):
                add_four(scores, i * width + c, padded, start + c, factor)
    # The first class's zero keeps the sums from underflowing, and overflow is rare.
    huge = False
    for at in range(n * width):
        huge |= scores[at] > 600
    for i in range(n):
        if huge:
            top = scores[i * width : (i + 1) * width].max()
            for c in range(width):
                scores[i * width + c] -= top
        total += counts[i] * scores[np.uint64(i * width + y[i])]
    for at in range(n * width):
        scores[at] = exp(scores[at])
    for i in range(n):
        norm = 0.0
        for c in range(n_odds + 1):
            norm += scores[np.uint64(i * width + c)]
        scores[np.uint64(i * width + y[i])] -= norm
        norms[i] = norm
    for i in range(n):
        residual = -counts[i] / norms[i]
        for at in range(row_start[i], row_start[i + 1]):
            start, factor = np.int64(feature[at]) * width, residual * value[at]
            for c in range(0, width, 4):
                add_four(sums, start + c, scores, i * width + c, factor)
    for i in range(n):
        norms[i] = counts[i] * log(norms[i])
    total -= norms.sum()

    for j in range(n_features):
        for c in range(n_odds):
            gradient[j, c] = sums[j * width + c + 1]
    return total


@kernel
def _quadratic(
    weights: np.ndarray, tilt: np.ndarray, curvature: np.ndarray, gradient: np.ndarray
) -> float:
    """Add the gradient of tilt·w − w·curvature·w / 2, and return its value."""
    n = len(tilt)
    pull = np.zeros(n)
    for i in range(n):
        weight = weights[i]
        for j in range(n):
            pull[j] += curvature[i, j] * weight
    total = 0.0
    for i in range(n):
        total += weights[i] * (tilt[i] - 0.5 * pull[i])
        gradient[i] += tilt[i] - pull[i]
    return total


@kernel
def _shifted(weights: np.ndarray, usual: np.ndarray) -> np.ndarray:
    shifted = weights.copy()
    for j in usual:
        shifted[0] += weights[j]
    return shifted


@kernel
def _finished(
    total: float, weights: np.ndarray, gradient: np.ndarray, *data: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take the gradient back through `_shifted`, and add the quadratic term."""
    for j in data[5]:
        gradient[j] += gradient[0]
    total += _quadratic(weights.ravel(), data[6], data[7], gradient.ravel())
    return np.asarray(total), gradient


@kernel
def _of_two_classes(weights: np.ndarray, *data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shifted, gradient = _shifted(weights, data[5]), np.zeros(weights.shape)
    total = _two_classes(shifted, data[0], data[1], data[2], data[3], data[4], gradient)
    return _finished(total, weights, gradient, *data)


@kernel
def _of_many_classes(weights: np.ndarray, *data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shifted, gradient = _shifted(weights, data[5]), np.zeros(weights.shape)
    total = _many_classes(shifted, data[0], data[1], data[2], data[3], data[4], gradient)
    return _finished(total, weights, gradient, *data)


class _TwoClasses(KernelOp):
    function = _of_two_classes
    ranks = (0, 1)
    n_parameters = 1

    def gradients(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        return [cotangents[0] * outputs[1]]


class _ManyClasses(_TwoClasses):
    function = _of_many_classes
    ranks = (0, 2)


def softmax_likelihood(log_odds: TensorVariable, *data: TensorVariable) -> TensorVariable:
    """The log likelihood of the cells in ``data``, which follows `regression_data`.

    The log odds are against the first class: ``[feature]`` or ``[feature, class − 1]``.
    """
    return (_TwoClasses() if log_odds.ndim == 1 else _ManyClasses())(log_odds, *data)[0]
