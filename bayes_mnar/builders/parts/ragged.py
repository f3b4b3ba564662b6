"""Probabilities over the levels of many columns, laid end to end along one axis."""

from ...deferred import TensorVariable, pt

#: Multiplies a concentration. ArviZ's power scaling raises an error on an exactly flat prior.
NOT_QUITE_FLAT = 1 + 1e-9


def sum_levels(values: TensorVariable, column: TensorVariable) -> TensorVariable:
    """Sum ``[..., level]`` values within each level's ``column``."""
    return pt.zeros((*tuple(values.shape)[:-1], column[-1] + 1))[..., column].inc(values)
