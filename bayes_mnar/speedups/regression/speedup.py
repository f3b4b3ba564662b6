"""The logistic regressions' faster routes."""

import numpy as np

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
        weights, are_odds = self.builder.weight_draws(draws), len(schema.classes) == 2

        def score(reports: Reports) -> np.ndarray:
            return linear_scores(self.builder.design(reports, schema, state), weights, are_odds)

        return score
