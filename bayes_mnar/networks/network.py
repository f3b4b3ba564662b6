"""What the belief networks of Poole et al. (2020), Figure 1, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

type Seed = int | Sequence[int] | np.random.Generator | None

MAX_PATTERN_PREDICTORS = 12


def probabilities(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return `values` as a float array, after checking its range and, if given, its shape."""
    array = np.array(values, dtype=float)
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}; give it shape {shape}.")
    outside = array[~((array >= 0) & (array <= 1))]
    if outside.size:
        raise ValueError(f"{name} holds {outside[0]}; give probabilities, from 0 to 1.")
    return array


class Network(ABC):
    """A known distribution of a yes/no outcome, yes/no predictors and their reports.

    Whether a predictor is reported depends on its own value alone, and reports are honest.

    Parameters
    ----------
    n_predictors
        Number of predictors.
    reporting
        One pair per predictor: P(reported | no), P(reported | yes). By default everything is
        reported, as in networks (a) and (b).
    names
        The predictors' names; by default ``x1``, ``x2``, ...
    outcome
        The outcome's name.
    """

    #: Whether the arrows point from the outcome to the predictors, as in (a) and (c).
    outcome_is_root: ClassVar[bool]
    #: P(X = yes), per predictor.
    prevalence: np.ndarray

    def __init__(
        self,
        n_predictors: int,
        reporting: ArrayLike | None,
        names: Sequence[str] | None,
        outcome: str,
    ) -> None:
        shape = (n_predictors, 2)
        self.reporting = (
            np.ones(shape) if reporting is None else probabilities("reporting", reporting, shape)
        )
        self.names = tuple(names or (f"x{j + 1}" for j in range(n_predictors)))
        self.outcome = outcome
        if len(self.names) != n_predictors or len({*self.names, outcome}) != n_predictors + 1:
            raise ValueError(
                f"names is {self.names}; give {n_predictors} different names, "
                f"none of them the outcome's ({outcome!r})."
            )

    def __repr__(self) -> str:
        return f"{type(self).__name__} for {self.outcome!r}\n{self.silence().round(3)}"

    @abstractmethod
    def _draw(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw true values, [row, predictor], and outcomes, [row]."""

    @abstractmethod
    def _log_joint(self, evidence: np.ndarray) -> np.ndarray:
        """Return log P(reports, y), [row, y], from P(report | value), [row, predictor, value]."""

    def sample(self, n: int, random_seed: Seed = None, *, hide: bool = True) -> pd.DataFrame:
        """Draw `n` cases: a column per predictor, with NA for silence, then the outcome.

        With ``hide=False`` the same seed gives the same cases with every true value shown.
        """
        rng = np.random.default_rng(random_seed)
        values, y = self._draw(n, rng)
        rates = np.where(values, self.reporting[:, 1], self.reporting[:, 0])
        frame = pd.DataFrame(values, columns=self.names, dtype="boolean")
        if hide:
            frame = frame.mask(rng.random(values.shape) >= rates)
        return frame.assign(**{self.outcome: y})

    def predict_proba(self, new: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.DataFrame:
        """Return the exact P(outcome | these reports and nothing else), in columns False and True.

        `new` is a frame with NA for silence, or one dict of reports per case.
        """
        frame = self._frame(new)
        log_joint = self._log_joint(self._evidence(frame))
        log_total = np.logaddexp(log_joint[:, :1], log_joint[:, 1:])
        for row in frame.index[np.isneginf(log_total[:, 0])]:
            raise ValueError(
                f"Row {row} cannot happen in this network; check it against the reporting rates."
            )
        return pd.DataFrame(np.exp(log_joint - log_total), frame.index, [False, True])

    def distribution(self) -> pd.DataFrame:
        """List every possible combination of reports and outcome, with its ``probability``."""
        if len(self.names) > MAX_PATTERN_PREDICTORS:
            raise ValueError(
                f"{len(self.names)} predictors have too many combinations to list; the limit is "
                f"{MAX_PATTERN_PREDICTORS}. Use sample() and predict_proba()."
            )
        patterns = product([False, True, None], repeat=len(self.names))
        frame = pd.DataFrame(patterns, columns=self.names, dtype="boolean")
        joint = np.exp(self._log_joint(self._evidence(frame)))
        frame = frame.loc[frame.index.repeat(2)]
        frame[self.outcome] = np.tile([False, True], len(joint))
        frame["probability"] = joint.ravel()
        return frame[frame["probability"] > 0].reset_index(drop=True)

    def silence(self) -> pd.DataFrame:
        """Tabulate each predictor's prevalence, reporting rates and P(yes | not reported)."""
        silent = np.column_stack([1 - self.prevalence, self.prevalence]) * (1 - self.reporting)
        table = pd.DataFrame(self.reporting, self.names, ["reported_if_no", "reported_if_yes"])
        table.insert(0, "prevalence", self.prevalence)
        table["yes_if_silent"] = pd.Series(silent[:, 1], table.index) / silent.sum(axis=1)
        return table

    def _frame(self, new: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pd.DataFrame:
        if isinstance(new, pd.DataFrame):
            if absent := [name for name in self.names if name not in new]:
                raise ValueError(f"Column {absent[0]!r} is absent; add it, with NA for silence.")
        else:
            cases = list(new)
            if unknown := {key for case in cases for key in case} - {*self.names, self.outcome}:
                raise ValueError(f"{min(unknown)!r} is no predictor; use {', '.join(self.names)}.")
            new = pd.DataFrame(cases, columns=self.names)
        return new[list(self.names)].astype("boolean")

    def _evidence(self, frame: pd.DataFrame) -> np.ndarray:
        """Return P(what was or was not said | value), [row, predictor, value]."""
        said = frame.to_numpy(dtype=float, na_value=np.nan)[..., None]
        return np.where(np.isnan(said), 1 - self.reporting, (said == [0, 1]) * self.reporting)
