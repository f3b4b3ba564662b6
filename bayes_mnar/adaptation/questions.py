"""`next_question`."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from ..builders.parts.mixture.draws import Mixture
from ..builders.parts.mixture.layout import Layout
from ..data.messages import listing, quote
from ..data.reports import Reports
from ..data.schema import Schema
from ..data.values import spell
from ..inference.fitted import Fit
from ..inference.predictor import Predictor, require_predictor
from ..io.encoding import Unseen, encode
from .adapted import Adapted
from .forms import carried, names_in, reshaped
from .interview import Interview
from .network import network_of

#: A predictor has seen too little silence in a column that more of its rows than this report.
_NEVER_SILENT = 0.98
_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Questions:
    """What to ask a case next. Made by `next_question`.

    Attributes
    ----------
    table : pandas.DataFrame
        One row per open question, best first: the ``information`` about the outcome that it is
        expected to give, in nats, its ``cost``, and the ratio ``per_cost``.
    answers : pandas.DataFrame
        Where each answer would lead: (predictor, answer) by the classes' probabilities.
    chances : pandas.Series
        The probability of each of those answers.
    probabilities : pandas.Series
        The classes' probabilities now.
    """

    table: pd.DataFrame
    answers: pd.DataFrame
    chances: pd.Series
    probabilities: pd.Series

    @property
    def best(self) -> str | None:
        """The predictor to ask about, or None if there is nothing left to ask."""
        return next(iter(self.table.index), None)

    def _shown(self) -> tuple[str, pd.DataFrame]:
        top = self.probabilities.nlargest(3)
        now = ", ".join(f"{name} {p:.0%}" for name, p in top.items())
        advice = (
            "Nothing is left to ask." if self.best is None else f"Ask about {quote(self.best)}."
        )
        first = self.chances.index.get_level_values(0).isin(self.table.index[:_SHOWN])
        answers, columns = self.answers[first], {"chance": self.chances[first]}
        leads = answers.to_numpy().argmax(axis=1)
        for name in dict.fromkeys([*top.index, *answers.columns[leads]]):
            columns[f"P({name})"] = answers[name]
        ranks = self.table if self.table["cost"].ne(1).any() else self.table[["information"]]
        table = pd.DataFrame(columns).map("{:.0%}".format).join(ranks.map("{:.3g}".format))
        keys = ["predictor", *ranks, "answer"]
        return f"{self.probabilities.index.name}: {now}. {advice}", table.reset_index().set_index(
            keys
        )

    def __repr__(self) -> str:
        headline, table = self._shown()
        return f"{headline}\n\n{table.to_string()}" if len(table) else headline

    def _repr_html_(self) -> str:
        headline, table = self._shown()
        body = table.to_html() if len(table) else ""
        return f"<div><p><strong>{escape(headline)}</strong></p>{body}</div>"


def next_question(
    predictor: Predictor,
    case: Any,
    answers: Mapping[Any, Any] | None = None,
    *,
    costs: Mapping[Any, float] | None = None,
    unseen: Unseen = "error",
) -> Questions:
    """Rank a case's unreported predictors by what asking is expected to tell about the outcome.

    The probabilities start from the predictor's, and a mixture selection network says how each
    answer changes them. Where the case is silent on something that training rows nearly always
    report, the predictor cannot read that silence, and they start from the network's. Unless the
    predictor holds such a network, the first call fits one to its training rows.

    Parameters
    ----------
    predictor
        A fit, a comparison, or an adapted predictor.
    case
        A dict of what the case volunteered, and nothing else; or one row of a table.
    answers
        What it has answered to direct questions since. That these are reported is no evidence.
        None stands for a question that got no answer, and is not offered again.
    costs
        By predictor, in any unit. Those not named cost 1. Questions rank by information per cost.
    unseen
        As for `Fit.predict_proba`.

    Returns
    -------
    Questions

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> votes = bm.Dataset(bm.datasets.house_votes(), outcome="party")
    >>> bm.next_question(bm.fit(votes, "naive_bayes", random_seed=1), {}).best
    'physician-fee-freeze'
    """
    require_predictor(predictor)
    schema = predictor.schema
    told = encode(schema, case.to_frame().T if isinstance(case, pd.Series) else case, unseen)[0]
    if len(told) != 1:
        raise ValueError(
            f"next_question takes one case, not {len(told):,}. Pass a dict or one row."
        )
    answers, cost = _by_name(schema, answers, "answers"), _costs(schema, costs)
    silent = told.reported(schema).toarray()[0] == 0
    if twice := [name for name in answers if not silent[schema.positions[name]]]:
        raise ValueError(f"{listing(twice)} is both in the case and in answers=. Keep one of them.")

    if (asker := _askers.get(predictor)) is None:
        asker = _askers[predictor] = _Asker(predictor)
    habits = predictor.habits
    readable = habits is not None and (habits.reported[silent] <= _NEVER_SILENT).all()
    replies = asker.interview(told).replies(
        carried(told, schema, asker.read),
        carried(encode(asker.asked, answers, unseen)[0], asker.asked, asker.read),
        predictor.log_proba(told)[0] if readable else None,
    )
    silent[[schema.positions[name] for name in answers]] = False
    column = asker.positions[replies.column]
    now = replies.joint[replies.column == replies.column[0]].sum(axis=0)
    kept = np.append(silent, False)[column]
    return _ranked(schema, column[kept], replies.labels[kept], replies.joint[kept], now, cost)


class _Asker:
    """What is worked out once for a predictor."""

    def __init__(self, predictor: Predictor) -> None:
        self.site, outright = None, set[str]()
        if isinstance(predictor, Adapted):
            outright = {*predictor.not_asked, *predictor.always_asked}
            network: Fit = predictor.network or network_of(predictor.original, predictor.reporting)
            self.site = len(network.schema.sites) - 1 if predictor.network else None
        else:
            network = network_of(predictor)
        schema, names = predictor.schema, network.schema.positions
        #: In answer to a question, no means no, even where it was never volunteered.
        self.asked, self.read = reshaped(schema, (), names), reshaped(network.schema, (), names)
        self.positions = np.array([schema.positions.get(name, -1) for name in names])
        self.mixture = Mixture(Layout(network.schema, network.state), network.posterior.flat)
        self.direct = np.array([name in outright for name in names])
        self._at_site: dict[int, Interview] = {}

    def interview(self, case: Reports) -> Interview:
        site = int(self.mixture.layout.sites(case)[0]) if self.site is None else self.site
        if site not in self._at_site:
            self._at_site[site] = Interview(self.mixture, site, self.direct)
        return self._at_site[site]


_askers: WeakKeyDictionary[Predictor, _Asker] = WeakKeyDictionary()


def _by_name(schema: Schema, given: Any, argument: str) -> dict[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        raise ValueError(f"{argument}= is {quote(given)}. Pass a dict by predictor.")
    given = {spell(name): value for name, value in given.items()}
    names_in(schema, given, argument)
    return given


def _costs(schema: Schema, costs: Any) -> np.ndarray:
    found = np.ones(len(schema.columns))
    for name, cost in _by_name(schema, costs, "costs").items():
        if not isinstance(cost, Real) or not float(cost) >= 0:
            raise ValueError(f"The cost of {quote(name)} is {quote(cost)}. Pass 0 or more.")
        found[schema.positions[name]] = cost
    return found


def _ranked(
    schema: Schema, column: np.ndarray, labels: np.ndarray, joint: np.ndarray, now: np.ndarray,
    cost: np.ndarray,
) -> Questions:  # fmt: skip
    """From the ``[reply, class]`` probabilities of the open questions' replies."""
    chance, now = joint.sum(axis=1), now / now.sum()
    leads, (asked, of_reply) = joint / chance[:, None], np.unique(column, return_inverse=True)
    gained = chance * rel_entr(leads, now).sum(axis=1)
    information = np.maximum(np.bincount(of_reply, gained, len(asked)), 0)
    cost = cost[asked]
    worth = np.divide(information, cost, out=np.full(len(cost), np.inf), where=cost > 0)
    order = np.lexsort((-information, -worth))
    lines = np.argsort(np.argsort(order)[of_reply], kind="stable")

    names = np.array([each.name for each in schema.columns], object)
    table = {"information": information, "cost": cost, "per_cost": worth}
    index = pd.MultiIndex.from_arrays(
        [names[column[lines]], labels[lines]], names=["predictor", "answer"]
    )
    classes = pd.Index(schema.classes, name=schema.outcome)
    return Questions(
        pd.DataFrame(table, pd.Index(names[asked], name="predictor")).iloc[order],
        pd.DataFrame(leads[lines], index, classes),
        pd.Series(chance[lines], index, name="chance"),
        pd.Series(now, classes, name="probability"),
    )
