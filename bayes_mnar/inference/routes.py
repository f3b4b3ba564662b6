"""The sampler and the scorer of a builder: its speed-up's, the compile cache's, or the plain ones.

The plain route uses only the public interfaces of PyMC, PyTensor and nutpie.
"""

from __future__ import annotations

from contextlib import suppress
from threading import Lock

import numpy as np

from ..builders.base import Builder
from ..builders.parts.graphs import double_precision, for_sampler, variables_of
from ..builders.specification import Arrays
from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import pm, pytensor
from ..io.dataset import Dataset
from ..numerics.chains import Progress, Run, Sampler, Settings
from ..speedups.base import Scorer
from ..speedups.lookup import enabled, speedup_of

# What a gradient costs on the plain route for each entry of the cells, in the units of `Run.work`.
_PLAIN_COST = 20


def sampler_of(builder: Builder, data: Dataset, state: Arrays) -> Sampler:
    """A sampler of the density of ``builder.build(data)``."""
    if enabled() and (speedup := speedup_of(builder)) and (own := speedup.sampler(data, state)):
        return own
    model = builder.assemble(data, state, for_sampler(pm.Model(model=None)))
    if model.discrete_value_vars:
        raise ValueError(
            f"The model has discrete unknowns ({model.discrete_value_vars}), which NUTS cannot "
            "sample. Sum them out in log_score."
        )
    if enabled():
        from ..speedups.compiled import programs, sampler, structure

        with suppress(structure.Unknown):
            return sampler.NativeSampler(programs.Density(model))
    return _plain_sampler(model, data)


def scorer_of(builder: Builder, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
    """The builder's `log_score` under each of the ``[draw, ...]`` values."""
    given = draws, schema, state
    if enabled():
        if (speedup := speedup_of(builder)) and (own := speedup.scorer(*given)):
            return own
        from ..speedups.compiled import programs, structure

        with suppress(structure.Unknown):
            return programs.compiled_scorer(builder, *given)
    return _plain_scorer(builder, *given)


def _plain_sampler(model: pm.Model, data: Dataset) -> Sampler:
    import nutpie

    from ..numerics.nuts import gradients, kept_statistics, run_nutpie

    names = [variable.name for variable in variables_of(model)]
    with double_precision(numba__fastmath=False):
        compiled = nutpie.compile_pymc_model(model)
    entries = len(data.y) * len(data.schema.classes) + data.reports.levels.nnz
    cost = 10_000 + _PLAIN_COST * (entries + data.reports.numbers.size)

    def sample(settings: Settings, rng: np.random.Generator, progress: Progress | None) -> Run:
        trace = run_nutpie(compiled, settings, rng, progress, save_warmup=False)
        draws = {name: trace["posterior"][name].to_numpy()[:, :: settings.thin] for name in names}
        statistics = kept_statistics(lambda name: trace["sample_stats"][name].to_numpy(), settings)
        return Run(draws, "nuts", statistics, gradients(statistics, settings) * cost)

    return sample


def _plain_scorer(builder: Builder, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
    from ..builders.score_graph import ScoreGraph

    p, inputs, score = ScoreGraph.of(builder, draws, schema, state)
    with double_precision():
        function = pytensor.function(
            [*p.values(), *inputs.values()], score, on_unused_input="ignore"
        )
    in_use = Lock()

    def scorer(reports: Reports) -> np.ndarray:
        arrays = builder.inputs(reports, schema, state)
        each = zip(*(draws[name] for name in p), strict=True)
        with in_use:
            return np.stack([function(*one, *(arrays[k] for k in inputs)) for one in each], axis=2)

    return scorer
