"""Which questions a form asks, and moving rows from one form's schema to another's."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..data.cells import collapse
from ..data.messages import listing, quote
from ..data.reports import Reports
from ..data.schema import Schema
from ..data.values import spell
from ..inference.profile import Profile
from ..io.dataset import Dataset
from ..io.reading import Reading


@dataclass(frozen=True)
class Form:
    """The predictors that are no longer asked, and those that every case is now asked."""

    not_asked: tuple[str, ...] = ()
    always_asked: tuple[str, ...] = ()

    @classmethod
    def of(cls, schema: Schema, not_asked: Any, always_asked: Any) -> Self:
        form = cls(
            names_in(schema, not_asked, "not_asked"), names_in(schema, always_asked, "always_asked")
        )
        if both := [name for name in form.not_asked if name in form.always_asked]:
            raise ValueError(
                f"{listing(both)} cannot be in both not_asked= and always_asked=. Choose one."
            )
        return form

    def then(self, later: Self) -> Self:
        """Both changes. The later has its way."""

        def kept(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(x for x in names if x not in later.not_asked + later.always_asked)

        return type(self)(
            kept(self.not_asked) + later.not_asked, kept(self.always_asked) + later.always_asked
        )


def names_in(schema: Schema, given: Any, argument: str) -> tuple[str, ...]:
    """One name or several, each of a predictor."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    names = () if given is None else tuple(dict.fromkeys(map(spell, listed)))
    if unknown := schema.unknown(names, argument):
        raise ValueError(unknown)
    return names


def reshaped(schema: Schema, without: Collection[str], denied: Collection[str]) -> Schema:
    """The schema `without` some predictors, in which those `denied` can be answered with no.

    A yes/no column that was only ever yes reads a no as silence, until a form asks it.
    """
    changed: dict[str, Any] = {
        "columns": [
            column.model_dump() | {"read_as": ()}
            if column.name in denied and column.kind == "boolean"
            else column
            for column in schema.columns
            if column.name not in without
        ],
        "ignored": [*schema.ignored, *(name for name in without if name in schema.positions)],
    }
    if layout := schema.mentions:
        roster = [name for name in layout.roster if name not in without]
        changed["mentions"] = layout.model_dump() | {"roster": roster}
    return Schema(**schema.model_dump() | changed)


def carried(reports: Reports, source: Schema, target: Schema) -> Reports:
    """The reports as `target` reads them. Columns go by name, and are silent if they are new."""
    if source == target:
        return reports
    levels = np.full(len(source.level_column), -1)
    numbers = np.full((len(reports), len(target.numerics)), np.nan)
    for j, column in enumerate(target.columns):
        if (at := source.positions.get(column.name)) is None:
            continue
        if source.columns[at].levels != column.levels:
            raise ValueError(
                f"The stacked fits read the column {quote(column.name)} in different ways. Give "
                "them all the same kinds= and missing=, or adapt one of them."
            )
        if column.kind == "numeric":
            numbers[:, j - len(target.discrete)] = reports.numbers[:, at - len(source.discrete)]
            continue
        code, first = np.array(column.read_as or range(len(column.levels))), source.level_starts[at]
        levels[first : first + len(code)] = np.where(code < 0, -1, target.level_starts[j] + code)
    rows, level = reports.levels.nonzero()
    rows, level = rows[levels[level] >= 0], levels[level][levels[level] >= 0]
    columns = target.level_column[level]
    codes = level - target.level_starts[columns]
    site = None
    if target.sites:
        same = target.sites == source.sites and reports.site is not None
        site = reports.site if same else np.full(len(reports), -1)
    found = Reports.from_entries(target, len(reports), rows, columns, codes)
    return replace(found, numbers=numbers, site=site)


def carried_rows(data: Dataset, target: Schema) -> Dataset:
    """The same lines and people under another schema."""
    if data.schema == target:
        return data
    lines = carried(data.reports, data.schema, target).take(data.line_cell)
    cells = collapse(target, lines, data.y[data.line_cell], data.line_counts)
    rest = replace(data.unlabelled, reports=carried(data.unlabelled.reports, data.schema, target))
    return Dataset(Reading(replace(cells, person=data.person, unlabelled=rest)))


def carried_profile(profile: Profile, source: Schema, target: Schema) -> Profile:
    """The totals of those columns that `target` keeps."""
    kept = np.array([name in target.positions for name in source.positions], bool)
    return replace(
        profile,
        level_rows=profile.level_rows[kept[source.level_column]],
        reported_rows=profile.reported_rows[kept],
        quantiles=profile.quantiles[kept[len(source.discrete) :]],
        design_effects=profile.design_effects[kept],
        class_reported=profile.class_reported[:, kept],
        site_reported=profile.site_reported[:, kept],
    )
