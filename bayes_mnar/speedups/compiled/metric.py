"""The few directions in which a posterior is much narrower or wider than its coordinates' units.

Correlated predictors and classes that are told apart without error leave such directions, and the
narrowest sets the length of every step. As in nutpie, the draws and the gradients both have a say.
"""

from typing import NamedTuple, Self

import numpy as np

from ...numerics.jit import internal

_MOST_DIRECTIONS = 32
#: A direction counts if its spread is this many times the most that chance would give.
_BEYOND_CHANCE = 1.5
#: The share of the draws, and of the gradients, that is as good as independent.
_OF_DRAWS, _OF_GRADIENTS = 0.25, 1.0


class Stretch(NamedTuple):
    """A symmetric matrix that is the identity, but for a ``factor`` along each of some ``rows``."""

    rows: np.ndarray
    factor: np.ndarray

    @classmethod
    def learn(cls, points: np.ndarray, gradients: np.ndarray) -> Self:
        """The covariance that ``[draw, n]`` points and gradients agree on; both are centred."""
        rows = np.vstack([_outstanding(points, _OF_DRAWS), _outstanding(gradients, _OF_GRADIENTS)])
        basis = np.linalg.qr(rows.T).Q
        wide, narrow = (_covariance(x @ basis) for x in (points, gradients))
        root, inverse = _power(narrow, 0.5), _power(narrow, -0.5)
        factor, turn = np.linalg.eigh(inverse @ _power(root @ wide @ root, 0.5) @ inverse)
        return cls(turn.T @ basis.T, factor)

    def momenta(self, noise: np.ndarray) -> np.ndarray:
        """From ``[draw, n]`` standard normal draws to ones whose precision is this matrix."""
        return noise + (noise @ self.rows.T * (self.factor**-0.5 - 1)) @ self.rows


@internal
def stretched(by: Stretch, vector: np.ndarray) -> np.ndarray:
    if not len(by.factor):
        return vector
    return vector + (by.rows @ vector * (by.factor - 1)) @ by.rows


def _outstanding(values: np.ndarray, independent: float) -> np.ndarray:
    """The principal directions beyond the edge of Marchenko and Pastur's law."""
    m, n = values.shape
    variance, vectors = np.linalg.eigh(values.T @ values if n <= m else values @ values.T)
    edge = np.median(values.std(axis=0)) * (1 + np.sqrt(n / m / independent))
    kept = np.flatnonzero(variance > m * (_BEYOND_CHANCE * edge) ** 2)[-_MOST_DIRECTIONS:]
    return vectors[:, kept].T if n <= m else vectors[:, kept].T @ values


def _covariance(values: np.ndarray) -> np.ndarray:
    return values.T @ values / len(values) + 1e-6 * np.eye(values.shape[1])


def _power(matrix: np.ndarray, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(1e-12) ** power @ vectors.T
