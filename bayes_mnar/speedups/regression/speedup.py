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
        scores, weights = linear_scores, self.builder.weight_draws(draws)
        if len(schema.classes) == 2:
            scores, weights = _of_two_classes, weights[:, 1:].copy()

        def score(reports: Reports) -> np.ndarray:
            return scores(self.builder.design(reports, schema, state), weights)

        return score


def _of_two_classes(design: csr_array, weights: np.ndarray) -> np.ndarray:
    """The first class's weights are zero, so only the second's are given."""
    scores = np.empty((design.shape[0], 2, weights.shape[2]))
    scores[:, 0], scores[:, 1:] = 0.0, linear_scores(design, weights)
    return scores
