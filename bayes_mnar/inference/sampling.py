"""From a builder and data to a posterior, sampled further until it has converged."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from ..builders.base import Builder
from ..builders.capabilities import Generates
from ..builders.parts.graphs import variables_of
from ..builders.specification import Arrays
from ..deferred import pm
from ..io.dataset import Dataset
from ..numerics.chains import Progress, Run, Settings
from .convergence import Convergence, convergence_of
from .posterior import Posterior
from .routes import sampler_of

MAX_VALUES = 1_000_000_000  # of parameters × draws: 8 GB
_MOST_ATTEMPTS, _MOST_RESTARTS = 8, 2
#: Short chains can overstate how much longer they need to be, by up to about this factor.
_OVERSTATED = 2
#: Chains that fall short by less than this factor may have that much more work, to finish.
_NEARLY = 2
_MOST_GROWTH_OF_A_REFIT = 8


def sample(
    builder: Builder,
    data: Dataset,
    state: Arrays,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress | None = None,
    judge: Callable[[Posterior], Convergence] = convergence_of,
) -> tuple[Posterior, Settings]:
    """Draw from the posterior. Return it, and the settings of the run that gave it."""
    model = builder.declare(data, state, pm.Model(model=None))
    _require_room(model, settings)
    sampler = sampler_of(builder, data, state)
    run = sampler(settings, rng, progress)
    notes: list[str] = []
    most_work = _MOST_GROWTH_OF_A_REFIT * run.work if settings.predictions_only else run.most_work
    for attempt in range(_MOST_ATTEMPTS):
        settings = replace(settings, may_summarise=run.method == "reweighted")
        if isinstance(builder, Generates) and not (run.generated or settings.predictions_only):
            run = _with_generated(run, builder.generate(run.flat, data, state, rng))
        posterior = _labelled(model, run, (*notes, *run.notes))
        if not settings.open_ended or not (found := judge(posterior)).problems:
            break
        room = most_work / max(run.work, 1)
        if 1 < found.shortfall < _NEARLY and run.longer and not settings.predictions_only:
            room *= _NEARLY
        if attempt == _MOST_ATTEMPTS - 1 or room < max(1.4, found.shortfall / _OVERSTATED):
            break
        if run.longer and not found.divergences:
            run = run.longer(min(max(1.1 * found.shortfall, 1.4), room, 3))
            continue
        # Smaller steps take several times the work.
        if len(notes) == _MOST_RESTARTS or room < (6 if found.divergences else 2):
            break
        settings = _safer(settings, found)
        notes.append(
            f"Sampled again, with tune={settings.tune}, target_accept={settings.target_accept} "
            f"and {settings.thin} iterations per draw, because {' and '.join(found.problems)}."
        )
        run = sampler(settings, rng, progress)
    return posterior, settings


def _safer(settings: Settings, found: Convergence) -> Settings:
    """Smaller steps against divergences; a longer run against everything else."""
    slow = len(found.problems) > bool(found.divergences)
    settings = settings.with_smaller_steps() if found.divergences else settings
    return replace(settings, tune=2 * settings.tune, thin=settings.thin * (2 if slow else 1))


def _require_room(model: pm.Model, settings: Settings) -> None:
    dims = [model.named_vars_to_dims.get(variable.name, ()) for variable in variables_of(model)]
    size = sum(prod(len(model.coords.get(dim) or [0]) for dim in each) for each in dims)
    if size * settings.chains * settings.draws > MAX_VALUES:
        raise ValueError(
            f"{size:,} parameters × {settings.chains * settings.draws:,} draws is more than the "
            f"limit of {MAX_VALUES:,} values. Ask for at most "
            f"draws={MAX_VALUES // (size * settings.chains)}, or drop rare predictors."
        )


def _with_generated(run: Run, flat: Mapping[str, tuple[tuple[str, ...], np.ndarray]]) -> Run:
    chains = len(next(iter(run.draws.values())))
    generated = {k: (dims, x.reshape(chains, -1, *x.shape[1:])) for k, (dims, x) in flat.items()}
    return replace(run, generated=generated)


def _labelled(model: pm.Model, run: Run, notes: tuple[str, ...]) -> Posterior:
    def posterior(variables: Mapping[str, tuple[Sequence[str | None], np.ndarray]]) -> Posterior:
        dims, coords = {}, {}
        for name, (given, values) in variables.items():
            given = given or [None] * (values.ndim - 2)
            dims[name] = [dim or f"{name}_dim_{axis}" for axis, dim in enumerate(given)]
            for dim, length in zip(dims[name], values.shape[2:], strict=True):
                labels = model.coords.get(dim) or range(length)
                coords[dim] = [x.item() if isinstance(x, np.generic) else x for x in labels]
        return Posterior({name: x for name, (_, x) in variables.items()}, dims, coords, run.method)

    names = [variable.name for variable in variables_of(model)]
    own = posterior(
        {name: (model.named_vars_to_dims.get(name, ()), run.draws[name]) for name in names}
    )
    generated = posterior(run.generated) if run.generated else None
    return replace(own, statistics=run.statistics, notes=notes, generated=generated)
