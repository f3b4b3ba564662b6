"""Where the chains of strict LR± start.

If an item's two answers push the same way, the strict model can follow only one of them, and has a
mode for each. A chain never leaves its mode. The constraint is λ·w_yes + (1 − λ)·w_no = 0, so the
depth of a mode is about half the Wald statistic of that, in the regression without the constraint.
"""

from collections.abc import Callable

import numpy as np
import pymc as pm
from scipy import linalg
from scipy.special import logit

from ...builders.parts.shrinkage import information
from ...numerics.logistic import curvature
from ..compiled.coordinates import COORDINATE, Start
from .pilot import Pilot

_GRID = np.linspace(0, 1, 11)
_MOST_WEIGHTS, _MOST_ITEMS = 3000, 30
#: In nats: a barrier that chains seldom cross, and a gap within which a second mode matters. The
#: approximation errs more for deeper modes, so that gap grows by a share of their depth.
_BARRIER, _GAP, _ERROR = 3.0, 4.0, 0.05


def starts(model: pm.Model, pilot: Pilot) -> list[Start]:
    """The main mode; and if some items have a second that matters, a start in all of those."""
    if "lam" not in model.named_vars or "gamma" in model.named_vars:
        return [{}]
    n = len(pilot.data.schema.booleans)
    mean, covariance = pilot.mode[1 : 1 + 2 * n, 1:].reshape(2, n, -1), _covariance(pilot, n)

    def depth(items: np.ndarray, lam: np.ndarray) -> np.ndarray:
        """Of ``[..., item]`` constraints together."""
        share = np.stack([1 - lam, lam])
        gap = np.einsum("a...i,a...ic->...ic", share, mean[:, items])
        block = covariance(items[..., :, None], items[..., None, :])
        joint = np.einsum("a...i,b...j,...ijacbd->...icjd", share, share, block)
        gap = gap.reshape(*gap.shape[:-2], -1, 1)
        joint = joint.reshape(*gap.shape[:-1], -1)
        return (gap.mT @ np.linalg.solve(joint, gap))[..., 0, 0] / 2

    each = np.arange(n)[:, None]
    alone = np.stack([depth(each, np.full((n, 1), lam)) for lam in _GRID], axis=1)
    best = alone.argmin(axis=1)
    # The deepest point that a barrier parts from the best one.
    beyond = np.arange(len(_GRID)) > best[:, None]
    right = np.maximum.accumulate(np.where(beyond, alone, 0), axis=1)
    left = np.maximum.accumulate(np.where(beyond, 0, alone)[:, ::-1], axis=1)[:, ::-1]
    parted = np.where(np.where(beyond, right, left) > alone + _BARRIER, alone, np.inf)
    split = np.flatnonzero(np.isfinite(parted).any(axis=1))
    # The approximation can miss the barrier beside a rare answer, but not that there is a conflict.
    in_conflict = alone.min(axis=1) > _BARRIER
    if not len(split) and not in_conflict.any():
        return [{}]
    split = split[np.argsort(-alone[split].min(axis=1))[:_MOST_ITEMS]]

    lam, other = np.where(in_conflict, _GRID[best], 0.5), _GRID[parted[split].argmin(axis=1)]
    lam[split], gaps = _GRID[best[split]], np.zeros(0)
    while len(split):  # Related items decide each other's modes, so change one at a time.
        changed = np.where(np.eye(len(split), dtype=bool), other, lam[split])
        gaps = depth(np.tile(split, (len(split), 1)), changed) - depth(split, lam[split])
        if gaps[at := gaps.argmin()] > -1e-6:
            break
        lam[split[at]], other[at] = other[at], lam[split[at]]
    close = gaps < _GAP + _ERROR * alone[split].min(axis=1)
    second = lam.copy()
    second[split[close]] = other[close]
    modes = [lam, second] if close.any() else [lam]
    return [{"lam" + COORDINATE: logit(x.clip(0.02, 0.98))} for x in modes]


def _covariance(pilot: Pilot, n: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From two arrays of items to ``[..., answer, class, answer, class]`` covariances of weights.

    With very many weights it leaves out how they depend on each other.
    """
    data, n_odds = pilot.data, pilot.mode.shape[1] - 1
    size = len(pilot.mode) * n_odds
    if size > _MOST_WEIGHTS:
        variance = 1 / (1 + information(data) * pilot.variance[1 : 1 + 2 * n].reshape(2, n).T)
        own = np.einsum("ia,ab,cd->iacbd", variance, np.eye(2), np.eye(n_odds))
        return lambda i, j: own[i] * (i == j)[..., None, None, None, None]
    precision = curvature(pilot.design, data.counts, pilot.mode).reshape(size, size)
    inverse = linalg.inv(precision + np.eye(size), assume_a="pos")
    block = inverse[n_odds : (1 + 2 * n) * n_odds, n_odds : (1 + 2 * n) * n_odds]
    by_item = block.reshape(2 * (2, n, n_odds)).transpose(1, 4, 0, 2, 3, 5)
    return lambda i, j: by_item[i, j]
