"""Naive Bayes with self-masking predictors: Poole et al. (2020), Figure 1(c)."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pydantic import NonNegativeFloat, PositiveFloat
from pytensor.tensor import TensorVariable
from scipy.sparse import csr_array

from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from .base import Tensors
from .parts.classes import class_shares, draw_classes, level_tables, masked, normal_weights
from .parts.design import with_constant
from .parts.graphs import TINY, given
from .parts.levels import draw_codes
from .parts.masked_numbers import (
    draw_numbers,
    latent_numbers,
    learn_numbers,
    log_shown,
    masked_numbers,
    masking_slopes,
    number_inputs,
)
from .parts.numbers import measured, standard_scores
from .parts.observed import add_rows
from .parts.products import sparse_inputs, sparse_product
from .parts.ragged import sum_levels
from .selection import SelectionBuilder, latent_levels, not_reported
from .specification import Arrays


class SelectionNaiveBayes(SelectionBuilder):
    """Predictors that are independent given the class, each reported according to its value.

    A level is reported with its own probability. A number is normal in each class, and its
    z-score is reported with probability Φ(``masking_intercept`` + ``masking_slope`` · z).
    That slope is 0 unless it is stated: a number's skew would pass for self-masking.

    Parameters
    ----------
    reporting
        What is known, by column and level: a fixed rate, or a `Reporting` prior. For example,
        ``{"cough": {"no": 0}}`` says that a cough is never denied. A numeric column takes
        ``{"slope": number}``, in probits per standard deviation; zero makes its silence ignorable.
    reporting_prior
        The prior of every other rate.
    concentration
        Pseudo-counts per class and value, in the Dirichlet priors of ``p_level``.
    class_concentration
        Pseudo-counts per class, in the prior of the shares ``p_class``.
    slope_scale
        Learn the slopes of the numbers that are sometimes silent, with this prior standard
        deviation. Do that only for numbers that you know to be normal within each class.
    variance_rows
        Pseudo-counts per class behind the prior of a number's variance.
    """

    class_concentration: PositiveFloat = 1.0
    slope_scale: NonNegativeFloat = 0.0
    variance_rows: PositiveFloat = 4.0

    def priors(self, data: Dataset, state: Arrays) -> None:
        schema, silent = data.schema, []
        p_class = class_shares(schema, self.class_concentration)
        if schema.discrete:
            theta, rate = level_tables(schema, self.concentration), self.reporting_rates(schema)
            column = given(schema.level_column)
            silent.append(sum_levels(theta * not_reported(rate), column))
            prevalence = (p_class[:, None] * theta).sum(axis=0)
            hidden = pm.Deterministic("prevalence", prevalence, dims="level") * not_reported(rate)
            hidden /= sum_levels(hidden, column)[column]
            pm.Deterministic("p_given_silent", hidden, dims="level")
        if schema.numerics:
            slope = masking_slopes(self.reporting, self.slope_scale, schema, state)
            silent.append(masked_numbers(slope, p_class, self.variance_rows, state))
        if silent:
            dims = ("class", "predictor")
            pm.Deterministic("p_silent", pt.concatenate(silent, axis=1), dims=dims)

    def log_score(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        score = sparse_product("design", inputs, self.weights(p))
        return score + log_shown(p, inputs)[:, None] if "z" in inputs else score

    def weights(self, p: Tensors) -> TensorVariable:
        """All of the score but log Φ(a + bz) of the reported numbers, which no class affects."""
        constant, blocks = pt.log(p["p_class"])[:, None], []
        if "p_level" in p:
            blocks.append(pt.log(p["p_level"]) + pt.log(p["reporting_rate"] + TINY))
        if "mu" in p:
            blocks += normal_weights(p["mu"], p["variance"])
        if "p_silent" in p:
            # Start from a row that says nothing, so that only its reports cost time.
            silent = pt.log(p["p_silent"])
            constant += silent.sum(axis=1, keepdims=True)
            blocks.append(-silent)
        return pt.concatenate([constant, *blocks], axis=1)

    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        z, reported = standard_scores(reports, state)
        powers = measured(reported, state), z, z**2
        return with_constant(reports.levels, *powers, reports.reported(schema))

    def inputs(self, reports: Reports, schema: Schema, state: Arrays) -> Arrays:
        inputs = sparse_inputs("design", self.design(reports, schema, state))
        return inputs | (number_inputs(reports, state) if schema.numerics else {})

    def observe_latent(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        y = pm.Categorical("y", p["p_class"], observed=data.y[add_rows(data)], dims="row")
        if data.schema.discrete:
            latent_levels(data, p["p_level"][y], p["reporting_rate"])
        if data.schema.numerics:
            latent_numbers(p, y, data, state)

    def simulate(
        self, p: Arrays, like: Reports, schema: Schema, state: Arrays, rng: np.random.Generator
    ) -> Reports:
        y = draw_classes(p["p_class"], len(like), rng)
        codes, numbers, rates = like.codes(schema), like.numbers, []
        if schema.discrete:
            codes = draw_codes(p["p_level"][y], schema.level_sizes, rng)
            rates.append(p["reporting_rate"][schema.level_starts + codes])
        if schema.numerics:
            numbers, shown = draw_numbers(p, p["mu"][y], p["variance"][y], state, rng)
            rates.append(shown)
        rate = np.hstack(rates)
        return masked(like, schema, codes, numbers, rng.random(rate.shape) < rate)

    def learn(self, data: Dataset) -> Arrays:
        return learn_numbers(data)

    @property
    def about(self) -> str:
        return "Models what is true and what gets reported. Clues are independent."

    def left_out(self, data: Dataset) -> str | None:
        if not data.schema.columns:
            return "Without predictors it is the intercept model."
        return None
