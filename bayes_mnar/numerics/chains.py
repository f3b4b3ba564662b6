"""What any sampler is asked for, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

type Draws = dict[str, np.ndarray]
#: Told the iterations finished and planned, over all chains.
type Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Settings:
    """What one run of a sampler is asked for. The defaults are those of `fit`."""

    draws: int = 1000
    tune: int = 300
    chains: int = 4
    target_accept: float = 0.8
    cores: int | None = None
    #: Iterations for each draw that is kept.
    thin: int = 1
    #: Whether the user left the length open, so that a sampler may go on until it has converged.
    open_ended: bool = False
    #: Whether this is a refit, of which nothing is read but its predictions.
    predictions_only: bool = False
    #: Whether rows may be summarised. After a run that did not, it is no use to try.
    may_summarise: bool = True

    @classmethod
    def of_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Some files also name the sampler's ``adaptation``, which is no longer a choice."""
        return cls(**{name: x for name, x in saved.items() if name != "adaptation"})

    def with_smaller_steps(self) -> Self:
        return replace(self, target_accept=max(0.95, round(1 - (1 - self.target_accept) / 5, 3)))

    def pilot(self, draws: int) -> Self:
        return replace(
            self, draws=draws // 2, tune=min(self.tune, 150), chains=2, thin=1, open_ended=False
        )


@dataclass(frozen=True)
class Run:
    """``[chain, draw, ...]`` values of a model's variables, and how they were made."""

    draws: Draws
    #: "conjugate" stands for any independent draws. "reweighted" ones are of a surrogate.
    method: Literal["conjugate", "gibbs", "hmc", "nuts", "reweighted"] = "nuts"
    #: The ``[chain, draw]`` statistics, under ArviZ's names.
    statistics: Draws = field(default_factory=dict)
    #: A measure of time that, unlike a clock, is the same in every run: about a nanosecond each.
    work: float = 0.0
    notes: tuple[str, ...] = ()
    #: The dims and ``[chain, n, ...]`` values of what the builder's ``generate`` would give.
    generated: Mapping[str, tuple[tuple[str, ...], np.ndarray]] | None = None
    #: From a factor to as many draws of the same chains, continued to that times their length.
    longer: Callable[[float], Run] | None = None
    #: The work past which chains should not go on: by default, a minute or two of one core.
    most_work: float = 1.2e11

    @property
    def flat(self) -> Draws:
        """``[draw, ...]`` values."""
        return {k: x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]) for k, x in self.draws.items()}


type Sampler = Callable[[Settings, np.random.Generator, Progress | None], Run]
