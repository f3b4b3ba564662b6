"""The exact maps between naive Bayes, logistic regression and LR± (Poole et al. 2020, §2–3)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from .network import probabilities


class NaiveBayesParameters(NamedTuple):
    """P(y), and per predictor the pair P(x | not y), P(x | y)."""

    p_y: float
    p_x: np.ndarray


class LogisticWeights(NamedTuple):
    """P(y | x) = sigmoid(bias + weights · x), for x in {0, 1} with nothing missing."""

    bias: float
    weights: np.ndarray


class PlusMinusWeights(NamedTuple):
    """The log odds when nothing is reported, and what a reported yes or no adds to them."""

    w0: float
    w_yes: np.ndarray
    w_no: np.ndarray


def naive_bayes_to_lr_pm(p_y: float, p_x: ArrayLike) -> PlusMinusWeights:
    """Return the LR± that predicts as a naive Bayes does, whatever is missing (§3).

    ``w_yes`` is log α = log P(x | y) / P(x | not y), and ``w_no`` is log β, the same for not x.

    Parameters
    ----------
    p_y
        P(y).
    p_x
        One pair per predictor: P(x | not y), P(x | y).
    """
    given_no, given_yes = _interior("p_x", p_x, (len(np.atleast_1d(p_x)), 2)).T
    return PlusMinusWeights(
        w0=float(logit(_interior("p_y", p_y, ()))),
        w_yes=np.log(given_yes) - np.log(given_no),
        w_no=np.log1p(-given_yes) - np.log1p(-given_no),
    )


def lr_pm_to_naive_bayes(w0: float, w_yes: ArrayLike, w_no: ArrayLike) -> NaiveBayesParameters:
    """Return the naive Bayes that predicts as an LR± does, whatever is missing (§3).

    P(x | not y) = (1 − β) / (α − β) and P(x | y) = α P(x | not y). Where both weights are zero
    any common value would do, and 1/2 is returned.

    Raises
    ------
    ValueError
        If a pair of weights breaks Theorem 3, so that there is no such naive Bayes.
    """
    w_yes, w_no = _finite("w_yes", w_yes), _finite("w_no", w_no)
    if w_yes.shape != w_no.shape:
        raise ValueError(f"w_yes has {w_yes.size} weights and w_no {w_no.size}; give as many.")
    for j in np.flatnonzero(~obeys_theorem_3(w_yes, w_no)):
        raise ValueError(
            f"Predictor {j} has w_yes = {w_yes[j]} and w_no = {w_no[j]}, which breaks Theorem 3: "
            "no naive Bayes has these weights. They must have opposite signs, or both be zero."
        )
    # The odds of x given not y are (1 − β) / (α − 1); expm1 keeps small weights exact.
    odds = np.divide(-np.expm1(w_no), np.expm1(w_yes), out=np.ones(w_no.shape), where=w_yes != 0)
    p_x = expit(np.column_stack([np.log(odds), np.log(odds) + w_yes - w_no]))
    return NaiveBayesParameters(float(expit(_finite("w0", w0).item())), p_x)


def obeys_theorem_3(w_yes: ArrayLike, w_no: ArrayLike) -> np.ndarray:
    """Say of each pair of LR± weights whether they have opposite signs or are both zero."""
    return np.sign(w_yes) == -np.sign(w_no)


def naive_bayes_to_logistic(p_y: float, p_x: ArrayLike) -> LogisticWeights:
    """Return the logistic regression with the same P(y | x) as a naive Bayes (Theorem 1).

    Examples
    --------
    >>> bias, weights = naive_bayes_to_logistic(0.6, [[0.8, 0.3], [0.5, 0.2]])
    >>> round(bias, 2), weights.round(2)
    (2.13, array([-2.23, -1.39]))
    """
    w0, w_yes, w_no = naive_bayes_to_lr_pm(p_y, p_x)
    return LogisticWeights(float(w0 + w_no.sum()), w_yes - w_no)


def logistic_to_naive_bayes(
    bias: float, weights: ArrayLike, p_x_given_not_y: ArrayLike = 0.5
) -> NaiveBayesParameters:
    """Return one of the many naive Bayes models with a logistic regression's P(y | x) (Theorem 2).

    Parameters
    ----------
    bias, weights
        The logistic regression.
    p_x_given_not_y
        The free choice: one probability for all predictors, or one each.
    """
    weights = _finite("weights", weights)
    shape = weights.shape if np.ndim(p_x_given_not_y) else ()
    log_odds = np.full(weights.shape, logit(_interior("p_x_given_not_y", p_x_given_not_y, shape)))
    w_no = np.logaddexp(0, log_odds) - np.logaddexp(0, log_odds + weights)
    return NaiveBayesParameters(
        p_y=float(expit(_finite("bias", bias).item() - w_no.sum())),
        p_x=expit(np.column_stack([log_odds, log_odds + weights])),
    )


def _interior(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    array = probabilities(name, values, shape)
    if np.isin(array, (0, 1)).any():
        raise ValueError(f"{name} holds 0 or 1, whose weight is infinite; give values in between.")
    return array


def _finite(name: str, values: ArrayLike) -> np.ndarray:
    array = np.array(values, dtype=float, ndmin=1)
    if array.ndim > 1 or not np.isfinite(array).all():
        raise ValueError(f"{name} is {values!r}; give finite numbers, in at most one dimension.")
    return array
