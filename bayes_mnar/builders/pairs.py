"""LR± with what it lacks on the paper's D4 data: weights for pairs of reports."""

from itertools import combinations, product

import numpy as np
import pymc as pm
from pydantic import PositiveFloat
from scipy.sparse import csr_array, hstack

from ..data.messages import quote
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from .lr_pm import LRPlusMinus
from .parts.numbers import standard_scores
from .parts.shrinkage import TAILS, default_scale, learned_scale, student_t
from .regression import Regression
from .specification import Arrays

_MANY_TERMS, _MAX_TERMS = 60, 5000


class Interactions(Regression):
    """LR±, plus shrunken weights ``w_pair`` for the products of two columns' reports.

    A level enters a product as 1, a number as half its z-score (cut off at ±3), and silence
    as 0. There may be at most 5,000 products.

    Parameters
    ----------
    pairs
        Pairs of column names. By default, all pairs.
    shared
        The model of the single reports.
    scale
        The prior median of the learned ``pair_scale``. By default it is half that of a single
        report's weight, and less if a column is in many pairs.
    """

    pairs: tuple[tuple[str, str], ...] | None = None
    shared: LRPlusMinus = LRPlusMinus(sign="soft")
    scale: PositiveFloat | None = None

    def refusal(self, data: Dataset) -> str | None:
        for pair in self.pairs or ():
            if unknown := data.schema.unknown(pair, "pairs"):
                return unknown
            if pair[0] == pair[1]:
                return f"pairs names {quote(pair[0])} twice in one pair. Use two different columns."
        if (n_terms := self._n_terms(data.schema)) > _MAX_TERMS:
            return (
                f"The pairs need {n_terms:,} weights, and the limit is {_MAX_TERMS:,}. Name a few "
                "with Interactions(pairs=[...])."
            )
        return self.shared.refusal(data)

    def left_out(self, data: Dataset) -> str | None:
        n_terms = self._n_terms(data.schema)
        if n_terms > _MANY_TERMS:
            return (
                f"All pairs need {n_terms:,} weights, which seldom pays. Name a few with "
                "Interactions(pairs=[...])."
            )
        return None if n_terms else "It takes two predictors to make a pair."

    def learn(self, data: Dataset) -> Arrays:
        column = _columns(data.schema)
        sides = [[np.flatnonzero(column == j) for j in pair] for pair in self._pairs(data.schema)]
        terms = np.array([term for pair in sides for term in product(*pair)], np.int64)
        return {**self.shared.learn(data), "pairs": terms.reshape(-1, 2)}

    def priors(self, data: Dataset, state: Arrays) -> None:
        self.shared.priors(data, state)
        schema = data.schema
        labels = schema.level_labels + [column.name for column in schema.numerics]
        terms = [f"{labels[a]} × {labels[b]}" for a, b in state["pairs"]]
        if terms:
            pm.modelcontext(None).add_coord("pair", terms)
            partners = 2 * len(self._pairs(schema)) / len(schema.columns)
            median = self.scale or default_scale(data) / 2 / np.sqrt(max(partners, 1))
            student_t("w_pair", TAILS, 0.0, learned_scale("pair_scale", median), data, "pair")

    def design(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        blocks = self.shared.design(reports, schema, state), _products(reports, state)
        return hstack(blocks, format="csr")

    @property
    def blocks(self) -> tuple[str, ...]:
        return *self.shared.blocks, "w_pair"

    @property
    def about(self) -> str:
        return "Weighs each report, and two reports may mean more, or less, together."

    def _pairs(self, schema: Schema) -> list[tuple[int, ...]]:
        """The distinct pairs, as positions of columns."""
        if self.pairs is None:
            return list(combinations(range(len(schema.columns)), 2))
        return sorted({tuple(sorted(schema.positions[x] for x in pair)) for pair in self.pairs})

    def _n_terms(self, schema: Schema) -> int:
        sizes = np.bincount(_columns(schema))
        if self.pairs is None:
            return int(sizes.sum() ** 2 - sizes @ sizes) // 2
        return int(sum(sizes[a] * sizes[b] for a, b in self._pairs(schema)))


def _columns(schema: Schema) -> np.ndarray:
    """The column of each factor: the levels, then the numbers."""
    return np.append(schema.level_column, np.arange(len(schema.discrete), len(schema.columns)))


def _products(reports: Reports, state: Arrays) -> csr_array:
    numbers = csr_array(standard_scores(reports, state)[0].clip(-3, 3) / 2)
    factors, (first, second) = hstack([reports.levels, numbers], format="csr"), state["pairs"].T
    return csr_array(factors[:, first].multiply(factors[:, second]))
