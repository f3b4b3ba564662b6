"""Naive Bayes in which reports depend on each other, one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat
from scipy.sparse import csr_array, hstack

from ..builders.parts.design import with_constant
from ..builders.parts.levels import column_sums
from ..builders.parts.numbers import learn_ranks, ranks
from ..builders.specification import Arrays
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from ..numerics.jit import kernel
from ..numerics.parallel import map_chunks
from ..numerics.vector import log_sum_exp
from .calibrated import Calibrated, calibrated_loss
from .members import Member, deal_members, judged_by

_MAX_ENTRIES = 2_000_000  # of the table: classes × values × parents


class PairedNaiveBayes(Calibrated):
    """An average of naive Bayes models, in each of which all columns depend on one report.

    Silence is one more value of its column. Leave-one-out opinions have a closed form. Where
    rows have a person, they are out-of-fold.

    Parameters
    ----------
    concentrations
        Pseudo-counts that pull a table given a report towards its class's, and that one towards
        the table of all rows. The value whose held-out opinions score best is used.
    bins
        A number is cut into this many bins, of about equally many rows.
    parents
        How many of the commonest reports the others may depend on, and fewer if the tables would
        hold over two million entries. With 0 it is naive Bayes, calibrated.
    """

    concentrations: tuple[PositiveFloat, ...] = Field((1.0, 3.0, 10.0, 30.0, 100.0), min_length=1)
    bins: int = Field(6, ge=2, le=100)
    parents: NonNegativeInt = 200

    def train(self, data: Dataset) -> tuple[Arrays, np.ndarray]:
        state = learn_ranks(data)
        values = self._values(data.reports, data.schema, state)
        members, parents = deal_members(data, 0), _parents(values, data, self.parents)
        by_fold = np.stack([_rows(values, parents, data, member) for member in members])
        tally = _Tally(by_fold.sum(axis=0), parents, self._columns(data.schema))

        def held_out(concentration: float) -> np.ndarray:
            if data.person is not None:
                tables = zip(members, tally.tables_without(by_fold, concentration), strict=True)
                found = [_averaged(values[m.judged], parents, table) for m, table in tables]
                return judged_by(members, found)
            opinions = _averaged(values, parents, tally.table(concentration, 1, 0))
            reduced = tally.table(concentration, 1, 1)
            for c in range(len(data.schema.classes)):
                own = np.flatnonzero(data.y == c)
                opinions[own, c] = _averaged(values[own], parents, reduced[:, [c]])[:, 0]
            return opinions

        tried = ((x, held_out(x)) for x in self.concentrations)
        concentration, opinions = min(tried, key=lambda each: calibrated_loss(each[1], data))
        state |= {
            "concentration": np.array([concentration]),
            "parents": parents,
            "fold_rows": by_fold,
        }
        return state | {"table": tally.table(concentration, 0, 0)}, opinions

    def opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        return _averaged(self._values(reports, schema, state), state["parents"], state["table"])

    def member_opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray | None:
        if (by_fold := state.get("fold_rows")) is None:
            return None
        values, parents = self._values(reports, schema, state), state["parents"]
        tally = _Tally(by_fold.sum(axis=0), parents, self._columns(schema))
        tables = tally.tables_without(by_fold, state["concentration"][0])
        return np.stack([_averaged(values, parents, table) for table in tables], axis=2)

    def _values(self, reports: Reports, schema: Schema, state: Arrays) -> csr_array:
        """``[row, value]`` ones: a constant, the levels, then the numbers' bins."""
        rank = ranks(reports, state)
        row, number = np.nonzero(~np.isnan(rank))
        at = number * self.bins + (rank[row, number] * self.bins).astype(int)
        shape = len(reports), len(schema.numerics) * self.bins
        bins = csr_array((np.ones(len(row)), (row, at)), shape=shape)
        return with_constant(hstack([reports.levels, bins]))

    def _columns(self, schema: Schema) -> np.ndarray:
        """The column of each value after the constant."""
        numeric = np.arange(len(schema.discrete), len(schema.columns))
        return np.append(schema.level_column, numeric.repeat(self.bins))


@dataclass(frozen=True)
class _Tally:
    """The rows that have both a value and a parent. The first of each is the constant."""

    #: ``[value, class, parent]``
    rows: np.ndarray
    #: The value that each parent is.
    parents: np.ndarray
    #: The column of each value after the constant.
    columns: np.ndarray

    def tables_without(self, by_fold: np.ndarray, concentration: float) -> Iterator[np.ndarray]:
        return (replace(self, rows=self.rows - x).table(concentration, 0, 0) for x in by_fold)

    def table(self, concentration: float, from_all: int, from_class: int) -> np.ndarray:
        """What each value adds to log p(reports | class), under each parent's model.

        The constant adds the log probability of saying nothing but the parent. A row is left out
        by taking 1 from the counts over all classes, and for its own class from that class's too.
        That is wrong only for counts that the row is not in, and those it does not read.
        """
        n_values, sizes = len(self.columns), np.bincount(self.columns)
        given, reported = self.rows[0] * 1.0, self.rows[1:] * 1.0
        # From here on, each column's silence is a value too, after the others.
        rows = np.concatenate([reported, given - column_sums(reported.T, sizes).T])
        column = np.append(self.columns, np.arange(len(sizes)))
        seen = np.maximum(rows[:, :, 0].sum(axis=1) - from_all, 0)[:, None, None]
        pseudo = 0.5 * (sizes + 1)[column, None, None]
        overall = (seen + 0.5) / (given[:, 0].sum() - from_all + pseudo)

        rows, given = np.maximum(rows - from_class, 0), np.maximum(given - from_class, 0)
        single = (rows[:, :, :1] + concentration * overall) / (given[:, :1] + concentration)
        log_p = np.log((rows + concentration * single) / (given + concentration))
        # Under the constant, and in a parent's own column, the class is all there is to go on.
        alone = column[:, None, None] == np.append(-1, self.columns)[self.parents]
        np.copyto(log_p, np.log(single), where=alone | (self.parents == 0))
        log_p *= seen > 0  # A value that no row has would favour the smallest class.
        silent = log_p[n_values:]
        return np.concatenate([[silent.sum(axis=0)], log_p[:n_values] - silent[self.columns]])


def _parents(values: csr_array, data: Dataset, most: int) -> np.ndarray:
    """The constant, and the commonest values."""
    n_classes, totals = len(data.schema.classes), (data.counts @ values)[1:]
    most = max(0, min(most, _MAX_ENTRIES // (values.shape[1] * n_classes) - 1))
    # Reports that tie for the last place all stay out, so that their order has no say.
    too_few = np.sort(totals)[-most - 1] if most < len(totals) else 0
    return np.append(0, 1 + np.flatnonzero(totals > too_few))


def _rows(values: csr_array, parents: np.ndarray, data: Dataset, member: Member) -> np.ndarray:
    """`_Tally.rows` of the fold that a member judges."""
    shape = values.shape[1], len(data.schema.classes), len(parents)
    rows = np.empty(shape, np.min_scalar_type(-data.n_rows - 1))
    for c in range(shape[1]):
        kept = data.y[member.judged] == c
        own = values[member.judged[kept]]
        rows[:, c] = (own.T @ (own[:, parents] * member.judged_rows[kept, None])).toarray()
    return rows


def _averaged(values: csr_array, parents: np.ndarray, table: np.ndarray) -> np.ndarray:
    """``[row, class]`` log p(reports | class), summed over the parents that each row reports."""
    flat = table.reshape(len(table), -1)

    def of_rows(rows: slice) -> np.ndarray:
        some = values[rows]
        log_p = (some @ flat).reshape(-1, *table.shape[1:])
        return _sum_over_reported(log_p, some[:, parents].toarray())

    return np.concatenate(map_chunks(of_rows, values.shape[0], flat.shape[1]))


@kernel
def _sum_over_reported(log_p: np.ndarray, reported: np.ndarray) -> np.ndarray:
    out, own = np.empty(log_p.shape[:2]), np.empty(log_p.shape[2])
    for i in range(len(log_p)):
        for c in range(log_p.shape[1]):
            n = 0
            for parent in range(len(own)):
                own[n] = log_p[i, c, parent]
                n += reported[i, parent] != 0
            out[i, c] = log_sum_exp(own[:n])
    return out
