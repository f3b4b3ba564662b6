"""The mode and the curvature of a multinomial ridge regression on a sparse design."""

import numpy as np
import scipy
from scipy.sparse import csr_array

from .parallel import single_blas_thread
from .scores import log_softmax


def ridge_mode(
    design: csr_array, y: np.ndarray, counts: np.ndarray, n_classes: int, ridge: float = 1.0
) -> np.ndarray:
    """``[feature, class]`` weights, to within a fraction of their standard errors.

    The first feature is a constant. Each other weight has a normal prior of precision ``ridge``,
    on the log odds if there are two classes. The first class's weights are zero.
    """
    shares = (np.bincount(y, counts, n_classes) + 0.5) / (counts.sum() + n_classes / 2)
    mean = np.append(0, (counts @ design)[1:] / counts.sum())[:, None]
    penalty = np.append(1e-6, np.full(len(mean) - 1, ridge * (2 if n_classes == 2 else 1)))[:, None]
    # The optimiser moves centred features, in units of their standard errors.
    squares = (counts @ design.power(2))[:, None] - counts.sum() * mean**2
    unit = 1 / np.sqrt(np.maximum(squares, 0) * shares * (1 - shares) + penalty)
    own, transposed = (np.arange(len(y)), y), design.T

    def weights_of(point: np.ndarray) -> np.ndarray:
        weights = point.reshape(unit.shape) * unit
        weights[0] += np.log(shares) - mean[:, 0] @ weights
        return weights

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_of(point)
        log_p = _log_proba(design, weights)
        residual = np.exp(log_p) * counts[:, None]
        residual[own] -= counts
        slope = transposed @ residual + penalty * weights
        value = np.sum(penalty * weights**2) / 2 - counts @ log_p[own]
        return value, ((slope - mean * slope[0]) * unit).ravel()

    with single_blas_thread():
        options = {"gtol": 0.01, "ftol": 0, "maxiter": 200}
        found = scipy.optimize.minimize(
            loss, np.zeros(unit.size), jac=True, method="L-BFGS-B", options=options
        )
    weights = weights_of(found.x)
    return weights - weights[:, :1]


def curvature(design: csr_array, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The likelihood's information about the log odds: ``[feature, class − 1]`` twice."""
    p = np.exp(_log_proba(design, weights))[:, 1:]
    found = np.empty(2 * (design.shape[1], p.shape[1]))
    x = design.toarray() if design.nnz > 0.1 * np.prod(design.shape) else design
    for c, d in zip(*np.triu_indices(p.shape[1]), strict=True):
        block = x.T @ (x * (counts * p[:, c] * ((c == d) - p[:, d]))[:, None])
        found[:, c, :, d] = found[:, d, :, c] = block if x is not design else block.toarray()
    return found


def _log_proba(design: csr_array, weights: np.ndarray) -> np.ndarray:
    # As one row of scores whose draws are the rows, which the kernel vectorises.
    return log_softmax(np.ascontiguousarray((design @ weights).T)[None])[0].T
