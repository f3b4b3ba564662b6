"""`diagnose`: run the checks."""

from collections.abc import Callable, Iterable, Mapping

from ..comparison.compare import compare, fits_by_name
from ..comparison.stacked import Comparison
from ..data.messages import listing
from ..inference.trained import Trained
from .convergence import convergence
from .evidence import STACK, Evidence
from .identification import identification
from .informative import informative_silence
from .leak import leak
from .predictive import calibration, patterns
from .records import Check, Diagnosis
from .theorem_3 import theorem_3

type Given = Trained | Comparison | Mapping[str, Trained] | Iterable[Trained]

CHECKS: dict[str, Callable[[Evidence], Check]] = {
    "convergence": convergence,
    "leak": leak,
    "silence": informative_silence,
    "theorem_3": theorem_3,
    "identification": identification,
    "calibration": calibration,
    "patterns": patterns,
}


def diagnose(
    fits: Given,
    checks: str | Iterable[str] | None = None,
    *,
    model: str | None = None,
    thorough: bool | None = None,
    progressbar: bool = True,
) -> Diagnosis:
    """Check a fit, and what it assumes about the values that were not reported.

    Parameters
    ----------
    fits
        One fit, a comparison, or fits of the same rows. Checks reuse the other fits and their
        held-out scores, and hold together the rows of a person, or of a comparison's group.
    checks
        Some of ``"convergence"``, ``"leak"``, ``"silence"``, ``"theorem_3"``,
        ``"identification"``, ``"calibration"`` and ``"patterns"``. By default, all.
    model
        Which of several fits to check, or ``"stack"``. By default, the one that predicts best.
    thorough
        Theorem 3 is tested with the strict and soft LR± models. By default, a missing one is
        fitted if the data are small enough. ``False`` never fits one. ``True`` always does, and
        skips no check for being slow.
    progressbar
        Show the progress of any fits.

    Returns
    -------
    Diagnosis
        A mapping from each check's name to its `Check`.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> data = bm.Dataset(bm.simulate.example_2().sample(2000, 1), outcome="happyAlone")
    >>> bm.diagnose(bm.fit(data, "naive_bayes"), "silence")["silence"].flagged.index[0]
    'haveSibling'
    """
    names = [checks] if isinstance(checks, str) else list(CHECKS if checks is None else checks)
    if unknown := [name for name in names if name not in CHECKS]:
        raise ValueError(f"There is no check {listing(unknown)}. Choose from {listing(CHECKS)}.")
    evidence = _evidence(fits, model, thorough, progressbar)
    return Diagnosis(evidence.name, {name: CHECKS[name](evidence) for name in names})


def _evidence(
    given: Given, model: str | None, thorough: bool | None, progressbar: bool
) -> Evidence:
    if isinstance(given, Comparison):
        comparison, fits = given, {name: given.fits[name] for name in given.table.index}
    else:
        comparison, fits = None, fits_by_name([given] if isinstance(given, Trained) else given)
        if model not in fits and model in (None, STACK) and len(fits) > 1:
            return _evidence(compare(fits, progressbar=progressbar), model, thorough, progressbar)
    name = next(iter(fits)) if model is None else model
    if name not in fits and name != STACK:
        raise ValueError(f"model={name!r} is not among the fits. Choose from {listing(fits, 20)}.")
    evidence = Evidence(name, fits, comparison, thorough, progressbar)
    for fit in fits.values():
        evidence.data.require_same_rows(fit.data)
    return evidence
