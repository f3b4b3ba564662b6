"""Parts of the models that generate a row from its class."""

from dataclasses import replace

import numpy as np

from ...data.reports import Reports
from ...data.schema import Schema
from ...deferred import TensorVariable, pm, pt
from .graphs import given
from .ragged import NOT_QUITE_FLAT


def class_shares(schema: Schema, concentration: float) -> TensorVariable:
    """Declare ``p_class``."""
    prior = given(np.full(len(schema.classes), NOT_QUITE_FLAT * concentration))
    return pm.Dirichlet("p_class", prior, dims="class")


def level_tables(schema: Schema, concentration: float) -> TensorVariable:
    """Declare ``p_level``, the probability of each level of a column in each class."""
    from .dirichlets import dirichlets

    return dirichlets("p_level", concentration, schema.level_sizes, ("class", "level"))


def normal_weights(mu: TensorVariable, variance: TensorVariable) -> list[TensorVariable]:
    """The weights of 1, z and z² that add up to log Normal(z | mu, variance)."""
    constant = -(pt.log(2 * np.pi * variance) + mu**2 / variance) / 2
    return [constant, mu / variance, -0.5 / variance]


def draw_classes(p_class: np.ndarray, n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """From ``[class]`` or ``[row, class]`` probabilities."""
    return (rng.random((n_rows, 1)) > np.cumsum(p_class, axis=-1)[..., :-1]).sum(axis=1)


def masked(
    like: Reports, schema: Schema, codes: np.ndarray, numbers: np.ndarray, reported: np.ndarray
) -> Reports:
    """Rows that have these true values, and report them where ``[row, column]`` says so."""
    shown, counted = np.split(reported, [len(schema.discrete)], axis=1)
    found = Reports.from_codes(
        schema, np.where(shown, codes, -1), np.where(counted, numbers, np.nan)
    )
    return replace(like, levels=found.levels, numbers=found.numbers)
