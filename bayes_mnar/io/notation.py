"""Decimal commas and thousands marks, rewritten as plain numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.messages import quote
from .files import File

_SIGN, _EXPONENT = "[-−+]?", r"([eE][-+]?\d+)?"
_SPACES = "[ \u00a0\u202f]"


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers."""

    decimal: str
    thousands: str | None

    @classmethod
    def of(cls, file: File, sep: str | None, columns: Iterable[np.ndarray]) -> Notation:
        """What the user said, or else the convention that goes with semicolons."""
        if file.decimal is not None or file.thousands == ",":
            return cls(file.decimal or ".", file.thousands)
        if file.thousands == ".":
            return cls(",", file.thousands)
        if sep != ";":
            return cls(".", file.thousands)
        texts = [_text(values) for values in columns]

        def occurs(number: str) -> bool:
            return any(text.str.fullmatch(_SIGN + number + _EXPONENT).any() for text in texts)

        # Only a point that cannot be grouping thousands speaks against the convention.
        has_points = occurs(r"(\d*\.(\d\d?|\d{4,})|(0|\d{4,})?\.\d+)")
        return cls("." if has_points and not occurs(r"\d+,\d+") else ",", file.thousands)

    def rewrite(self, values: np.ndarray) -> np.ndarray:
        """`values`, with the numbers among them written as Python writes them."""
        if self.decimal == "." and self.thousands is None:
            return values
        text, whole = _text(values), r"\d*"
        group = _SPACES if self.thousands == " " else re.escape(self.thousands or "")
        if group:
            whole = rf"(\d{{1,3}}({group}\d{{3}})+|\d*)"
        is_number = text.str.fullmatch(rf"{_SIGN}{whole}([{self.decimal}]\d+)?{_EXPONENT}")
        doubtful = text[~is_number & text.str.fullmatch(rf"{_SIGN}[1-9]\d?\d?\.\d\d\d")]
        if len(doubtful):
            raise ValueError(
                f"{quote(doubtful.iloc[0])} is ambiguous in a file with semicolons or decimal "
                "commas. Pass thousands='.' if its point groups digits, or decimal='.' if it is "
                "the decimal mark."
            )
        plain = text[is_number].str.replace(group, "", regex=True) if group else text[is_number]
        rewritten = values.copy()
        rewritten[plain.index] = plain.str.replace(self.decimal, ".").to_numpy(dtype=object)
        return rewritten


def _text(values: np.ndarray) -> pd.Series:
    """The values that are text, labelled by position. A workbook's own numbers are not."""
    positions = np.flatnonzero([isinstance(value, str) for value in values])
    return pd.Series(values[positions], index=positions, dtype="str").str.strip()
