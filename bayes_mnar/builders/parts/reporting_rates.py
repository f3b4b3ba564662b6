"""What the user knows about reporting: a prior or a fixed value for P(reported | value)."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat

from ...data.schema import Column, Schema
from ...data.values import level_key, spell

#: The one thing that can be stated about a numeric column.
SLOPE = "slope"


class Reporting(BaseModel):
    """An uncertain belief about a reporting rate: a Beta prior.

    Parameters
    ----------
    rate
        The prior mean of P(reported | value).
    strength
        The number of cases that the belief is worth. The default is the uniform prior.

    Examples
    --------
    About nine in ten mention a sibling, and nobody says that they have none:

    >>> import bayes_mnar as bm
    >>> known = {"haveSibling": {"yes": bm.Reporting(rate=0.9, strength=50), "no": 0}}
    >>> model = bm.SelectionNaiveBayes(reporting=known)
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rate: float = Field(0.5, gt=0, lt=1)
    strength: PositiveFloat = 2.0


def _spelled_keys(mapping: Any) -> Any:
    """Let ``True`` stand for "yes" and ``3`` for "3", as they do in the data."""
    if not isinstance(mapping, Mapping):
        return mapping
    spelled = {level_key(spell(key)): value for key, value in mapping.items()}
    if len(spelled) < len(mapping):
        raise ValueError(f"{list(mapping)} names one level twice; keep one of its spellings.")
    return spelled


#: By column, then by level: a fixed rate or a prior.
type Knowledge = dict[str, Annotated[dict[str, float | Reporting], BeforeValidator(_spelled_keys)]]


class RatePriors(NamedTuple):
    """Per level: the fixed rate, or -1 where it is learned; and then its Beta parameters."""

    fixed: np.ndarray
    reported: np.ndarray
    silent: np.ndarray


def rate_priors(known: Knowledge, default: Reporting, schema: Schema) -> RatePriors:
    """Spread what is `known` over all levels."""
    stated: list[float | Reporting] = []
    for column in schema.discrete:
        by_code = {column.code(level): x for level, x in known.get(column.name, {}).items()}
        stated += [by_code.get(code, default) for code in range(len(column.levels))]
    rows = [
        (-1, x.rate * x.strength, (1 - x.rate) * x.strength)
        if isinstance(x, Reporting)
        else (x, 1, 1)
        for x in stated
    ]
    return RatePriors(*np.array(rows, dtype=float).reshape(-1, 3).T.copy())


def objection(known: Knowledge, schema: Schema, counts: np.ndarray, n_rows: int) -> str | None:
    """Say what is wrong with `known`, for data that report each level `counts` times."""
    if found := schema.unknown(known, "reporting"):
        return found
    for name, stated in known.items():
        at = schema.positions[name]
        column = schema.columns[at]
        if column.kind == "numeric":
            if set(stated) - {SLOPE} or isinstance(stated.get(SLOPE), Reporting):
                return f"{name!r} is numeric, so reporting can only give it {{{SLOPE!r}: number}}."
        elif found := _level_objection(column, stated, counts[schema.level_column == at], n_rows):
            return found
    return None


def _level_objection(
    column: Column, stated: Mapping[str, float | Reporting], counts: np.ndarray, n_rows: int
) -> str | None:
    seen = set()
    for level, rate in stated.items():
        if (code := column.code(level)) is None:
            return (
                f"reporting names the level {level!r} of {column.name!r}. Use one of: "
                f"{', '.join(column.levels)}."
            )
        if code in seen:
            return f"reporting names a level of {column.name!r} twice in {list(stated)}. Keep one."
        seen.add(code)
        if isinstance(rate, Reporting):
            continue
        claim = f"reporting fixes the rate of {column.name}={level} at {rate:g}"
        if not 0 <= rate <= 1:
            return f"{claim}. Give a probability, from 0 to 1."
        if rate == 0 and (count := counts[code]):
            return f"{claim}, but {count:,.0f} rows report it. Give a small rate, or a prior."
    if list(stated.values()) == [1] * len(column.levels) and counts.sum() < n_rows:
        return (
            f"reporting says that {column.name!r} is always reported, but "
            f"{n_rows - counts.sum():,.0f} rows are silent about it. Lower one of its rates."
        )
    return None
