"""nutpie's NUTS on a native density."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numba
import numpy as np
import nutpie
import pyarrow
from nutpie.compile_pymc import CompiledPyMCModel

from ..numerics.parallel import cores, single_blas_thread
from .native import Bound

_STATISTICS = ("diverging", "energy", "step_size", "n_steps", "depth", "maxdepth_reached")


@dataclass(frozen=True)
class Settings:
    """What one run of the sampler is asked for."""

    draws: int
    tune: int
    chains: int
    target_accept: float
    cores: int | None = None
    thin: int = 1
    adaptation: Literal["diag", "low_rank"] = "diag"

    def pilot(self, draws: int) -> "Settings":
        return replace(self, draws=draws // 2, tune=min(self.tune, 150), chains=2, thin=1)


#: Told the iterations finished and planned, over all chains.
type Progress = Callable[[int, int], None]


def run_nuts(
    bound: Bound,
    start: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress | None,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return ``[chain, draw, n_dim]`` points and ``[chain, draw]`` sampler statistics."""

    def report(chains: list[Any]) -> None:
        assert progress is not None
        progress(sum(c.finished_draws for c in chains), sum(c.total_draws for c in chains))

    with single_blas_thread():
        # Left to block, nutpie answers Ctrl-C with a normal-looking result full of NaN.
        sampler = nutpie.sample(
            _for_nutpie(bound, start),
            draws=settings.draws * settings.thin,
            tune=settings.tune,
            chains=settings.chains,
            cores=settings.cores or min(settings.chains, cores()),
            seed=int(rng.integers(2**63)),
            target_accept=settings.target_accept,
            adaptation=settings.adaptation,
            progress_bar=False,
            progress_callback=report if progress else None,
            return_raw_trace=True,
            blocking=False,
        )
        try:
            draws, statistics = sampler.wait().get_arrow_trace()
        except KeyboardInterrupt:
            sampler.cancel()
            raise

    def kept(batches: list[Any], name: str) -> np.ndarray:
        """``[chain, draw, thin, ...]`` values after tuning."""
        columns = [batch.column(name).to_numpy() for batch in batches]
        return np.stack(
            [c[settings.tune :].reshape(settings.draws, settings.thin) for c in columns]
        )

    points = np.empty((settings.chains, settings.draws, bound.n_dim))
    for chain, batch in zip(points, draws, strict=True):
        flat = pyarrow.array(batch.column("point")).flatten().to_numpy()
        chain[:] = flat.reshape(-1, bound.n_dim)[settings.tune :: settings.thin]
    # The worst of the iterations behind each draw, so that thinning hides no divergence.
    return points, {name: kept(statistics, name).max(axis=2) for name in _STATISTICS}


def _for_nutpie(bound: Bound, start: np.ndarray) -> CompiledPyMCModel:
    """Present the density as a model with one vector, which it stores as it is."""
    n = bound.n_dim
    return CompiledPyMCModel(
        compiled_logp_func=bound.function,
        compiled_expand_func=_copy_point(),
        initial_point_func=lambda seed: start + np.random.default_rng(seed).uniform(-1, 1, n),
        user_data=bound.table,
        shape_info=(["point"], [slice(0, n)], [(n,)]),
        dims={"point": ("coordinate",)},
        n_expanded=n,
        shared_data={},
        shared_var_keys={},
        logp_func=bound,
        expand_func=None,
        _n_dim=n,
        _shapes={"point": (n,)},
        _coords={"coordinate": list(map(str, range(n)))},
    )


def _copy(n: int, n_out: int, point: Any, out: Any, table: Any) -> int:
    for i in range(n):
        out[i] = point[i]
    return 0


@cache
def _copy_point() -> Any:
    vector = numba.types.CPointer(numba.float64)
    signature = numba.int64(numba.int64, numba.int64, vector, vector, numba.types.voidptr)
    return numba.cfunc(signature, cache=True)(_copy)
