"""The likelihood of a sparse logistic regression and its gradient, as one operation.

Written with PyTensor's own operations it makes a dozen passes over the rows and calls ``exp`` one
number at a time. The quadratic term stands in for rows that `surrogate` has summarised.
"""

from typing import Any

import numpy as np
from pytensor.tensor import TensorVariable
from scipy.sparse import csr_array

from ...numerics import lanes
from ...numerics.jit import internal, kernel
from ...numerics.lanes import sparse_product
from ...numerics.vector import exp, log
from ..compiled.kernel_op import KernelOp


def regression_data(
    design: csr_array, y: np.ndarray, counts: np.ndarray, n_classes: int
) -> dict[str, np.ndarray]:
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
    design = design[order]
    data = {
        "usual": np.flatnonzero(usual).astype(np.int64),
        "tilt": np.zeros(0),
        "curvature": np.zeros((0, 0)),
        "y": y[order].astype(np.int64),
        "counts": counts[order].astype(float),
    }
    data |= _compressed("row", design)
    return data | (_compressed("feature", csr_array(design.T)) if n_classes > 2 else {})


def _compressed(name: str, matrix: csr_array) -> dict[str, np.ndarray]:
    """Unsigned indices spare numba its test for negative ones. Values are left out if all are 1."""
    return {
        f"{name}_starts": matrix.indptr.astype(np.uint64),
        f"{name}_entries": matrix.indices.astype(np.uint32),
        f"{name}_values": np.zeros(0) if (matrix.data == 1).all() else matrix.data.astype(float),
    }


@internal
def _two_classes(
    weights: np.ndarray, gradient: np.ndarray, y: np.ndarray, counts: np.ndarray,
    starts: np.ndarray, feature: np.ndarray, value: np.ndarray,
) -> float:  # fmt: skip
    n = len(y)
    odds, terms = np.empty(n), np.empty(n)
    for i in range(n):
        total = 0.0
        for at in range(starts[i], starts[i + 1]):
            total += (value[at] if len(value) else 1.0) * weights[feature[at]]
        odds[i] = total
    for i in range(n):
        terms[i] = exp(-abs(odds[i]))
    for i in range(n):
        sign = 1.0 if y[i] == 1 else -1.0
        margin, small = sign * odds[i], terms[i]
        terms[i] = counts[i] * (min(margin, 0.0) - log(1.0 + small))
        odds[i] = counts[i] * sign * (small if margin > 0 else 1.0) / (1.0 + small)
    total = 0.0
    for i in range(n):
        total += terms[i]
        residual = odds[i]
        for at in range(starts[i], starts[i + 1]):
            gradient[feature[at]] += (value[at] if len(value) else 1.0) * residual
    return total


@internal
def _residuals(
    scores: np.ndarray, n_classes: int, width: int, y: np.ndarray, counts: np.ndarray
) -> float:
    """Replace flat ``[row, width]`` scores by the log likelihood's slopes in them, and return it.

    The first class's score is zero, and so are those past the classes.
    """
    n, huge, total = len(y), False, 0.0
    # That first zero keeps the sums from underflowing, and overflow is rare.
    for at in range(n * width):
        huge |= scores[at] > 600
    for i in range(n):
        if huge:
            top = 0.0
            for at in range(i * width, i * width + n_classes):
                top = max(top, scores[at])
            for at in range(i * width, i * width + n_classes):
                scores[at] -= top
        total += counts[i] * scores[np.uint64(i * width + y[i])]
    for at in range(n * width):
        scores[at] = exp(scores[at])
    norms = np.empty(n)
    for i in range(n):
        sums = lanes.zeros()
        for at in range(i * width, (i + 1) * width, 4):
            sums = lanes.add(scores, at, 1.0, sums)
        norms[i] = lanes.sum_of(sums) - (width - n_classes)
    for i in range(n):
        factor = -counts[i] / norms[i]
        for at in range(i * width, (i + 1) * width, 4):
            lanes.put(scores, at, lanes.add(scores, at, factor, lanes.zeros()))
    for i in range(n):
        norms[i] = counts[i] * log(norms[i])
    for i in range(n):
        scores[np.uint64(i * width + y[i])] += counts[i]
        total -= norms[i]
    return total


@internal
def _many_classes(
    weights: np.ndarray, gradient: np.ndarray, y: np.ndarray, counts: np.ndarray,
    *design: np.ndarray,
) -> float:  # fmt: skip
    """The ``design`` is compressed by rows, and then by features."""
    n_features, n_odds = weights.shape
    width = n_odds + 4 - n_odds % 4  # the first class, the others, then padding
    padded = np.zeros(n_features * width)
    for j in range(n_features):
        for c in range(n_odds):
            padded[j * width + c + 1] = weights[j, c]
    scores = sparse_product(design[0], design[1], design[2], padded, width)
    total = _residuals(scores, n_odds + 1, width, y, counts)
    sums = sparse_product(design[3], design[4], design[5], scores, width)
    for j in range(n_features):
        for c in range(n_odds):
            gradient[j, c] = sums[j * width + c + 1]
    return total


@internal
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


@internal
def _shifted(weights: np.ndarray, usual: np.ndarray) -> np.ndarray:
    shifted = weights.copy()
    for j in usual:
        shifted[0] += weights[j]
    return shifted


@internal
def _finished(
    total: float, weights: np.ndarray, gradient: np.ndarray, *data: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take the gradient back through `_shifted`, and add the quadratic term."""
    for j in data[0]:
        gradient[j] += gradient[0]
    total += _quadratic(weights.ravel(), data[1], data[2], gradient.ravel())
    return np.asarray(total), gradient


@kernel
def _of_two_classes(weights: np.ndarray, *data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shifted, gradient = _shifted(weights, data[0]), np.zeros(weights.shape)
    total = _two_classes(shifted, gradient, *data[3:])
    return _finished(total, weights, gradient, *data)


@kernel
def _of_many_classes(weights: np.ndarray, *data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shifted, gradient = _shifted(weights, data[0]), np.zeros(weights.shape)
    total = _many_classes(shifted, gradient, *data[3:])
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
