"""The logistic regressions' faster routes."""

import numpy as np
from scipy.sparse import csr_array

from ...builders.regression import Regression
from ...builders.specification import Arrays
from ...data.reports import Reports
from ...data.schema import Schema
from ...io.dataset import Dataset
from ...numerics.chains import Sampler
from ..base import Scorer, SpeedUp
from ..linear import linear_scores


class OfRegression(SpeedUp[Regression]):
    def sampler(self, data: Dataset, state: Arrays) -> Sampler:
        from .sampler import regression_sampler

        return regression_sampler(self.builder, data, state)

    def scorer(self, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
        scores = _of_two_classes if len(schema.classes) == 2 else linear_scores
        weights = self.builder.weight_draws(draws)

        def score(reports: Reports) -> np.ndarray:
            return scores(self.builder.design(reports, schema, state), weights)

        return score


def _of_two_classes(design: csr_array, weights: np.ndarray) -> np.ndarray:
    """The first class's weights are zero, and need no product."""
    scores = np.empty((design.shape[0], *weights.shape[1:]))
    scores[:, 0], scores[:, 1:] = 0.0, linear_scores(design, weights[:, 1:])
    return scores
