"""Sampling a regression: a fused likelihood, weights in posterior units, and tall data."""

import numpy as np
import pymc as pm
import pytensor

from ...builders.parts.graphs import double_precision
from ...builders.regression import Regression
from ...builders.specification import Arrays
from ...io.dataset import Dataset
from ...numerics.chains import Sampler
from ..compiled.coordinates import Reparametrised
from ..compiled.hmc import HMC
from ..compiled.programs import Density
from .modes import starts
from .pilot import Pilot
from .reweighting import Reweighting
from .softmax import regression_data, softmax_likelihood
from .surrogate import Surrogate, worth_a_surrogate
from .units import Units


def regression_sampler(builder: Regression, data: Dataset, state: Arrays) -> Sampler:
    def log_odds(draws: Arrays) -> np.ndarray:
        weights = builder.weight_draws(draws)
        return weights - weights[:, :1]

    pilot = Pilot(builder.design(data.reports, data.schema, state), data)
    model = sampled_model(builder, pilot, state)
    sampler = HMC(Density(model), starts(model, pilot))
    if worth_a_surrogate(pilot.design, len(data.schema.classes)):
        return Reweighting(sampler, Surrogate(pilot.design, data, log_odds), pilot.mode)
    return sampler


def sampled_model(builder: Regression, pilot: Pilot, state: Arrays) -> pm.Model:
    """The builder's density, in the form that is sampled."""
    data = pilot.data
    model = builder.declare(data, state, Reparametrised(Units(builder.blocks, pilot)))
    with double_precision(), model:
        weights = builder.weights(model.named_vars)
        log_odds = weights if weights.ndim == 1 else (weights[1:] - weights[0]).T
        # They have names, so that a surrogate can swap them.
        arrays = regression_data(pilot.design, data.y, data.counts, len(data.schema.classes))
        shared = [pytensor.shared(x, name=name) for name, x in arrays.items()]
        pm.Potential("cells", softmax_likelihood(log_odds, *shared))
    return model
