"""Scores that are a design times weights, for all draws at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..builders.parts.graphs import double_precision, interpreted
from ..builders.specification import Arrays
from ..deferred import pt, pytensor
from ..numerics.jit import kernel

#: From about this share of entries, BLAS beats the sparse product.
_DENSE = 0.3
_BLOCK = 1024  # draws whose weights stay in the processor's cache


def linear_scores(design: csr_array, weights: np.ndarray, are_odds: bool = False) -> np.ndarray:
    """Multiply a design by ``[feature, class, draw]`` weights.

    If they `are_odds`, those of the first class are zero, and take no time.
    """
    (n_rows, n_features), first = design.shape, are_odds * weights.shape[2]
    flat = np.ascontiguousarray(weights, float).reshape(n_features, -1)
    scores = np.empty((n_rows, flat.shape[1]))
    scores[:, :first] = 0.0
    if n_rows > 8 and design.nnz > _DENSE * n_rows * n_features:
        np.matmul(design.toarray(), flat[:, first:], out=scores[:, first:])
    else:
        starts, features = design.indptr.astype(np.int64), design.indices.astype(np.int64)
        _sparse_scores(starts, features, design.data.astype(float), flat, first, scores)
    return scores.reshape(n_rows, *weights.shape[1:])


@kernel
def _sparse_scores(
    starts: np.ndarray, features: np.ndarray, values: np.ndarray, weights: np.ndarray, first: int,
    scores: np.ndarray,
) -> None:  # fmt: skip
    """Four entries at a time, which takes half as long as SciPy's one."""
    for left in range(first, scores.shape[1], _BLOCK):
        part = slice(left, left + _BLOCK)
        for i in range(len(scores)):
            row, last = scores[i, part], starts[i + 1] - 1
            for s in range(len(row)):
                row[s] = 0.0
            for at in range(starts[i], last + 1, 4):
                j, k, m = min(at + 1, last), min(at + 2, last), min(at + 3, last)
                a, b = weights[features[at], part], weights[features[j], part]
                c, d = weights[features[k], part], weights[features[m], part]
                p, q, r = values[at], values[j] * (j > at), values[k] * (k > j)
                t = values[m] * (m > k)
                for s in range(len(row)):
                    row[s] += p * a[s] + q * b[s] + r * c[s] + t * d[s]


def weight_draws(weights: Callable[[Any], Any], draws: Arrays) -> np.ndarray:
    """Evaluate a builder's ``[class, feature]`` `weights` as ``[feature, class, draw]``."""
    with double_precision():
        one = {name: pt.tensor(shape=x.shape[1:]) for name, x in draws.items()}
        many = {one[name]: pt.tensor(shape=x.shape) for name, x in draws.items()}
        graph = pytensor.graph.vectorize_graph(weights(one), many)
        evaluate = pytensor.function(
            [*many.values()], graph, interpreted(), on_unused_input="ignore"
        )
    return np.ascontiguousarray(evaluate(*draws.values()).T)
