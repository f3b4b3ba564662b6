"""Training data: a schema, and the rows collapsed into cells."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from ..data.arrays import as_arrays, as_cells
from ..data.cells import Cells, checked_counts, collapse, one_line_each, recounted
from ..data.reports import Reports
from ..data.same_rows import difference
from ..data.schema import MentionLayout, Schema
from ..data.values import spell
from . import description
from .choices import Choices
from .decoding import decoded_frame, decoded_lines
from .encoding import Unseen, read_cases
from .files import FileOptions
from .findings import Finding
from .lines import Lines, sort_lines
from .mentions import Cases, read_mentions
from .partitions import count_rows
from .reading import Reading, learn, read_under
from .tables import as_table, check_options, is_dask


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Dataset(Cells):
    """Cases with a known outcome, and what each of them reported.

    Parameters
    ----------
    data : path or table
        A CSV, TSV, Parquet, Excel, Stata, SPSS or SAS file, or a pandas, polars, Arrow or Dask
        table.
    outcome : str
        The column to predict. Rows without it are kept apart, with a warning.
    drop : list of str, optional
        Columns that are not predictors.
    missing : list or dict, optional
        More tokens that mean "not reported": ``["refused", 999]`` for all columns,
        ``{"age": [999]}`` for one, or ``["refused", {"age": [999]}]`` for both.
    literal : list of str, optional
        Columns in which a stray 999 or -99 is a real value, and not a missing code.
    kinds : dict, optional
        "boolean", "categorical", "ordered" or "numeric" for the columns whose kind is not to be
        inferred, or a scale's levels in their order.
    counts : str, optional
        A column with the number of rows that each line stands for.
    person : str or False, optional
        The column that says whose each row is. A person's rows are held out together. By default
        an id that repeats; False says that the rows are independent.
    site : str, optional
        The column that says where each row was recorded. It is not a predictor.
    **options
        How to read a file: `encoding`, `sep`, `decimal`, `thousands`, `sheet` and `skip_rows`.
        See `File`.

    Attributes
    ----------
    schema : Schema
    reports, y, counts
        One entry per cell, that is per distinct combination of reports, site and outcome. The
        order of the cells does not depend on the order of the rows.
    line_cell, line_counts, index
        One entry per line of the input that has an outcome, in its order: the line's cell, the
        rows it stands for, and its label.
    person, site : numpy.ndarray or None
        For the same lines, an anonymous number and a position in ``schema.sites``.
    unlabelled : Unlabelled
        The lines without an outcome. They are not among the cells, and are never scored.
    notes : tuple of str
        What was set aside or left out. They name no row and no person.
    source
        The user's own table, for giving it back completed. It is never saved with a fit.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> bm.Dataset(bm.datasets.house_votes(), outcome="party").n_rows
    435
    """

    source: Lines | None = None
    _found: tuple[Finding, ...] | None = None

    def __init__(
        self,
        data: Any,
        outcome: Any = None,
        *,
        drop: Any = None,
        missing: Any = None,
        literal: Any = None,
        kinds: Mapping[Any, Any] | None = None,
        counts: Any = None,
        person: Any = None,
        site: Any = None,
        **options: Unpack[FileOptions],
    ) -> None:
        if not isinstance(data, Reading):
            if outcome is None:
                raise TypeError("Name the column to predict, as in Dataset(data, outcome='y').")
            choices = Choices.of(drop, missing, kinds, literal, counts, person, site)
            check_options(options, data)
            if is_dask(data):
                table = count_rows(data, choices.needs)
            else:
                table = as_table(data, [spell(outcome)], options)
            data = learn(Cases(table), spell(outcome), choices)
        super().__init__(**{field.name: getattr(data.cells, field.name) for field in fields(Cells)})
        object.__setattr__(self, "source", data.source)
        object.__setattr__(self, "_found", data.found)

    @classmethod
    def from_mentions(
        cls,
        mentions: Any,
        cases: Any,
        outcome: str,
        *,
        case: str = "case",
        item: str = "item",
        value: str | None = "value",
        drop: Any = None,
        missing: Any = None,
        literal: Any = None,
        kinds: Mapping[Any, Any] | None = None,
        person: Any = None,
        site: Any = None,
        **options: Unpack[FileOptions],
    ) -> Self:
        """Data in which each case mentions a few items, and nothing else.

        Parameters
        ----------
        mentions : path or table
            One line per mention. A repeated mention counts once.
        cases : path or table
            The roster: one line per case, including those who mention nothing. Columns besides
            the id and the outcome are predictors too.
        outcome : str
            The roster's column to predict.
        case, item, value : str
            The columns with the case's id (in both tables), what is mentioned, and what is said
            about it. With ``value=None``, or a list of two columns, every mention says "yes".
        drop, missing, literal, kinds, person, site, **options
            As for `Dataset`. The first four can name items as well as columns of the roster.
        """
        layout = MentionLayout(
            case=spell(case), item=spell(item), value=None if value is None else spell(value)
        )
        choices = Choices.of(drop, missing, kinds, literal, person=person, site=site)
        check_options(options, mentions, cases)
        found = read_mentions(mentions, cases, layout, options)
        return cls(learn(found, spell(outcome), choices, layout))

    @classmethod
    def from_cells(cls, schema: Schema, reports: Reports, y: Any, counts: Any = None) -> Self:
        """A dataset of rows that are already encoded, as a simulation makes them."""
        y = np.asarray(y, dtype=np.int64)
        if y.shape != (len(reports),) or not np.isin(y, range(len(schema.classes))).all():
            raise ValueError(f"y must hold {len(reports):,} positions in {schema.classes}.")
        counts = checked_counts(np.ones(len(y)) if counts is None else counts, len(reports))
        kept = np.flatnonzero(counts)
        return cls(Reading(collapse(schema, reports.take(kept), y[kept], counts[kept])))

    @classmethod
    def under(cls, schema: Schema, new: Any, *, unseen: Unseen = "error") -> Dataset:
        """Cases with known outcomes, read as the data behind `schema` were. See `like`."""
        if isinstance(new, Dataset):
            if new.schema == schema:
                return new
            empty = {finding.name for finding in new.findings if finding.rule == "empty"}
            lines, known = decoded_lines(new, schema, empty), np.ones(len(new.index), dtype=bool)
            return cls(Reading(read_under(schema, lines, known, unseen).cells))
        if is_dask(new):
            needed = {*schema.positions, schema.outcome, schema.counts, schema.person, schema.site}
            new = count_rows(new, needed.__contains__)
        cases = read_cases(schema, new)
        counts = schema.counts if schema.counts in cases.table.names else None
        lines, known = sort_lines(cases, schema.outcome, schema.silence(schema.outcome), counts)
        return cls(read_under(schema, lines, known, unseen))

    @cached_property
    def findings(self) -> list[Finding]:
        """What each column turned out to be. `describe` shows it as a table."""
        return description.findings_of_cells(self, self._found)

    def take_lines(self, counts: Any) -> Dataset:
        """The same lines with other counts, such as a mask of the training lines of a fold.

        Lines at 0 are dropped. The others keep their label, their person's number and their site.
        """
        return Dataset(Reading(recounted(self, counts)))

    def with_counts(self, counts: Any) -> Dataset:
        """The same cells with other counts, one line each and no person. Cells at 0 are dropped."""
        return Dataset(Reading(one_line_each(recounted(one_line_each(self), counts))))

    def like(self, new: Any, *, unseen: Unseen = "error") -> Dataset:
        """Other cases with known outcomes, such as a test set, read under this schema.

        Parameters
        ----------
        new : path, table, Dataset, or the pair ``(mentions, cases)``
        unseen : {"error", "unreported"}
            What to make of a level that this dataset does not have.
        """
        return Dataset.under(self.schema, new, unseen=unseen)

    def require_same_rows(self, other: Dataset) -> None:
        """Raise ValueError unless `other` has the same lines in the same order."""
        if other is not self and (found := difference(self, other)):
            raise ValueError(
                f"The fits are of different rows: {found}. Fit every model to the same rows, in "
                "the same order."
            )

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The cells and lines as numeric arrays, without the labels of the rows."""
        return as_arrays(self)

    @classmethod
    def from_arrays(
        cls, schema: Schema, arrays: Mapping[str, np.ndarray], notes: Iterable[str] = ()
    ) -> Self:
        """The inverse of `to_arrays`. Arrays that do not fit `schema` raise ValueError."""
        return cls(Reading(as_cells(schema, arrays, tuple(notes))))

    def to_frame(self) -> pd.DataFrame:
        """The lines as they were understood: the predictors with NA for silence, then the outcome.

        The frame is dense. It has one row per line, whatever `line_counts` says.
        """
        return decoded_frame(self)

    def describe(self) -> pd.DataFrame:
        """One row per column.

        Returns
        -------
        pandas.DataFrame
            Its `kind`, the share of rows in which it is `unreported`, its `content` (levels or
            range), the rows that each token for `silence` covered, and the `rule` behind the kind,
            where one was needed.
        """
        return description.findings_table(self.findings, self.n_rows)

    def __repr__(self) -> str:
        return description.as_text(self, self.findings)

    def _repr_html_(self) -> str:
        return description.as_html(self, self.findings)
