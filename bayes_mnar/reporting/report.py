"""`report`, and the record that it returns."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from ..atomic import replacing
from ..comparison.stacked import Comparison
from ..io.encoding import Unseen
from ..io.writing import csv_text, write_csv
from . import page
from .findings import Findings, gather
from .numbers import numbers_of
from .tables import tables_of


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What a comparison found. Made by `report`. It shows its opening answer when printed."""

    _findings: Findings
    _title: str | None
    _call: str | None

    @cached_property
    def numbers(self) -> dict[str, Any]:
        """Every sentence and number of the page, as dicts, lists, text and finite numbers."""
        return numbers_of(self._findings, self.tables, self._title, self._call)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The page's tables, and those behind its curves, by name."""
        return tables_of(self._findings)

    def to_json(self) -> str:
        """`numbers`, as JSON."""
        return json.dumps(self.numbers, ensure_ascii=False, allow_nan=False)

    def to_html(self) -> str:
        """The page. It has no scripts, and loads nothing from other files or the network."""
        csv = {name: csv_text(table) for name, table in self.tables.items()}
        return page.render(self.numbers, page.figures(self._findings), self.to_json(), csv)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, or the numbers if ``path`` ends in ``.json``."""
        with replacing(path) as draft:
            text = self.to_json() if Path(path).suffix.lower() == ".json" else self.to_html()
            draft.write_text(text, encoding="utf-8")

    def save_tables(self, folder: str | os.PathLike[str]) -> None:
        """Write each of `tables` as ``name.csv`` in a folder, which is made if it is not there."""
        target = Path(folder).expanduser()
        if target.exists() and not target.is_dir():
            raise ValueError(f"Cannot write the tables in {folder}: it is a file. Name a folder.")
        target.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            write_csv(table, target / f"{name}.csv")

    def _answers(self) -> list[tuple[str, str]]:
        answers = [(part["question"], " ".join(part["answer"])) for part in self.numbers["answer"]]
        return [("Warning", alert) for alert in self.numbers["alerts"]] + answers

    def __repr__(self) -> str:
        return "\n\n".join(f"{question}\n{answer}" for question, answer in self._answers())

    def _repr_html_(self) -> str:
        parts = (f"<p><strong>{escape(q)}</strong><br>{escape(a)}</p>" for q, a in self._answers())
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def report(
    comparison: Comparison,
    path: str | os.PathLike[str] | None = None,
    *,
    test: Any = None,
    thresholds: float | Iterable[float] | None = None,
    prob: float = 0.95,
    unseen: Unseen = "error",
    title: str | None = None,
    call: str | None = None,
) -> Report:
    """Write one self-contained page about a comparison, for readers who do not use Python.

    It covers the topics of the TRIPOD+AI checklist that data can answer. Include ``lr_pm_soft`` for
    the odds ratios and the test of Theorem 3, and ``selection_mixture`` for the values that are
    missing; `fit_all` does both where the data allow.

    Parameters
    ----------
    comparison
        From `compare`.
    path
        The HTML file to write. A name that ends in ``.json`` gets the numbers instead.
    test, thresholds, unseen
        As for `validate`. A test set is shown beside the cross-validation.
    prob
        The level of every interval.
    title
        By default, "Predicting" and the outcome's name.
    call
        The command or code that reproduces the comparison. By default, Python is written out from
        the fits' settings.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> votes = bm.Dataset(bm.datasets.house_votes(), outcome="party")
    >>> comparison = bm.compare(bm.fit_all(votes, ["intercept", "naive_bayes"]))
    >>> bm.report(comparison).numbers["comparison"]["best"]
    'naive_bayes'
    """
    if not isinstance(comparison, Comparison):
        raise ValueError(
            f"Expected a Comparison, not a {type(comparison).__name__}. Make one with "
            "bayes_mnar.compare(fits), or with bayes_mnar.compare([fit]) from a single fit."
        )
    result = Report(gather(comparison, test, thresholds, prob, unseen), title, call)
    if path is not None:
        result.save(path)
    return result
