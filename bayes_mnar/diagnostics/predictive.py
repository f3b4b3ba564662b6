"""Whether held-out probabilities come true: by their size, and by what was reported."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit, ndtri
from scipy.stats import binom

from ..data.reports import Reports, representatives
from ..io.dataset import Dataset
from ..numerics.odds import telling_classes
from .evidence import LEVEL, MATTERS, SURE, Evidence
from .predictions import Predictions
from .records import CANNOT_TELL, Check

CALIBRATION = "Do the probabilities mean what they say?"
PATTERNS = "Are some combinations of reports predicted badly?"
_MOST_BINS = 10
_FINE_EDGES = np.linspace(-8, 8, 64)  # log odds
_FEWEST_ROWS, _MOST_PAIRED, _GROUPS_KEPT = 10, 100, 50
# The patterns are cleared only if, in most, a miss by this much of a share would have shown.
_WIDEST_RANGE = 0.1


def calibration(evidence: Evidence) -> Check:
    """Compare predicted with observed shares, for each class, in bins of the prediction."""
    found, classes, parts = evidence.predictions, evidence.data.schema.classes, []
    telling = telling_classes(len(classes))
    for c, values in zip(telling, np.moveaxis(_values(found), 1, 0), strict=True):
        fine = np.digitize(logit(np.exp(found.log_proba[:, c]).clip(0, 1)), _FINE_EDGES)
        bins = _pooled(np.column_stack([np.bincount(fine, x) for x in values.T]))
        parts.append(_shares(classes[c], bins))
    tested = _tested(pd.concat(parts, ignore_index=True))
    weights, share = tested["rows"] / tested["rows"].sum(), found.class_rows / found.sample.n_rows
    error = float(weights @ (tested["observed"] - tested["predicted"]).abs())
    # Chance raises the mean gap, so that this is an upper bound on the true one.
    most = error + ndtri(SURE) * float(np.sqrt(weights**2 @ _variances(tested)))
    table, figures = _with_chance_range(tested), {"calibration_error": error, "at_most": most}
    if few := evidence.no_verdict(CALIBRATION):
        unjudged = table.assign(lower=np.nan, upper=np.nan, p_value=np.nan, flagged=False)
        return replace(few, table=unjudged, figures={"calibration_error": error})
    if table["flagged"].any():
        worst = table[table["flagged"]].sort_values("p_value").iloc[0]
        sentence = f"No. In {worst['rows']:,} rows with like predictions, {_miss(evidence, worst)}"
        next_step = "Do not read these probabilities as risks. Compare with other models."
        return Check(CALIBRATION, "warning", sentence, next_step, table, figures)
    gaps = (
        f"Predicted and observed shares differ by {100 * error:.1f} percentage points on average, "
        f"and the true gap may be up to {100 * most:.1f}."
    )
    if most < (MATTERS - 1) * np.mean((share * (1 - share))[telling]):
        return Check(CALIBRATION, "ok", f"Yes. {gaps}", "", table, figures)
    sentence = f"{CANNOT_TELL} No miss is clearly beyond chance. {gaps}"
    return Check(CALIBRATION, "unclear", sentence, "", table, figures)


def patterns(evidence: Evidence) -> Check:
    """Compare predicted with observed shares among the rows that report alike."""
    if few := evidence.no_verdict(PATTERNS):
        return few
    found = evidence.predictions
    data, by_piece = found.data, _values(found).reshape(len(found.cell), -1)
    values = np.column_stack([np.bincount(found.cell, x, len(data.y)) for x in by_piece.T])
    labels, sums = _whole_patterns(data, values)
    if len(data.schema.columns) > 2:
        pair_labels, pair_sums = _pairs(data, values)
        labels, sums = labels + pair_labels, np.vstack([sums, pair_sums])
    if not data.schema.columns or not labels:
        reason = f"No combination of reports is shared by {_FEWEST_ROWS} rows."
        return Check(PATTERNS, "skipped", reason)

    classes = [data.schema.classes[c] for c in telling_classes(len(data.schema.classes))]
    parts = list(map(_shares, classes, np.split(sums, len(classes), axis=1), strict=True))
    table = _tested(pd.concat(parts).set_axis(pd.Index(labels * len(parts), name="pattern")))
    table = table.sort_values(["flagged", "p_value"], ascending=[False, True])
    n_flagged = table.index[table["flagged"]].nunique()
    figures = {"patterns": float(len(labels)), "flagged": float(n_flagged)}
    unnoticed = -ndtri(LEVEL / 2 / len(table)) * np.sqrt(_variances(table).median())
    table = _with_chance_range(table.head(_GROUPS_KEPT))
    if not n_flagged:
        sentence = (
            f"None of the {len(labels):,} common ones is clearly off. In a typical one, a miss of "
            f"under {min(100 * unnoticed, 100):.0f} percentage points would not show."
        )
        if unnoticed < _WIDEST_RANGE:
            return Check(PATTERNS, "ok", sentence, "", table, figures)
        return Check(PATTERNS, "unclear", f"{CANNOT_TELL} {sentence}", "", table, figures)
    worst = table.iloc[0]
    sentence = (
        f"Yes, {n_flagged:,} of {len(labels):,}. In the {worst['rows']:,} rows with "
        f"{_shortened(table.index[0])}, {_miss(evidence, worst)}"
    )
    next_step = (
        "The predictors interact, or repeat each other. Name the pair in Interactions(pairs=...), "
        "or try selection_table if there are few."
    )
    return Check(PATTERNS, "warning", sentence, next_step, table, figures)


def _values(found: Predictions) -> np.ndarray:
    """``[piece, telling class]`` by rows, expected and observed events, and rows × design effect.

    The design effect takes a row's whole group to be in its bin, which errs towards quiet.
    """
    sample, telling = found.sample, telling_classes(found.log_proba.shape[1])
    p, events = np.exp(found.log_proba[:, telling]), found.events[:, telling]
    effect = sample.design_effect(sample.companions[:, None], sample.correlation(events - p))
    return sample.counts[:, None, None] * np.stack([np.ones_like(p), p, events, effect], axis=2)


def _shortened(pattern: str) -> str:
    """A pattern in a sentence. The table has all of it."""
    reports = pattern.split(", ")
    more = f"and {len(reports) - 3} more reports"
    return pattern if len(reports) <= 4 else f"{', '.join(reports[:3])} {more}"


def _pooled(bins: np.ndarray) -> np.ndarray:
    """Merge the neighbouring bins of `_values` that their rows could not tell apart.

    Leaving a row out moves its prediction away from its own outcome. An edge between rows that
    are otherwise tied would thus sort them by outcome, and fail a perfect model.
    """
    bins = bins[bins[:, 0] > 0]
    while len(bins) > 1:
        rows, expected, noise = bins[:, 0], bins[:, 1], bins[:, 3] / bins[:, 0] ** 2
        both = (expected[1:] + expected[:-1]) / (rows[1:] + rows[:-1])
        variance = both * (1 - both) * (noise[1:] + noise[:-1])
        gap = np.diff(expected / rows) / np.sqrt(np.maximum(variance, 1e-300))
        at = gap.argmin()
        if len(bins) <= _MOST_BINS and gap[at] > 2:
            break
        bins[at + 1] += bins[at]
        bins = np.delete(bins, at, axis=0)
    return bins


def _shares(label: object, sums: np.ndarray) -> pd.DataFrame:
    """From sums of `_values`. The rows are ``worth`` so many independent ones."""
    rows, expected, observed, inflated = sums.T
    shares = {"predicted": (expected / rows).clip(0, 1), "observed": observed / rows}
    sizes = {"rows": rows.round().astype(np.int64), "worth": (rows**2 / inflated).round().clip(1)}
    return pd.DataFrame({"class": label, **sizes, **shares})


def _variances(table: pd.DataFrame) -> pd.Series:
    return table["predicted"] * (1 - table["predicted"]) / table["worth"]


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    """Add binomial p-values, adjusted by Bonferroni.

    Rows with unequal probabilities vary less than a binomial does, so the test errs towards quiet.
    """
    rows, predicted, observed = (table[x].to_numpy() for x in ("worth", "predicted", "observed"))
    chance, count = binom(rows, predicted), (rows * observed).round(6)
    tail = np.minimum(chance.cdf(np.ceil(count)), chance.sf(np.floor(count) - 1))
    odds = observed * (1 - predicted), predicted * (1 - observed)
    p_value, matters = 2 * len(table) * tail, np.maximum(*odds) > MATTERS * np.minimum(*odds)
    return table.assign(p_value=p_value, flagged=(p_value < LEVEL) & matters)


def _with_chance_range(table: pd.DataFrame) -> pd.DataFrame:
    """Add the range that holds the observed share nine times in ten, if the prediction is right."""
    lower, upper = binom.interval(0.9, table["worth"], table["predicted"])
    table = table.assign(lower=lower / table["worth"], upper=upper / table["worth"])
    table["p_value"] = table["p_value"].clip(upper=1)  # only now, as the excess ranks the rows
    return table[["class", "rows", "predicted", "observed", "lower", "upper", "p_value", "flagged"]]


def _miss(evidence: Evidence, row: pd.Series) -> str:
    return (
        f"{evidence.data.schema.outcome} was predicted to be {row['class']} in "
        f"{row['predicted']:.1%}, and it was in {row['observed']:.1%}."
    )


def _statements(data: Dataset) -> tuple[np.ndarray, sparse.csr_array]:
    """What a cell can say, which is a level or that a number is reported: labels, and who does."""
    labels = data.schema.level_labels + [f"{c.name} reported" for c in data.schema.numerics]
    measured = sparse.csr_array(~np.isnan(data.reports.numbers), dtype=float)
    return np.array(labels, object), sparse.hstack([data.reports.levels, measured], format="csr")


def _whole_patterns(data: Dataset, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Sum ``values``, which start with the counts, over the cells that say just the same."""
    labels, said = _statements(data)
    pattern = Reports(said, data.reports.numbers[:, :0]).distinct()[1]
    sums = np.column_stack([np.bincount(pattern, column) for column in values.T])
    common = sums[:, 0] >= _FEWEST_ROWS
    examples = said[representatives(pattern)[common]]
    listed = (", ".join(labels[at]) for at in examples.tolil().rows)
    return [f"{x} and nothing else" if x else "nothing reported" for x in listed], sums[common]


def _pairs(data: Dataset, values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Sum ``values`` over the cells that share two statements or silences, whatever else they say.

    Of a large vocabulary, only the statements and silences that divide the rows most evenly count.
    """
    schema, (labels, said) = data.schema, _statements(data)
    labels = np.append(labels, [f"{column.name} silent" for column in schema.columns])
    every = np.arange(len(schema.columns))
    column = np.concatenate([schema.level_column, every[len(schema.discrete) :], every])
    holds = sparse.hstack([said, data.reports.reported(schema)], format="csc")
    rows = data.counts @ holds
    evenness = np.minimum(rows, data.n_rows - rows)
    chosen = np.argsort(-evenness, kind="stable")[:_MOST_PAIRED]
    chosen = np.sort(chosen[evenness[chosen] >= _FEWEST_ROWS])

    member = holds[:, chosen].toarray()
    member = np.where(chosen < said.shape[1], member, 1 - member)
    first, second = np.nonzero(column[chosen, None] < column[chosen])
    sums = np.column_stack([((member.T * x) @ member)[first, second] for x in values.T])
    common = sums[:, 0] >= _FEWEST_ROWS
    names = labels[chosen[first[common]]] + " and " + labels[chosen[second[common]]]
    return names.tolist(), sums[common]
