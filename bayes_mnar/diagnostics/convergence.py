"""Whether the sampler did its job."""

from dataclasses import asdict

import pandas as pd

from ..inference.fitted import Fit
from .evidence import Evidence
from .records import Check

TITLE = "Did the sampler converge?"


def convergence(evidence: Evidence) -> Check:
    """The worst R-hat and effective sample size, and the divergences, of every fit in hand."""
    fits = {name: fit for name, fit in evidence.fits.items() if isinstance(fit, Fit)}
    if not fits:
        return Check(TITLE, "skipped", "A baseline has no sampler.")
    table = pd.DataFrame(
        [asdict(fit.convergence) for fit in fits.values()], pd.Index(fits, name="model")
    )
    table = table.drop(columns=["remedy", "least"])
    table["notes"] = [" ".join(fit.posterior.notes) for fit in fits.values()]
    problems = table.pop("problems").map("; ".join)
    table["flagged"] = problems != ""
    figures = {
        "rhat": float(table["rhat"].max()),
        "ess": float(table["ess"].min()),
        "divergences": float(table["divergences"].sum()),
    }
    if table["flagged"].any():
        failed = (f"{name} has not converged: {why}." for name, why in problems.items() if why)
        worst = fits[str(table["rhat"][table["flagged"]].idxmax())].convergence
        next_step = f"Do not rely on the parameters of such a fit. {worst.remedy}"
        return Check(TITLE, "warning", " ".join(failed), next_step, table, figures)
    sentence = (
        f"There is no sign that it failed. R-hat is at most {figures['rhat']:.3f}, the effective "
        f"sample size is at least {figures['ess']:,.0f}, and no draw diverged."
    )
    if evidence.name in fits:
        sentence = " ".join([sentence, *fits[evidence.name].posterior.notes])
    return Check(TITLE, "ok", sentence, "", table, figures)
