"""Any kind of table as named columns, each split into distinct values and codes."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data.messages import listing, quote, suggestion
from ..data.values import SILENT, silence, spell
from .files import Details, File, FileOptions, with_index_columns
from .labelled import Coded
from .notation import Notation

_FILE = str | os.PathLike | File
_ARGUMENTS = ("drop", "missing", "literal", "kinds", "counts", "person", "site")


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

    def blank(self) -> np.ndarray:
        """Which values are empty."""
        return np.array([not spell(value) for value in self.values], dtype=bool)

    def first_row(self, code: int) -> int:
        """The first row with ``values[code]``."""
        return int(np.argmax(self.codes == code))


@dataclass(frozen=True)
class Table:
    """A frame whose columns have unique, tidy names.

    Attributes
    ----------
    frame : pandas.DataFrame
    names : dict
        The position of each column.
    file : File or None
        Where it came from.
    details : Details
    repeats : numpy.ndarray or None
        If only the distinct rows were collected, how often each occurred.
    """

    frame: pd.DataFrame
    names: dict[str, int]
    file: File | None = None
    details: Details = field(default_factory=Details)
    repeats: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def is_typed(self) -> bool:
        """Whether the types and categories of the columns are the user's own."""
        return self.file is None or self.file.is_typed

    def take(self, rows: np.ndarray) -> Table:
        """Some of the rows."""
        repeats = None if self.repeats is None else self.repeats[rows]
        return replace(self, frame=self.frame.iloc[rows], repeats=repeats)

    def decoded(self, read: Callable[[str, Coded], pd.Series]) -> Table:
        """The table with each column that has labels as `read` makes it, given its name."""
        if not self.details.coded:
            return self
        frame = self.frame.copy(deep=False)
        for name, coded in self.details.coded.items():
            frame.isetitem(self.names[name], read(name, coded).loc[frame.index].array)
        return replace(self, frame=frame)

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
                    hint = " If the file was misread, see sep=, skip_rows=, sheet= and encoding=."
                raise ValueError(
                    f"There is no column {quote(name)} ({role}). "
                    f"The columns are {listing(self.names, 12)}.{hint}"
                )

    def column(self, name: str) -> pd.Series:
        """The column `name`, untouched."""
        return self.frame.iloc[:, self.names[name]]

    def factor(self, name: str) -> Factor:
        """The column `name`, with numbers in a file's own notation rewritten."""
        if name in self.details.faults:
            raise ValueError(self.details.faults[name])
        factor = self.raw_factor(name)
        if self.file is None or factor.values.dtype != object:
            return factor
        return replace(factor, values=self._notation.rewrite(factor.values))

    def grouping(self, name: str | None) -> Factor | None:
        """The column, or else the level of the row labels, that has this name."""
        if name in self.names:
            return self.raw_factor(name)
        if name not in self.label_names:
            return None
        labels = self.frame.index.get_level_values(self.label_names[name])
        return self._split(pd.Series(labels), name)

    @cached_property
    def label_names(self) -> dict[str, int]:
        """The position of each named level of the row labels."""
        names = map(spell, self.frame.index.names)
        return {name: at for at, name in enumerate(names) if name and name not in self.names}

    def raw_factor(self, name: str) -> Factor:
        """The column `name` as it was written."""
        return self._split(self.column(name), name)

    def _split(self, column: pd.Series, name: str) -> Factor:
        if isinstance(column.dtype, pd.CategoricalDtype):
            values = np.append(column.cat.categories.to_numpy(dtype=object), [None])
            codes = column.cat.codes.to_numpy().astype(np.int64) % len(values)
            return Factor(codes, values, self.is_typed, bool(column.cat.ordered))
        try:
            if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
                return _mixed_factor(column.to_numpy())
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

    def blank_rows(self, names: Iterable[str] | None = None) -> np.ndarray:
        """Which rows have nothing in any of these columns, by default in any column."""
        blank = np.ones(len(self), dtype=bool)
        for name in self.names if names is None else names:
            if blank.any():
                factor = self.raw_factor(name)
                blank &= factor.blank()[factor.codes]
        return blank

    @property
    def decimal_mark(self) -> str:
        """The one that the text of this table uses."""
        return "." if self.file is None else self._notation.decimal

    @cached_property
    def _notation(self) -> Notation:
        assert self.file is not None
        columns = (self.raw_factor(name).values for name in self.names)
        return Notation.of(self.file, self.details.sep, columns)


def _mixed_factor(values: np.ndarray) -> Factor:
    """Keeps True apart from 1, which a mention list may hold for different items."""
    is_bool = np.array([isinstance(value, bool | np.bool_) for value in values])
    codes, distinct = pd.factorize(np.where(is_bool, np.nan, values), use_na_sentinel=False)
    codes[is_bool] = len(distinct) + values[is_bool].astype(int)
    return Factor(codes, np.append(distinct, np.array([False, True], dtype=object)))


def is_dask(source: Any) -> bool:
    """Whether `source` is a Dask collection. Asking does not import Dask."""
    return hasattr(type(source), "__dask_graph__")


def is_table(source: Any) -> bool:
    """Whether `as_table` takes `source`."""
    return isinstance(source, _FILE | Table | pd.DataFrame) or hasattr(source, "to_pandas")


def check_options(options: FileOptions, *sources: Any) -> None:
    """Refuse options that would have no effect, since the user expects one."""
    for option in options:
        if option not in FileOptions.__annotations__:
            known = [*FileOptions.__annotations__, *_ARGUMENTS]
            raise TypeError(f"There is no argument {option!r}.{suggestion(option, known)}")
        if not any(isinstance(source, _FILE) for source in sources):
            raise ValueError(f"{option}= says how to read a file, but the data are not a file.")


def as_table(
    source: Any, wanted: Collection[str] = (), options: FileOptions | None = None
) -> Table:
    """Read a path, a `File`, or a pandas, polars or Arrow table.

    `wanted` are names of which a file's header holds at least one.
    """
    if isinstance(source, Table):
        return source
    file, details = None, Details()
    if isinstance(source, _FILE):
        options = options or {}
        file = replace(source, **options) if isinstance(source, File) else File(source, **options)
        source, details = file.contents(wanted)
    elif hasattr(source, "to_pandas"):
        source = with_index_columns(source.to_pandas())
    if not isinstance(source, pd.DataFrame):
        raise ValueError(
            f"Expected a path or a pandas, polars or Arrow table, not {type(source).__name__}. "
            "Wrap arrays, dicts and lists in pandas.DataFrame(...)."
        )
    # A shallow copy shares the values, but does not follow the user's later edits.
    table = Table(source.copy(deep=False), _names(source), file, details)
    return table.decoded(lambda _, coded: coded.read(silence(SILENT)))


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
