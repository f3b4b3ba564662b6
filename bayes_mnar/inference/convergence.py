"""Whether the chains can be trusted."""

from dataclasses import dataclass

import numpy as np

from .posterior import Posterior

MIN_ESS = 400
_APART = 1.3


class ConvergenceWarning(UserWarning):
    """The chains disagree, are too short or diverged, so the posterior may be wrong."""


@dataclass(frozen=True)
class Convergence:
    """The worst R-hat and bulk ESS of a fit, where they are, and its divergences."""

    rhat: float
    rhat_at: str
    ess: float
    ess_at: str
    divergences: int
    #: One phrase for each check that fails.
    problems: tuple[str, ...]

    @property
    def remedy(self) -> str:
        """What to do about the problems."""
        if self.rhat > _APART:
            return (
                "The chains are far apart, as happens when the data contradict a model and leave "
                "it several compromises. If more draws do not help, use another model."
            )
        return "Try target_accept=0.99." if self.divergences else "Try four times the draws."


def max_rhat(n_parameters: int) -> float:
    """1.01, and 0.005 more for each tenfold past 100 parameters: their largest grows by chance."""
    return 1.01 + 0.005 * float(np.log10(max(n_parameters / 100, 1)))


def convergence_of(posterior: Posterior) -> Convergence:
    mixing = {name: pair for name, pair in posterior.mixing.items() if pair[0].size}
    name = max(mixing, key=lambda name: np.nan_to_num(mixing[name][0].max(), nan=np.inf))
    rhat, rhat_at = float(mixing[name][0].max()), posterior.label(name, mixing[name][0].argmax())
    name = min(mixing, key=lambda name: mixing[name][1].min())
    ess, ess_at = float(mixing[name][1].min()), posterior.label(name, mixing[name][1].argmin())

    problems, limit = [], max_rhat(sum(pair[0].size for pair in mixing.values()))
    if not rhat <= limit:
        problems.append(f"R-hat is {rhat:.3f} for {rhat_at} (limit {limit:.4g})")
    if not ess >= MIN_ESS:
        problems.append(f"the effective sample size is {ess:.0f} for {ess_at} (minimum {MIN_ESS})")
    if posterior.divergences:
        problems.append(f"{posterior.divergences} of {posterior.n_draws} draws diverged")
    return Convergence(rhat, rhat_at, ess, ess_at, posterior.divergences, tuple(problems))
