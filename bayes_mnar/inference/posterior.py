"""Posterior draws with their labels, and how they were made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..deferred import xr
from ..numerics.mixing import mean_ess, mixing

_METHODS = {
    "conjugate": "independent",
    "gibbs": "Gibbs sampling",
    "hmc": "Hamiltonian Monte Carlo",
    "nuts": "NUTS",
    "reweighted": "chains on summarised rows, reweighted by all rows",
}


@dataclass(frozen=True, eq=False)
class Posterior:
    #: ``[chain, draw, ...]`` values of every named variable.
    draws: dict[str, np.ndarray]
    dims: dict[str, list[str]]
    coords: dict[str, list[Any]]
    #: One of `_METHODS`. "conjugate" stands for any independent draws.
    method: str
    #: The sampler's ``[chain, draw]`` statistics.
    statistics: dict[str, np.ndarray] = field(default_factory=dict)
    #: What the sampler did beyond its settings.
    notes: tuple[str, ...] = ()
    #: What a builder that `Generates` has put in the place of its own variables, for readers.
    generated: Posterior | None = None

    @property
    def readable(self) -> Posterior:
        """The draws that are summarised, and by which convergence is judged."""
        return self.generated or self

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
        return list(self.flat)

    @property
    def flat(self) -> dict[str, np.ndarray]:
        """``[draw, ...]`` values of all variables but the sampler's coordinates."""
        return {
            name: x.reshape(self.n_draws, *x.shape[2:])
            for name, x in self.draws.items()
            if not name.endswith("_raw")
        }

    @property
    def origin(self) -> str:
        return f"{self.size[0]} chains of {self.size[1]:,} draws ({_METHODS[self.method]})"

    @cached_property
    def mixing(self) -> dict[str, np.ndarray]:
        """``[3, entry]`` R-hat, bulk ESS and tail ESS of each variable in `names`."""
        if self.method == "conjugate":  # Of independent draws, estimates would show only noise.
            ideal = [1, self.n_draws, self.n_draws]
            return {n: np.outer(ideal, np.ones(self.draws[n][0, 0].size)) for n in self.names}
        return {name: mixing(self._by_parameter(name)) for name in self.names}

    @cached_property
    def efficiency(self) -> float:
        """Effective draws per draw, averaged over all variables as ``az.loo`` does."""
        if self.size[0] == 1:
            return 1.0
        ess = np.concatenate([mean_ess(self._by_parameter(name)) for name in self.draws])
        return float(ess.mean() / self.n_draws)

    def summary(self, name: str, prob: float) -> pd.DataFrame:
        """One row for each entry of a variable."""
        draws = self.draws[name].reshape(self.n_draws, -1)
        (lower, upper), (rhat, bulk, tail) = np.quantile(draws, tails(prob), 0), self.mixing[name]
        table = {"mean": draws.mean(axis=0), "sd": draws.std(axis=0, ddof=1)}
        table |= {"lower": lower, "upper": upper, "ess_bulk": bulk, "ess_tail": tail, "r_hat": rhat}
        return pd.DataFrame(table, [self.label(name, i) for i in range(len(rhat))])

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
        groups = {
            "posterior": xr.Dataset(variables, index | labels),
            "sample_stats": xr.Dataset(statistics, index),
        }
        if self.generated:
            groups["generated"] = self.generated.to_datatree()["posterior"].to_dataset()
        return xr.DataTree.from_dict(groups)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, xr.Dataset]]:
        """What is saved: plain values, and ArviZ's groups."""
        tree = self.to_datatree()
        # netCDF cannot hold every kind of label. These are for other readers.
        labels = {dim: np.array(values, str) for dim, values in self.coords.items()}
        groups = {name: tree[name].to_dataset() for name in ("posterior", "sample_stats")}
        groups["posterior"] = groups["posterior"].assign_coords(labels)
        plain = {name: getattr(self, name) for name in ("dims", "coords", "method", "notes")}
        plain["stats"] = list(self.statistics)
        if self.generated:
            plain["generated"], own = self.generated.to_parts()
            groups["generated"] = own["posterior"]
        return plain, groups

    @classmethod
    def from_parts(cls, plain: Mapping[str, Any], groups: Mapping[str, Any]) -> Self:
        """The inverse of `to_parts`."""
        draws = {name: groups["posterior"][name] for name in plain["dims"]}
        statistics = {name: groups["sample_stats"][name] for name in plain["stats"]}
        generated = None
        if "generated" in plain:
            generated = cls.from_parts(plain["generated"], {"posterior": groups["generated"]})
        labels = plain["dims"], plain["coords"], plain["method"]
        return cls(draws, *labels, statistics, tuple(plain["notes"]), generated)

    def _by_parameter(self, name: str) -> np.ndarray:
        return self.draws[name].reshape(*self.size, -1)


def tails(prob: float) -> list[float]:
    """The quantiles that bound an equal-tailed interval."""
    if not 0 < prob < 1:
        raise ValueError(f"prob={prob!r} is not between 0 and 1. For a 90% interval pass 0.9.")
    return [(1 - prob) / 2, (1 + prob) / 2]
