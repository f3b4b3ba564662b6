"""Network (d), with each row's silent values summed out by a kernel."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable
from scipy.special import softmax

from ...builders.base import Tensors
from ...builders.parts.graphs import TINY, double_precision, given
from ...builders.parts.masked_numbers import silent_grid
from ...builders.parts.numbers import standard_scores
from ...builders.selection_causes import (
    CausesBuilder,
    configurations,
    level_strides,
    log_normal,
    log_reported,
    powers,
)
from ...builders.selection_logistic import SelectionLogistic
from ...builders.selection_table import SelectionTable
from ...builders.specification import Arrays
from ...data.reports import Reports
from ...data.schema import Schema
from ...io.dataset import Dataset
from ...numerics.chains import Sampler
from ..base import Scorer, SpeedUp
from ..compiled.coordinates import Reparametrised, first_of
from ..compiled.programs import Density
from ..compiled.sampler import NativeSampler
from ..linear import weight_draws
from .numbers import shown_over_draws, total_shown
from .rates import ValuesAndRates
from .rules import SummedLogistic, SummedTable, logistic_over_draws, table_over_draws
from .sums import prepare_rows
from .weights import Weights

#: From reports, and pairs of a row and a class, to ``[pair, draw]`` log P(class | reports).
type OverDraws = Callable[[Reports, np.ndarray, np.ndarray], np.ndarray]


class _OfCauses[B: CausesBuilder](SpeedUp[B]):
    @abstractmethod
    def _over_draws(self, draws: Arrays, schema: Schema, state: Arrays) -> OverDraws: ...

    def _replacement(self, data: Dataset, state: Arrays) -> Any:
        return lambda name, prior, dims: None

    def sampler(self, data: Dataset, state: Arrays) -> Sampler:
        builder, schema, counts = self.builder, data.schema, 1.0 * data.counts
        reported = counts @ data.reports.levels
        silent = data.n_rows - counts @ data.reports.reported(schema)
        rates = ValuesAndRates(builder, schema, reported[None], np.array([data.n_rows]))
        model = Reparametrised(first_of(rates, self._replacement(data, state)))
        with double_precision(), builder.declare(data, state, model):
            p, pairs = model.named_vars, (np.arange(len(data.y)), data.y)
            arrays = (
                *prepare_rows(data.reports, schema),
                *(x.astype(np.int32) for x in pairs),
                counts,
            )
            total = self._outcomes(p, data, state, [*map(given, arrays)])
            if schema.discrete:
                total += (given(reported) * log_reported(p)).sum()
            if schema.numerics:
                total += (given(counts @ powers(data.reports, state)) * log_normal(p)).sum()
                total += total_shown(p, builder.reporting, data, state)
            pm.Potential("cells", total + (given(silent) * pt.log(p["p_silent"])).sum())
        return NativeSampler(Density(model), rates.starts)

    def _outcomes(
        self, p: Tensors, data: Dataset, state: Arrays, cells: list[Any]
    ) -> TensorVariable:
        """Σ counts · log P(class | reports)."""
        lam, values = p["p_given_silent"], given(configurations(data.schema))
        table = self.builder.rule(p, values, pt.arange(values.shape[0]))
        return SummedTable()(table, lam, given(level_strides(data.schema)), *cells)[0]

    def scorer(self, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
        over_draws, n_classes = self._over_draws(draws, schema, state), len(schema.classes)
        silent = np.ascontiguousarray(np.log(draws["p_silent"].T))
        all_silent = silent.sum(axis=0)
        if schema.discrete:
            reported = np.log(draws["prevalence"]) + np.log(draws["reporting_rate"] + TINY)
            gain = np.ascontiguousarray(reported.T - silent[schema.level_column])
        if schema.numerics:
            normal = weight_draws(log_normal, draws)

        def score(reports: Reports) -> np.ndarray:
            pairs = np.divmod(np.arange(len(reports) * n_classes, dtype=np.int32), n_classes)
            outcome = over_draws(reports, *pairs).reshape(len(reports), n_classes, len(all_silent))
            own = all_silent + (reports.levels @ gain if schema.discrete else 0)
            if schema.numerics:
                own = own - ~np.isnan(reports.numbers) @ silent[len(schema.discrete) :]
                own += powers(reports, state) @ normal + shown_over_draws(draws, reports, state)
            outcome += own[:, None, :]
            return outcome

        return score


class OfSelectionTable(_OfCauses[SelectionTable]):
    def _over_draws(self, draws: Arrays, schema: Schema, state: Arrays) -> OverDraws:
        return _of_tables(draws["p_outcome"], draws, schema)


class OfSelectionLogistic(_OfCauses[SelectionLogistic]):
    def _replacement(self, data: Dataset, state: Arrays) -> Any:
        return Weights(data, state)

    def _outcomes(
        self, p: Tensors, data: Dataset, state: Arrays, cells: list[Any]
    ) -> TensorVariable:
        if self.builder.lists(data.schema):
            return super()._outcomes(p, data, state, cells)
        offset = given(np.zeros(len(data.y)))
        if data.schema.numerics:
            offset = (given(standard_scores(data.reports, state)[0]) * p["w_number"]).sum(axis=1)
        return SummedLogistic()(*_levels(p), offset, *cells)[0]

    def _over_draws(self, draws: Arrays, schema: Schema, state: Arrays) -> OverDraws:
        if self.builder.lists(schema):
            log_odds = draws["w0"][:, None] + configurations(schema) @ draws["w"].mT
            return _of_tables(softmax(log_odds, axis=2), draws, schema)
        both = weight_draws(lambda p: pt.concatenate(_levels(p)[::-1]), draws)
        lam, w = (x.T.copy() for x in np.split(both, [len(both) // 2]))

        def over_draws(reports: Reports, which: np.ndarray, y: np.ndarray) -> np.ndarray:
            offset = np.zeros((len(w), len(reports)))
            if schema.numerics:
                offset = draws["w_number"] @ standard_scores(reports, state)[0].T
            return logistic_over_draws(w, lam, offset, prepare_rows(reports, schema), which, y)

        return over_draws


def _levels(p: Tensors) -> tuple[TensorVariable, TensorVariable]:
    """The weights and then the bias, and λ, of the levels as `sums` lays them out."""
    w, lam = ([p[name]] if name in p else [] for name in ("w", "p_given_silent"))
    if "w_number" in p:
        z, share = silent_grid(p)
        for parts, nodes in ((w, p["w_number"][:, None] * z), (lam, share)):
            parts.append(pt.concatenate([pt.zeros_like(nodes[:, :1]), nodes], axis=1).ravel())
    return pt.concatenate([*w, p["w0"][None]]), pt.concatenate(lam)


def _of_tables(tables: np.ndarray, draws: Arrays, schema: Schema) -> OverDraws:
    tables, lam = map(np.ascontiguousarray, (tables, draws["p_given_silent"]))
    given = tables, level_strides(schema), lam
    return lambda reports, *pairs: table_over_draws(*given, prepare_rows(reports, schema), *pairs)
