"""`odds_ratios`: what each predictor does to the odds, in any model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.messages import listing
from ..data.reports import Reports
from ..data.schema import Column, Schema
from ..data.values import as_number, spell
from ..diagnostics.descriptive import in_order
from ..inference import cases
from ..inference.posterior import tails
from ..inference.predictor import Predictor, require_predictor
from ..io.encoding import encode
from ..numerics.odds import log_odds, telling_classes

# The rows to average over: as many as keep rows × contrasts × classes within the budget.
_FEWEST_ROWS, _MOST_ROWS, _BUDGET = 20, 300, 30_000


@dataclass(frozen=True)
class _Contrast:
    """``scale`` times the change in log odds from the value ``start`` to ``end``."""

    level: str
    reference: str
    rows: int
    start: float
    end: float
    scale: float = 1


def odds_ratios(
    predictor: Predictor,
    prob: float = 0.9,
    *,
    reference: Mapping[str, Any] | None = None,
    per: Mapping[str, float] | Literal["spread"] | None = None,
    against: Any = None,
    predictors: str | Iterable[str] | None = None,
    over: Any = None,
) -> pd.DataFrame:
    """Each predictor's odds ratios, with the other predictors held as they are.

    In a linear model these are the exponentials of its weights' differences. In any other, the log
    odds ratio differs from row to row, and this is its average. Where people have several rows, the
    intervals are widened to allow for it.

    Parameters
    ----------
    predictor
        A fit, a comparison (its stack), or any other predictor.
    prob
        The probability of the equal-tailed intervals.
    reference
        By column, the level to compare with. By default that is "no", the first of two levels or of
        ordered ones, and otherwise the commonest. For a number it is the value that its silence is
        compared with, by default the median. A column with one reported level is against silence.
    per
        By column, the step of a number, which is otherwise 1. ``"spread"`` takes a round step near
        each number's interquartile range. A curve's slope is averaged between the outer deciles.
    against
        The class that the odds are against. By default that is the first of two; among more, each
        class is against all the others.
    predictors
        The columns to show. By default, all.
    over
        Cases to average over, as for `predict_proba`. By default they are a sample of the training
        rows, or made-up rows with the same margins if the predictor was saved without them.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``predictor`` and ``level``, and by ``class`` if there are more than two. The
        columns are ``odds_ratio``, ``lower``, ``upper``, the ``reference``, and the training
        ``rows`` with that level. Silence is the level "not reported". What no training row shows
        has no line.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> data = bm.Dataset(bm.datasets.heart(), outcome="disease", drop=["hospital"])
    >>> table = bm.odds_ratios(bm.fit(data, "naive_bayes", random_seed=1), per={"age": 10})
    >>> table.loc[("sex", "male"), "reference"]
    'female'
    """
    require_predictor(predictor)
    schema, ends = predictor.schema, tails(prob)
    names = [predictors] if isinstance(predictors, str) else predictors
    chosen = _positions(schema, schema.positions if names is None else names, "predictors")
    contrasts = _contrasts(predictor, chosen, reference or {}, per or {})
    base, shown = _classes(schema, against)
    size = sum(len(found) + 1 for found in contrasts.values()) * len(schema.classes)
    rows = _background(
        predictor, over, int(np.clip(_BUDGET / (size + 1), _FEWEST_ROWS, _MOST_ROWS))
    )

    lines = []
    for j, found in contrasts.items():
        draws = _draws(predictor, rows, j, found, base)[:, shown]
        figures = np.exp(np.stack([draws.mean(axis=2), *np.quantile(draws, ends, axis=2)], axis=2))
        lines += [
            (schema.columns[j].name, each.level, schema.classes[c], *x, each.reference, each.rows)
            for each, by_class in zip(found, figures, strict=True)
            for c, x in zip(shown, by_class, strict=True)
        ]
    index = ["predictor", "level", "class"]
    table = pd.DataFrame(
        lines, columns=[*index, "odds_ratio", "lower", "upper", "reference", "rows"]
    )
    table = in_order(table, index if len(schema.classes) > 2 else index[:2])
    table.attrs["against"] = cases.THE_REST if base is None else schema.classes[base]
    if len(schema.classes) == 2:
        table.attrs["class"] = schema.classes[shown[0]]
        del table["class"]
    return widened(table, schema, predictor.profile.design_effects)


def widened(table: pd.DataFrame, schema: Schema, design_effects: np.ndarray) -> pd.DataFrame:
    """Odds ratios whose log has its variance multiplied by each column's design effect."""
    at = [schema.positions[name] for name in table.index.get_level_values("predictor")]
    ratio, power = table["odds_ratio"], np.sqrt(design_effects[at])
    return table.assign(
        **{end: ratio * (table[end] / ratio) ** power for end in ("lower", "upper")}
    )


def step_of(level: str, reference: str) -> str | None:
    """The step, if this line of `odds_ratios` is a number's slope."""
    step = level.removeprefix("per ")
    return step if reference == f"{step} lower" else None


def _positions(schema: Schema, names: Iterable[Any], argument: str) -> list[int]:
    texts = [spell(name) for name in names]
    if unknown := schema.unknown(texts, argument):
        raise ValueError(unknown)
    return [schema.positions[name] for name in texts]


def _classes(schema: Schema, against: Any) -> tuple[int | None, list[int]]:
    """The class that the odds are against, if one is, and the classes to show."""
    n_classes = len(schema.classes)
    if against is None:
        return 0 if n_classes == 2 else None, list(telling_classes(n_classes))
    if against not in schema.classes:
        raise ValueError(f"against={against!r} is not among {listing(schema.classes, 20)}.")
    base = schema.classes.index(against)
    return base, [c for c in range(n_classes) if c != base]


def _contrasts(
    predictor: Predictor, chosen: list[int], reference: Mapping[str, Any], per: Any
) -> dict[int, list[_Contrast]]:
    schema, profile, n_discrete = (
        predictor.schema,
        predictor.profile,
        len(predictor.schema.discrete),
    )
    if not isinstance(per, Mapping) and per != "spread":
        raise ValueError(f"per={per!r} is not understood. Pass {{'age': 10}}, or 'spread'.")
    given = per if isinstance(per, Mapping) else {}
    steps = dict(zip(_positions(schema, given, "per"), given.values(), strict=True))
    for j, step in steps.items():
        if j < n_discrete or not 0 < as_number(spell(step)) < np.inf:
            raise ValueError(
                f"per gives {schema.columns[j].name!r} the step {step!r}. A step is above 0, and "
                f"only for a numeric predictor: {listing([c.name for c in schema.numerics])}."
            )
    starts = dict(zip(_positions(schema, reference, "reference"), reference.values(), strict=True))
    by_level, found = cases.level_rows(schema, profile), {}
    for j in chosen:
        column, reported = schema.columns[j], int(profile.reported_rows[j])
        silent = profile.n_rows - reported
        if j < n_discrete and reported:
            found[j] = _of_levels(column, by_level[j], silent, starts.get(j))
        elif reported:
            step = None if per == "spread" else float(steps.get(j, 1))
            quantiles = profile.quantiles[j - n_discrete]
            found[j] = _of_number(column, quantiles, reported, silent, starts.get(j), step)
    return {j: each for j, each in found.items() if each}


def _of_levels(column: Column, rows: np.ndarray, silent: int, wanted: Any) -> list[_Contrast]:
    # Silence is found in the dict by identity, so it is always the one object np.nan.
    sizes = {float(code): int(n) for code, n in enumerate(rows) if n}
    start = min(sizes) if column.ordered or len(sizes) == 2 else float(rows.argmax())
    if len(sizes) == 1:
        start = np.nan
    sizes |= {np.nan: silent} if silent else {}
    if wanted is not None:
        code = column.code(spell(wanted))
        start = np.nan if code is None else float(code)
        if start not in sizes or (code is None and wanted != cases.NOT_REPORTED):
            seen = [cases.spelled(column, value) for value in sizes]
            raise ValueError(
                f"No training row has {column.name!r} = {wanted!r}, so it cannot be the "
                f"reference. Choose from {listing(seen, 20)}."
            )
    if start not in sizes:  # a constant
        return []
    del sizes[start]
    name = cases.spelled(column, start)
    return [_Contrast(cases.spelled(column, x), name, n, start, x) for x, n in sizes.items()]


def _of_number(
    column: Column, quantiles: np.ndarray, rows: int, silent: int, wanted: Any, step: float | None
) -> list[_Contrast]:
    low, first, median, third, high = quantiles
    start = median if wanted is None else as_number(spell(wanted))
    if not np.isfinite(start):
        raise ValueError(f"The reference of {column.name!r} must be a number, not {wanted!r}.")
    step = step or _round(third - first or high - low or 1)
    if low == high:  # nearly all rows have one value
        high = low + step
    found = [_Contrast(f"per {step:g}", f"{step:g} lower", rows, low, high, step / (high - low))]
    if silent:
        found += [
            _Contrast(cases.NOT_REPORTED, cases.spelled(column, start), silent, start, np.nan)
        ]
    return found


def _round(size: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is no more than ``size``."""
    power = 10.0 ** np.floor(np.log10(size))
    return max(digit * power for digit in (1, 2, 5) if digit == 1 or digit * power <= size)


def _background(predictor: Predictor, over: Any, most: int) -> Reports:
    schema, rng = predictor.schema, np.random.default_rng(0)
    if over is not None:
        reports = encode(schema, over)[0]
        counts = np.ones(len(reports), int)
        if not len(reports):
            raise ValueError("over= has no cases. Pass at least one, or leave it out.")
    elif predictor.has_rows:
        reports, counts = predictor.data.reports, predictor.data.counts
    else:
        made_up = cases.drawn(schema, predictor.profile, most, rng)
        return cases.reports_of(schema, made_up, np.arange(most) % max(len(schema.sites), 1))
    # Evenly spaced rows: all of them, if they are few enough.
    size = min(most, counts.sum())
    chosen = np.searchsorted(counts.cumsum(), (np.arange(size) + 0.5) * counts.sum() / size)
    return reports.take(chosen)


def _draws(
    predictor: Predictor, rows: Reports, j: int, contrasts: list[_Contrast], base: int | None
) -> np.ndarray:
    """``[contrast, class, draw]`` log odds ratios of column ``j``, averaged over the rows."""
    values, at = np.unique([(each.start, each.end) for each in contrasts], return_inverse=True)
    changed = np.tile(cases.values_of(predictor.schema, rows), (len(values), 1))
    site = -1 if rows.site is None else np.tile(rows.site, len(values))
    changed[:, j] = values.repeat(len(rows))
    setting = np.arange(len(values)).repeat(len(rows))

    def totals(log_p: np.ndarray, chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        present, starts = np.unique(setting[chunk], return_index=True)
        return present, np.add.reduceat(log_odds(log_p, base), starts)

    parts = predictor.map_draws(totals, cases.reports_of(predictor.schema, changed, site))
    sums = np.zeros((len(values), *parts[0][1].shape[1:]))
    for present, part in parts:
        sums[present] += part
    scale = np.array([each.scale for each in contrasts])[:, None, None] / len(rows)
    return scale * (sums[at[:, 1]] - sums[at[:, 0]])
