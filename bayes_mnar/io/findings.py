"""What a column reported, and what it turned out to be."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..data.messages import quote
from ..data.schema import Column
from ..data.values import Silence, as_number, plain_numbers, spell


@dataclass(frozen=True)
class Finding:
    """What a column turned out to be.

    Attributes
    ----------
    name : str
    column : Column or None
        None if it is not a predictor.
    rule : str
        Why, if that is not evident.
    tokens : dict
        The number of rows that each token for silence covered.
    reported : int
        The number of other rows.
    codes : tuple of str
        The numbers that were taken for missing codes, although the user did not list them.
    role : {"", "person", "site"}
        What it is for, if it is not a predictor.
    warning, problem : str
        What the user should know, and what the user must settle before the data can be used.
    """

    name: str
    column: Column | None = None
    rule: str = ""
    tokens: dict[str, int] = field(default_factory=dict)
    reported: int = 0
    codes: tuple[str, ...] = ()
    role: str = ""
    warning: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Said:
    """The distinct values that one column reported.

    Attributes
    ----------
    values, numbers, tally : numpy.ndarray
        The values, the number each spells or NaN, and the rows that each covers, which is 0 for
        a declared category that never occurs.
    tokens : dict
        The rows that each token for silence covers.
    kept : numpy.ndarray
        The position of each among all the column's values, silent ones included.
    locate : callable
        Where the user finds the value at such a position.
    """

    values: np.ndarray
    numbers: np.ndarray
    tally: np.ndarray
    tokens: dict[str, int]
    kept: np.ndarray
    locate: Callable[[int], str]
    declared: bool = False
    ordered: bool = False

    @cached_property
    def texts(self) -> list[str]:
        """The values as text."""
        return list(map(spell, self.values))

    def place(self, at: int) -> str:
        """Where the user finds ``values[at]``."""
        return self.locate(self.kept[at])

    def without(self, silent: np.ndarray) -> Said:
        """The same column, with the values that `silent` marks counted as silence."""
        tokens = Counter(self.tokens)
        for value, rows in zip(self.values[silent], self.tally[silent], strict=True):
            tokens[spell(value)] += int(rows)
        kept = np.flatnonzero(~silent)
        return replace(
            self,
            values=self.values[kept],
            numbers=self.numbers[kept],
            tally=self.tally[kept],
            tokens=dict(sorted((+tokens).items())),
            kept=self.kept[kept],
        )


def sift(
    values: np.ndarray,
    tally: np.ndarray,
    silence: Silence,
    place: Callable[[int], str],
    declared: bool = False,
) -> Said:
    """Separate what a column reported from its silence. `place` locates ``values[i]``."""
    numbers = plain_numbers(values)
    silent = silence.covers_numbers(numbers) | ((tally == 0) & (not declared))
    for at in np.flatnonzero(np.isnan(numbers) & ~silent).tolist():
        text = spell(values[at])
        numbers[at], silent[at] = as_number(text), silence.covers(text)
    return Said(values, numbers, tally, {}, np.arange(len(values)), place, declared).without(silent)


def not_a_number(name: str, text: str, place: str) -> str:
    """The message for a cell of a numeric column that is not a finite number."""
    if math.isinf(as_number(text)):
        remedy = "A number must be finite: correct it, or list it in missing=."
    elif re.fullmatch(r"[-+]?\d+([,.'’ ]\d+)+", text):
        remedy = (
            "Say how the file writes numbers, as in decimal=',' or thousands=',', or make the "
            "column categorical with kinds=."
        )
    else:
        remedy = (
            "Write a plain number, list the value in missing= if it means unreported, or make "
            "the column categorical with kinds=."
        )
    return f"Column {quote(name)} holds numbers, but has {quote(text)} in {place}. {remedy}"
