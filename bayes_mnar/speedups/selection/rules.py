"""The kernels that average a rule, as operations for sampling and as loops over draws."""

from typing import Any

import numpy as np

from ...builders.parts.graphs import TINY
from ...numerics.jit import kernel
from ..compiled.kernel_op import KernelOp
from .quadrature import two_class_rows
from .sums import Rows, table_rows


class _Summed(KernelOp):
    """From a rule, λ, the rows, their classes and their counts: Σ counts · log P, its gradients."""

    n_parameters = 2

    def gradients(self, inputs: list[Any], outputs: list[Any], cotangents: list[Any]) -> list[Any]:
        d_rule, d_log_lam, *others = (cotangents[0] * x for x in outputs[1:])
        return [d_rule, d_log_lam / (inputs[1] + TINY), *others]


@kernel
def _summed_table(
    table: np.ndarray, lam: np.ndarray, strides: np.ndarray, *data: np.ndarray
) -> tuple[np.ndarray, ...]:
    which, y, counts = data[7:]
    log_p, d_table, d_lam = table_rows(table, lam, strides, Rows(*data[:7]), which, y, counts)
    return np.asarray((counts * log_p).sum()), d_table, d_lam


class SummedTable(_Summed):
    """Averages a ``[configuration, class]`` table."""

    function = _summed_table
    ranks = (0, 2, 1)


@kernel
def _summed_logistic(
    w: np.ndarray, lam: np.ndarray, offset: np.ndarray, *data: np.ndarray
) -> tuple[np.ndarray, ...]:
    which, y, counts = data[7:]
    log_p, d_w, d_lam, d_offset = two_class_rows(w, lam, offset, Rows(*data[:7]), which, y, counts)
    return np.asarray((counts * log_p).sum()), d_w, d_lam, d_offset


class SummedLogistic(_Summed):
    """Averages a two-class logistic regression, given as each level's weight and then the bias.

    Each row's offset follows λ.
    """

    function = _summed_logistic
    ranks = (0, 1, 1, 1)
    n_parameters = 3


@kernel
def table_over_draws(
    tables: np.ndarray,
    strides: np.ndarray,
    lam: np.ndarray,
    rows: Rows,
    which: np.ndarray,
    y: np.ndarray,
) -> np.ndarray:
    log_p, no_counts = np.empty((len(y), len(lam))), np.zeros(0)
    for s in range(len(lam)):
        log_p[:, s] = table_rows(tables[s], lam[s], strides, rows, which, y, no_counts)[0]
    return log_p


@kernel
def logistic_over_draws(
    w: np.ndarray, lam: np.ndarray, offset: np.ndarray, rows: Rows, which: np.ndarray, y: np.ndarray
) -> np.ndarray:
    log_p, no_counts = np.empty((len(y), len(lam))), np.zeros(0)
    for s in range(len(lam)):
        log_p[:, s] = two_class_rows(w[s], lam[s], offset[s], rows, which, y, no_counts)[0]
    return log_p
