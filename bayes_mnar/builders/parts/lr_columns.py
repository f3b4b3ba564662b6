"""LR±'s priors for the columns that the paper does not have: categories and numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from ...data.messages import listing, quote
from ...data.schema import Schema
from ...deferred import TensorVariable, pm, pt
from ...io.dataset import Dataset
from ..specification import Arrays
from .graphs import given
from .ragged import sum_levels
from .shrinkage import Tensor, class_dims, learned_scale, student_t, with_stated
from .smooth import curve_priors

_RELEVANCE_SPREAD = 0.6
#: Among many classes, where the scales of a category's δ and γ level off.
_MOST_SCALE, _MOST_DEPARTURE = 8.0, 1.0


class Choices(Protocol):
    """The settings of `LRPlusMinus`."""

    @property
    def sign(self) -> str: ...
    @property
    def numbers(self) -> str: ...
    @property
    def odds_ratios(self) -> Mapping[str, tuple[float, float]]: ...
    @property
    def tails(self) -> float: ...
    @property
    def silence_concentration(self) -> float: ...


class Contrasts(NamedTuple):
    """How the levels of the categorical columns are compared with their column's commonest.

    A level of an ordered column gets there by steps, one from each level to its neighbour. So
    neighbours share all the steps but one.
    """

    #: For each level: its column, its share of the rows, and the run of contrasts that it adds up.
    column: np.ndarray
    share: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    #: The levels that have a contrast; for each, the share of the rows that it applies to, and a
    #: factor of its scale that keeps a long scale's two ends about as far apart as two levels.
    compared: np.ndarray
    reach: np.ndarray
    width: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> Self:
        schema, n = data.schema, len(data.schema.booleans)
        sizes, column = schema.level_sizes[n:], schema.level_column[2 * n :] - n
        share = (data.counts @ data.reports.levels)[2 * n :] / data.n_rows
        first, level = np.cumsum(sizes) - sizes, np.arange(len(column))
        commonest = np.lexsort((-share, column))[first][column]
        ordered = np.array([each.ordered for each in schema.categoricals])[column]
        compared, above = np.flatnonzero(level != commonest), level > commonest

        before = np.searchsorted(compared, np.arange(len(column) + 1))
        start = before[np.where(ordered & above, commonest, level)]
        stop = before[np.where(ordered & ~above, commonest, level + 1)]
        total = np.append(0, np.cumsum(share))
        beyond = np.where(
            above, total[(first + sizes)[column]] - total[:-1], total[1:] - total[first[column]]
        )
        width = np.where(ordered, np.sqrt(2 / np.maximum(sizes[column] - 1, 2)), 1)
        reach = np.where(ordered, beyond, share)
        return cls(column, share, start, stop, compared, reach[compared], width[compared])

    def against_silence(self, delta: TensorVariable, lam: TensorVariable | None) -> TensorVariable:
        """Each level's weight, where silence is the mixture ``lam`` of them, or an even one."""
        zero = pt.zeros((*tuple(delta.shape)[:-1], 1))
        running, column = pt.concatenate([zero, delta], axis=-1).cumsum(-1), given(self.column)
        effect = running[..., given(self.stop)] - running[..., given(self.start)]
        mixture = given(1 / np.bincount(self.column)[self.column]) if lam is None else lam
        return effect - sum_levels(mixture * effect, column)[..., column]


@dataclass(frozen=True)
class OtherColumns:
    """Declares ``w_category``, ``w_reported``, ``w_slope`` and ``w_curve``."""

    model: Choices
    data: Dataset
    state: Arrays
    median: float

    def declare(self, scale: TensorVariable, departure: Tensor | None) -> None:
        """Among many classes, each of these columns also learns a factor of its scales.

        Such a column tends to tell many classes apart or none, and one scale for all would leave
        the weights of the useless ones as wide as the strong ones need. A yes/no item tends to be
        the sign of one class, which the tails of its weights allow for.
        """
        schema, n = self.data.schema, len(self.data.schema.categoricals)
        names = [column.name for column in (*schema.categoricals, *schema.numerics)]
        relevance = given(np.ones(len(names)))
        if class_dims(self.data) and names:
            pm.modelcontext(None).add_coord("graded", names)
            relevance = pm.LogNormal("relevance", 0, _RELEVANCE_SPREAD, dims="graded")
        if schema.categoricals:
            self._categories(scale, departure, relevance[given(np.arange(n))])
        if schema.numerics:
            self._numbers(scale * relevance[given(np.arange(n, len(names)))])

    def _categories(
        self, scale: TensorVariable, departure: Tensor | None, relevance: TensorVariable
    ) -> None:
        from .dirichlets import dirichlets

        data, nu, contrasts = self.data, self.model.tails, Contrasts.of(self.data)
        labels = np.array(data.schema.level_labels[2 * len(data.schema.booleans) :])
        pm.modelcontext(None).add_coords(
            {
                "category": labels.tolist(),
                "contrast": labels[contrasts.compared].tolist(),
                "categorical": [column.name for column in data.schema.categoricals],
            }
        )
        scale = self._levelled(scale * relevance, _MOST_SCALE)
        scale = scale[given(contrasts.column[contrasts.compared])] * given(contrasts.width)
        delta, lam = student_t("delta_category", nu, 0.0, scale, data, "contrast"), None
        if self.model.sign != "free":
            a = self.model.silence_concentration
            lam = dirichlets("lam_category", a, np.bincount(contrasts.column), ("category",))
        weights = contrasts.against_silence(delta, lam)
        if departure is not None:
            departure = self._levelled(departure * relevance, _MOST_DEPARTURE)
            gamma = student_t("gamma_category", nu, 0.0, departure, data, "categorical")
            weights += gamma[..., given(contrasts.column)]
        pm.Deterministic("w_category", weights, dims=(*class_dims(data), "category"))

    def _levelled(self, scale: TensorVariable, most: float) -> TensorVariable:
        """Among many classes a scale levels off, as in Piironen and Vehtari (2017).

        Categories often tell some of them apart without error, and then nothing else holds it.
        """
        return scale / pt.sqrt(1 + (scale / most) ** 2) if class_dims(self.data) else scale

    def _numbers(self, scale: TensorVariable) -> None:
        """Two standard deviations of a number are like the step from no to yes (Gelman, 2008)."""
        data, nu = self.data, self.model.tails
        reported_scale = learned_scale("reported_scale", self.median / 2)
        student_t("w_reported", nu, 0.0, reported_scale, data, "number")
        names = [column.name for column in data.schema.numerics]
        mu, sigma = with_stated(self.model.odds_ratios, names, nu, scale / 2, self.state["spread"])
        student_t("w_slope", nu, mu, sigma, data, "number")
        if self.model.numbers == "smooth":
            curve_priors(data, self.median)


def objection(model: Choices, schema: Schema) -> str | None:
    """Say what is wrong with the odds ratios that were stated."""
    linear = schema.numerics if model.numbers == "linear" else ()
    usable = [column.name for column in (*schema.booleans, *linear)]
    for name, (lower, upper) in model.odds_ratios.items():
        if len(schema.classes) > 2:
            return "odds_ratios takes an outcome with two classes. Edit the built model instead."
        if name not in usable:
            return (
                f"odds_ratios names {quote(name)}, which is not a yes/no predictor or a number "
                f"with a linear effect. Use {listing(usable, 20)}."
            )
        if lower >= upper:
            return f"odds_ratios gives {quote(name)} no interval. Pass (lower, upper)."
    return None
