"""Impute, then predict: the other family in Reyero Lobo et al."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pymc as pm
from pytensor.tensor import TensorVariable
from scipy.sparse import csr_array

from ..data.reports import Reports
from ..data.schema import Column, Schema
from ..io.dataset import Dataset
from .base import Builder, Tensors
from .lda import LDA, MAX_NUMBERS
from .parts.design import with_constant
from .parts.imputers import Method, impute, learn_imputer
from .parts.numbers import learn_scales, standard_scores
from .parts.patterns import NO_NUMBERS
from .parts.shrinkage import TAILS, default_scale, learned_scale, student_t
from .regression import Regression
from .specification import Arrays


class ImputeThenPredict(Builder):
    """Fill in what is missing, then fit one Bayesian classifier to the completed rows.

    The imputer never sees the outcome. It is fitted once, so the posterior leaves out the
    uncertainty of its guesses.

    Parameters
    ----------
    predictor
        ``"logistic"`` regression, or ``"lda"``. For yes/no and categorical columns the first takes
        silence as the commonest value, and the second sums it out, as `LDA` does.
    imputer
        For numbers: ``"constant"``, their ``"mean"``, or ``"iterative"`` (scikit-learn's
        ``IterativeImputer``: each is regressed on the others in turn). With ``"constant"``, the
        logistic regression takes silence as "no", or as none of a column's levels.
    constant
        The number that ``imputer="constant"`` fills in, in the columns' own units.
    mask
        Also tell the predictor which values were filled in.
    """

    predictor: Literal["logistic", "lda"] = "logistic"
    imputer: Method = "iterative"
    constant: float = 0.0
    mask: bool = True

    @property
    def generative(self) -> bool:  # type: ignore[override]
        return self.classifier.generative

    def refusal(self, data: Dataset) -> str | None:
        n_numbers = len(data.schema.numerics)
        if self.imputer == "iterative" and n_numbers > MAX_NUMBERS:
            return (
                f"Iterative imputation takes up to {MAX_NUMBERS} numeric columns, and has "
                f"{n_numbers} here. Use ImputeThenPredict(imputer='mean'), or 'lr_pm_soft'."
            )
        n_inputs = n_numbers + len(self._masked(data))
        if self.predictor == "lda" and n_inputs > MAX_NUMBERS:
            return (
                f"LDA takes up to {MAX_NUMBERS} numeric columns, and has {n_inputs} here, counting "
                "masks. Drop some, pass mask=False, or use 'impute_logistic'."
            )
        return None

    def left_out(self, data: Dataset) -> str | None:
        if not data.schema.numerics:
            return NO_NUMBERS
        if self.predictor == "lda" and not np.isnan(data.reports.numbers).any():
            return "No number is missing, so it is the same as 'lda'."
        return None

    def learn(self, data: Dataset) -> Arrays:
        numbers, scales = data.reports.numbers, learn_scales(data)
        state = learn_imputer(numbers, data.counts, scales, self.imputer, self.constant)
        state["masked"] = self._masked(data)
        filled = completed(data, state)
        # The numbers were bounded before they were filled, and a fill is no stray value.
        return {**state, **self.classifier.learn(filled), **learn_scales(filled, fenced=False)}

    # The rest hands the completed rows to the classifier.

    def declare(self, data: Dataset, state: Arrays, model: pm.Model) -> pm.Model:
        return super().declare(completed(data, state), state, model)

    def priors(self, data: Dataset, state: Arrays) -> None:
        self.classifier.priors(data, state)

    def observe(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        if self.generative and type(self) is ImputeThenPredict:
            self.classifier.observe(p, completed(data, state), state)  # which has ``reports``
        else:
            super().observe(p, data, state)

    def inputs(self, reports: Reports, schema: Schema, state: Arrays) -> Arrays:
        return self.classifier.inputs(filled_in(reports, state), with_masks(schema, state), state)

    def log_score(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        return self.classifier.log_score(p, inputs)

    @property
    def classifier(self) -> LDA | CompleteLogistic:
        if self.predictor == "lda":
            return LDA()
        return CompleteLogistic(silence_is_no=self.imputer == "constant", mask=self.mask)

    @property
    def about(self) -> str:
        then = "fits a bell curve to each class" if self.generative else "weighs each value"
        return f"Fills the gaps, then {then}."

    def _masked(self, data: Dataset) -> np.ndarray:
        """The numeric columns that get a mask: those that are sometimes missing, but not always."""
        silent = np.isnan(data.reports.numbers)
        return np.flatnonzero(silent.any(axis=0) & ~silent.all(axis=0) & self.mask)


class CompleteLogistic(Regression):
    """Logistic regression on complete numbers.

    The level that silence is taken for is its column's reference, so filling it in costs nothing.
    """

    silence_is_no: bool
    mask: bool

    def learn(self, data: Dataset) -> Arrays:
        schema = data.schema
        rows = data.counts @ data.reports.levels
        references = np.lexsort((-rows, schema.level_column))[schema.level_starts]
        if self.silence_is_no:
            references = schema.level_starts[: len(schema.booleans)]
        reported = np.bincount(schema.level_column, rows, len(schema.discrete))
        return {
            "contrasts": np.setdiff1d(np.arange(len(rows)), references),
            "masked_discrete": np.flatnonzero((reported < data.n_rows) & self.mask),
        }

    def priors(self, data: Dataset, state: Arrays) -> None:
        schema = data.schema
        pm.modelcontext(None).add_coords(
            {
                "contrast": [schema.level_labels[i] for i in state["contrasts"]],
                "discrete": [schema.discrete[j].name for j in state["masked_discrete"]],
            }
        )
        if schema.columns:
            # The priors of LR±, so that the two differ only in what they make of silence.
            median = default_scale(data)
            scale = learned_scale("scale", median)
        if len(state["contrasts"]):
            student_t("w_level", TAILS, 0.0, scale, data, "contrast")
        if len(state["masked_discrete"]):
            reported_scale = learned_scale("reported_scale", median / 2)
            student_t("w_reported", TAILS, 0.0, reported_scale, data, "discrete")
        if schema.numerics:
            student_t("w_slope", TAILS, 0.0, scale / 2, data, "number")
        self.intercept(data, state)

    @property
    def blocks(self) -> tuple[str, ...]:
        return "w_level", "w_reported", "w_slope"

    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        return with_constant(
            reports.levels[:, state["contrasts"]],
            reports.reported(schema)[:, state["masked_discrete"]],
            standard_scores(reports, state)[0],
        )


def filled_in(reports: Reports, state: Arrays) -> Reports:
    masks = np.isnan(reports.numbers[:, state["masked"]])
    return replace(reports, numbers=np.hstack([impute(reports.numbers, state), masks]))


def with_masks(schema: Schema, state: Arrays) -> Schema:
    taken, masks = {schema.outcome, *schema.positions}, []
    for j in state["masked"]:
        name = f"{schema.numerics[j].name} missing"
        while name in taken:
            name += "'"
        taken.add(name)
        masks.append(Column(name=name, kind="numeric"))
    return Schema(outcome=schema.outcome, classes=schema.classes, columns=(*schema.columns, *masks))


def completed(data: Dataset, state: Arrays) -> Dataset:
    schema, reports = with_masks(data.schema, state), filled_in(data.reports, state)
    lines = data.line_cell
    return Dataset.from_cells(schema, reports.take(lines), data.y[lines], data.line_counts)
