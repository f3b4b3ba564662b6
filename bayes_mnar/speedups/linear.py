"""Scores that are a design times weights, for all draws at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..builders.parts.graphs import double_precision, interpreted
from ..builders.specification import Arrays
from ..deferred import pt, pytensor


def linear_scores(design: csr_array, weights: np.ndarray) -> np.ndarray:
    """Multiply a design by ``[feature, class, draw]`` weights."""
    n_rows, n_features = design.shape
    # From about this density BLAS beats the sparse product.
    dense = n_rows > 8 and design.nnz > 0.08 * n_rows * n_features
    scores = (design.toarray() if dense else design) @ weights.reshape(n_features, -1)
    return scores.reshape(n_rows, *weights.shape[1:])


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
