"""Whether the chains can be trusted, by the limits of Vehtari et al. (2021)."""

from dataclasses import dataclass, field

import numpy as np

from ..numerics.mixing import MAX_RHAT, MIN_ESS, mixing
from .posterior import Posterior

_MIN_ESS_PER_CHAIN = 100
_APART, _GROUPED_APART = 1.3, 1.1
#: A few trajectories that are cut short only cost efficiency, which the ESS measures.
_MOST_CUT_SHORT = 0.05


class ConvergenceWarning(UserWarning):
    """The chains disagree, are too short or diverged, so the posterior may be wrong."""


@dataclass(frozen=True)
class Convergence:
    """The worst R-hat, bulk ESS and tail ESS of a fit, where they are, and its divergences."""

    rhat: float
    rhat_at: str
    ess: float
    ess_at: str
    tail_ess: float
    tail_ess_at: str
    divergences: int
    #: One phrase for each check that fails.
    problems: tuple[str, ...]
    #: What to do about them.
    remedy: str = field(repr=False)
    #: The least effective sample size that passes.
    least: int = field(repr=False)

    @property
    def shortfall(self) -> float:
        """About how many times as long the chains would have to be."""
        found = (self.rhat - 1) / (MAX_RHAT - 1), self.least / min(self.ess, self.tail_ess)
        return float(np.nan_to_num(np.max(found), nan=np.inf))


def convergence_of(posterior: Posterior) -> Convergence:
    """Judge every variable that means something to a reader."""
    rhat, rhat_at = _worst(posterior.readable, 0, 1)
    ess, ess_at = _worst(posterior.readable, 1, -1)
    tail, tail_at = _worst(posterior.readable, 2, -1)
    problems = _slow(rhat, rhat_at, MIN_ESS, {"": (ess, ess_at), "tail ": (tail, tail_at)})
    problems += _of_nuts(posterior)
    found = rhat, rhat_at, ess, ess_at, tail, tail_at
    return Convergence(*found, posterior.divergences, problems, _remedy(posterior, rhat), MIN_ESS)


def convergence_of_score(values: np.ndarray, posterior: Posterior) -> Convergence:
    """Judge the mean of one value for each draw: the score of a refit. Its tails do not matter."""
    rhat, ess, _ = mixing(values.reshape(*posterior.size, 1))[:, 0]
    least, at = _MIN_ESS_PER_CHAIN * posterior.size[0], "the score"
    problems = _slow(rhat, at, least, {"": (ess, at)}) + _of_nuts(posterior)
    found = rhat, at, ess, at, np.inf, at
    return Convergence(*found, posterior.divergences, problems, _remedy(posterior, rhat), least)


def _remedy(posterior: Posterior, rhat: float) -> str:
    if posterior.generated and rhat > _GROUPED_APART:
        return (
            "The chains group the cases differently, which more draws seldom mend. The intervals "
            "of the hidden values span their groupings, and the held-out score is not affected."
        )
    if rhat > _APART:
        return (
            "The chains are far apart, as happens when the data contradict a model and leave "
            "it several compromises. The intervals then span them. If more draws do not help, "
            "state what you know of reporting, or use another model."
        )
    return "Try target_accept=0.99." if posterior.divergences else "Try four times the draws."


def _worst(posterior: Posterior, row: int, sign: int) -> tuple[float, str]:
    """The value, and the label of its entry. NaN is worst of all."""
    badness = {
        name: np.nan_to_num(sign * found[row], nan=np.inf)
        for name, found in posterior.mixing.items()
        if found.size
    }
    name = max(badness, key=lambda name: badness[name].max())
    at = badness[name].argmax()
    return float(posterior.mixing[name][row, at]), posterior.label(name, at)


def _slow(
    rhat: float, rhat_at: str, least: int, sizes: dict[str, tuple[float, str]]
) -> tuple[str, ...]:
    apart = [] if rhat <= MAX_RHAT else [f"R-hat is {rhat:.3f} for {rhat_at} (limit {MAX_RHAT})"]
    few = [
        f"the {kind}effective sample size is {ess:.0f} for {at} (minimum {least})"
        for kind, (ess, at) in sizes.items()
        if not ess >= least
    ]
    return (*apart, *few[:1])


def _of_nuts(posterior: Posterior) -> tuple[str, ...]:
    problems, n_draws = [], posterior.n_draws
    if posterior.divergences:
        problems.append(f"{posterior.divergences} of {n_draws} draws diverged")
    cut_short = int(np.sum(posterior.statistics.get("reached_max_treedepth", 0)))
    if cut_short > _MOST_CUT_SHORT * n_draws:
        problems.append(f"{cut_short} of {n_draws} draws reached the greatest tree depth")
    return tuple(problems)
