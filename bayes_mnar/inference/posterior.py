"""Posterior draws with their labels, and how they were made."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from ..numerics.mixing import mean_ess, rhat_and_bulk_ess


@dataclass(frozen=True, eq=False)
class Posterior:
    #: ``[chain, draw, ...]`` values of every named variable.
    draws: dict[str, np.ndarray]
    dims: dict[str, list[str]]
    coords: dict[str, list[Any]]
    #: "reweighted" is NUTS on a surrogate, resampled by exact weights.
    #: "conjugate" stands for any independent draws.
    method: Literal["conjugate", "gibbs", "nuts", "reweighted"]
    #: NUTS's ``[chain, draw]`` statistics.
    statistics: dict[str, np.ndarray] = field(default_factory=dict)
    #: What the sampler did beyond its settings.
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        """The chains, and the draws in each."""
        chains, draws = next(iter(self.draws.values())).shape[:2]
        return chains, draws

    @property
    def n_draws(self) -> int:
        return self.size[0] * self.size[1]

    @property
    def divergences(self) -> int:
        return int(np.sum(self.statistics.get("diverging", 0)))

    @property
    def names(self) -> list[str]:
        """The variables that mean something to a reader."""
        return [name for name in self.draws if not name.endswith("_raw")]

    @property
    def flat(self) -> dict[str, np.ndarray]:
        """``[draw, ...]`` values of the variables in `names`."""
        return {
            n: self.draws[n].reshape(self.n_draws, *self.draws[n].shape[2:]) for n in self.names
        }

    @cached_property
    def mixing(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """R-hat and bulk ESS of each variable in `names`, flattened."""
        if self.method == "conjugate":  # Of independent draws, estimates would show only noise.
            ones = {name: np.ones(self.draws[name][0, 0].size) for name in self.names}
            return {name: (x, self.n_draws * x) for name, x in ones.items()}
        return {name: rhat_and_bulk_ess(self._by_parameter(name)) for name in self.names}

    @cached_property
    def efficiency(self) -> float:
        """Effective draws per draw, averaged over all variables as ``az.loo`` does."""
        if self.size[0] == 1:
            return 1.0
        ess = np.concatenate([mean_ess(self._by_parameter(name)) for name in self.draws])
        return float(ess.mean() / self.n_draws)

    def label(self, name: str, position: int | np.integer) -> str:
        """ArviZ's label for one entry of a flattened variable, such as ``w_yes[cough]``."""
        at = np.unravel_index(position, self.draws[name].shape[2:])
        labels = [self.coords[dim][i] for dim, i in zip(self.dims[name], at, strict=True)]
        return f"{name}[{', '.join(map(str, labels))}]" if labels else name

    def to_datatree(self) -> xr.DataTree:
        sample = ("chain", "draw")
        index = {dim: np.arange(n) for dim, n in zip(sample, self.size, strict=True)}
        labels = {dim: pd.Index(values).to_numpy() for dim, values in self.coords.items()}
        variables = {name: ((*sample, *self.dims[name]), x) for name, x in self.draws.items()}
        statistics = {name: (sample, x) for name, x in self.statistics.items()}
        if not statistics:
            statistics = {"diverging": (sample, np.zeros(self.size, bool))}
        return xr.DataTree.from_dict(
            {
                "posterior": xr.Dataset(variables, index | labels),
                "sample_stats": xr.Dataset(statistics, index),
            }
        )

    def _by_parameter(self, name: str) -> np.ndarray:
        return self.draws[name].reshape(*self.size, -1)


def tails(prob: float) -> list[float]:
    """The quantiles that bound an equal-tailed interval."""
    if not 0 < prob < 1:
        raise ValueError(f"prob={prob!r} is not between 0 and 1. For a 90% interval pass 0.9.")
    return [(1 - prob) / 2, (1 + prob) / 2]
