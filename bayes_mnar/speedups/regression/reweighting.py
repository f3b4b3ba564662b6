"""Sampling tall data through a surrogate likelihood, checked and corrected by the true one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ...numerics.chains import Progress, Run, Settings
from ...numerics.psis import psis
from ..compiled.sampler import NativeSampler
from .surrogate import Surrogate

# For each attempt: the allowed variance of the log weights, and the least share of exact cells.
_ATTEMPTS = ((0.1, 1 / 64), (0.02, 1 / 8))
#: With more of the cells exact than this, the surrogate saves less than its check costs.
_MOST_EXACT = 0.5
_MAX_K = 0.5
_MIN_EFFICIENCY = 0.6
_PILOT_DRAWS = 128
_FAILED = "The shortcut for tall data failed its check, so the chains used every row."


@dataclass(frozen=True)
class Reweighting:
    """Draws from the true posterior; by sampling on every row, once the weights have failed."""

    sampler: NativeSampler
    surrogate: Surrogate
    mode: np.ndarray

    def __call__(
        self, settings: Settings, rng: np.random.Generator, progress: Progress | None
    ) -> Run:
        if settings.may_summarise and (run := self._reweighted(settings, rng, progress)):
            return run
        return _noting_failure(self.sampler(settings, rng, progress))

    def _reweighted(
        self, settings: Settings, rng: np.random.Generator, progress: Progress | None
    ) -> Run | None:
        sample, surrogate, pilot = self.sampler, self.surrogate, settings.pilot(_PILOT_DRAWS)
        run = sample(pilot, rng, None, surrogate.first_guess(self.mode).data)
        expansion = surrogate.around(run.flat, *_ATTEMPTS[0])
        if len(expansion.data["y"]) > _ATTEMPTS[0][1] * len(surrogate.cells.y):
            # Many rows are far from quadratic, so the first guess may have been a poor one.
            run = sample(pilot, rng, None, expansion.data)
            expansion = surrogate.around(run.flat, *_ATTEMPTS[0])

        def corrected(run: Run) -> Run | None:
            log_ratio = surrogate.log_ratio(expansion, run.flat)
            if not _is_reliable(log_ratio):
                return None
            found = _resample(run, log_ratio.reshape(settings.chains, settings.draws), rng)
            if not (longer := run.longer):
                return found
            return replace(found, longer=lambda factor: corrected(longer(factor)) or found)

        for attempt, limits in enumerate(_ATTEMPTS):
            if attempt:
                expansion = surrogate.around(run.flat, *limits)
            if len(expansion.data["y"]) > _MOST_EXACT * len(surrogate.cells.y):
                break
            if found := corrected(run := sample(settings, rng, progress, expansion.data)):
                return found
        return None


def _noting_failure(run: Run) -> Run:
    noted, longer = replace(run, notes=(_FAILED, *run.notes)), run.longer
    return replace(noted, longer=lambda x: _noting_failure(longer(x))) if longer else noted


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
    picks = np.minimum([*map(np.searchsorted, edges, marks, strict=True)], draws - 1)
    rows = np.arange(chains)[:, None]
    # The statistics describe the chains as they ran, so that no divergence is resampled away.
    picked = {name: x[rows, picks] for name, x in run.draws.items()}
    return replace(run, draws=picked, method="reweighted", longer=None)
