"""Logistic regressions whose weights come in named blocks."""

from abc import abstractmethod

import numpy as np

from ..deferred import TensorVariable, pm, pt
from ..io.dataset import Dataset
from .base import Tensors
from .linear import LinearBuilder
from .parts.graphs import given
from .parts.shrinkage import class_dims
from .specification import Arrays

#: The prior standard deviation of the log odds of an average row.
INTERCEPT_SCALE = 5.0


class Regression(LinearBuilder):
    """The design is a constant, for ``w0``, and then the features of each of `blocks`."""

    @property
    @abstractmethod
    def blocks(self) -> tuple[str, ...]:
        """The names of the weights, in the order of the design. Any may be absent."""

    def weights(self, p: Tensors) -> TensorVariable:
        blocks = [p[name] for name in self.blocks if name in p]
        return pt.concatenate([p["w0"][..., None], *blocks], axis=-1)

    def weight_draws(self, draws: Arrays) -> np.ndarray:
        """`weights` of ``[draw, ...]`` arrays, as ``[feature, class, draw]``."""
        blocks = [draws["w0"][..., None], *(draws[name] for name in self.blocks if name in draws)]
        n_draws, *classes = draws["w0"].shape
        n_features = sum(block.shape[-1] for block in blocks)
        weights = np.zeros((n_features, *(classes or [2]), n_draws))
        np.concatenate([block.T for block in blocks], out=weights if classes else weights[:, 1])
        return weights

    def intercept(self, data: Dataset, state: Arrays, scale: float = INTERCEPT_SCALE) -> None:
        """Declare ``w0``, after the weights. Its prior is on an average row's score, ``w_mean``."""
        p, dims = pm.modelcontext(None).named_vars, class_dims(data)
        w0 = (pm.ZeroSumNormal if dims else pm.Normal)("w_mean", sigma=scale, dims=dims)
        if blocks := [p[name] for name in self.blocks if name in p]:
            mean = data.counts @ self.design(data.reports, data.schema, state) / data.n_rows
            w0 = w0 - pt.sum(pt.concatenate(blocks, axis=-1) * given(mean[1:]), axis=-1)
        pm.Deterministic("w0", w0, dims=dims)
