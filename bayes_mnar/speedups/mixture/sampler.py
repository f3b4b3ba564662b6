"""Running the chains, and keeping evenly spaced draws however long they become."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from ...builders.parts.mixture.figures import FIGURES, figures
from ...builders.parts.mixture.layout import Layout
from ...builders.parts.mixture.rows import Rows
from ...numerics.chains import Draws, Progress, Run, Settings
from ...numerics.parallel import map_threads
from .chain import Chain

#: All chains together keep this many draws of the components' tables, which are large.
_STORED, _STORED_BY_A_REFIT = 200, 50
#: Sweeps of each chain: in the first round, and for each draw if the user says how many.
_WARM_UP, _FIRST_ROUND, _PER_DRAW = 200, 500, 4
_REFIT_WARM_UP, _REFIT_ROUND = 150, 150
#: Estimated seconds of one core, for all chains. Past the first, fewer chains run fewer sweeps.
#: The second ends the lengthening. The third pass between returns to Python, which hears Ctrl-C.
_FIRST_SECONDS, _MOST_SECONDS, _BLOCK_SECONDS = 60.0, 12.0, 1.0
#: The components of a long table settle on a sample of its rows first.
_WARM_UP_ROWS = 5000
#: One sweep in so many is thorough: among the draws; and in a warm-up or a refit, which only have
#: to form the kinds.
_OFTEN, _SELDOM = 2, 3


def sample(
    layout: Layout, rows: Rows, settings: Settings, rng: np.random.Generator,
    progress: Progress | None,
) -> Run:  # fmt: skip
    """The first round of the chains."""
    cost = seconds_per_sweep(layout, rows)
    n_chains, warm_up, first_round = _plan(settings, cost)
    n_stored = _STORED_BY_A_REFIT if settings.predictions_only else -(-_STORED // n_chains)
    n_kept = 0 if settings.predictions_only else settings.draws
    traces = [_Trace(Chain(layout, own)) for own in rng.spawn(n_chains)]
    block = 1 + int(_BLOCK_SECONDS / cost / n_chains)

    def side_by_side(chains: list[Iterator[None]], done: int, planned: int) -> None:
        while sweeps := map_threads(lambda x: len([*islice(x, block)]), chains, settings.cores)[0]:
            done += sweeps
            if progress:
                progress(min(done, planned), planned)

    def run(sweeps: int) -> Run:
        chains = [x.extend(sweeps, min(n_stored, sweeps), min(n_kept, sweeps)) for x in traces]
        side_by_side(chains, warm_up + traces[0].sweeps, warm_up + sweeps)
        kept = _stacked([trace.kept for trace in traces])
        return Run(
            _stacked([trace.stored for trace in traces]),
            "gibbs",
            work=1e9 * n_chains * sweeps * cost,
            most_work=1e9 * _MOST_SECONDS,
            notes=(f"Each chain made {sweeps:,} sweeps after {warm_up:,} of warm-up.",),
            generated={name: ((FIGURES[name],), x) for name, x in kept.items()} or None,
            longer=lambda factor: run(round(factor * sweeps)),
        )

    side_by_side([trace.warm_up(rows, warm_up) for trace in traces], 0, warm_up + first_round)
    return run(first_round)


def seconds_per_sweep(layout: Layout, rows: Rows) -> float:
    """A rough model, so that a seed's draws do not depend on the clock."""
    n_answers, n_cells, size = layout.starts[-1], layout.cells.shape[1], len(layout.ranked)
    pieces = np.minimum(rows.counts, layout.n_components).sum()
    classes = np.where(rows.y < 0, layout.n_classes, 1).mean()
    by_row = (len(rows.y) * (20 + 3 * size + size**2 / 6) + len(rows.given)) * classes / 7
    nanoseconds = 1.5e5 + layout.n_components * by_row + (30 + size**2) * pieces
    nanoseconds += (8500 * layout.n_slots**0.7 + 3 * n_cells) * n_answers + 20_000 * size
    return float(nanoseconds * 1e-9)


def _plan(settings: Settings, cost: float) -> tuple[int, int, int]:
    """The chains, and the sweeps of their warm-up and of their first round."""
    if settings.predictions_only:
        return 1, _REFIT_WARM_UP, _REFIT_ROUND
    if not (settings.open_ended and settings.draws == Settings.draws):
        return settings.chains, settings.tune, _PER_DRAW * settings.draws
    affordable = _FIRST_SECONDS / cost / (_WARM_UP + _FIRST_ROUND)
    n_chains = int(np.clip(affordable, min(2, settings.chains), settings.chains))
    share = np.clip(affordable / n_chains, 0.2, 1)
    return n_chains, int(share * _WARM_UP), int(share * _FIRST_ROUND)


def _stacked(chains: list[list[Draws]]) -> Draws:
    names = chains[0][0] if chains[0] else ()
    return {name: np.array([[draw[name] for draw in own] for own in chains]) for name in names}


@dataclass
class _Trace:
    """A chain, and evenly spaced draws from all of it but the warm-up. It yields every sweep."""

    chain: Chain
    sweeps: int = 0
    stored: list[Draws] = field(default_factory=list)
    kept: list[Draws] = field(default_factory=list)

    def warm_up(self, rows: Rows, sweeps: int) -> Iterator[None]:
        stages = [(rows, sweeps)]
        if len(rows.y) > 2 * _WARM_UP_ROWS:
            stages.insert(0, (rows.sample(_WARM_UP_ROWS, self.chain.rng), _WARM_UP))
        at = 0
        for part, length in stages:
            self.chain.take(part)
            for _ in range(length):
                self.chain.place(hidden=False)
                if at <= stages[0][1] // 3:
                    self.chain.form_kinds()
                else:
                    self.chain.update(thorough=at % _SELDOM == 0)
                at += 1
                yield

    def extend(self, total: int, n_stored: int, n_kept: int) -> Iterator[None]:
        """Go on to a total of sweeps, of stored draws, and of draws of the figures."""
        chain = self.chain
        self.stored = _evenly(self.stored, n_stored * self.sweeps // total)
        self.kept = _evenly(self.kept, n_kept * self.sweeps // total)
        for sweep in range(self.sweeps + 1, total + 1):
            keeps = sweep * n_kept // total > len(self.kept)
            tables = chain.place(hidden=keeps)
            if keeps:
                self.kept.append(figures(chain.placement, chain.draw, tables, chain.rng))
            if sweep * n_stored // total > len(self.stored):
                self.stored.append(chain.variables())
            chain.update(thorough=sweep % (_OFTEN if n_kept else _SELDOM) == 0)
            yield
        self.sweeps = total


def _evenly(draws: list[Draws], n: int) -> list[Draws]:
    return [draws[(i + 1) * len(draws) // n - 1] for i in range(n)]
