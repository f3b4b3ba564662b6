"""Networks (a) and (c) of Poole et al. (2020): the outcome is the predictors' only parent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .network import Network, probabilities


class NaiveBayesNetwork(Network):
    """Naive Bayes: network (a), or network (c) when `reporting` is given.

    Parameters
    ----------
    p_y
        P(outcome is true).
    p_x
        One pair per predictor: P(yes | outcome false), P(yes | outcome true).
    reporting, names, outcome
        As for `Network`.
    """

    outcome_is_root = True

    def __init__(
        self,
        p_y: float,
        p_x: ArrayLike,
        *,
        reporting: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        outcome: str = "y",
    ) -> None:
        self.p_y = float(probabilities("p_y", p_y, ()))
        self.p_x = probabilities("p_x", p_x, (len(np.atleast_1d(p_x)), 2))
        self.prevalence = self.p_x @ [1 - self.p_y, self.p_y]
        super().__init__(len(self.p_x), reporting, names, outcome)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        y = rng.random(n) < self.p_y
        return rng.random((n, len(self.p_x))) < self.p_x.T[y.astype(int)], y

    def _log_joint(self, evidence: np.ndarray) -> np.ndarray:
        given_y = evidence[..., :1] * (1 - self.p_x) + evidence[..., 1:] * self.p_x
        with np.errstate(divide="ignore"):
            return np.log([1 - self.p_y, self.p_y]) + np.log(given_y).sum(axis=1)
