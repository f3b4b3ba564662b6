"""Network (d) of Poole et al. (2020) with a logistic regression for the outcome: their DLR."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pydantic import NonNegativeFloat, PositiveFloat
from pytensor.tensor import TensorVariable

from ..data.schema import Schema
from ..io.dataset import Dataset
from .base import Tensors
from .parts.graphs import given
from .parts.masked_numbers import learn_numbers, masked_numbers, masking_slopes, silent_grid
from .parts.numbers import varies
from .parts.ragged import sum_levels
from .parts.shrinkage import TAILS, class_dims, default_scale, learned_scale, student_t
from .selection_causes import CausesBuilder, too_many_entries
from .specification import Arrays

#: Beyond this many reports in a row, a product over the columns could underflow.
_MAX_REPORTS = 500
#: The midpoint rule on (0, 10.2) gives an average of sigmoids to 1e-13, for log odds up to ±50.
_STEP = 2 * np.pi / 82
_NODES = _STEP * (np.arange(133) + 0.5)
_PRECISION, _REACH = 1e-13, 50.0
#: A number's contrast is over two standard deviations, as that of an even yes/no is.
PER_Z = 0.5


class SelectionLogistic(CausesBuilder):
    """Independent self-masking predictors, and a logistic regression on their true values.

    ``w0`` is the log odds with every column at its first level or a z-score of 0. ``w`` is what
    each level adds, and ``w_number`` what a unit of z-score does. A number is normal, and is
    reported as in `SelectionNaiveBayes`.

    With two classes any number of predictors may be silent. With more, there may be no numbers, and
    at most 8,192 combinations of values times classes.

    Parameters
    ----------
    reporting
        What is known, by column and level: a fixed rate, or a `Reporting` prior. For example,
        ``{"cough": {"no": 0}}`` says that a cough is never denied. A numeric column takes
        ``{"slope": number}``, in probits per standard deviation; zero makes its silence ignorable.
    reporting_prior
        The prior of every other rate.
    concentration
        Pseudo-counts per value, in the Dirichlet priors of ``prevalence``.
    weight_scale
        The scale of the weights' Student-t prior. By default it is learned, as LR±'s ``scale`` is.
    intercept_scale
        The prior standard deviation of the population's mean log odds.
    slope_scale
        Learn the slopes of the numbers that are sometimes silent, with this prior standard
        deviation. Do that only for numbers that you know to be normal.
    variance_rows
        Pseudo-counts behind the prior of a number's variance.
    """

    weight_scale: PositiveFloat | None = None
    intercept_scale: PositiveFloat = 2.5
    slope_scale: NonNegativeFloat = 0.0
    variance_rows: PositiveFloat = 4.0

    def learn(self, data: Dataset) -> Arrays:
        return learn_numbers(data) if data.schema.numerics else {}

    def cause_priors(self, schema: Schema, state: Arrays) -> list[TensorVariable]:
        silent = super().cause_priors(schema, state)
        if schema.numerics:
            slope = masking_slopes(self.reporting, self.slope_scale, schema, state)
            silent.append(masked_numbers(slope, None, self.variance_rows, state))
        return silent

    def rule_priors(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        schema, dims = data.schema, class_dims(data)
        later, numbers = later_levels(schema), [column.name for column in schema.numerics]
        labels = [schema.level_labels[level] for level in later]
        pm.modelcontext(None).add_coord("contrast", labels + numbers)
        scale = self.weight_scale or learned_scale("scale", default_scale(data))
        delta = student_t("delta", TAILS, 0.0, scale, data, "contrast")
        split, added = given(len(later)), 0.0
        if schema.discrete:
            w = pt.zeros((*tuple(delta.shape)[:-1], p["prevalence"].size))
            w = w[..., given(later)].set(delta[..., :split])
            added += (pm.Deterministic("w", w, dims=(*dims, "level")) * p["prevalence"]).sum(-1)
        if numbers:
            w = given(PER_Z * varies(state)) * delta[split:]
            added += (pm.Deterministic("w_number", w, dims="number") * p["mu"]).sum()
        family = pm.ZeroSumNormal if dims else pm.Normal
        mean = family("w_mean", sigma=self.intercept_scale, dims=dims)
        pm.Deterministic("w0", mean - added, dims=dims)

    def rule(self, p: Tensors, values: TensorVariable, line: TensorVariable) -> TensorVariable:
        w = pt.concatenate([p[name] for name in ("w", "w_number") if name in p], axis=-1)
        log_odds = p["w0"] + values @ w.T
        if log_odds.ndim == 1:
            log_odds = pt.stack([pt.zeros_like(log_odds), log_odds], axis=1)
        return pt.special.softmax(log_odds, axis=1)

    def averaged_rule(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        """With two classes, the log odds z are a sum of independent terms, and nothing is listed.

        E[sigmoid(z)] = 1/2 + ∫₀^∞ Im E[exp(itz)] / sinh(πt) dt, and E[exp(itz)] is a product over
        the columns. A silent number is a column whose levels are the nodes of a grid.
        """
        if p["w0"].ndim:
            return super().averaged_rule(p, inputs)
        known, columns = p["w0"], []
        if "w" in p:
            known += inputs["said"] @ p["w"]
            terms = p["p_given_silent"] * _waves(p["w"])
            columns.append(sum_levels(terms, inputs["column"]))
        if "w_number" in p:
            known += inputs["z"] @ p["w_number"]
            z, lam = silent_grid(p)
            terms = lam.ravel() * _waves((p["w_number"][:, None] * z).ravel())
            columns.append(terms.reshape((-1, *tuple(z.shape))).sum(axis=2))
        each, n, silent = pt.concatenate(columns, axis=1).T, len(_NODES), inputs["silent"]
        real, imag, unknown = each[:, :n], each[:, n:-1], silent @ each[:, -1]
        # Further out the grid would alias, and the probabilities are 0 and 1 to its precision.
        known = pt.clip(known + unknown, -_REACH, _REACH) - unknown
        size = pt.exp(silent @ pt.log(real**2 + imag**2) / 2)
        phase = silent @ pt.arctan2(imag, real) + known[:, None] * _NODES
        excess = (size * pt.sin(phase)) @ (_STEP / np.sinh(np.pi * _NODES))
        return pt.maximum(pt.stack([0.5 - excess, 0.5 + excess], axis=1), _PRECISION)

    def lists(self, schema: Schema) -> bool:
        return len(schema.classes) > 2

    @property
    def about(self) -> str:
        return "Models what is true and what gets reported. Effects add up."

    def refusal(self, data: Dataset) -> str | None:
        if reason := super().refusal(data):
            return reason
        if self.lists(data.schema) and (numerics := data.schema.numerics):
            return (
                "With more than two classes, SelectionLogistic sums over every combination of "
                f"values, and {numerics[0].name!r} is numeric. Use 'selection_nb', or bin the "
                "numbers."
            )
        if self.lists(data.schema) and (reason := too_many_entries(data.schema)):
            return f"With more than two classes, SelectionLogistic {reason} Use 'selection_nb'."
        if (most := np.diff(data.reports.levels.indptr).max()) > _MAX_REPORTS:
            return (
                f"SelectionLogistic takes at most {_MAX_REPORTS} reported levels in a row, and "
                f"one has {most:,}. Use 'lr_pm' or 'selection_nb'."
            )
        return None


def _waves(w: TensorVariable) -> TensorVariable:
    """``[term, level]``: cos(tw) at each node t, then sin(tw), and lastly w itself."""
    angle = _NODES[:, None] * w
    return pt.concatenate([pt.cos(angle), pt.sin(angle), w[None]])


def later_levels(schema: Schema) -> np.ndarray:
    """All but the first level of each column."""
    return np.setdiff1d(np.arange(len(schema.level_column)), schema.level_starts)
