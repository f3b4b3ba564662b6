"""What follows from each of several assumptions about one predictor's reporting."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from ..builders.base import Builder
from ..builders.parts.mixture.answers import all_rows
from ..builders.parts.mixture.draws import Assumption, Mixture
from ..builders.parts.mixture.priors import LOGITS_PER_PROBIT
from ..builders.parts.reporting_rates import SLOPE
from ..data.messages import listing, quote
from ..data.schema import Schema
from ..data.values import spell
from ..diagnostics.evidence import cell_log_likelihood
from ..inference.fitted import Fit
from ..inference.fitting import fit as fit_model
from ..inference.posterior import tails
from ..io.encoding import encode
from ..io.filling import Filler
from .hidden.values import HiddenValues, hidden_values, mixture_of
from .imputation import drawn_values
from .pool import Analysis, pool

_DEFAULTS = {"odds_ratio": 4.0 ** np.arange(-2, 3), SLOPE: np.linspace(-1, 1, 5)}
_MOST_LOG_ODDS = 15.0


@dataclass(frozen=True)
class Target:
    """One level of a column, or a number."""

    schema: Schema
    position: int
    #: The level's code within its column, or None for a number.
    code: int | None

    @classmethod
    def of(cls, schema: Schema, predictor: str, level: Any) -> Target:
        if unknown := schema.unknown([predictor], "predictor"):
            raise ValueError(unknown)
        position = schema.positions[predictor]
        column = schema.columns[position]
        if column.kind == "numeric":
            if level is not None:
                raise ValueError(f"{quote(predictor)} is numeric. Leave out level={quote(level)}.")
            return cls(schema, position, None)
        default = 1 if column.kind == "boolean" else None
        if (code := default if level is None else column.code(spell(level))) is None:
            raise ValueError(
                f"level={quote(level)} is not a level of {quote(predictor)}. Pass one of "
                f"{listing(column.levels)}."
            )
        return cls(schema, position, code)

    @property
    def name(self) -> str:
        return self.schema.columns[self.position].name

    @property
    def at(self) -> int:
        """Its position among all levels, or among the numbers."""
        if self.code is None:
            return self.position - len(self.schema.discrete)
        return int(self.schema.level_starts[self.position] + self.code)

    @property
    def label(self) -> str:
        return self.name if self.code is None else self.schema.level_labels[self.at]

    @property
    def quantities(self) -> list[str]:
        """The names of its value among all rows, and among the silent."""
        if self.code is None:
            return ["true_mean", "mean_given_silent"]
        return ["prevalence", "p_given_silent"]

    def assumptions(self, given: dict[str, Any]) -> tuple[str, np.ndarray]:
        """Which kind of value is swept, and its values in ascending order."""
        kinds = [SLOPE] if self.code is None else ["odds_ratio", "rate"]
        kind, *others = [k for k, values in given.items() if values is not None] or kinds[:1]
        if others or kind not in kinds:
            raise ValueError(
                f"{quote(self.label)} cannot be swept by {' and '.join([kind, *others])}. "
                f"Pass just {' or '.join(kinds)}."
            )
        values = _DEFAULTS[kind] if given[kind] is None else given[kind]
        values = np.unique(np.fromiter(values if np.iterable(values) else (), float))
        if len(values) < 2 or not np.isfinite(values).all() or (kind != SLOPE and values[0] <= 0):
            raise ValueError(
                f"{kind}={quote(given[kind])} is no range. Pass two or more finite "
                f"{'' if kind == SLOPE else 'positive '}numbers."
            )
        return kind, values


@dataclass(frozen=True)
class Sweep(ABC):
    """Called with an assumed value, it gives each quantity's mean, bounds and ``misfit``."""

    fit: Fit
    target: Target
    kind: str
    cases: Any
    analysis: Analysis | None
    m: int
    prob: float
    progressbar: bool

    @abstractmethod
    def check(self, value: float) -> None:
        """Raise ValueError if this value cannot be assumed."""

    @abstractmethod
    def __call__(self, value: float) -> pd.DataFrame: ...

    def own_misfit(self) -> float:
        """That of the fit's own assumptions."""
        return 0.0

    @cached_property
    def _fill(self) -> Filler:
        return Filler(self.fit.data)

    def _drawn(self, hidden: HiddenValues) -> list[tuple[np.ndarray, np.ndarray]]:
        """Every assumption gets the same random numbers, so that the curve is smooth."""
        rng = np.random.default_rng(self.fit.random_seed)
        return list(drawn_values(hidden, self.fit.data, rng))

    def _pooled(self, copies: Any, analysis: Analysis) -> pd.DataFrame:
        table = pool(copies, analysis, self.prob).rename(columns={"estimate": "mean"})
        return table[["mean", "lower", "upper"]].set_axis([str(x) for x in table.index])

    def _summary(self, draws: dict[str, np.ndarray]) -> pd.DataFrame:
        rows = {name: [x.mean(), *np.quantile(x, tails(self.prob))] for name, x in draws.items()}
        return pd.DataFrame.from_dict(rows, "index", float, ["mean", "lower", "upper"])

    def _predictions(self, fit: Fit) -> dict[str, np.ndarray]:
        if self.cases is None:
            return {}
        (reports, index), classes = encode(fit.schema, self.cases), fit.schema.classes
        proba = np.exp(np.concatenate(fit.map_draws(lambda log_p, _: log_p, reports)))
        return {
            f"P({classes[c]} | case {case})": own[c]
            for case, own in zip(
                index if index.is_unique else range(len(index)), proba, strict=True
            )
            for c in range(len(classes) == 2, len(classes))
        }

    def _counts(self, level_rows: np.ndarray, n_rows: float) -> tuple[float, float, float]:
        """The rows that report the level, that report another, and that are silent."""
        target = self.target
        own = level_rows[target.at]
        others = level_rows[target.schema.level_column == target.position].sum() - own
        if self.kind == "odds_ratio" and not (own and others):
            raise ValueError(
                f"An odds ratio needs reports of this value of {target.name!r} and of another, "
                f"and there are {own:,.0f} and {others:,.0f}. Sweep rate=[...] instead."
            )
        return own, others, n_rows - own - others


class Refits(Sweep):
    """One of the paper's networks is fitted anew, with the assumed rate or slope stated."""

    def check(self, value: float) -> None:
        if reason := self._builder(value).refusal(self.fit.data):
            raise ValueError(reason)

    def __call__(self, value: float) -> pd.DataFrame:
        (chains, draws), target = self.fit.posterior.size, self.target
        options: dict[str, Any] = {"draws": draws, "chains": chains}
        options |= {"random_seed": self.fit.random_seed, "progressbar": self.progressbar}
        refit = fit_model(self.fit.data, self._builder(value), **options)
        found = {name: refit.posterior.flat[name][:, target.at] for name in target.quantities}
        parts = [self._summary(found | self._predictions(refit))]
        if self.analysis:
            drawn = self._drawn(hidden_values(refit, self.m))
            parts.insert(0, self._pooled((self._fill(*x) for x in drawn), self.analysis))
        return pd.concat(parts).assign(misfit=_misfit(refit))

    def own_misfit(self) -> float:
        return _misfit(self.fit)

    def _builder(self, value: float) -> Builder:
        """The fit's own model, but for one fixed value."""
        fit, target = self.fit, self.target
        settings, column = fit.builder.model_dump(), fit.schema.columns[target.position]
        if target.code is None:
            stated = {SLOPE: value}
        else:
            known = settings["reporting"].get(column.name, {})
            stated = {level: x for level, x in known.items() if column.code(level) != target.code}
            own, others, silent = self._counts(fit.profile.level_rows, fit.profile.n_rows)
            if self.kind == "odds_ratio":
                value = float(own / (own + silent * value * own / (value * own + others)))
            stated[column.levels[target.code]] = value
        settings["reporting"][column.name] = stated
        return type(fit.builder).model_validate(settings)


class Tilts(Sweep):
    """The mixture's hidden values are those of like rows that report, tilted as assumed.

    That leaves the model of what is seen as it is, so nothing is refitted, no prediction changes,
    and the data speak against no value.
    """

    def check(self, value: float) -> None:
        fit, target = self.fit, self.target
        n_rows, reported = fit.state["n_rows"], fit.state["reported_rows"][target.position]
        if reported in (0, n_rows):
            raise ValueError(
                f"{quote(target.name)} is {'never' if reported else 'always'} silent, so there is "
                "nothing to sweep. Name a predictor with some gaps."
            )
        if target.code is None:
            return
        own, _, silent = self._level_counts
        if self.kind == "rate" and not own / (own + silent) <= value <= 1:
            raise ValueError(
                f"rate={value:g} is not possible for {target.label}, which {own:,.0f} rows report "
                f"while {silent:,.0f} are silent. Pass rates from {own / (own + silent):.3f} to 1."
            )

    def __call__(self, value: float) -> pd.DataFrame:
        if self.kind == "rate":
            log_odds = self._log_odds_at(value)
        else:
            log_odds = -LOGITS_PER_PROBIT * value if self.kind == SLOPE else np.log(value)
        drawn = self._drawn(self._assuming(log_odds))
        parts = [self._pooled(drawn, self._means), self._summary(self._predictions(self.fit))]
        if self.target.code is not None:
            parts[0] = parts[0].clip(0, 1)
        if self.analysis:
            parts.insert(0, self._pooled((self._fill(*x) for x in drawn), self.analysis))
        return pd.concat(parts).assign(misfit=0.0)

    @property
    def _level_counts(self) -> tuple[float, float, float]:
        state = self.fit.state
        return self._counts(
            state["totals"][: len(self.fit.schema.level_column)], float(state["n_rows"])
        )

    @cached_property
    def _silent(self) -> np.ndarray:
        """Whether each row, in the order of `drawn_values`, is silent."""
        data, column = self.fit.data, [self.target.position]
        own, rest = (x.reported(data.schema) for x in (data.reports, data.unlabelled.reports))
        own, rest = (x[:, column].toarray()[:, 0] == 0 for x in (own, rest))
        return np.append(own[data.row_cells()], rest.repeat(data.unlabelled.counts))

    def _assuming(self, log_odds: float) -> Mixture:
        own, target = mixture_of(self.fit, self.m), self.target
        return Mixture(own.layout, own.named, Assumption(target.position, target.code, log_odds))

    def _means(self, drawn: Any) -> tuple[pd.Series, pd.Series]:
        (codes, numbers), target = drawn, self.target
        if target.code is None:
            values = numbers[:, target.at]
        else:
            values = 1.0 * (codes[:, target.position] == target.code)
        parts = dict(zip(target.quantities, [values, values[self._silent]], strict=True))
        means = {name: x.mean() for name, x in parts.items()}
        return pd.Series(means), pd.Series({name: x.var() / len(x) for name, x in parts.items()})

    def _log_odds_at(self, rate: float) -> float:
        """The tilt at which the level is reported at this rate."""
        (reports, y, counts), own = all_rows(self.fit.data), self._level_counts[0]

        def excess(log_odds: float) -> float:
            levels, _ = self._assuming(log_odds).expect(reports, y)
            return counts @ levels[:, self.target.at] - own / rate

        for end in (-_MOST_LOG_ODDS, _MOST_LOG_ODDS):
            if end * excess(end) <= 0:
                return end
        return brentq(excess, -_MOST_LOG_ODDS, _MOST_LOG_ODDS, xtol=0.01)


def _misfit(fit: Fit) -> float:
    def of_cells(scores: np.ndarray, cells: slice) -> float:
        return fit.data.counts[cells] @ cell_log_likelihood(fit, scores, cells).mean(axis=1)

    return -float(sum(fit.map_scores(of_cells, fit.data.reports)))
