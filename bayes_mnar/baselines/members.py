"""The folds inside a baseline. Each member is learned without one fold, which it then judges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.fingerprint import hash_reports
from ..io.dataset import Dataset
from ..numerics.dealing import deal, deal_groups

N_MEMBERS = 5


@dataclass(frozen=True)
class Member:
    """The cells that a member sees and those that it judges, each with its number of rows."""

    seen: np.ndarray
    seen_rows: np.ndarray
    judged: np.ndarray
    judged_rows: np.ndarray


def deal_members(data: Dataset, seed: int) -> list[Member]:
    """Deal the rows out by class. A person's rows stay in one fold."""
    # In this order, neither that of the rows nor that of the columns decides the folds.
    order = np.lexsort((data.y, hash_reports(data.schema, data.reports)))
    counts, rng, members = data.counts[order], np.random.default_rng(seed), []
    if data.person is None or not np.ptp(data.person):
        cell, fold, rows = deal(counts, data.y[order], N_MEMBERS, rng)
    else:
        cell, rows = np.argsort(order)[data.line_cell], data.line_counts
        fold = deal_groups(data.person, rows, N_MEMBERS, rng)
    for f in np.unique(fold):
        out = np.bincount(cell, rows * (fold == f), len(counts))
        # Only a single cell can fall wholly into one fold, and its member must see something.
        kept = counts - out if (counts > out).any() else counts / counts.sum()
        members.append(Member(order[kept > 0], kept[kept > 0], order[out > 0], out[out > 0]))
    return members


def judged_by(members: Sequence[Member], opinions: Sequence[np.ndarray]) -> np.ndarray:
    """The mean opinion of each cell's rows, from the members' opinions of the cells they judge."""
    cells = np.concatenate([member.judged for member in members])
    rows = np.concatenate([member.judged_rows for member in members])
    totals = [np.bincount(cells, rows * column) for column in np.concatenate(opinions).T]
    return np.column_stack(totals) / np.bincount(cells, rows)[:, None]
