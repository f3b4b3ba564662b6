"""What every selection network can say of the values that some rows do not report."""

from typing import Any, Protocol

import numpy as np

from ...adaptation.direct import is_network
from ...builders.parts.mixture.draws import Mixture
from ...builders.parts.mixture.layout import Layout
from ...builders.selection import SelectionBuilder
from ...builders.selection_mixture import SelectionMixture
from ...data.reports import Reports
from ...inference.fitted import Fit
from ...inference.fitting import Seed
from ...inference.fitting import fit as fit_model
from ...inference.progress import progress_bar
from ...io.dataset import Dataset
from ...numerics.chains import Settings
from .independence import require_independence
from .networks import PaperNetwork

#: Expectations need far fewer draws than intervals do, and each costs a pass over the rows.
_DRAWS = 200
#: Copies need only be nearly independent of each other. That takes fewer sweeps than an interval.
_FOR_COPIES = Settings(draws=75, tune=200)
_MANY_ROWS = 10_000


class HiddenValues(Protocol):
    """The posterior of the true values, given the reports and perhaps the outcomes `y`.

    `y` holds the positions of classes, with -1 or None for unknown. Reported values are returned
    as they are. A number that no training row reports stays NaN.
    """

    @property
    def n_draws(self) -> int: ...

    def expect(
        self, reports: Reports, y: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """``[row, level]`` probabilities and ``[row, number]`` means, over all draws."""

    def draw(
        self, reports: Reports, y: np.ndarray | None, which: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """``[row, discrete column]`` codes and ``[row, number]`` values, drawn jointly."""


def hidden_values(fit: Fit, n_draws: int = _DRAWS) -> HiddenValues:
    """Those of a selection network, under at most `n_draws` of its draws, evenly spaced."""
    if isinstance(fit.builder, SelectionMixture):
        return mixture_of(fit, n_draws)
    require_silence_model(fit)
    return PaperNetwork(fit, _evenly(fit, n_draws))


def mixture_of(fit: Fit, n_draws: int = _DRAWS) -> Mixture:
    """`hidden_values` of a mixture."""
    chosen = _evenly(fit, n_draws)
    draws = {name: x[chosen] for name, x in fit.posterior.flat.items()}
    return Mixture(Layout(fit.schema, fit.state), draws)


def has_silence_model(fit: Any) -> bool:
    """Whether this is the fit of a model of the values behind silence: a selection network."""
    return isinstance(fit, Fit) and is_network(fit)


def require_silence_model(fit: Any) -> None:
    """Raise ValueError, naming the model to use, unless `has_silence_model`."""
    if not has_silence_model(fit):
        raise ValueError(
            f"{getattr(fit, 'name', f'A {type(fit).__name__}')} has no model of the values behind "
            "silence. Pass a Dataset, or fit 'selection_mixture'."
        )


def trusted_fit(source: Fit | Dataset, seed: Seed, progressbar: bool, *, short: bool) -> Fit:
    """The mixture of a dataset, or a fit whose assumptions its own rows do not contradict.

    A `short` run serves copies and expectations, but not intervals.
    """
    if not isinstance(source, Dataset):
        require_silence_model(source)
        if isinstance(source.builder, SelectionBuilder):
            require_independence(source)
        return source
    name, builder = "selection_mixture", SelectionMixture()
    if not short:
        return fit_model(source, name, random_seed=seed, progressbar=progressbar)
    if reason := builder.refusal(source):
        raise ValueError(reason)
    # A long table is left to the sampler, which then shortens the run.
    is_long = source.n_rows + source.unlabelled.counts.sum() > _MANY_ROWS
    settings = Settings(open_ended=True) if is_long else _FOR_COPIES
    with progress_bar(name, progressbar) as progress:
        drawn = int(np.random.default_rng(seed).integers(2**31))
        return Fit.train(name, builder, source, drawn, settings, progress)


def _evenly(fit: Fit, n: int) -> np.ndarray:
    total = fit.posterior.n_draws
    return ((np.arange(min(n, total)) + 0.5) * total / min(n, total)).astype(int)
