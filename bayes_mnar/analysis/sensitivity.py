"""`sensitivity`: how the answers move with an assumption that the data cannot settle."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..builders.parts.reporting_rates import SLOPE
from ..builders.selection_mixture import SelectionMixture
from ..data.messages import listing, quote
from ..diagnostics.records import Check
from ..inference.fitted import Fit
from ..inference.fitting import Seed
from ..inference.posterior import tails
from ..io.dataset import Dataset
from .hidden.values import require_silence_model, trusted_fit
from .imputation import require_copies
from .pool import Analysis
from .sweeps import Refits, Target, Tilts

# The fall in log likelihood, in nats, past which the data speak against an assumption.
_CONTRADICTED = 4
_BISECTIONS = 4
_CONCLUSION = re.compile(r"\s*(.*\S)\s*([<>])\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*")
_IGNORABLE = {"odds_ratio": 1.0, SLOPE: 0.0, "rate": 1.0}


def sensitivity(
    fit: Fit | Dataset,
    predictor: str,
    *,
    of: Analysis | None = None,
    rate: Iterable[float] | None = None,
    odds_ratio: Iterable[float] | None = None,
    slope: Iterable[float] | None = None,
    level: Any = None,
    cases: Any = None,
    conclusion: str | None = None,
    prob: float | None = None,
    m: int = 20,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> Check:
    """Follow the answers through several assumptions about one predictor's reporting.

    Give at most one of ``rate``, ``odds_ratio`` and ``slope``. By default the odds ratio runs from
    1/16 to 16, or a number's slope from −1 to 1. What the fit says of the other predictors is kept.
    The mixture tilts its hidden values; the paper's networks are fitted anew for each value.

    Parameters
    ----------
    fit
        A fit of a selection network, or a dataset, to which `SelectionMixture` is fitted.
    predictor
        The column whose reporting is in doubt.
    of
        Your own analysis of one completed table, as for `pool`. Its terms become quantities.
    rate
        Values of P(reported | level).
    odds_ratio
        Values of the level's odds among the silent rows, over its odds among the others. One is
        missing at random. The mixture compares rows that are alike in all else that is known. For
        the paper's networks each is turned into the rate that it implies at the observed shares.
    slope
        For a number: probits of being reported per standard deviation. Zero is missing at random,
        and below zero the silent values are the higher ones.
    level
        The level in question. For a yes/no predictor it is "yes" by default.
    cases
        Cases, as for `Fit.predict_proba`, whose predictions to follow too.
    conclusion
        A quantity of the table, then ``<`` or ``>``, then a number: ``"prevalence > 0.5"``. It
        holds while the whole interval is on that side. With ``of``, the default is that the
        predictor's own term, or else the first but the intercept, keeps the sign that it has
        under missing at random.
    prob
        The probability of the intervals: 0.9, or 0.95 with ``of``.
    m
        The completed copies under each assumption.
    random_seed, progressbar
        As for `fit`. A fit that is given has its own seed.

    Returns
    -------
    Check
        Its table has the ``mean``, ``lower`` and ``upper`` of each ``quantity`` under each assumed
        value, and the ``misfit``: the nats by which that value fits the data worse than the fit's
        own assumptions, or the best of the sweep, do. Its figures hold the conclusion's
        ``threshold`` and, if the sweep crosses one, the first ``tipping_point``.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> data = bm.Dataset(bm.simulate.example_2().sample(2000, 1), outcome="happyAlone")
    >>> fit = bm.fit(data, "selection_nb", random_seed=1)
    >>> bm.sensitivity(fit, "haveSibling", rate=[0.8, 1], conclusion="prevalence > 0.5").verdict
    'note'
    """
    tails(prob := (0.95 if of else 0.9) if prob is None else prob)
    if not isinstance(fit, Dataset):
        require_silence_model(fit)
    target = Target.of(fit.schema, predictor, level)
    kind, values = target.assumptions({"rate": rate, "odds_ratio": odds_ratio, SLOPE: slope})
    require_copies(m, fit, least=2)
    if of or isinstance(fit, Dataset):
        fit = trusted_fit(fit, random_seed, progressbar, short=True)
    way = Tilts if isinstance(fit.builder, SelectionMixture) else Refits
    sweep = way(fit, target, kind, cases, of, m, prob, progressbar)
    for value in values:
        sweep.check(value)

    summaries = [sweep(values[0])]
    claim = None if conclusion is None else _Claim.of(conclusion, summaries[0].index)
    summaries += [sweep(value) for value in values[1:]]
    if of and claim is None:
        claim = _Claim.of_sign(summaries[np.abs(values - _IGNORABLE[kind]).argmin()], target)
    if of and claim:
        summaries = [
            x.iloc[np.argsort(x.index != claim.quantity, kind="stable")] for x in summaries
        ]
    table = pd.concat(summaries, keys=values, names=[kind, "quantity"]).reset_index()
    table["misfit"] -= min(table["misfit"].min(), sweep.own_misfit())
    allowed = table.groupby(kind)["misfit"].first().to_numpy() <= _CONTRADICTED

    name, means = kind.replace("_", " "), [each["mean"].iloc[0] for each in summaries]
    title = f"How much depends on the reporting of {target.label}?"
    sentences = [
        f"As the {name} goes from {values[0]:.3g} to {values[-1]:.3g}, "
        f"{'the estimate for ' * bool(of)}{summaries[0].index[0]} goes from {means[0]:.3g} to "
        f"{means[-1]:.3g}."
    ]
    if not allowed.all():
        rejected = ", ".join(f"{value:.3g}" for value in values[~allowed])
        sentences.append(f"The data speak against a value of {rejected}.")
    if claim is None:
        next_step = "State a conclusion to find its tipping point."
        return Check(title, "note", " ".join(sentences), next_step, table)

    margins = np.array([claim.margin(each) for each in summaries])
    holds, figures = margins > 0, {"threshold": claim.threshold}
    table["tested"] = table["quantity"] == claim.quantity
    if changes := np.flatnonzero(np.diff(holds)).tolist():
        ends = slice(changes[0], changes[0] + 2)
        there, back = (np.log, np.exp) if kind == "odds_ratio" else (np.asarray, np.asarray)
        point = _crossing(
            lambda x: claim.margin(sweep(float(back(x)))), there(values[ends]), margins[ends]
        )
        figures["tipping_point"] = point = float(back(point))
        again = ", and changes again further on" * (len(changes) > 1)
        outcome = f"holds {'below' if holds[0] else 'above'} a tipping point of {point:.3g}{again}"
    else:
        outcome = "holds throughout" if holds[0] else "holds nowhere in this range"
    sentences.append(f"The conclusion {quote(conclusion or str(claim))} {outcome}.")
    if allowed.any() and holds[allowed].all():
        return Check(title, "ok", " ".join(sentences), "", table, figures)
    next_step = f"Judge from outside these data which {name} is plausible."
    return Check(title, "note", " ".join(sentences), next_step, table, figures)


@dataclass(frozen=True)
class _Claim:
    quantity: str
    above: bool
    threshold: float

    @classmethod
    def of(cls, text: str, quantities: pd.Index) -> _Claim:
        match = _CONCLUSION.fullmatch(str(text))
        if not match or match[1] not in quantities:
            raise ValueError(
                f"conclusion={quote(text)} is not understood. Write it like "
                f"'{quantities[0]} > 0.5', about one of {listing(quantities)}."
            )
        return cls(match[1], match[2] == ">", float(match[3]))

    @classmethod
    def of_sign(cls, summary: pd.DataFrame, target: Target) -> _Claim:
        """That the term which is most likely meant has the sign of its estimate."""
        terms = list(summary.index[: list(summary.index).index(target.quantities[0])]) or [
            summary.index[0]
        ]
        column = target.schema.columns[target.position]
        level = "" if target.code is None else f"{column.levels[target.code]}]"
        own = re.compile(rf"(?<![\w.]){re.escape(target.name)}(?![\w.])")
        term = max(
            terms,
            key=lambda term: (
                bool(own.search(term)),
                bool(own.search(term) and level) and term.endswith(level),
                term.casefold() not in ("intercept", "const"),
            ),
        )
        return cls(term, summary["mean"][term] > 0, 0.0)

    def margin(self, summary: pd.DataFrame) -> float:
        """How far the nearer end of the interval is on the claimed side."""
        lower, upper = summary["lower"][self.quantity], summary["upper"][self.quantity]
        return lower - self.threshold if self.above else self.threshold - upper

    def __str__(self) -> str:
        return f"{self.quantity} {'>' if self.above else '<'} {self.threshold:g}"


def _crossing(margin: Callable[[float], float], ends: np.ndarray, margins: np.ndarray) -> float:
    """Where ``margin`` is zero: a few bisections, as each is costly, then a straight line."""
    ends, margins = ends.copy(), margins.copy()
    for _ in range(_BISECTIONS):
        found = margin(middle := ends.mean())
        side = int((found > 0) == (margins[1] > 0))
        ends[side], margins[side] = middle, found
    return float(ends[0] + (ends[1] - ends[0]) * margins[0] / (margins[0] - margins[1]))
