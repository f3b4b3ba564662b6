"""Running the chains: for as long as convergence takes, if that is within reach."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from threading import Event

import numpy as np

from ...builders.parts.mixture.figures import FIGURES, figures
from ...builders.parts.mixture.layout import Layout
from ...builders.parts.mixture.rows import Rows
from ...numerics.chains import Draws, Progress, Run, Settings
from ...numerics.mixing import MAX_RHAT, MIN_ESS, mixing
from ...numerics.parallel import cores, single_blas_thread
from .chain import Chain

#: All chains together keep this many draws of the components' tables, which are large.
_STORED, _STORED_BY_A_REFIT = 200, 50
#: Sweeps of each chain: in the first round, and for each draw if the user says how many.
_WARM_UP, _FIRST_ROUND, _PER_DRAW = 200, 500, 4
_REFIT_WARM_UP, _REFIT_ROUND = 150, 150
#: Estimated seconds of one core, for all chains. Past the first, fewer chains run fewer sweeps.
#: The second ends the lengthening.
_FIRST_SECONDS, _MOST_SECONDS = 60.0, 12.0
_LEAST_GROWTH = 1.3
#: The components of a long table settle on a sample of its rows first.
_WARM_UP_ROWS = 5000
#: One sweep in so many is thorough, in a warm-up and in a refit, which only have to form the kinds.
_SELDOM = 3


def sample(
    layout: Layout, rows: Rows, settings: Settings, rng: np.random.Generator,
    progress: Progress | None,
) -> Run:  # fmt: skip
    """Lengthen the chains until the figures have converged, or could not in the time left."""
    cost = seconds_per_sweep(layout, rows)
    n_chains, warm_up, sweeps = _plan(settings, cost)
    n_stored = _STORED_BY_A_REFIT if settings.predictions_only else -(-_STORED // n_chains)
    n_kept = 0 if settings.predictions_only else settings.draws
    stop, done = Event(), count(1)

    def tick() -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        if (at := next(done)) % 50 == 0 and progress:
            progress(at, n_chains * (warm_up + sweeps))

    traces = [_Trace(Chain(layout, own), tick) for own in rng.spawn(n_chains)]
    with single_blas_thread(), ThreadPoolExecutor(settings.cores or cores()) as pool:
        try:
            list(pool.map(lambda trace: trace.warm_up(rows, warm_up), traces))
            while True:
                sizes = [(sweeps, min(n_stored, sweeps), min(n_kept, sweeps))] * n_chains
                list(pool.map(_Trace.extend, traces, sizes))
                found = _stacked([trace.kept for trace in traces])
                growth = _growth(found, n_chains * sweeps * cost) if _is_open(settings) else None
                if growth is None:
                    break
                sweeps = round(sweeps * growth)
        finally:
            stop.set()
    note = f"Each chain made {sweeps:,} sweeps after {warm_up:,} of warm-up."
    generated = {name: ((FIGURES[name],), x) for name, x in found.items()} or None
    stored = _stacked([trace.stored for trace in traces])
    return Run(stored, "gibbs", work=np.inf, notes=(note,), generated=generated)


def seconds_per_sweep(layout: Layout, rows: Rows) -> float:
    """A rough model, so that a seed's draws do not depend on the clock."""
    n_answers, n_cells, size = layout.starts[-1], layout.cells.shape[1], len(layout.ranked)
    pieces = np.minimum(rows.counts, layout.n_components).sum()
    classes = np.where(rows.y < 0, layout.n_classes, 1).mean()
    by_row = (len(rows.y) * (20 + 3 * size + size**2 / 6) + len(rows.given)) * classes / 7
    nanoseconds = 1.5e5 + layout.n_components * by_row + (30 + size**2) * pieces
    nanoseconds += (8500 * layout.n_slots**0.7 + 3 * n_cells) * n_answers + 20_000 * size
    return float(nanoseconds * 1e-9)


def _is_open(settings: Settings) -> bool:
    """Whether the length is left to the sampler."""
    return settings.open_ended and settings.draws == Settings.draws


def _plan(settings: Settings, cost: float) -> tuple[int, int, int]:
    """The chains, and the sweeps of their warm-up and of their first round."""
    if settings.predictions_only:
        return 1, _REFIT_WARM_UP, _REFIT_ROUND
    if not _is_open(settings):
        return settings.chains, settings.tune, _PER_DRAW * settings.draws
    affordable = _FIRST_SECONDS / cost / (_WARM_UP + _FIRST_ROUND)
    n_chains = int(np.clip(affordable, min(2, settings.chains), settings.chains))
    share = np.clip(affordable / n_chains, 0.2, 1)
    return n_chains, int(share * _WARM_UP), int(share * _FIRST_ROUND)


def _growth(found: Draws, seconds: float) -> float | None:
    """How many times as long to run, if the limits are not met but might be in the time left."""
    if not found or (room := _MOST_SECONDS / seconds) < _LEAST_GROWTH:
        return None
    rhat, bulk, tail = mixing(np.concatenate(list(found.values()), axis=2))
    ess = min(bulk.min(), tail.min())
    # The least of many estimates from short chains is too low, so it gets the benefit of the doubt.
    if (rhat.max() <= MAX_RHAT and ess >= MIN_ESS) or not 2 * ess * room >= MIN_ESS:
        return None
    return float(min(max(MIN_ESS / ess, _LEAST_GROWTH), 2, room))


def _stacked(chains: list[list[Draws]]) -> Draws:
    names = chains[0][0] if chains[0] else ()
    return {name: np.array([[draw[name] for draw in own] for own in chains]) for name in names}


@dataclass
class _Trace:
    """A chain, and evenly spaced draws from all of it but the warm-up."""

    chain: Chain
    tick: Callable[[], None]
    sweeps: int = 0
    stored: list[Draws] = field(default_factory=list)
    kept: list[Draws] = field(default_factory=list)

    def warm_up(self, rows: Rows, sweeps: int) -> None:
        stages = [(rows, sweeps)]
        if len(rows.y) > 2 * _WARM_UP_ROWS:
            stages.insert(0, (rows.sample(_WARM_UP_ROWS, self.chain.rng), _WARM_UP))
        done = count()
        for part, length in stages:
            self.chain.take(part)
            for _ in range(length):
                self.chain.place(hidden=False)
                if (at := next(done)) <= stages[0][1] // 3:
                    self.chain.form_kinds()
                else:
                    self.chain.update(thorough=at % _SELDOM == 0)
                if part is rows:
                    self.tick()

    def extend(self, sizes: tuple[int, int, int]) -> None:
        """Go on to a total of sweeps, of stored draws, and of draws of the figures."""
        chain, (total, n_stored, n_kept) = self.chain, sizes
        self.stored = _evenly(self.stored, n_stored * self.sweeps // total)
        self.kept = _evenly(self.kept, n_kept * self.sweeps // total)
        for sweep in range(self.sweeps + 1, total + 1):
            keeps = sweep * n_kept // total > len(self.kept)
            tables = chain.place(hidden=keeps)
            if keeps:
                self.kept.append(figures(chain.placement, chain.draw, tables, chain.rng))
            if sweep * n_stored // total > len(self.stored):
                self.stored.append(chain.variables())
            chain.update(thorough=n_kept > 0 or sweep % _SELDOM == 0)
            self.tick()
        self.sweeps = total


def _evenly(draws: list[Draws], n: int) -> list[Draws]:
    return [draws[(i + 1) * len(draws) // n - 1] for i in range(n)]
