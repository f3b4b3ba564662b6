"""What building a graph needs, whichever model it is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any
from weakref import WeakSet

import numpy as np

from ...deferred import TensorVariable, pm, pt, pytensor

#: Stands in for a probability of zero, so that every score is finite.
TINY = 1e-300

_for_sampler: WeakSet[pm.Model] = WeakSet()
_configuring = RLock()


def for_sampler(model: pm.Model) -> pm.Model:
    """Mark a model that nobody will read: it counts identical rows once, and can hold any data."""
    model.check_bounds = False
    _for_sampler.add(model)
    return model


def is_for_sampler(model: pm.Model) -> bool:
    return model in _for_sampler


def given(values: Any) -> TensorVariable:
    """Numbers that come from the data. Unlike ``pm.Data`` they add no node to the model's graph."""
    values = np.asarray(values)
    return pytensor.shared(values) if is_for_sampler(pm.modelcontext(None)) else pt.constant(values)


@contextmanager
def double_precision(**flags: Any) -> Iterator[None]:
    """Set PyTensor's flags. They are global, so one thread at a time builds or compiles."""
    with _configuring, pytensor.config.change_flags(floatX="float64", **flags):
        yield


def interpreted() -> Any:
    """The mode that runs a small graph through NumPy at once, where compiling takes seconds."""
    return pytensor.compile.mode.Mode(linker="py", optimizer=None)


def variables_of(model: pm.Model) -> list[TensorVariable]:
    """What a posterior holds."""
    return model.free_RVs + model.deterministics


def draw(variables: Any, draws: int = 1, rng: np.random.Generator | int = 0) -> Any:
    """``pm.draw``, without compiling."""
    with double_precision():
        return pm.draw(variables, draws=draws, random_seed=rng, mode="FAST_COMPILE")
