"""What was learned about the columns, saved with a fit and reused at prediction."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, StrictBool, StrictFloat, StrictInt, model_validator

from .messages import listing, quote, suggestion
from .values import SILENT, TICKS, UNTICKED, Silence, as_number, as_truth, level_key, silence

Kind = Literal["boolean", "categorical", "numeric"]
KINDS: tuple[Kind, ...] = ("boolean", "categorical", "numeric")
NO_YES = ("no", "yes")
Label = StrictBool | StrictInt | StrictFloat | str


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Column(_Record):
    """One predictor.

    Attributes
    ----------
    name : str
    kind : {"boolean", "categorical", "numeric"}
    levels : tuple of str
        ``("no", "yes")`` for a boolean, at least one for a categorical, none for a number.
    ticks : bool
        Whether a tick, such as "x", means yes. Elsewhere it could as well mean no.
    ordered : bool
        Whether a categorical's levels have an order, which is then that of `levels`.
    graded : bool
        Whether the levels are the few numbers that training had, so that others may follow.
    read_as : tuple of int
        If some level is in no training row, the level that stands in for each; -1 is silence.
    span : pair of float, or None
        The least and the greatest number in training.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    ticks: bool = False
    ordered: bool = False
    graded: bool = False
    read_as: tuple[int, ...] = ()
    span: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _levels_suit_the_kind(self) -> Self:
        suits = {
            "boolean": self.levels == NO_YES,
            "categorical": 0 < len(self.levels) == len(set(self.levels)),
            "numeric": not self.levels,
        }
        if not suits[self.kind]:
            raise ValueError(f"The {self.kind} column {self.name!r} has levels {self.levels}.")
        size = len(self.levels)
        if len(self.read_as) not in (0, size) or not all(-1 <= k < size for k in self.read_as):
            raise ValueError(f"The column {self.name!r} reads its levels as {self.read_as}.")
        return self

    def code(self, text: str) -> int | None:
        """The position of the level that `text` spells, if there is one."""
        if self.kind == "boolean":
            if self.ticks and text.casefold() in TICKS | UNTICKED:
                return int(text.casefold() in TICKS)
            return as_truth(text)
        code = self._codes.get(level_key(text))
        return self._codes.get(as_number(text)) if code is None else code

    @cached_property
    def _codes(self) -> dict[str | float, int]:
        # The level "01" of a file is the 1 of a frame, unless another level is "1" too.
        numbers = [as_number(level) for level in self.levels]
        times = Counter(numbers)
        codes: dict[str | float, int] = {
            number: code
            for code, number in enumerate(numbers)
            if times[number] == 1 and abs(number) < 2**53
        }
        return codes | {level_key(level): code for code, level in enumerate(self.levels)}


class MentionLayout(_Record):
    """The column names of a mention list, and the predictors that came from its roster."""

    case: str
    item: str
    value: str | None
    roster: tuple[str, ...] = ()


class Schema(_Record):
    """The outcome, the predictors, and what counts as silence in them.

    Attributes
    ----------
    outcome : str
    classes : tuple
        The labels, in the user's own type: sorted, or in their own order if `ordered`. A yes/no
        outcome has "no" first.
    columns : tuple of Column
        Booleans, then categoricals, then numerics. Boolean j has levels 2j (no) and 2j + 1 (yes),
        and the levels of the categoricals follow.
    ordered : bool
        Whether the classes have an order.
    silent, missing, missing_by_column
        The tokens for silence: the usual ones, and those added for all columns and single ones.
    literal : tuple of str
        Columns in which no number is taken for a missing code unless it is listed.
    ignored : tuple of str
        Columns of the training data that are not predictors.
    counts : str or None
        The column that held the number of rows each line stands for.
    mentions : MentionLayout or None
        Set if the training data were a mention list.
    person, site : str or None
        The columns that said whose each row is, and where it was recorded.
    sites : tuple of str
        The sorted labels of the sites.
    """

    outcome: str
    classes: tuple[Label, ...]
    columns: tuple[Column, ...]
    ordered: bool = False
    silent: tuple[str, ...] = SILENT
    missing: tuple[str, ...] = ()
    missing_by_column: dict[str, tuple[str, ...]] = {}
    literal: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    counts: str | None = None
    mentions: MentionLayout | None = None
    person: str | None = None
    site: str | None = None
    sites: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not 2 <= len(self.classes) == len(set(self.classes)):
            raise ValueError(f"A schema needs two or more distinct classes, not {self.classes}.")
        if len({self.outcome, *(column.name for column in self.columns)}) <= len(self.columns):
            raise ValueError("The outcome and the columns of a schema need distinct names.")
        order = [KINDS.index(column.kind) for column in self.columns]
        if order != sorted(order):
            raise ValueError("A schema lists booleans, then categoricals, then numerics.")
        return self

    def __eq__(self, other: object) -> bool:
        # pydantic would compare the cached arrays too.
        return isinstance(other, Schema) and all(
            getattr(self, name) == getattr(other, name) for name in Schema.model_fields
        )

    def __hash__(self) -> int:
        return hash((self.outcome, self.classes, len(self.columns)))

    def _of_kind(self, kind: Kind) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.kind == kind)

    @cached_property
    def booleans(self) -> tuple[Column, ...]:
        """The yes/no predictors."""
        return self._of_kind("boolean")

    @cached_property
    def categoricals(self) -> tuple[Column, ...]:
        """The predictors with levels of their own."""
        return self._of_kind("categorical")

    @cached_property
    def discrete(self) -> tuple[Column, ...]:
        """The booleans, then the categoricals."""
        return self.booleans + self.categoricals

    @cached_property
    def numerics(self) -> tuple[Column, ...]:
        """The numeric predictors."""
        return self._of_kind("numeric")

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each predictor's position in `columns`, by name."""
        return {column.name: position for position, column in enumerate(self.columns)}

    @cached_property
    def level_sizes(self) -> np.ndarray:
        """The number of levels of each discrete column."""
        return np.array([len(column.levels) for column in self.discrete], dtype=np.int64)

    @cached_property
    def level_starts(self) -> np.ndarray:
        """The first level of each discrete column."""
        return np.cumsum(self.level_sizes) - self.level_sizes

    @cached_property
    def level_column(self) -> np.ndarray:
        """The discrete column of each level."""
        return np.repeat(np.arange(len(self.discrete)), self.level_sizes)

    @cached_property
    def level_labels(self) -> list[str]:
        """A unique label for each level, such as ``cough=yes``."""
        return [
            f"{column.name!r}={level}" if "=" in column.name else f"{column.name}={level}"
            for column in self.discrete
            for level in column.levels
        ]

    @cached_property
    def spans(self) -> np.ndarray:
        """[numeric column, 2] the least and the greatest number in training; NaN if unknown."""
        spans = [column.span or (np.nan, np.nan) for column in self.numerics]
        return np.array(spans, dtype=float).reshape(-1, 2)

    def unknown(self, names: Iterable[str], argument: str) -> str | None:
        """Say which of the `names` that a user gave as `argument` is not a predictor, if any."""
        for name in names:
            if name not in self.positions:
                hint = suggestion(str(name), self.positions)
                hint = hint or f" Use one of {listing(self.positions, 20)}."
                return f"{argument} names {quote(name)}, which is not a predictor.{hint}"
        return None

    def silence(self, name: str) -> Silence:
        """What counts as silence in the column `name`."""
        # The code 99 of all columns is no reason to lose person 99, or site 99.
        shared = () if name in (self.person, self.site) else self.missing
        return silence(self.silent + shared + self.missing_by_column.get(name, ()))
