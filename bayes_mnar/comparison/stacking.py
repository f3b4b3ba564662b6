"""Stacking of predictive distributions (Yao et al., 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import logsumexp

from ..data.reports import representatives
from ..inference.held_out import HeldOut
from ..numerics.dealing import deal
from .pointwise import SMALL_DIFFERENCE, Pointwise, joint_units, side_by_side

_FOLDS = 10
_FLOOR = 1e-12


def stacking_weights(
    elpd: np.ndarray, counts: np.ndarray, evenness: float = SMALL_DIFFERENCE, par: float = -np.inf
) -> np.ndarray:
    """The mixture of the models with the best log score on ``[unit, model]`` log densities.

    The score is charged ``evenness`` times the KL divergence of the weights from `_even_weights`.
    Between similar models, a lead of that many nats then earns e times the weight. With 0 these are
    ArviZ's weights. A model whose mean score is below ``par`` gets less than an equal share, unless
    it is the best.

    It optimises the mean and not the sum, which on many rows makes optimisers stop at their start.
    """
    n_models, top = elpd.shape[1], elpd.max(axis=1, keepdims=True)
    usable = np.isfinite(top[:, 0]) & (counts > 0)
    n_rows = max(counts[usable].sum(), 1)
    density, share = np.exp(elpd[usable] - top[usable]), counts[usable] / n_rows
    even, score = _even_weights(elpd, counts), share @ elpd[usable]
    most = np.where(score < min(par, score.max()), 1 / (n_models + 1), 1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        mixture, penalty = density @ weights, evenness / n_rows * np.log(weights / even)
        value = weights @ penalty - share @ np.log(mixture)
        return value, penalty + evenness / n_rows - (share / mixture) @ density

    weights = scipy.optimize.minimize(
        loss,
        np.minimum(even, most),
        jac=True,
        method="SLSQP",
        bounds=[(_FLOOR, limit) for limit in most],
        constraints=scipy.optimize.LinearConstraint(np.ones(n_models), 1, 1),
        tol=1e-14,
        options={"maxiter": 500},
    ).x
    # A model that accounts for no more than a hundredth of a row would only slow predictions.
    weights[weights < max(0.01 / max(n_rows, n_models), 1e-9)] = 0
    return weights / weights.sum()


def _even_weights(elpd: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Equal weights, but models whose predictions are within about a nat share one between them."""
    roots = np.exp(elpd / 2).T * np.sqrt(counts)
    copies = np.exp(-4 * scipy.spatial.distance.cdist(roots, roots, "sqeuclidean")).sum(axis=1)
    return 1 / copies / np.sum(1 / copies)


@dataclass(frozen=True)
class Stack:
    """The weights from all rows, and for each part of a unit those from the other folds' rows."""

    weights: np.ndarray
    #: For each part, in the order of the units: its unit, its rows and its fold.
    unit: np.ndarray
    counts: np.ndarray
    fold: np.ndarray
    #: ``[fold, model]``
    fold_weights: np.ndarray

    @classmethod
    def of(cls, scores: Pointwise, class_counts: np.ndarray) -> Stack:
        shares = class_counts[class_counts > 0] / class_counts.sum()
        # No guess that ignores the reports does better than par.
        par, alike = shares @ np.log(shares), scores.design_effect()
        n_units = len(scores.counts)
        if scores.group is None:
            rng = np.random.default_rng(0)
            unit, fold, counts = deal(scores.counts, np.zeros(n_units), _FOLDS, rng)
        else:
            unit, fold, counts = np.arange(n_units), scores.group % _FOLDS, scores.counts
        others = (np.bincount(unit, counts * (fold != f), n_units) for f in range(fold.max() + 1))
        found = [
            stacking_weights(scores.elpd, x / alike, par=par) for x in (scores.counts, *others)
        ]
        return cls(found[0], unit, counts, fold, np.array(found[1:]))

    def held_out(self, log_p: np.ndarray) -> np.ndarray:
        """Mix ``[unit, ..., model]`` log probabilities for each part, by its fold's weights."""
        weights = np.expand_dims(self.fold_weights[self.fold], tuple(range(1, log_p.ndim - 1)))
        return logsumexp(log_p[self.unit], b=weights, axis=-1)


def stack_held_out(each: Sequence[HeldOut], class_counts: np.ndarray) -> HeldOut:
    """The stack's scores, from the models' with all classes. Its units are `Stack`'s parts."""
    first, scores, unit = each[0], side_by_side(each), joint_units(each)
    stack, example = Stack.of(scores, class_counts), representatives(unit)
    log_proba = np.stack([np.asarray(x.log_proba)[x.unit[example]] for x in each], axis=2)
    # Lay the rows out unit by unit, and cut them wherever a piece or a part ends.
    order = np.argsort(unit, kind="stable")
    piece_ends, part_ends = np.cumsum(first.counts[order]), np.cumsum(stack.counts)
    ends = np.union1d(piece_ends, part_ends)
    piece = order[np.searchsorted(piece_ends, ends)]
    back = np.argsort(piece, kind="stable")
    return HeldOut(
        kind="k-fold" if first.kind == "k-fold" else "out-of-fold",
        elpd=stack.held_out(scores.elpd),
        lppd=logsumexp(scores.lppd, b=stack.weights, axis=1)[stack.unit],
        unit=np.searchsorted(part_ends, ends)[back],
        line=first.line[piece[back]],
        counts=np.diff(ends, prepend=0)[back],
        group=None if first.group is None else first.group[piece[back]],
        n_folds=first.n_folds,
        log_proba=stack.held_out(log_proba),
    )
