"""Running nutpie's NUTS."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .chains import Draws, Progress, Settings
from .parallel import cores, single_blas_thread

#: nutpie's names by ArviZ's.
_STATISTICS = {name: name for name in ("diverging", "energy", "step_size", "n_steps")}
_STATISTICS |= {"tree_depth": "depth", "reached_max_treedepth": "maxdepth_reached"}


def run_nutpie(
    compiled: Any,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress | None,
    **options: Any,
) -> Any:
    """Return nutpie's trace, with ``settings.thin`` iterations for each draw."""
    import nutpie  # which imports all of ArviZ, and that takes seconds

    def report(chains: list[Any]) -> None:
        assert progress is not None
        progress(sum(c.finished_draws for c in chains), sum(c.total_draws for c in chains))

    with single_blas_thread():
        # Left to block, nutpie answers Ctrl-C with a normal-looking result full of NaN.
        sampler = nutpie.sample(
            compiled,
            draws=settings.draws * settings.thin,
            tune=settings.tune,
            chains=settings.chains,
            cores=settings.cores or min(settings.chains, cores()),
            seed=int(rng.integers(2**63)),
            target_accept=settings.target_accept,
            progress_bar=False,
            progress_callback=report if progress else None,
            blocking=False,
            **options,
        )
        try:
            return sampler.wait()
        except KeyboardInterrupt:
            sampler.cancel()
            raise


def kept_statistics(of: Callable[[str], np.ndarray], settings: Settings) -> Draws:
    """Thin the ``[chain, iteration]`` statistics after tuning, so as to hide no failure."""
    kept = {}
    for name, own in _STATISTICS.items():
        values = of(own).reshape(settings.chains, settings.draws, settings.thin)
        kept[name] = values.any(axis=2) if values.dtype == bool else values[:, :, 0]
    return kept


def gradients(statistics: Draws, settings: Settings) -> float:
    """About how many a run has evaluated."""
    iterations = settings.chains * (settings.tune + settings.draws * settings.thin)
    return float(statistics["n_steps"].mean() * iterations)
