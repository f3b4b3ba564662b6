"""Models whose score is a sparse design times a matrix of weights."""

from abc import abstractmethod

from scipy.sparse import csr_array

from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import TensorVariable, pt
from .base import Builder, Tensors
from .specification import Arrays


class LinearBuilder(Builder):
    """A model that writes `design` and `weights` in place of `inputs` and `log_score`."""

    @abstractmethod
    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        """Return the ``[row, feature]`` matrix."""

    @abstractmethod
    def weights(self, p: Tensors) -> TensorVariable:
        """Return ``[class, feature]`` weights, or the second of two classes' log odds."""

    def inputs(self, reports: Reports, schema: Schema, state: Arrays) -> Arrays:
        from .parts.products import sparse_inputs

        return sparse_inputs("design", self.design(reports, schema, state))

    def log_score(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        from .parts.products import sparse_product

        weights = self.weights(p)
        if weights.ndim == 1:
            weights = pt.stack([pt.zeros_like(weights), weights])
        return sparse_product("design", inputs, weights)
