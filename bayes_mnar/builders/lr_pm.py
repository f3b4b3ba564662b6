"""LR±: Poole et al. (2020), section 3. Reports add weights to the log odds; silence adds none."""

from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse import csr_array

from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import TensorVariable, pm
from ..io.dataset import Dataset
from .parts.design import with_constant
from .parts.lr_columns import OtherColumns, objection
from .parts.numbers import learn_scales, standard_scores
from .parts.shrinkage import (
    TAILS,
    Tensor,
    class_dims,
    default_scale,
    learned_scale,
    student_t,
    with_stated,
)
from .parts.sites import learn_sites, site_features, site_priors
from .parts.smooth import curve_features, learn_curves
from .regression import INTERCEPT_SCALE, Regression
from .specification import Arrays

_SILENCE_LIES = {
    "strict": "lies between yes and no",
    "soft": "may lie outside yes and no, if the data insist",
    "free": "may lie anywhere",
}


class LRPlusMinus(Regression):
    """Logistic regression with one weight for "yes" and one for "no".

    With δ the log odds ratio of yes against no, and λ (``lam``) where silence lies between them::

        log odds = w0 + Σ said yes  w_yes + Σ said no  w_no
        w_yes = δ(1 − λ) + γ        w_no = −δλ + γ

    Parameters
    ----------
    sign
        ``"strict"`` has γ = 0, so every draw obeys Theorem 3. ``"soft"`` learns the scale of γ,
        ``departure``. ``"free"`` gives either sign of either weight the same prior chance.
    numbers
        ``"linear"`` gives a number a slope and a weight for being reported. ``"smooth"`` adds a
        shrunken curve in its rank, for skew, thresholds and U shapes.
    odds_ratios
        What is known of single predictors, as 90% prior intervals of their odds ratios:
        ``{"smoker": (1.5, 3), "age": (1.01, 1.05)}``. That is yes against no, or per unit.
    scale
        The prior median of the learned ``scale`` of δ. By default it falls as rows report more,
        so that the prior spread of the log odds is about the same for any vocabulary.
    tails
        Degrees of freedom of the weights' Student-t prior. Few let strong predictors stand out
        from many weak ones.
    silence_concentration
        The Dirichlet prior of λ. At 1 silence may lie anywhere between the levels.
    intercept_scale
        The prior standard deviation of the log odds of an average row.
    """

    sign: Literal["strict", "soft", "free"] = "strict"
    numbers: Literal["linear", "smooth"] = "linear"
    odds_ratios: dict[str, tuple[PositiveFloat, PositiveFloat]] = Field(default_factory=dict)
    scale: PositiveFloat | None = None
    tails: PositiveFloat = TAILS
    silence_concentration: PositiveFloat = 1.0
    intercept_scale: PositiveFloat = INTERCEPT_SCALE

    def priors(self, data: Dataset, state: Arrays) -> None:
        schema, m = data.schema, self.scale or default_scale(data)
        if schema.columns:
            scale, departure = learned_scale("scale", m), None
            if self.sign == "soft" and schema.discrete:
                departure = learned_scale("departure", m / 4)
            elif self.sign == "free":  # With λ = 1/2, the signs are then equal half the time.
                departure = scale / 2
            if schema.booleans:
                self._yes_and_no(data, scale, departure)
            OtherColumns(self, data, state, m).declare(scale, departure)
            site_priors(data, state, m)
        self.intercept(data, state, self.intercept_scale)

    def _yes_and_no(self, data: Dataset, scale: TensorVariable, departure: Tensor | None) -> None:
        nu, a, items = self.tails, self.silence_concentration, data.schema.booleans
        mu, sigma = with_stated(self.odds_ratios, [item.name for item in items], nu, scale)

        lam = 0.5 if self.sign == "free" else pm.Beta("lam", a, a, dims="item")
        delta = student_t("delta", nu, mu, sigma, data, "item")
        gamma = 0.0 if departure is None else student_t("gamma", nu, 0.0, departure, data, "item")

        dims = (*class_dims(data), "item")
        pm.Deterministic("w_yes", delta * (1 - lam) + gamma, dims=dims)
        pm.Deterministic("w_no", -delta * lam + gamma, dims=dims)

    @property
    def blocks(self) -> tuple[str, ...]:
        others = "w_category", "w_reported", "w_slope", "w_curve", "w_site", "w_site_silence"
        return "w_no", "w_yes", *others

    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        levels, n = reports.levels, len(schema.booleans)
        at = levels.indices
        no_then_yes = np.where(at < 2 * n, at // 2 + n * (at % 2), at)
        levels = csr_array((levels.data, no_then_yes, levels.indptr), shape=levels.shape)
        z, reported = standard_scores(reports, state)
        values = [z] if self.numbers == "linear" else curve_features(reports, state)
        return with_constant(levels, reported, *values, *site_features(reports, schema, state))

    def learn(self, data: Dataset) -> Arrays:
        state = learn_scales(data) | learn_sites(data)
        return state | (learn_curves(data, state) if self.numbers == "smooth" else {})

    @property
    def about(self) -> str:
        curves = " A number's effect may curve." if self.numbers == "smooth" else ""
        return f"Weighs each report. Silence {_SILENCE_LIES[self.sign]}.{curves}"

    def refusal(self, data: Dataset) -> str | None:
        return objection(self, data.schema)

    def left_out(self, data: Dataset) -> str | None:
        if self.numbers == "smooth" and not data.schema.numerics:
            return "With no numeric column it is the same as the model with linear numbers."
        return None
