"""Ways for numbers to go missing: the three mechanisms of Reyero Lobo et al."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit


class Mask(ABC):
    """Hides each value independently, with a chance that may depend on the complete row."""

    @abstractmethod
    def chance_missing(self, x: np.ndarray) -> np.ndarray:
        """P(M_j = 1 | x) for complete rows `x`, whose last axis is the column."""

    def apply(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A copy of `x` with the hidden values replaced by NaN."""
        return np.where(rng.random(x.shape) < self.chance_missing(x), np.nan, x)


@dataclass(frozen=True)
class MCAR(Mask):
    """Missing completely at random: every value is hidden with probability `rate`."""

    rate: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.rate <= 1:
            raise ValueError(f"rate is a probability and must lie in [0, 1], but is {self.rate}.")

    def chance_missing(self, x: np.ndarray) -> np.ndarray:
        return np.full(x.shape, self.rate)


@dataclass(frozen=True)
class MAR(Mask):
    """Missing at random: the first column is always observed, and hides the others.

    Each of them is missing with probability ``sigmoid(intercept + slope * x1)``.
    """

    intercept: float = 0.0
    slope: float = 1.0

    def chance_missing(self, x: np.ndarray) -> np.ndarray:
        return expit(self.intercept + self.slope * x[..., :1]) * (np.arange(x.shape[-1]) > 0)


@dataclass(frozen=True)
class SelfMasking(Mask):
    """Missing not at random: x hides itself with probability ``sigmoid(intercept + slope * x)``."""

    intercept: float = 0.0
    slope: float = 1.0

    def chance_missing(self, x: np.ndarray) -> np.ndarray:
        return expit(self.intercept + self.slope * x)
