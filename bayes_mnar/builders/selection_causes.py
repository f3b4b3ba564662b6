"""Poole et al. (2020), Figure 1(d): independent self-masking predictors cause the outcome."""

from abc import abstractmethod
from itertools import product
from math import prod

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from .base import Tensors
from .parts.classes import masked, normal_weights
from .parts.dirichlets import dirichlets
from .parts.graphs import TINY, given
from .parts.levels import draw_codes
from .parts.masked_numbers import draw_numbers, latent_numbers, log_shown, number_inputs
from .parts.numbers import measured, standard_scores
from .parts.observed import add_rows, observe_outcome
from .parts.ragged import sum_levels
from .selection import SelectionBuilder, latent_levels, not_reported
from .specification import Arrays

#: The most entries, configurations times classes, that a table of P(class | values) may have.
MAX_TABLE_ENTRIES = 8192


class CausesBuilder(SelectionBuilder):
    """Network (d), for some rule P(class | all values).

    The score is log P(reports) + log P(class | reports), and the second term averages the rule
    over the silent columns, each distributed as ``p_given_silent``.
    """

    def priors(self, data: Dataset, state: Arrays) -> None:
        silent = pt.concatenate(self.cause_priors(data.schema, state))
        pm.Deterministic("p_silent", silent, dims="predictor")
        self.rule_priors(pm.modelcontext(None).named_vars, data, state)

    def cause_priors(self, schema: Schema, state: Arrays) -> list[TensorVariable]:
        """Declare the predictors' variables. Return P(silent) for each kind of column."""
        if not schema.discrete:
            return []
        column = given(schema.level_column)
        prevalence = dirichlets("prevalence", self.concentration, schema.level_sizes, ("level",))
        hidden = prevalence * not_reported(self.reporting_rates(schema))
        silent = sum_levels(hidden, column)
        pm.Deterministic("p_given_silent", hidden / silent[column], dims="level")
        return [silent]

    @abstractmethod
    def rule_priors(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        """Declare the rule's variables, given those of the predictors."""

    @abstractmethod
    def rule(self, p: Tensors, values: TensorVariable, line: TensorVariable) -> TensorVariable:
        """``[case, class]`` probabilities, from lines of the table or from the values.

        Those are ``[case, level]`` ones, followed by the z-scores of any numbers.
        """

    def log_score(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        reports = inputs["silent"] @ pt.log(p["p_silent"])
        if "prevalence" in p:
            reports += inputs["said"] @ log_reported(p)
        if "mu" in p:
            reports += inputs["powers"] @ log_normal(p) + log_shown(p, inputs)
        return reports[:, None] + pt.log(self.averaged_rule(p, inputs) + TINY)

    def averaged_rule(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        """P(class | reports), by listing every configuration of the values."""
        silent, values = inputs["silent"][:, inputs["column"]], inputs["configurations"]
        agrees = pt.eq((1 - inputs["said"] - silent) @ values.T, 0)
        weight = agrees * pt.exp((silent * pt.log(p["p_given_silent"] + TINY)) @ values.T)
        return weight @ self.rule(p, values, pt.arange(values.shape[0]))

    def inputs(self, reports: Reports, schema: Schema, state: Arrays) -> Arrays:
        silent = 1 - reports.reported(schema).toarray()
        inputs = {"said": reports.levels.toarray(), "silent": silent, "column": schema.level_column}
        if schema.numerics:
            inputs |= number_inputs(reports, state) | {"powers": powers(reports, state)}
        return inputs | ({"configurations": configurations(schema)} if self.lists(schema) else {})

    def lists(self, schema: Schema) -> bool:
        """Whether `averaged_rule` lists the configurations."""
        return True

    def observe_latent(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        schema, levels = data.schema, np.arange(len(data.schema.level_column))
        values = pt.zeros((len(add_rows(data)), 0))
        if schema.discrete:
            level = latent_levels(data, p["prevalence"], p["reporting_rate"])
            values = pt.eq(level[:, schema.level_column], levels) * 1.0
        line = (values @ level_strides(schema)).astype("int64")
        if schema.numerics:
            values = pt.concatenate([values, latent_numbers(p, None, data, state)], axis=1)
        observe_outcome(pt.log(self.rule(p, values, line) + TINY), data)

    def simulate(
        self, p: Arrays, like: Reports, schema: Schema, state: Arrays, rng: np.random.Generator
    ) -> Reports:
        codes, numbers, rates, each = like.codes(schema), like.numbers, [], (len(like), 1)
        if schema.discrete:
            codes = draw_codes(np.tile(p["prevalence"], each), schema.level_sizes, rng)
            rates.append(p["reporting_rate"][schema.level_starts + codes])
        if schema.numerics:
            numbers, shown = draw_numbers(p, np.tile(p["mu"], each), p["variance"], state, rng)
            rates.append(shown)
        rate = np.hstack(rates)
        return masked(like, schema, codes, numbers, rng.random(rate.shape) < rate)

    def refusal(self, data: Dataset) -> str | None:
        if not data.schema.columns:
            return f"{type(self).__name__} needs a predictor, and there is none. Use 'intercept'."
        return super().refusal(data)


def log_reported(p: Tensors) -> TensorVariable:
    """The log probability that each level is true and is reported."""
    return pt.log(p["prevalence"]) + pt.log(p["reporting_rate"] + TINY)


def powers(reports: Reports, state: Arrays) -> np.ndarray:
    """Each row's 1, z and z², of the numbers that it reports."""
    z, reported = standard_scores(reports, state)
    return np.hstack([measured(reported, state), z, z**2])


def log_normal(p: Tensors) -> TensorVariable:
    """The weights of `powers` that give the log density of those numbers."""
    return pt.concatenate(normal_weights(p["mu"], p["variance"]))


def n_configurations(schema: Schema) -> int:
    """The number of ways to give every predictor a value."""
    return prod(schema.level_sizes.tolist())


def configurations(schema: Schema) -> np.ndarray:
    """``[configuration, level]`` ones. The last column runs fastest."""
    levels = np.array(list(product(*map(range, schema.level_sizes)))) + schema.level_starts
    return 1.0 * (levels[:, schema.level_column] == np.arange(len(schema.level_column)))


def level_strides(schema: Schema) -> np.ndarray:
    """What each level adds to a configuration's line in the table."""
    column, sizes = schema.level_column, schema.level_sizes
    stride = np.append(np.cumprod(1.0 * sizes[:0:-1])[::-1], 1)
    return (np.arange(len(column)) - schema.level_starts[column]) * stride[column]


def too_many_entries(schema: Schema) -> str | None:
    """Say that a table over all configurations is past the limit, if it is."""
    if n_configurations(schema) * len(schema.classes) <= MAX_TABLE_ENTRIES:
        return None
    return (
        f"sums over every combination of values, and {len(schema.columns):,} predictors with "
        f"{len(schema.classes)} classes are too many: combinations times classes may be at most "
        f"{MAX_TABLE_ENTRIES:,}."
    )
