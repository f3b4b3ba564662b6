"""A selection network in which some predictors are asked outright: exact, and without rows.

Such a predictor is reported by chance alone, so an answer tells only its value and silence nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..builders.parts.mixture.draws import Mixture
from ..builders.parts.mixture.layout import Draw, Layout, Tables
from ..builders.selection import SelectionBuilder
from ..builders.selection_mixture import SelectionMixture
from ..builders.specification import Arrays
from ..inference.fitted import Fit
from ..inference.trained import Trained
from ..speedups.base import Scorer
from .forms import reshaped


def is_network(fit: Trained) -> bool:
    """Whether a fit keeps what is true apart from what is reported."""
    return isinstance(fit.builder, SelectionBuilder | SelectionMixture)


def asked_directly(fit: Fit, names: Collection[str]) -> Fit:
    """The network with these predictors asked outright, for predictions only."""
    schema = reshaped(fit.schema, (), names)
    asked = np.array([column.name in names for column in schema.columns])
    if isinstance(fit.builder, SelectionMixture):
        own = {each.name: getattr(fit, each.name) for each in fields(fit) if each.init}
        return replace(_DirectFit(**own, asked=asked), schema=schema)
    levels, numbers = asked[schema.level_column], asked[len(schema.discrete) :]
    draws = dict(fit.posterior.draws)
    for name, where, value in [
        ("reporting_rate", levels, 0.5),
        ("p_silent", asked, 0.5),
        ("p_given_silent", levels, draws.get("prevalence", 0)),
        ("mu_silent", numbers, draws.get("mu", 0)),
        ("masking_intercept", numbers, 0),
        ("masking_slope", numbers, 0),
    ]:
        if name in draws:
            draws[name] = np.where(where, value, draws[name])
    return replace(fit, schema=schema, posterior=replace(fit.posterior, draws=draws))


class _DirectMixture(Mixture):
    def __init__(self, layout: Layout, draws: Arrays, asked: np.ndarray) -> None:
        super().__init__(layout, draws)
        self.asked = asked

    def tables(self, draw: Draw, hidden: bool = True) -> Tables:
        tables, answers = self.layout.tables(draw), self.asked[self.layout.column]
        silence = np.add.reduceat(tables.hidden, self.layout.starts[:-1])[self.asked]
        tables.gain[answers] = np.log(tables.said[answers] + tables.hidden[answers])
        silent = tables.silent - np.log(silence).sum(axis=0)
        return replace(tables, silent=silent, said=tables.said[:0].copy(), hidden=np.empty((0, 0)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _DirectFit(Fit):
    asked: np.ndarray

    @cached_property
    def _scorer(self) -> Scorer:
        layout = Layout(self.schema, self.state)
        return _DirectMixture(layout, self.posterior.flat, self.asked).scores
