"""Flexible classifiers, whose opinions are trusted as far as held-out rows bear them out.

Each training row is judged by a version of the classifier that never saw it. Those out-of-fold
opinions then decide two numbers: how sharply to follow an opinion, and a bias.
"""

from abc import abstractmethod

import numpy as np
import scipy
from scipy.special import log_softmax, softmax

from ..builders.specification import Arrays
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from ..numerics import scores
from .base import Baseline

_MOST_LOG_SHARPNESS = 30.0  # where the prior is long since zero, and scores are still finite
_NODES = 5


class Calibrated(Baseline):
    """A baseline that writes `train` and `opinions`.

    An opinion is what a row's reports add to the log of a class's share, up to a constant::

        score = log share + sharpness × opinion + bias × [the class is the commonest]

    The state has some values of ``sharpness`` and ``bias``, each pair with a ``weight``.
    """

    @abstractmethod
    def train(self, data: Dataset) -> tuple[Arrays, np.ndarray]:
        """Return the classifier, and its opinion of each cell with a row of that cell left out."""

    @abstractmethod
    def opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        """The classifier's ``[row, class]`` opinions of new rows."""

    def member_opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray | None:
        """The ``[row, class, member]`` opinions behind `replicates`."""
        return None

    def left_out(self, data: Dataset) -> str | None:
        if len(data.schema.columns) < 3 and not data.schema.numerics:
            return (
                "With under three predictors and no numbers, other models cover the interactions."
            )
        return None

    def learn(self, data: Dataset) -> tuple[Arrays, np.ndarray]:
        classifier, opinions = self.train(data)
        terms = _held_out_terms(opinions, data)
        state = {**classifier, "shares": class_shares(data), **_calibration(terms, data)}
        return state, out_of_fold(terms, data.y, state)

    def log_proba(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        terms = _terms(self.opinions(reports, schema, state), state["shares"])
        return _averaged(terms, state, None)

    def replicates(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray | None:
        opinions = self.member_opinions(reports, schema, state)
        return None if opinions is None else state["weight"] @ state["sharpness"] * opinions


def out_of_fold(terms: np.ndarray, y: np.ndarray, state: Arrays) -> np.ndarray:
    """The cells' log probabilities, with each row left out of the calibration too."""
    return _averaged(terms, state, y)


def _averaged(terms: np.ndarray, state: Arrays, y: np.ndarray | None) -> np.ndarray:
    def average(found: np.ndarray, rows: slice) -> np.ndarray:
        weights = np.log(state["weight"])
        if y is not None:
            weights = weights - scores.log_likelihood(found, y[rows])[:, None]
        return scores.log_average(scores.log_softmax(found) + weights)

    nodes = np.stack([np.ones(len(state["bias"])), state["sharpness"], state["bias"]])
    width = terms.shape[1] * nodes.shape[1]
    return np.concatenate(scores.map_scores(lambda s: terms[s] @ nodes, average, len(terms), width))


def _calibration(terms: np.ndarray, data: Dataset) -> dict[str, np.ndarray]:
    """Gauss-Hermite nodes around the mode, weighted by the exact density."""
    _, mode, covariance = _laplace(terms, data)
    x, mass = np.polynomial.hermite_e.hermegauss(_NODES)
    z = np.stack(np.meshgrid(x, x), axis=-1).reshape(-1, 2)
    points = mode + z @ np.linalg.cholesky(covariance).T
    sharpness, bias = np.exp(np.minimum(points[:, 0], _MOST_LOG_SHARPNESS)), points[:, 1]
    found = terms @ np.stack([np.ones(len(z)), sharpness, bias])
    log_mass = data.counts @ scores.log_likelihood(found, data.y)
    log_mass += np.log(np.outer(mass, mass).flat)
    weight = softmax(log_mass + np.sum(z**2 - points**2, axis=1) / 2)
    return {"sharpness": sharpness, "bias": bias, "weight": np.maximum(weight, 1e-300)}


def class_shares(data: Dataset) -> np.ndarray:
    return (data.class_counts + 1) / (data.n_rows + len(data.class_counts))


def calibrated_loss(held_out: np.ndarray, data: Dataset) -> float:
    """How badly some held-out opinions predict the rows at their best sharpness, in nats."""
    return _laplace(_held_out_terms(held_out, data), data)[0]


def _terms(opinions: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """``[row, class, 3]``: what 1, the sharpness and the bias multiply."""
    commonest = np.arange(len(shares)) == shares.argmax()
    return np.stack(np.broadcast_arrays(np.log(shares), opinions, commonest), axis=2)


def _held_out_terms(opinions: np.ndarray, data: Dataset) -> np.ndarray:
    """`_terms` of the cells, with each row also left out of the shares.

    The bias already learns the commonest class's share, so only the split of the rest changes.
    """
    shares, rows = class_shares(data), data.class_counts + 1.0
    terms, others = _terms(opinions, shares), np.arange(len(rows)) != shares.argmax()
    cells, y = np.flatnonzero(others[data.y]), data.y[others[data.y]]
    terms[cells, y, 0] += np.log1p(-1 / rows[y])
    terms[cells, :, 0] -= others * np.log1p(-1 / max(rows[others].sum(), 2))
    return terms


def _laplace(terms: np.ndarray, data: Dataset) -> tuple[float, np.ndarray, np.ndarray]:
    """The lowest negative log posterior of (log sharpness, bias), its place, and the covariance."""
    own = np.arange(len(terms)), data.y

    def expand(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        sharpness = np.exp(min(point[0], _MOST_LOG_SHARPNESS))
        log_p = log_softmax(terms @ [1, sharpness, point[1]], axis=1)
        p, slopes = np.exp(log_p)[..., None], terms[..., 1:] * [sharpness, 1]
        slopes -= np.sum(p * slopes, axis=1, keepdims=True)
        weighted = (data.counts[:, None, None] * p * slopes).reshape(-1, 2)
        loss = point @ point / 2 - data.counts @ log_p[own]
        information = np.eye(2) + weighted.T @ slopes.reshape(-1, 2)
        return loss, point - data.counts @ slopes[own], information

    best = scipy.optimize.minimize(
        lambda x: expand(x)[:2], [-1, 0], jac=True, hess=lambda x: expand(x)[2], method="dogleg"
    )
    return best.fun, best.x, np.linalg.inv(best.hess)
