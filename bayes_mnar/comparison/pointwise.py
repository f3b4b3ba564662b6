"""Several models' scores on the same rows, with rows that score alike held once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.reports import rank_rows, representatives
from ..inference.held_out import HeldOut
from ..numerics.clusters import Sample

#: Below this many nats the standard error of a difference is unreliable (Sivula et al., 2025).
SMALL_DIFFERENCE = 4
_LEAST_SCORE = -30


@dataclass(frozen=True)
class Pointwise:
    """``[unit, model]`` scores. A unit stands for ``counts`` rows."""

    elpd: np.ndarray
    lppd: np.ndarray
    counts: np.ndarray
    #: Each unit's group, where rows are not independent within groups.
    group: np.ndarray | None = None

    @property
    def sample(self) -> Sample:
        return Sample(self.counts, self.group)

    def design_effect(self) -> float:
        """How many rows say as much about the models' differences as one independent row."""
        if self.group is None:
            return 1.0
        sample, elpd = self.sample, np.maximum(self.elpd, _LEAST_SCORE)
        alike = sample.correlation(elpd - elpd.mean(axis=1, keepdims=True)).mean()
        return float(1 + sample.mean(sample.companions) * alike)


def total_and_se(
    values: np.ndarray, counts: np.ndarray, group: np.ndarray | None = None
) -> tuple[float, float]:
    """The sum over rows, and its standard error: from the spread between rows, or between groups.

    With too few groups that is NaN. Over rows it uses the sample variance, as ArviZ does.
    """
    total, sample = float(counts @ values), Sample(counts, group)
    if sample.too_few_groups:
        return total, np.nan
    if not np.isfinite(total):
        return total, np.inf
    error = sample.standard_error(values - total / sample.n_rows)
    if group is None:
        error /= np.sqrt(1 - 1 / max(sample.n_rows, 2))
    return total, error


def joint_units(scores: Sequence[HeldOut]) -> np.ndarray:
    """Number the pieces so that those with one number score alike under every model."""
    first = scores[0]
    keys = [each.unit for each in scores[1:]] + ([] if first.group is None else [first.group])
    return rank_rows(keys, first.unit.astype(np.int64))


def side_by_side(scores: Sequence[HeldOut]) -> Pointwise:
    """Join several models' scores of the same pieces, by their `joint_units`."""
    first, unit = scores[0], joint_units(scores)
    piece = representatives(unit)
    return Pointwise(
        np.column_stack([each.elpd[each.unit[piece]] for each in scores]),
        np.column_stack([each.lppd[each.unit[piece]] for each in scores]),
        np.bincount(unit, first.counts).astype(np.int64),
        None if first.group is None else first.group[piece],
    )
