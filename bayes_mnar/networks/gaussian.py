"""Ground truths with Gaussian predictors, and their Bayes rules when values are missing.

These are the LDA and logistic settings of Reyero Lobo, Ayme, Boyer and Scornet,
"A primer on linear classification with missing data".
"""

from abc import ABC, abstractmethod
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import expit, softmax

from .gaussian_masks import MCAR, Mask
from .network import Seed

# The closed form sums over all 2^d patterns.
_MAX_CLOSED_FORM_COLUMNS = 14
_NODES = 256
_BLOCK_ROWS = 1024


class GaussianTruth(ABC):
    """A known law of Gaussian predictors, a class, and which predictors are hidden."""

    def __init__(self, n_columns: int, covariance: ArrayLike | None, mask: Mask | None) -> None:
        identity = np.eye(n_columns)
        self.covariance = identity if covariance is None else np.asarray(covariance, float)
        self.mask = MCAR() if mask is None else mask
        self.columns = [f"x{j + 1}" for j in range(n_columns)]
        if (
            self.covariance.shape != identity.shape
            or not np.allclose(self.covariance, self.covariance.T)
            or np.linalg.eigvalsh(self.covariance)[0] <= 0
        ):
            raise ValueError(
                f"covariance must be a symmetric positive definite {n_columns} × {n_columns} "
                f"matrix, but is {self.covariance.tolist()}."
            )

    @abstractmethod
    def _complete(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Complete predictors and classes."""

    @abstractmethod
    def _rule(self, x: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """P(class | observed values, pattern) for rows that share the pattern `seen`."""

    def sample(self, n: int, random_seed: Seed = None) -> pd.DataFrame:
        """Draw `n` rows: the predictors ``x1, x2, ...``, NaN where hidden, and the class ``y``."""
        rng = np.random.default_rng(random_seed)
        x, y = self._complete(n, rng)
        return pd.DataFrame(self.mask.apply(x, rng), columns=self.columns).assign(y=y)

    def predict_proba(self, new: pd.DataFrame) -> pd.DataFrame:
        """The true P(class | observed values, and which are missing): rows by classes.

        Hidden values are integrated out by quasi-Monte Carlo, weighted by their chance of
        being hidden. For LDA under MCAR or MAR that weight is constant and the result exact.
        """
        x = new[self.columns].to_numpy(float)
        patterns, pattern = np.unique(~np.isnan(x), axis=0, return_inverse=True)
        rows, parts = [], []
        for p, seen in enumerate(patterns):
            members = np.flatnonzero(pattern == p)
            for block in np.array_split(members, 1 + len(members) // _BLOCK_ROWS):
                rows.append(block)
                parts.append(self._rule(x[block], seen))
        return pd.DataFrame(np.vstack(parts)[np.argsort(np.concatenate(rows))], index=new.index)

    def bayes_risk(self, n: int = 50_000, random_seed: Seed = 0) -> float:
        """The lowest error rate that any classifier can reach on the masked data.

        It is the true rule's expected error on `n` simulated rows, with a standard error
        below ``0.25 / sqrt(n)`` for two classes. Two-class LDA under MCAR has a closed form,
        which is used instead.
        """
        return float(1 - self.predict_proba(self.sample(n, random_seed)).max(axis=1).mean())

    def excess_risk(self, new: pd.DataFrame, predicted: ArrayLike) -> float:
        """How much more often than the Bayes rule the classes `predicted` for `new` are wrong.

        It uses the true probabilities and not the drawn classes, so a few thousand rows suffice.
        """
        proba = self.predict_proba(new).to_numpy()
        return float(np.mean(proba.max(axis=1) - proba[np.arange(len(new)), np.asarray(predicted)]))

    def _completions(
        self, x: np.ndarray, seen: np.ndarray, mean: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows completed from N(mean, Σ) given what was seen, and P(pattern | completion).

        The shapes are [row, node, column] and [row, node].
        """
        hidden = ~seen
        if not hidden.any():
            return x[:, None], np.ones((len(x), 1))
        cross = self.covariance[np.ix_(seen, hidden)]
        slopes = np.linalg.solve(self.covariance[np.ix_(seen, seen)], cross)
        spread = self.covariance[np.ix_(hidden, hidden)] - cross.T @ slopes
        nodes = stats.qmc.MultivariateNormalQMC(mean[hidden], spread, rng=0).random(_NODES)
        full = np.repeat(x[:, None], _NODES, axis=1)
        full[..., hidden] = ((x - mean)[:, seen] @ slopes)[:, None] + nodes
        chance = self.mask.chance_missing(full)
        return full, np.where(seen, 1 - chance, chance).prod(axis=-1)


class LDATruth(GaussianTruth):
    """X | Y = k ~ N(means[k], covariance), then masked.

    Parameters
    ----------
    means : array of shape (classes, columns)
    covariance : array of shape (columns, columns), default the identity
    shares : array of shape (classes,), default balanced
    mask : MCAR, MAR or SelfMasking, default ``MCAR(0.5)``

    Examples
    --------
    >>> round(LDATruth([[0] * 5, [1.5] * 5]).bayes_risk(), 5)
    0.13837
    """

    def __init__(
        self,
        means: ArrayLike,
        covariance: ArrayLike | None = None,
        shares: ArrayLike | None = None,
        mask: Mask | None = None,
    ) -> None:
        self.means = np.asarray(means, float)
        if self.means.ndim != 2 or len(self.means) < 2:
            raise ValueError(
                f"means needs a row for each of two or more classes, but has shape "
                f"{self.means.shape}."
            )
        n_classes, n_columns = self.means.shape
        balanced = np.full(n_classes, 1 / n_classes)
        self.shares = balanced if shares is None else np.asarray(shares, float)
        if (
            self.shares.shape != balanced.shape
            or self.shares.min() <= 0
            or not np.isclose(self.shares.sum(), 1)
        ):
            raise ValueError(
                f"shares must be {n_classes} positive numbers that sum to 1, but is "
                f"{self.shares.tolist()}."
            )
        super().__init__(n_columns, covariance, mask)

    def bayes_risk(self, n: int = 50_000, random_seed: Seed = 0) -> float:
        n_classes, n_columns = self.means.shape
        if isinstance(self.mask, MCAR) and n_classes == 2 and n_columns <= _MAX_CLOSED_FORM_COLUMNS:
            patterns = np.array(list(product([False, True], repeat=n_columns)))
            chances = np.where(patterns, 1 - self.mask.rate, self.mask.rate).prod(axis=1)
            return float(chances @ [self._projected_risk(seen) for seen in patterns])
        return super().bayes_risk(n, random_seed)

    def _projected_risk(self, seen: np.ndarray) -> float:
        """Φ(−Δ/2) for balanced classes, with Δ the Mahalanobis distance on the seen columns."""
        gap = (self.means[1] - self.means[0])[seen]
        distance = np.sqrt(gap @ np.linalg.solve(self.covariance[np.ix_(seen, seen)], gap))
        if distance == 0:
            return float(self.shares.min())
        shift = np.log(self.shares[1] / self.shares[0]) / distance
        return float(self.shares @ stats.norm.cdf(np.array([shift, -shift]) - distance / 2))

    def _complete(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        y = rng.choice(len(self.shares), size=n, p=self.shares)
        noise = rng.standard_normal((n, len(self.columns))) @ np.linalg.cholesky(self.covariance).T
        return self.means[y] + noise, y

    def _rule(self, x: np.ndarray, seen: np.ndarray) -> np.ndarray:
        precision = np.linalg.inv(self.covariance[np.ix_(seen, seen)])
        scores = []
        for share, mean in zip(self.shares, self.means, strict=True):
            gap = (x - mean)[:, seen]
            _, chance = self._completions(x, seen, mean)
            scores.append(np.log(share * chance.mean(axis=1)) - (gap @ precision * gap).sum(1) / 2)
        return softmax(np.column_stack(scores), axis=1)


class LogisticTruth(GaussianTruth):
    """X ~ N(0, covariance) and P(Y = 1 | X) = sigmoid(intercept + weights · X), then masked.

    Parameters
    ----------
    weights : array of shape (columns,)
    covariance : array of shape (columns, columns), default the identity
    intercept : float
    mask : MCAR, MAR or SelfMasking, default ``MCAR(0.5)``
    """

    def __init__(
        self,
        weights: ArrayLike,
        covariance: ArrayLike | None = None,
        intercept: float = 0.0,
        mask: Mask | None = None,
    ) -> None:
        self.weights = np.asarray(weights, float)
        self.intercept = intercept
        if self.weights.ndim != 1:
            raise ValueError(
                f"weights needs one number a column, but has shape {self.weights.shape}."
            )
        super().__init__(len(self.weights), covariance, mask)

    def _complete(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        x = rng.standard_normal((n, len(self.columns))) @ np.linalg.cholesky(self.covariance).T
        return x, rng.binomial(1, expit(self.intercept + x @ self.weights))

    def _rule(self, x: np.ndarray, seen: np.ndarray) -> np.ndarray:
        full, chance = self._completions(x, seen, np.zeros(len(seen)))
        yes = np.average(expit(self.intercept + full @ self.weights), weights=chance, axis=1)
        return np.column_stack([1 - yes, yes])


def poster_truth(
    kind: Literal["lda", "logistic"] = "lda",
    *,
    correlation: float = 0.0,
    mask: Mask | None = None,
    n_columns: int = 5,
    random_seed: Seed = None,
) -> GaussianTruth:
    """Draw a ground truth as the experiment of Reyero Lobo et al. does.

    Parameters
    ----------
    kind : {"lda", "logistic"}
        LDA has μ₀ ~ N(0, 25 I), μ₁ = μ₀ ± 1.5 and balanced classes. Logistic data have β ~ N(0, I).
    correlation : float
        Σ_ij = correlation^|i − j|. The experiment uses 0 and 0.6.
    mask : MCAR, MAR or SelfMasking, default ``MCAR(0.5)``
    n_columns : int
    random_seed : int or Generator, optional
    """
    rng = np.random.default_rng(random_seed)
    position = np.arange(n_columns)
    covariance = float(correlation) ** np.abs(position[:, None] - position)
    if kind == "lda":
        first = rng.normal(0, 5, n_columns)
        second = first + rng.choice([-1.5, 1.5], n_columns)
        return LDATruth([first, second], covariance, mask=mask)
    if kind == "logistic":
        return LogisticTruth(rng.standard_normal(n_columns), covariance, mask=mask)
    raise ValueError(f"kind must be 'lda' or 'logistic', but is {kind!r}.")
