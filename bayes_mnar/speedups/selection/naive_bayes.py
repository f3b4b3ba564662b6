"""Naive Bayes with self-masking predictors, from the totals of each class."""

import numpy as np
import pymc as pm

from ...builders.parts.design import class_totals
from ...builders.parts.graphs import double_precision, given
from ...builders.selection_nb import SelectionNaiveBayes
from ...builders.specification import Arrays
from ...data.reports import Reports
from ...data.schema import Schema
from ...io.dataset import Dataset
from ...numerics.chains import Sampler
from ..base import Scorer, SpeedUp
from ..compiled.coordinates import Reparametrised
from ..compiled.programs import Density
from ..compiled.sampler import NativeSampler
from ..linear import linear_scores, weight_draws
from .numbers import shown_over_draws, total_shown
from .rates import ValuesAndRates


class OfSelectionNaiveBayes(SpeedUp[SelectionNaiveBayes]):
    def sampler(self, data: Dataset, state: Arrays) -> Sampler:
        builder, schema = self.builder, data.schema
        totals = class_totals(data.reports.levels, data)
        rates = ValuesAndRates(builder, schema, totals, data.class_counts)
        with double_precision(), builder.declare(data, state, Reparametrised(rates)) as model:
            p, design = model.named_vars, builder.design(data.reports, schema, state)
            total = (given(class_totals(design, data)) * builder.weights(p)).sum()
            if schema.numerics:
                total += total_shown(p, builder.reporting, data, state)
            pm.Potential("cells", total)
        return NativeSampler(Density(model), rates.starts)

    def scorer(self, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
        weights = weight_draws(self.builder.weights, draws)

        def score(reports: Reports) -> np.ndarray:
            scores = linear_scores(self.builder.design(reports, schema, state), weights)
            if schema.numerics:
                scores += shown_over_draws(draws, reports, state)[:, None, :]
            return scores

        return score
