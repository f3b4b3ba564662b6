"""A Dask DataFrame as its distinct rows and their counts. The rows stay on the workers."""

from collections.abc import Callable
from dataclasses import replace
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from ..data.limits import MAX_DASK_CELLS
from ..data.messages import listing
from ..data.reports import rank_rows, representatives
from .tables import Table, as_table

_FAN_IN = 8


def count_rows(source: Any, needed: Callable[[str], bool]) -> Table:
    """The distinct rows in the `needed` columns. The other columns come back empty."""
    from dask import delayed

    names = as_table(pd.DataFrame(columns=source.columns)).names
    kept = {name: source.columns[at] for name, at in names.items() if needed(name)}
    parts = [delayed(_count)(part) for part in source[list(kept.values())].to_delayed()]
    while len(parts) > 1:
        parts = [delayed(_merge)(group) for group in batched(parts, _FAN_IN, strict=False)]
    frame, repeats = parts[0].compute()
    frame = frame.set_axis(list(kept), axis="columns").reindex(columns=list(names))
    return replace(as_table(frame), repeats=repeats)


def _count(
    frame: pd.DataFrame, repeats: np.ndarray | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    table = as_table(frame)
    codes = (table.raw_factor(name).codes for name in table.names)
    ranks = rank_rows(codes, np.zeros(len(frame), dtype=np.int64))
    first = representatives(ranks)
    if len(first) > MAX_DASK_CELLS:
        varied = frame.nunique().sort_values(ascending=False).index[:3]
        raise ValueError(
            f"The table has more than {MAX_DASK_CELLS:,} distinct rows, the limit for Dask. The "
            f"most varied columns are {listing(varied)}: round them, or leave them out with drop=."
        )
    return frame.iloc[first], np.bincount(ranks, repeats).astype(np.int64)


def _merge(parts: tuple[tuple[pd.DataFrame, np.ndarray], ...]) -> tuple[pd.DataFrame, np.ndarray]:
    frames, repeats = zip(*parts, strict=True)
    joined: pd.DataFrame = pd.concat(frames)
    # pandas keeps a column categorical only if all the parts have the same categories.
    for at in range(joined.shape[1]):
        pieces = [frame.iloc[:, at] for frame in frames]
        kinds = [piece.dtype for piece in pieces if isinstance(piece.dtype, pd.CategoricalDtype)]
        if kinds and not isinstance(joined.dtypes.iloc[at], pd.CategoricalDtype):
            joined.isetitem(at, joined.iloc[:, at].astype(_united(kinds)).array)
    return _count(joined, np.concatenate(repeats))


def _united(kinds: list[pd.CategoricalDtype]) -> pd.CategoricalDtype:
    """All the categories, in order if one part has them all and declares it."""
    widest = max(kinds, key=lambda kind: len(kind.categories))
    categories = widest.categories.append([kind.categories for kind in kinds]).unique()
    return widest if len(categories) == len(widest.categories) else pd.CategoricalDtype(categories)
