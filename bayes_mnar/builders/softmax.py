"""The likelihood of a sparse logistic regression and its gradient, as one operation.

Written with PyTensor's own operations it makes a dozen passes over the rows and calls ``exp`` one
number at a time. The quadratic term stands in for rows that `surrogate` has summarised.
"""

from pathlib import Path
from typing import Any
from zlib import crc32

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import basic as numba_backend
from pytensor.tensor import TensorVariable
from scipy.sparse import csr_array

from ..numerics.vector import exp, log

# Without "reassoc": sums that keep their order keep a seed's draws the same in every compilation.
_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})


def regression_data(design: csr_array, y: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """The inputs of `softmax_likelihood` after the weights, with an empty quadratic term."""
    return {
        # Unsigned indices spare numba its test for negative ones.
        "row_start": design.indptr.astype(np.uint64),
        "feature": design.indices.astype(np.uint32),
        "value": design.data.astype(float),
        "y": y.astype(np.int64),
        "counts": counts.astype(float),
        "tilt": np.zeros(0),
        "curvature": np.zeros((0, 0)),
    }


@_kernel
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


@numba.njit(cache=True, forceinline=True, fastmath={"contract"})
def _add_four(target: np.ndarray, to: int, source: np.ndarray, at: int, factor: float) -> None:
    """Four multiply-adds with the loads first, which LLVM turns into one vector instruction."""
    i, j = np.uint64(to), np.uint64(at)
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    a = target[i] + factor * source[j]
    b = target[i + one] + factor * source[j + one]
    c = target[i + two] + factor * source[j + two]
    d = target[i + three] + factor * source[j + three]
    target[i], target[i + one], target[i + two], target[i + three] = a, b, c, d


@_kernel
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

    scores, total = np.zeros(n * width), 0.0
    for i in range(n):
        row = i * width
        for at in range(row_start[i], row_start[i + 1]):
            for c in range(0, width, 4):
                _add_four(scores, row + c, padded, feature[at] * width + c, value[at])
        top = 0.0
        for c in range(n_odds):
            top = max(top, scores[np.uint64(row + c + 1)])
        for c in range(n_odds + 1):
            scores[np.uint64(row + c)] -= top
        total += counts[i] * scores[row + y[i]]
    for at in range(n * width):
        scores[at] = exp(scores[at])
    for i in range(n):
        row, norm = i * width, 0.0
        for c in range(n_odds + 1):
            norm += scores[np.uint64(row + c)]
        total -= counts[i] * log(norm)
        scores[row + y[i]] -= norm
        factor = -counts[i] / norm
        for at in range(row_start[i], row_start[i + 1]):
            for c in range(0, width, 4):
                _add_four(sums, feature[at] * width + c, scores, row + c, factor * value[at])

    for j in range(n_features):
        for c in range(n_odds):
            gradient[j, c] = sums[j * width + c + 1]
    return total


@_kernel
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


def _likelihood(rows: Any) -> Any:
    def likelihood(weights: np.ndarray, *data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = np.ascontiguousarray(weights)
        gradient = np.zeros(weights.shape)
        total = rows(weights, data[0], data[1], data[2], data[3], data[4], gradient)
        total += _quadratic(weights.ravel(), data[5], data[6], gradient.ravel())
        return np.asarray(total), gradient

    return likelihood


_BY_RANK = {1: _likelihood(_two_classes), 2: _likelihood(_many_classes)}


class SoftmaxLikelihood(Op):
    """From log odds against the first class, ``[feature]`` or ``[feature, class − 1]``."""

    __props__ = ()

    def make_node(self, weights: TensorVariable, *data: TensorVariable) -> Apply:
        return Apply(self, [weights, *data], [pt.dscalar(), weights.type()])

    def perform(self, node: Apply, inputs: list[np.ndarray], outputs: list[list[Any]]) -> None:
        outputs[0][0], outputs[1][0] = _BY_RANK[inputs[0].ndim](*inputs)

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return [(), shapes[0]]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i == 0, False] for i in range(len(node.inputs))]

    def pullback(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        return [cotangents[0] * outputs[1], *(disconnected_type() for _ in inputs[1:])]


@numba_backend.register_funcify_default_op_cache_key(SoftmaxLikelihood)
def _compile(op: SoftmaxLikelihood, node: Apply, **kwargs: Any) -> tuple[Any, int]:
    version = crc32(Path(__file__).read_bytes())
    return numba_backend.numba_njit(_BY_RANK[node.inputs[0].ndim]), version


def softmax_likelihood(log_odds: TensorVariable, *data: TensorVariable) -> TensorVariable:
    """The log likelihood of the cells in ``data``, which follows `regression_data`."""
    return SoftmaxLikelihood()(log_odds, *data)[0]
