"""The score of knowing nothing."""

import numpy as np
from pydantic import PositiveFloat
from scipy.sparse import csr_array

from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import TensorVariable, pt
from ..io.dataset import Dataset
from .base import Tensors
from .linear import LinearBuilder
from .parts.classes import class_shares
from .parts.design import with_constant
from .specification import Arrays


class Intercept(LinearBuilder):
    """Knows only how common each class is.

    Parameters
    ----------
    class_concentration
        Pseudo-counts per class, in the Dirichlet prior of the shares ``p_class``.
    """

    class_concentration: PositiveFloat = 1.0

    def priors(self, data: Dataset, state: Arrays) -> None:
        class_shares(data.schema, self.class_concentration)

    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        return with_constant(np.empty((len(reports), 0)))

    def weights(self, p: Tensors) -> TensorVariable:
        return pt.log(p["p_class"])[:, None]
