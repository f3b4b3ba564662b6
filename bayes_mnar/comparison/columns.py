"""One schema for fits whose predictors differ."""

from collections.abc import Sequence

import numpy as np

from ..data.reports import Reports
from ..data.schema import KINDS, Schema

NO_WHOLE_FIT = "No stacked fit has all the stack's predictors. Use one of its fits."


def merged(schemas: Sequence[Schema]) -> Schema:
    """The columns of all the schemas. Where they disagree, the first has its way."""
    first = schemas[0]
    named = {column.name: column for column in first.columns}
    for column in (column for schema in schemas[1:] for column in schema.columns):
        named.setdefault(column.name, column)
    if len(named) == len(first.columns):
        return first
    tokens = {k: v for schema in schemas[::-1] for k, v in schema.missing_by_column.items()}
    changed = {
        "columns": sorted(named.values(), key=lambda column: KINDS.index(column.kind)),
        "missing_by_column": tokens,
        "ignored": [name for name in first.ignored if name not in named],
    }
    return Schema(**first.model_dump() | changed)


def narrowed(reports: Reports, whole: Schema, part: Schema) -> Reports:
    """Reports under a `merged` schema, as one of its parts reads them."""
    if part is whole or part == whole:
        return reports
    if reports.levels.shape[1] + reports.numbers.shape[1] != len(whole.level_column) + len(
        whole.numerics
    ):
        raise ValueError(NO_WHOLE_FIT)
    at = np.array([whole.positions[column.name] for column in part.columns], int)
    for column, position in zip(part.columns, at, strict=True):
        if column != whole.columns[position] or _tokens(part, column.name) != _tokens(
            whole, column.name
        ):
            raise ValueError(
                f"The stacked fits read the column {column.name!r} in different ways, so the stack "
                "can only predict and be evaluated. Use one of its fits, or give them all the same "
                "kinds= and missing=."
            )
    discrete, numeric = np.split(at, [len(part.discrete)])
    shift = whole.level_starts[discrete] - part.level_starts
    levels = reports.levels[:, np.arange(len(part.level_column)) + shift[part.level_column]]
    site = reports.site if part.sites == whole.sites else np.full(len(reports), -1)
    numbers = reports.numbers[:, numeric - len(whole.discrete)]
    return Reports(levels.sorted_indices(), numbers, site if part.sites else None)


def _tokens(schema: Schema, name: str) -> set[str]:
    return {*schema.missing, *schema.missing_by_column.get(name, ())}
