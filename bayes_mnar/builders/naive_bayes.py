"""Naive Bayes: Poole et al. (2020), Figure 1(a), and its variant that counts silence."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat
from scipy.sparse import csr_array

from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import TensorVariable, pm, pt
from ..io.dataset import Dataset
from .base import Tensors
from .linear import LinearBuilder
from .parts import numbers
from .parts.classes import class_shares, draw_classes, level_tables, masked, normal_weights
from .parts.design import class_totals, with_constant
from .parts.graphs import given
from .parts.levels import draw_codes
from .specification import Arrays


class NaiveBayes(LinearBuilder):
    """Predictors that are independent given the class, with conjugate priors.

    Parameters
    ----------
    silence
        ``"ignore"`` skips what is not reported, which is right when silence is ignorable.
        ``"level"`` counts silence as one more value, with probability ``p_silent`` in each class.
    numbers
        What is normal within a class: a number's ``"ranks"``, as normal scores, or its
        ``"linear"`` z-score. Ranks keep a long tail from being credited to a rare class.
    concentration
        Pseudo-counts per class and value, in the Dirichlet priors of ``p_level``.
    mean_rows, variance_rows
        Pseudo-counts per class behind the prior of a number's score: that its mean ``mu`` is 0,
        and its ``variance`` that within all classes together. So a rare class borrows its spread.
    class_concentration
        Pseudo-counts per class, in the prior of the shares ``p_class``.
    """

    generative: ClassVar[bool] = True

    silence: Literal["ignore", "level"] = "ignore"
    numbers: Literal["ranks", "linear"] = "ranks"
    concentration: PositiveFloat = 1.0
    mean_rows: PositiveFloat = 1.0
    variance_rows: PositiveFloat = 16.0
    class_concentration: PositiveFloat = 1.0

    def priors(self, data: Dataset, state: Arrays) -> None:
        schema = data.schema
        class_shares(schema, self.class_concentration)
        if schema.discrete:
            level_tables(schema, self.concentration)
        if schema.numerics:
            half, dims = self.variance_rows / 2, ("class", "number")
            variance = pm.InverseGamma("variance", half, half * given(state["within"]), dims=dims)
            pm.Normal("mu", 0, pt.sqrt(variance / self.mean_rows), dims=dims)
        if self.counts_silence(schema):
            reported = given(self.reported_prior(schema))
            pm.Beta("p_silent", self.concentration, reported, dims=("class", "predictor"))

    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        silence = [self.reported(reports, schema, state)] if self.counts_silence(schema) else []
        return with_constant(reports.levels, *self.powers(reports, state), *silence)

    def weights(self, p: Tensors) -> TensorVariable:
        constant, blocks = pt.log(p["p_class"])[:, None], []
        if "p_level" in p:
            blocks.append(pt.log(p["p_level"]))
        if "mu" in p:
            blocks += normal_weights(p["mu"], p["variance"])
        if "p_silent" in p:
            # Start from a row that says nothing, so that only its reports cost time.
            silent = pt.log(p["p_silent"])
            constant += silent.sum(axis=1, keepdims=True)
            blocks.append(pt.log1p(-p["p_silent"]) - silent)
        return pt.concatenate([constant, *blocks], axis=1)

    def simulate(
        self, p: Arrays, like: Reports, schema: Schema, state: Arrays, rng: np.random.Generator
    ) -> Reports:
        y = draw_classes(p["p_class"], len(like), rng)
        codes, values = like.codes(schema), like.numbers
        if schema.discrete:
            codes = draw_codes(p["p_level"][y], schema.level_sizes, rng)
        if schema.numerics:
            back = numbers.from_normal_scores if self.numbers == "ranks" else numbers.in_units
            values = back(rng.normal(p["mu"][y], np.sqrt(p["variance"][y])), state)
        reported = like.reported(schema).toarray() > 0
        if self.counts_silence(schema):
            reported = rng.random(reported.shape) > p["p_silent"][y]
        return masked(like, schema, codes, values, reported)

    def learn(self, data: Dataset) -> Arrays:
        state = numbers.learn_scales(data)
        if self.numbers == "ranks":
            state |= numbers.learn_ranks(data)
        n, total, squares = self.moments(data, state)
        scatter, df = squares - total**2 / np.maximum(n, 1), np.maximum(n - 1, 0)
        reported = data.counts @ data.reports.reported(data.schema)
        state["never_silent"] = np.flatnonzero(reported == data.n_rows)
        return state | {"within": (scatter.sum(axis=0) + 1) / (df.sum(axis=0) + 1)}

    def powers(self, reports: Reports, state: Arrays) -> list[np.ndarray]:
        """1, z and z² of each number, where it counts: a constant's density favours big classes."""
        z, reported = numbers.standard_scores(reports, state)
        if self.numbers == "ranks":
            z = numbers.normal_scores(reports, state)
        return [1.0 * numbers.measured(reported, state), z, z**2]

    def moments(self, data: Dataset, state: Arrays) -> np.ndarray:
        """The count, sum and sum of squares of each ``[class, number]``."""
        return np.stack(
            [class_totals(csr_array(x), data) for x in self.powers(data.reports, state)]
        )

    def reported(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        """Silence that training never saw is no evidence, lest it favour the rare classes."""
        reported, columns = reports.reported(schema), state["never_silent"]
        starts = np.arange(len(reports) + 1) * len(columns)
        always = np.ones(starts[-1]), np.tile(columns, len(reports)), starts
        return reported.maximum(csr_array(always, shape=reported.shape))

    def counts_silence(self, schema: Schema) -> bool:
        return self.silence == "level" and bool(schema.columns)

    def reported_prior(self, schema: Schema) -> np.ndarray:
        """With this, silence and a column's levels together have a symmetric Dirichlet prior."""
        return self.concentration * np.append(schema.level_sizes, np.ones(len(schema.numerics)))

    @property
    def about(self) -> str:
        if self.silence == "level":
            return "Takes reports and silences as independent clues."
        return "Takes reports as independent clues, and ignores silence."
