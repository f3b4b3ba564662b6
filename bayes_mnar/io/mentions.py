"""A long list of (case, item, value), matched to the roster of cases."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.messages import counted, listing, quote
from ..data.schema import MentionLayout
from ..data.values import spell
from .files import FileOptions
from .tables import Factor, Table, as_table, is_table


@dataclass(frozen=True)
class Mentions:
    """One entry per mention.

    Attributes
    ----------
    cases : pandas.Index
        The ids of all cases, including those who mention nothing.
    rows : numpy.ndarray
        Each mention's position in `cases`.
    items, values : Factor
        What it is about (sorted names) and what it says.
    """

    cases: pd.Index
    rows: np.ndarray
    items: Factor
    values: Factor

    def of_cases(self, kept: np.ndarray) -> Mentions:
        """The mentions of the cases at the increasing positions `kept`."""
        positions = np.full(len(self.cases), -1)
        positions[kept] = np.arange(len(kept))
        stays = positions[self.rows] >= 0
        return Mentions(
            self.cases[kept],
            positions[self.rows[stays]],
            replace(self.items, codes=self.items.codes[stays]),
            replace(self.values, codes=self.values.codes[stays]),
        )

    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct pairs of codes (item, value), sorted, and the pair of each mention."""
        width = max(len(self.values.values), 1)
        keys = self.items.codes.astype(np.int64) * width + self.values.codes
        pair, distinct = pd.factorize(keys, sort=True)
        return distinct // width, distinct % width, pair

    def count_blank(self) -> int:
        """The number of mentions whose value is empty."""
        return int(self.values.tally()[self.values.blank()].sum())

    def place(self, mention: int) -> str:
        """Where the user finds a mention."""
        return f"case {quote(self.cases[self.rows[mention]])}"


@dataclass(frozen=True)
class Cases:
    """A table with one row per case and, if it is a roster, what the cases mention."""

    table: Table
    mentions: Mentions | None = None

    @property
    def index(self) -> pd.Index:
        """The labels of the cases."""
        return self.table.frame.index if self.mentions is None else self.mentions.cases

    def take(self, rows: np.ndarray) -> Cases:
        """The cases at the increasing positions `rows`."""
        return Cases(self.table.take(rows), self.mentions and self.mentions.of_cases(rows))


def read_mentions(
    mentions: Any, cases: Any, layout: MentionLayout, options: FileOptions | None = None
) -> Cases:
    """Match a mention list to its roster.

    `cases` is a table or a sequence of ids. If it is None, the roster is those who mention
    something.
    """
    listed = as_table(mentions, [layout.case, layout.item], options)
    listed.require([layout.case], "the case of each mention, case=")
    listed.require([layout.item], "what is mentioned, item=")
    ids, items = _texts(listed, layout.case), _texts(listed, layout.item)
    has_id, has_item = (ids.values != "")[ids.codes], (items.values != "")[items.codes]
    if (orphans := has_item & ~has_id).any():
        raise ValueError(
            f"The mention in {listed.place(int(orphans.argmax()))} has no "
            f"{quote(layout.case)}. Give every mention its case."
        )
    if cases is None:
        _, first = np.unique(ids.codes[has_id], return_index=True)
        cases = listed.column(layout.case).iloc[np.flatnonzero(has_id)[np.sort(first)]]
    roster, known = _read_roster(cases, layout.case, options)
    rows = known.get_indexer(pd.Index(ids.values))[ids.codes]
    if (strangers := has_id & (rows < 0)).any():
        unknown = ids.values[pd.unique(ids.codes[strangers])]
        raise ValueError(
            f"The roster lacks {counted(len(unknown), 'case')} of the mention list: "
            f"{listing(unknown)}. Add them to the roster, or remove their mentions."
        )
    values = _values(listed, layout)
    labels = roster.column(layout.case) if roster.is_typed else known
    found = Mentions(
        pd.Index(labels, name=layout.case),
        rows[has_item],
        replace(items, codes=items.codes[has_item]),
        replace(values, codes=values.codes[has_item]),
    )
    return Cases(roster, found)


def _texts(table: Table, name: str) -> Factor:
    """A column of names. "NA" and "null" are names like any other here."""
    factor = table.raw_factor(name)
    texts = np.array([spell(value) for value in factor.values], dtype=object)
    codes, distinct = pd.factorize(texts, sort=True)
    return Factor(codes[factor.codes], distinct)


def _read_roster(cases: Any, case: str, options: FileOptions | None) -> tuple[Table, pd.Index]:
    if not is_table(cases):
        cases = pd.DataFrame({case: list(cases)})
    if isinstance(cases, pd.DataFrame) and cases.index.name == case and case not in cases:
        cases = cases.reset_index()
    roster = as_table(cases, [case], options)
    roster.require([case], "the roster's ids, case=")
    ids = _texts(roster, case)
    known = pd.Index(ids.values[ids.codes])
    if (nameless := known == "").any():
        if (filled := nameless & ~roster.blank_rows()).any():
            raise ValueError(
                f"The roster has no {quote(case)} in {roster.place(int(filled.argmax()))}. "
                "Give every case an id."
            )
        roster, known = roster.take(np.flatnonzero(~nameless)), known[~nameless]
    if known.has_duplicates:
        raise ValueError(
            f"The roster lists {listing(known[known.duplicated()].unique())} more than once. "
            "Give each case one row."
        )
    return roster, known


def _values(listed: Table, layout: MentionLayout) -> Factor:
    # Reading every mention as "yes" is safe only if no other column could hold a "no".
    if layout.value is None or (layout.value == "value" and len(listed.names) == 2):
        return Factor(np.zeros(len(listed), dtype=np.int64), np.array(["yes"], dtype=object))
    listed.require([layout.value], "what each mention says, value=; with value=None all say yes")
    return listed.factor(layout.value)
