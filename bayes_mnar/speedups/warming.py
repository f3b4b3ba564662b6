"""The first analysis on a machine: compile the mixture's sampler on a core that would be idle."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ..io.dataset import Dataset
from ..numerics.jit import is_worth_compiling
from ..numerics.parallel import cores
from ..numerics.psis import psis
from .lookup import enabled

#: numba compiles one function at a time in a process. This one fills the disk cache, and ends.
_PROGRAM = """
import sys
sys.path.insert(0, sys.argv[1])
import numpy as np, pandas as pd, bayes_mnar as bm
rng = np.random.default_rng(0)
table = pd.DataFrame({name: rng.random(40) < 0.5 for name in "abc"})
if sys.argv[2] == "True":
    table["x"] = rng.normal(size=40)
data = bm.Dataset(table.mask(rng.random(table.shape) < 0.2).assign(y=np.arange(40) % 2), "y")
fit = bm.fit(data, "selection_mixture", draws=10, tune=10, chains=1, progressbar=False)
fit.predict_proba(table)
"""


@contextmanager
def compiling_mixture(data: Dataset, wanted: bool) -> Iterator[Callable[[], object] | None]:
    """Yield a function that waits for the compilation, or None if there is none to wait for."""
    if not (wanted and enabled() and cores() > 1 and _is_cold()):
        yield None
        return
    package = Path(__file__).parents[2]
    command = [sys.executable, "-P", "-c", _PROGRAM, str(package), str(bool(data.schema.numerics))]
    # If it fails, the fit itself compiles, and reports whatever is wrong.
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield partial(_wait, process)
        finally:
            process.kill()


def _wait(process: subprocess.Popen[bytes]) -> None:
    """Meanwhile, compile what the comparison will need."""
    psis(np.zeros((1, 100)))
    process.wait()


def _is_cold() -> bool:
    from .mixture import effects_step

    return is_worth_compiling(effects_step)
