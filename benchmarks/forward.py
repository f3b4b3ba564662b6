"""Draw new rows from one draw of a model's parameters, for the calibration study.

Generative models are simulated from what their named variables mean, with none of their likelihood
code. The others keep the template's reports, and draw the outcome from their own score.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr

from bayes_mnar.builders.base import Builder
from bayes_mnar.builders.parts.patterns import own_entries, pattern_indicators
from bayes_mnar.builders.specification import Arrays
from bayes_mnar.data.reports import Reports
from bayes_mnar.data.schema import Schema
from bayes_mnar.inference.routes import scorer_of
from bayes_mnar.io.dataset import Dataset

type Draw = Mapping[str, np.ndarray]
type Rng = np.random.Generator


def simulate(builder: Builder, template: Dataset, state: Arrays, p: Draw, rng: Rng) -> Dataset:
    """As many rows as ``template`` has. What a model does not describe stays as it is there."""
    schema, reports = template.schema, template.reports.take(template.row_cells())
    if not builder.generative:
        given = {name: x[None] for name, x in p.items()}, schema, state
        scores = scorer_of(builder, *given)(reports)[..., 0]
        return Dataset.from_cells(schema, reports, _choose(scores, rng))

    shown = reports.reported(schema).toarray() > 0
    z = reports.numbers
    if "p_class" in p or "p_level" in p:
        y = _choose(_class_scores(p, reports, schema, state), rng)
        codes = _codes(p["p_level"][y], schema, rng) if "p_level" in p else reports.codes(schema)
        z = _standard_scores(p, y, reports, state, rng) if "mu" in p else z
    else:
        codes = _codes(np.tile(p["prevalence"], (len(reports), 1)), schema, rng)
        z = rng.normal(p["mu"], np.sqrt(p["variance"]), z.shape) if "mu" in p else z
        y = _choose(_effect_scores(p, codes, z, schema), rng)

    if "reporting_rate" in p:
        rates = p["reporting_rate"][codes + schema.level_starts]
        if "masking_slope" in p:
            rates = np.hstack([rates, ndtr(p["masking_intercept"] + p["masking_slope"] * z)])
        shown = rng.random(shown.shape) < rates
    elif "p_silent" in p:
        shown = rng.random(shown.shape) >= p["p_silent"][y]
    discrete, numeric = np.hsplit(shown, [len(schema.discrete)])
    numbers = state["center"] + state["spread"] * z if "mu" in p else z
    hidden = np.where(discrete, codes, -1), np.where(numeric, numbers, np.nan)
    return Dataset.from_cells(schema, Reports.from_codes(schema, *hidden), y)


def _choose(log_weights: np.ndarray, rng: Rng) -> np.ndarray:
    return (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1)


def _all_classes(scores: np.ndarray, schema: Schema) -> np.ndarray:
    """``[row, class]`` scores from those, or from log odds against the first class."""
    scores = scores.reshape(len(scores), -1)
    return np.pad(scores, [(0, 0), (len(schema.classes) - scores.shape[1], 0)])


def _codes(p_level: np.ndarray, schema: Schema, rng: Rng) -> np.ndarray:
    columns = np.hsplit(np.log(p_level), schema.level_starts[1:])
    return np.column_stack([_choose(column, rng) for column in columns])


def _class_scores(p: Draw, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
    if "p_class" in p:
        return np.tile(np.log(p["p_class"]), (len(reports), 1))
    scores = p["w0"] + reports.reported(schema) @ p["w_reported"].T
    return _all_classes(scores + pattern_indicators(reports, state) @ p["w_pattern"].T, schema)


def _effect_scores(p: Draw, codes: np.ndarray, z: np.ndarray, schema: Schema) -> np.ndarray:
    """Network (d): the outcome given every true value."""
    if "p_outcome" in p:
        return np.log(p["p_outcome"][np.ravel_multi_index(codes.T, schema.level_sizes)])
    scores = p["w0"] + p["w"].T[codes + schema.level_starts].sum(axis=1)
    return _all_classes(scores + z @ p["w_number"] if "w_number" in p else scores, schema)


def _standard_scores(
    p: Draw, y: np.ndarray, reports: Reports, state: Arrays, rng: Rng
) -> np.ndarray:
    z, noise = p["mu"][y], rng.normal(size=reports.numbers.shape)
    if "shift" in p:
        entries = own_entries(~np.isnan(reports.numbers), state)
        z = z + np.where(entries >= 0, p["shift"][y[:, None], entries], 0)
    if "covariance" in p:
        return z + noise @ np.linalg.cholesky(p["covariance"]).T
    return z + noise * np.sqrt(p["variance"][y])
