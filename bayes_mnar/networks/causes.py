"""Networks (b) and (d) of Poole et al. (2020): independent predictors are the outcome's parents."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .network import Network, probabilities


class IndependentCauses(Network):
    """Independent predictors, and some rule for the outcome given all of them."""

    outcome_is_root = False

    def __init__(
        self,
        prevalence: ArrayLike,
        reporting: ArrayLike | None,
        names: Sequence[str] | None,
        outcome: str,
    ) -> None:
        self.prevalence = probabilities("prevalence", prevalence, (np.size(prevalence),))
        super().__init__(len(self.prevalence), reporting, names, outcome)

    @abstractmethod
    def _p_y(self, values: np.ndarray) -> np.ndarray:
        """Return P(y | values) for true values, [row, predictor]."""

    @abstractmethod
    def _mean_p_y(self, belief: np.ndarray) -> np.ndarray:
        """Average `_p_y` over independent values with P(yes) = `belief`, [row, predictor]."""

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        values = rng.random((n, len(self.prevalence))) < self.prevalence
        return values, rng.random(n) < self._p_y(values)

    def _log_joint(self, evidence: np.ndarray) -> np.ndarray:
        yes = evidence[..., 1] * self.prevalence
        either = yes + evidence[..., 0] * (1 - self.prevalence)
        p_y = self._mean_p_y(np.divide(yes, either, out=np.zeros_like(yes), where=either > 0))
        with np.errstate(divide="ignore"):
            log_reports = np.log(either).sum(axis=1, keepdims=True)
            return log_reports + np.log(np.column_stack([1 - p_y, p_y]))


class LogisticNetwork(IndependentCauses):
    """Logistic regression: network (b), or the paper's DLR when `reporting` is given.

    Parameters
    ----------
    prevalence
        P(yes), per predictor.
    bias, weights
        P(outcome | x) = sigmoid(bias + weights · x), with x in {0, 1}.
    reporting, names, outcome
        As for `Network`.
    """

    def __init__(
        self,
        prevalence: ArrayLike,
        bias: float,
        weights: ArrayLike,
        *,
        reporting: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        outcome: str = "y",
    ) -> None:
        super().__init__(prevalence, reporting, names, outcome)
        self.bias = float(bias)
        self.weights = np.array(weights, dtype=float)
        if self.weights.shape != self.prevalence.shape or not np.isfinite(self._reach):
            raise ValueError(
                f"bias is {bias} and weights are {weights!r}; give finite numbers, "
                f"with {len(self.prevalence)} weights."
            )

    @property
    def _reach(self) -> float:
        return abs(self.bias) + np.abs(self.weights).sum()

    def _p_y(self, values: np.ndarray) -> np.ndarray:
        return expit(self.bias + values @ self.weights)

    def _mean_p_y(self, belief: np.ndarray) -> np.ndarray:
        # E[sigmoid(z)] = 1/2 + ∫₀^∞ Im E[exp(itz)] / sinh(πt) dt, by the midpoint rule. Its error
        # is about exp(|z| − 2π / step), and the tail beyond 12 is below exp(−12π): both rounding.
        step = 2 * np.pi / (self._reach + 40)
        mean = np.full(len(belief), 0.5)
        for t in np.arange(step / 2, 12, step):
            factors = 1 + belief * np.expm1(1j * t * self.weights)
            transform = np.exp(1j * t * self.bias) * factors.prod(axis=1)
            mean += step * transform.imag / np.sinh(np.pi * t)
        return mean.clip(0, 1)


class TableNetwork(IndependentCauses):
    """Network (d) with a full table for the outcome: the paper's D4, for two predictors.

    Parameters
    ----------
    prevalence
        P(yes), per predictor.
    table
        P(outcome | x), with one axis of length two per predictor: ``table[1, 0]`` is for the
        first predictor true and the second false.
    reporting, names, outcome
        As for `Network`.
    """

    def __init__(
        self,
        prevalence: ArrayLike,
        table: ArrayLike,
        *,
        reporting: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        outcome: str = "y",
    ) -> None:
        super().__init__(prevalence, reporting, names, outcome)
        self.table = probabilities("table", table, (2,) * len(self.prevalence))

    def _p_y(self, values: np.ndarray) -> np.ndarray:
        return self.table[tuple(values.T.astype(int))]

    def _mean_p_y(self, belief: np.ndarray) -> np.ndarray:
        distinct, position = np.unique(belief, axis=0, return_inverse=True)
        means = np.empty(len(distinct))
        for row, beliefs in enumerate(distinct):
            table = self.table
            for yes in beliefs:
                table = (1 - yes) * table[0] + yes * table[1]
            means[row] = table
        return means[position]
