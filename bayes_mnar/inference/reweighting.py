"""Sampling tall data through a surrogate likelihood, checked and corrected by the true one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ..builders.surrogate import Expansion, Surrogate
from ..numerics.psis import psis
from .nuts import Progress, Settings, run_nuts
from .programs import Density

# For each attempt: the allowed variance of the log weights, and the least share of exact cells.
_ATTEMPTS = ((0.1, 1 / 64), (0.02, 1 / 8))
_MAX_K = 0.5
_MIN_EFFICIENCY = 0.6
_PILOT_DRAWS = 128
_MAX_LOW_RANK = 160  # coordinates; beyond, the adaptation costs more than it saves

type Draws = dict[str, np.ndarray]


@dataclass(frozen=True)
class Run:
    """``[chain, draw, ...]`` variables and statistics, and the size of the data behind them."""

    draws: Draws
    statistics: Draws
    work: float

    @property
    def flat(self) -> Draws:
        return {k: x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]) for k, x in self.draws.items()}


def run_chains(
    density: Density,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress | None,
    expansion: Expansion | None = None,
) -> Run:
    """NUTS on the model, or on the model with some rows summarised."""
    bound = density.bind(expansion.data if expansion else None)
    points, statistics = run_nuts(bound, density.start, settings, rng, progress)
    iterations = settings.chains * (settings.tune + settings.draws * settings.thin)
    work = statistics["n_steps"].mean() * iterations * bound.cost
    return Run(density.variables(bound, points), statistics, float(work))


def run_reweighted(
    density: Density,
    surrogate: Surrogate,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress | None,
) -> Run | None:
    """Return draws from the true posterior, or None if the weights fail their checks."""
    pilot = settings.pilot(_PILOT_DRAWS)
    run = run_chains(density, pilot, rng, None, surrogate.first_guess())
    expansion = surrogate.around(run.flat, *_ATTEMPTS[0])
    if len(expansion.data["y"]) > _ATTEMPTS[0][1] * len(surrogate.cells.y):
        # Many rows are far from quadratic, so the first guess may have been far from the posterior.
        run = run_chains(density, pilot, rng, None, expansion)
        expansion = surrogate.around(run.flat, *_ATTEMPTS[0])

    if len(density.start) <= _MAX_LOW_RANK:
        # Tall data leave a nearly Gaussian posterior, whose correlations this adaptation removes.
        settings = replace(settings, adaptation="low_rank")
    for attempt, limits in enumerate(_ATTEMPTS):
        if attempt:
            expansion = surrogate.around(run.flat, *limits)
        run = run_chains(density, settings, rng, progress, expansion)
        log_ratio = surrogate.log_ratio(expansion, run.flat)
        if _is_reliable(log_ratio):
            return _resample(run, log_ratio.reshape(settings.chains, settings.draws), rng)
    return None


def _is_reliable(log_ratio: np.ndarray) -> bool:
    efficiency = 1 / (len(log_ratio) * np.sum(softmax(log_ratio) ** 2))
    # Pareto k ignores scale: it can be large among weights that are all but equal.
    level = log_ratio.max() - log_ratio.mean() < 0.5
    return bool(
        efficiency > _MIN_EFFICIENCY and (level or psis(-log_ratio[None]).pareto_k < _MAX_K)
    )


def _resample(run: Run, log_ratio: np.ndarray, rng: np.random.Generator) -> Run:
    """Systematic resampling within chains. Repeats stay adjacent, where the ESS sees them."""
    chains, draws = log_ratio.shape
    edges = np.cumsum(softmax(log_ratio, axis=1), axis=1)
    marks = (np.arange(draws) + rng.random((chains, 1))) / draws
    picks = np.minimum([*map(np.searchsorted, edges, marks)], draws - 1)
    rows = np.arange(chains)[:, None]
    # The statistics describe the chains as they ran, so that no divergence is resampled away.
    return Run({name: x[rows, picks] for name, x in run.draws.items()}, run.statistics, run.work)
