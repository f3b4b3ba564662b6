"""Hamiltonian Monte Carlo with trajectories of a learned, jittered length, on a native density.

For a regression it needs about half the gradients of NUTS, which builds twice the trajectory that
it uses. The chains pool their warm-up, and can be continued.
"""

from typing import Any

import numpy as np

from ...builders.specification import Arrays
from ...numerics.chains import Draws, Progress, Run, Settings
from ...numerics.parallel import map_threads, single_blas_thread
from .metric import Stretch
from .native import Bound
from .programs import Density
from .sampler import NativeSampler
from .trajectories import STATISTICS, advance

#: Each window's share of the warm-up. After all but the last, the units are estimated anew.
_WINDOWS = np.array([0.04, 0.06, 0.12, 0.23, 0.4, 0.15])
#: A coordinate's unit is its sd to this power, times the sd given the others to the rest.
_MARGINAL = 0.75
#: Entries of the noise that is drawn between returns to Python, where Ctrl-C is heard.
_BLOCK = 100_000
#: The draws' trajectories over those of the warm-up. Long ones serve the means, and short ones the
#: tails. It is the R-hat of some tail that takes longest to meet its limit.
_LENGTH = 0.75
#: After a divergence the chains start their draws anew with shorter steps, at most so many times.
_SHORTER, _MOST_SHORTENINGS = 0.75, 3


class HMC(NativeSampler):
    """It leaves the hard cases to NUTS."""

    def __call__(
        self,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress | None,
        replaced: Arrays | None = None,
    ) -> Run:
        # The posterior is known to be hard, or the warm-up is too short to learn a length; or
        # there are several modes, and a long first trajectory could leave the one it starts in.
        if settings.target_accept >= 0.95 or settings.tune < 100 or any(self.starts):
            return super().__call__(settings, rng, progress, replaced)
        chains = _Chains(self.density, self.density.bind(replaced), settings, rng, progress)
        with single_blas_thread():
            chains.warm_up()
        return chains.sample(settings.draws * settings.thin)


class _Diverged(Exception):
    pass


class _Chains:
    def __init__(
        self,
        density: Density,
        bound: Bound,
        settings: Settings,
        rng: np.random.Generator,
        progress: Progress | None,
    ) -> None:
        self._density, self._bound, self._settings = density, bound, settings
        self._rngs, self._progress = rng.spawn(settings.chains), progress
        points = density.start + rng.uniform(-1, 1, (settings.chains, bound.n_dim))
        logp, gradients = map(np.array, zip(*map(self._bound.density, points), strict=True))
        self._state = np.column_stack([points, gradients, logp])
        self._unit = (1 + np.nan_to_num(np.abs(gradients)).mean(axis=0)) ** -0.5
        self._stretch = Stretch(np.empty((0, self._bound.n_dim)), np.empty(0))
        self._tuning = np.log(np.tile([0.2, 1.0], (settings.chains, 1)))
        self._done, self._planned, self._gradients = 0, settings.tune + settings.draws, 0.0
        self._shortenings = 0
        self._forget()

    def _forget(self) -> None:
        #: The iterations after warm-up; those that were kept, with their points and statistics.
        self._length, self._kept = 0, np.zeros(0, int)
        self._points = np.empty((len(self._state), 0, self._bound.n_dim))
        self._statistics = np.empty((len(self._state), 0, len(STATISTICS)))

    def warm_up(self) -> None:
        n, lengths = self._bound.n_dim, np.ceil(_WINDOWS * self._settings.tune).astype(int)
        for window, length in enumerate(lengths):
            gains = 1.5 / (np.arange(length) + 3) ** 0.7
            states, statistics = self._run(gains, np.arange(length // 4, length), 2 * n)
            self._tuning[:] = self._tuning.mean(axis=0)
            if window < len(lengths) - 1 and statistics[:, length // 4 :, 4].sum() >= 8:
                self._learn_metric(states, is_settled=window >= 2)
        self._tuning[:, 1] += np.log(_LENGTH)

    def _learn_metric(self, states: np.ndarray, is_settled: bool) -> None:
        """From ``[chain, iteration, ·]`` points, each followed by its gradient."""
        centred = (states - states.mean(axis=1, keepdims=True)).reshape(-1, states.shape[2])
        points, gradients = np.split(centred, 2, axis=1)
        sd, given_others = points.std(axis=0).clip(1e-12), 1 / gradients.std(axis=0).clip(1e-12)
        # Chains that are still on their way have travelled far more than an sd.
        power = _MARGINAL if is_settled else 0.5
        self._unit = sd**power * given_others ** (1 - power)
        if is_settled:
            # Among many weights the step is short, so the few scales can afford larger units.
            room = np.minimum(2 * sd, 0.8 * given_others / np.exp(self._tuning[0, 0]))
            self._unit = np.maximum(self._unit, room * self._density.is_scalar)
            self._stretch = Stretch.learn(points / self._unit, gradients * self._unit)

    def sample(self, length: int) -> Run:
        """Go on until the chains have this length, and keep evenly spaced draws of all of it."""
        try:
            self._extend(length)
        except _Diverged:
            self._shortenings += 1
            self._tuning[:, 0] += np.log(_SHORTER)
            self._forget()
            return self.sample(length)
        notes, settings = [], self._settings
        if (share := _SHORTER**self._shortenings) < 1:
            notes.append(f"After a divergence the draws began anew, in steps {share:.0%} as long.")
        if (times := length / (settings.draws * settings.thin)) > 1:
            notes.append(f"The chains ran {times:.1f} times as long as asked, and were thinned.")
        return Run(
            self._density.variables(self._bound, self._points),
            "hmc",
            self._kept_statistics(),
            self._gradients * self._bound.cost,
            tuple(notes),
            longer=lambda factor: self.sample(round(factor * length)),
        )

    def _extend(self, length: int) -> None:
        draws, before = self._settings.draws, self._length
        self._planned = self._done + length - before
        n_old = round(draws * before / length)
        old = np.linspace(0, len(self._kept) - 1, n_old).round().astype(int)
        new = np.linspace(length - before - 1, 0, draws - n_old, endpoint=length - before == draws)
        new = new.round().astype(int)[::-1]
        points, statistics = self._run(np.zeros(length - before), new, self._bound.n_dim)
        self._points = np.concatenate([self._points[:, old], points], axis=1)
        self._statistics = np.concatenate([self._statistics, statistics], axis=1)
        self._length, self._kept = length, np.append(self._kept[old], before + new)

    def _kept_statistics(self) -> Draws:
        """A draw diverged if any iteration since the last one did."""
        kept = dict(
            zip(STATISTICS, self._statistics[:, self._kept].transpose(2, 0, 1), strict=True)
        )
        so_far = self._statistics[..., 0].cumsum(axis=1)[:, self._kept]
        diverging = np.diff(so_far, axis=1, prepend=0) > 0
        return kept | {"diverging": diverging, "n_steps": kept["n_steps"].astype(np.int64)}

    def _run(
        self, gains: np.ndarray, keep: np.ndarray, width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The first ``width`` entries of some iterations' states, and the statistics of all."""
        chains, n, settings = len(self._state), self._bound.n_dim, self._settings
        kept = np.empty((chains, len(keep), width))
        statistics = np.empty((chains, len(gains), len(STATISTICS)))
        function, size = self._bound.function.ctypes, int(np.clip(_BLOCK // n, 10, 250))
        may_start_anew = (settings.open_ended or settings.predictions_only) and not gains.any()
        may_start_anew &= self._shortenings < _MOST_SHORTENINGS
        for first in range(0, len(gains), size):
            block = slice(first, first + size)
            length, wanted = len(gains[block]), (keep >= first) & (keep < first + size)

            def go_on(c: int, block: slice = block, n_its: int = length, at: Any = wanted) -> None:
                rng, states = self._rngs[c], np.empty((n_its, 2 * n + 1))
                noise = self._stretch.momenta(rng.standard_normal((n_its, n)))
                advance(
                    function, self._bound.table, self._state[c], self._unit, self._stretch,
                    self._tuning[c], gains[block], settings.target_accept, noise,
                    rng.random((n_its, 3)), states, statistics[c, block],
                )  # fmt: skip
                kept[c, at] = states[keep[at] - block.start, :width]

            map_threads(go_on, range(chains), settings.cores)
            self._done += length
            self._gradients += statistics[:, block, 3].sum()
            if may_start_anew and statistics[:, block, 0].any():
                raise _Diverged
            if self._progress:
                self._progress(min(self._done, self._planned), self._planned)
        return kept, statistics
