"""Any kind of table as named columns, each split into distinct values and codes."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .files import File, FileOptions
from .messages import listing, quote, suggestion
from .values import spell


@dataclass(frozen=True)
class Factor:
    """A column as its distinct values, so that each is interpreted once.

    Attributes
    ----------
    codes : numpy.ndarray
        Each row's position in `values`.
    values : numpy.ndarray
        Numbers, or objects of any type. Some may occur in no row.
    declared, ordered : bool
        Whether `values` are categories that the user declared, and in a meaningful order.
    """

    codes: np.ndarray
    values: np.ndarray
    declared: bool = False
    ordered: bool = False

    def tally(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The number of rows with each value."""
        return np.bincount(self.codes, weights, len(self.values)).astype(np.int64)

    def first_row(self, code: int) -> int:
        """The first row with ``values[code]``."""
        return int(np.argmax(self.codes == code))


@dataclass(frozen=True)
class Table:
    """A frame with unique, tidy column names, and the file it came from, if any."""

    frame: pd.DataFrame
    names: dict[str, int]
    file: File | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def is_typed(self) -> bool:
        """Whether the types and categories of the columns are the user's own."""
        return self.file is None or self.file.is_typed

    def take(self, rows: np.ndarray) -> Table:
        """Some of the rows."""
        return replace(self, frame=self.frame.iloc[rows])

    def place(self, row: int) -> str:
        """Where the user finds a row."""
        label = self.frame.index[row]
        if self.is_typed:
            return f"row {quote(label)}"
        return f"row {label + 1:,} below the header"

    def require(self, names: Iterable[str], role: str) -> None:
        """Refuse a table that lacks one of `names`, which the user gave as `role`."""
        for name in names:
            if name not in self.names:
                hint = suggestion(name, self.names)
                if self.file and not hint:
                    hint = " If those are not the file's columns, see sep=, skip_rows= and sheet=."
                raise ValueError(
                    f"There is no column {quote(name)} ({role}). "
                    f"The columns are {listing(self.names, 12)}.{hint}"
                )

    def factor(self, name: str) -> Factor:
        """The column `name`, with numbers in a file's own notation rewritten."""
        factor = self.raw_factor(name)
        if self.file is None or factor.values.dtype != object:
            return factor
        return replace(factor, values=self._notation.rewrite(factor.values))

    def raw_factor(self, name: str) -> Factor:
        """The column `name` as it was written."""
        column = self.frame.iloc[:, self.names[name]]
        if isinstance(column.dtype, pd.CategoricalDtype):
            values = np.append(column.cat.categories.to_numpy(dtype=object), [None])  # type: ignore[arg-type]
            codes = column.cat.codes.to_numpy().astype(np.int32) % len(values)
            return Factor(codes, values, self.is_typed, bool(column.cat.ordered))
        try:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError) as error:
            raise ValueError(
                f"Column {quote(name)} holds lists or other collections. Give each cell one "
                "value, or leave the column out with drop=."
            ) from error
        if distinct.dtype.kind == "f":
            return Factor(codes, distinct.to_numpy(dtype=float, na_value=np.nan))
        plain = distinct.dtype.kind in "iu" and not distinct.hasnans
        return Factor(codes, distinct.to_numpy(dtype=None if plain else object))

    def blank_rows(self) -> np.ndarray:
        """Which rows have nothing in any column."""
        blank = np.ones(len(self), dtype=bool)
        for name in self.names:
            factor = self.raw_factor(name)
            blank &= np.array([not spell(value) for value in factor.values])[factor.codes]
        return blank

    @cached_property
    def _notation(self) -> _Notation:
        assert self.file is not None
        decimal, thousands = self.file.decimal, self.file.thousands
        if decimal is None and thousands == ".":
            decimal = ","
        if decimal is None and thousands != "," and self.frame.attrs.get("sep") == ";":
            cells = (value for name in self.names for value in self.raw_factor(name).values)
            if any(_DECIMAL_COMMA.fullmatch(str(cell)) for cell in cells):
                decimal = ","
        return _Notation(decimal or ".", thousands)


_DECIMAL_COMMA = re.compile(r"\s*[-−+]?\d+,\d+([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class _Notation:
    """How a file writes numbers."""

    decimal: str
    thousands: str | None

    def rewrite(self, values: np.ndarray) -> np.ndarray:
        if self.decimal == "." and self.thousands is None:
            return values
        # `spell` turns every kind of space into a plain one.
        group = re.escape(spell(self.thousands) or " ")
        whole = rf"\d{{1,3}}({group}\d{{3}})+|\d*" if self.thousands else r"\d*"
        number = re.compile(rf"[-−+]?({whole})({re.escape(self.decimal)}\d+)?([eE][-+]?\d+)?")
        rewritten = values.copy()
        for at, value in enumerate(values):
            if not isinstance(value, str):
                continue
            if number.fullmatch(text := spell(value)):
                plain = re.sub(group, "", text) if self.thousands else text
                rewritten[at] = plain.replace(self.decimal, ".")
            elif self.decimal == "," and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
                raise ValueError(
                    f"The file has decimal commas, so {quote(text)} is ambiguous. If its point "
                    "groups thousands, pass thousands='.'; otherwise write it with a comma."
                )
        return rewritten


def is_table(source: Any) -> bool:
    """Whether `as_table` takes `source`."""
    known = str | os.PathLike | File | Table | pd.DataFrame
    return isinstance(source, known) or hasattr(source, "to_pandas")


def as_table(
    source: Any, wanted: Collection[str] = (), options: FileOptions | None = None
) -> Table:
    """Read a path, a `File`, or a pandas, polars or Arrow table.

    `wanted` are names of which a file's header holds at least one.
    """
    if isinstance(source, Table):
        return source
    file = None
    if isinstance(source, str | os.PathLike | File):
        options = options or {}
        file = replace(source, **options) if isinstance(source, File) else File(source, **options)
        source = file.read(wanted)
    elif hasattr(source, "to_pandas"):
        source = source.to_pandas()
    if not isinstance(source, pd.DataFrame):
        raise ValueError(
            f"Expected a path or a pandas, polars or Arrow table, not {type(source).__name__}. "
            "Wrap arrays, dicts and lists in pandas.DataFrame(...)."
        )
    return Table(source, _names(source), file)


def _names(frame: pd.DataFrame) -> dict[str, int]:
    named = [
        (spell(name) or f"Unnamed: {at}", at)
        for at, name in enumerate(frame.columns.tolist())
        # Spreadsheets pad a table with columns that have neither a name nor a value.
        if spell(name) or any(map(spell, frame.iloc[:, at].unique()))
    ]
    names = dict(named)
    if len(names) < len(named):
        twice = [name for name, times in Counter(name for name, _ in named).items() if times > 1]
        raise ValueError(
            f"More than one column is named {listing(twice)}. Give each column its own name."
        )
    return names
