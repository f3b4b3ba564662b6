"""A fitted model: its posterior, and the predictions and scores that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd

from ..baselines.members import N_MEMBERS
from ..builders.base import Builder
from ..builders.parts.graphs import variables_of
from ..builders.specification import Arrays
from ..data.reports import Reports
from ..deferred import pm, xr
from ..io.dataset import Dataset
from ..numerics.chains import Progress, Settings
from ..numerics.parallel import cores
from ..numerics.scores import (
    log_average,
    log_likelihood,
    log_mean_probability,
    log_softmax,
    map_scores,
)
from ..speedups.base import ClosedForm, Scorer
from ..speedups.lookup import speedup_of
from .convergence import Convergence, convergence_of, convergence_of_score
from .folds import make_folds
from .held_out import HeldOut, Repair
from .importance import importance_sampled, score_draws
from .posterior import Posterior
from .refits import Refitted, repair_groups, run_refits
from .routes import scorer_of
from .sampling import MAX_VALUES, sample
from .storage import Record
from .trained import Trained

_REPAIR_TUNE = 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Trained):
    """A model's posterior, with the data and the specification behind it. Made by `fit`.

    Attributes
    ----------
    name : str
    builder : Builder
    data : Dataset
    random_seed : int
        The seed that was given, or the one that was drawn. It reproduces the fit.
    """

    builder: Builder
    posterior: Posterior
    #: What the sampler was asked for, and what the run that gave the draws used.
    settings: Settings
    used: Settings | None = None
    #: The sufficient statistics of a fit that was made in closed form, and so predicts in it.
    tally: Arrays | None = None

    @classmethod
    def train(
        cls,
        name: str,
        builder: Builder,
        data: Dataset,
        seed: int,
        settings: Settings,
        progress: Progress | None = None,
        stream: Sequence[int] = (),
        judge: Callable[[Fit], Convergence] = lambda fit: fit.convergence,
    ) -> Self:
        """Learn the state, and sample. Each ``stream`` of one seed has draws of its own.

        If the settings leave the length open, the chains go on until ``judge`` is content.
        """
        state, rng = builder.learn(data), np.random.default_rng([seed, *stream])

        def fitted(posterior: Posterior, used: Settings | None = None) -> Any:
            own: dict[str, Any] = {"posterior": posterior, "settings": settings, "used": used}
            return cls.of(name, builder, data, seed, state, **own)

        found = sample(builder, data, state, settings, rng, progress, lambda x: judge(fitted(x)))
        return fitted(*found).with_tally()

    def with_tally(self) -> Self:
        closed = self._closed_form
        return replace(self, tally=closed.tally(self.data, self.state)) if closed else self

    @cached_property
    def model(self) -> pm.Model:
        """The PyMC model behind `idata`, for predictive sampling and the rest of PyMC."""
        model = self.builder.assemble(self.data, self.state)
        if absent := [x.name for x in variables_of(model) if x.name not in self.posterior.draws]:
            raise ValueError(
                f"{self.name} was saved in format 1, whose posterior lacks {absent[0]!r}, so PyMC "
                "would draw that from the prior. Fit the model again."
            )
        return model

    def summary(
        self, var_names: str | Sequence[str] | None = None, prob: float = 0.9
    ) -> pd.DataFrame:
        """Each parameter's mean, sd, equal-tailed ``prob`` interval, ESS and R-hat."""
        readable = self.posterior.readable
        known = {name: each for each in (self.posterior, readable) for name in each.names}
        names = [var_names] if isinstance(var_names, str) else var_names or readable.names
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"{self.name} has no variable {unknown[0]!r}. It has {[*known]}.")
        return pd.concat([known[name].summary(name, prob) for name in names])

    @cached_property
    def idata(self) -> xr.DataTree:
        """The groups ``posterior`` and ``sample_stats``, for ArviZ and for `model`."""
        return self.posterior.to_datatree()

    @cached_property
    def convergence(self) -> Convergence:
        """The worst R-hat and effective sample sizes, and the divergences."""
        return convergence_of(self.posterior)

    @property
    def problems(self) -> tuple[str, ...]:
        return self.convergence.problems

    def to_arviz(self) -> xr.DataTree:
        """`idata` with each row's outcome and log p(outcome | reports), so ``az.loo`` is right.

        This holds draws × rows numbers. `loo` and `compare` do not need it.
        """
        data, size = self.data, self.posterior.size
        if data.n_rows * self.posterior.n_draws > MAX_VALUES:
            raise ValueError(
                f"{data.n_rows:,} rows × {self.posterior.n_draws:,} draws is over the limit of "
                f"{MAX_VALUES:,} values. Use bayes_mnar.loo or compare, which do not store them."
            )
        cells = data.row_cells()
        values = self.map_scores(lambda x, part: log_likelihood(x, data.y[part]), data.reports)
        values = np.concatenate(values)[cells]
        rows, tree = {"row": np.arange(len(cells))}, self.idata.copy()
        tree["log_likelihood"] = xr.Dataset(
            {"y": (("chain", "draw", "row"), values.T.reshape(*size, -1))},
            rows | {dim: tree["posterior"][dim] for dim in ("chain", "draw")},
        )
        tree["observed_data"] = xr.Dataset({"y": ("row", data.y[cells])}, rows)
        return tree

    def log_proba(self, reports: Reports) -> np.ndarray:
        if self._exact_predictor:
            return self._exact_predictor(reports)
        # A generative model learns from new reports too: draws that explain them count more.
        # That is importance sampling, so it is not for a model that defeats it.
        reweighs = self.builder.generative and not self.builder.scored_by_folds
        average = log_average if reweighs else log_mean_probability
        distinct, position = (reports, slice(None)) if len(reports) < 16 else reports.distinct()
        return np.concatenate(self.map_scores(lambda x, _: average(x), distinct))[position]

    def map_draws[T](self, work: Callable[[np.ndarray, slice], T], reports: Reports) -> list[T]:
        return self.map_scores(lambda scores, rows: work(log_softmax(scores), rows), reports)

    def map_scores[T](self, work: Callable[[np.ndarray, slice], T], reports: Reports) -> list[T]:
        """`map_draws` on the builder's own scores, which are not normalised."""
        scorer, n_rows = self._scorer, len(reports)

        def score(rows: slice) -> np.ndarray:
            return scorer(reports if rows.stop - rows.start == n_rows else reports.take(rows))

        return map_scores(score, work, n_rows, self.posterior.n_draws * len(self.schema.classes))

    def refit(self, data: Dataset, random_seed: Sequence[int] = (), **settings: Any) -> Self:
        """Fit the same model to other rows, with the settings that this fit ended up needing."""
        needed = replace(self.used or self.settings, open_ended=False, may_summarise=True)
        changed = replace(needed, **settings)
        return self.train(
            self.name, self.builder, data, self.random_seed, changed, None, random_seed
        )

    def _row_by_row(self, repair: bool, classes: bool, progressbar: bool) -> HeldOut:
        data = self.data
        if self.builder.scored_by_folds:
            known = self._scores.get(not repair)
            if known is not None and known.log_proba is not None:
                return known
            n_folds = min(N_MEMBERS, data.n_rows)  # as many as a baseline has
            folds = self.cross_validated(make_folds(data, n_folds, None, 0), progressbar)
            return folds.by_line(data.line_counts)
        if not repair:
            return importance_sampled(self.map_scores, self.posterior, data, classes)
        scores = self.held_out(False, classes=classes)
        if not scores.flagged.any():
            return scores
        if "repair" not in self._kept:
            self._kept["repair"] = self._repair(np.flatnonzero(scores.flagged), progressbar)
        return scores.repaired(self._kept["repair"], data.y)

    def _repair(self, cells: np.ndarray, progressbar: bool) -> Repair:
        """Without a closed form, refits that together have about as many draws as the fit."""
        if self._closed_form:
            return Repair("exact", cells, self._closed_form.exact_loo(self.data, self.state)[cells])
        groups, left_out = repair_groups(self.data, cells)
        draws = max(100, self.posterior.n_draws // (2 * max(len(groups), 8)))
        refit = partial(self._checked_refit, draws=draws, tune=_REPAIR_TUNE)
        found, problems = run_refits(self.name, refit, self.data, left_out, progressbar)
        return Repair("refit", np.concatenate(groups), np.concatenate(found), problems)

    @cached_property
    def _kept(self) -> dict[str, Repair]:
        """So that asking for the probabilities of all classes does not run the refits again."""
        return {}

    @property
    def _is_swept(self) -> bool:
        """By the mixture's own sampler. Its refits are one chain, too short to be judged."""
        return self.posterior.method == "gibbs" and self.builder.scored_by_folds

    @property
    def _folds_at_once(self) -> int:
        return (self.settings.cores or cores()) if self._is_swept else 1

    def _fold(self, train: Dataset, test: Reports, y: np.ndarray, run: int) -> Refitted:
        draws = max(self.settings.draws // 2, min(self.settings.draws, 250))
        return self._checked_refit(train, test, y, run, draws=draws, tune=self.settings.tune)

    def _checked_refit(
        self, train: Dataset, test: Reports, y: np.ndarray, run: int, *, draws: int, tune: int
    ) -> Refitted:
        """Sample until the score of the rows that were left out is reliable, within a limit."""

        def judge(refit: Fit) -> Convergence:
            return convergence_of_score(score_draws(refit.map_scores, test, y), refit.posterior)

        is_judged = self.posterior.method != "conjugate" and not self._is_swept
        settings = replace(self.used or self.settings, draws=draws, tune=tune, chains=2)
        # What failed in the whole fit will not work here.
        goes_on = is_judged and not self.problems
        settings = replace(settings, open_ended=goes_on, predictions_only=True)
        given = self.name, self.builder, train, self.random_seed, settings
        refit = self.train(*given, stream=[run + 1], judge=judge)
        return Refitted(refit.log_proba(test), judge(refit).problems if is_judged else ())

    @cached_property
    def _scorer(self) -> Scorer:
        return scorer_of(self.builder, self.posterior.flat, self.schema, self.state)

    @property
    def _closed_form(self) -> ClosedForm | None:
        """It follows how the fit was made and not the switch, so a saved fit predicts the same."""
        speedup = speedup_of(self.builder) if self.posterior.method == "conjugate" else None
        return speedup if isinstance(speedup, ClosedForm) else None

    @cached_property
    def _exact_predictor(self) -> Callable[[Reports], np.ndarray] | None:
        if self.tally is None or self._closed_form is None:
            return None
        return self._closed_form.predictor(self.tally, self.schema, self.state)

    def to_record(self, rows: bool) -> Record:
        record, (meta, groups) = super().to_record(rows), self.posterior.to_parts()
        meta |= {"settings": asdict(self.settings), "used": asdict(self.used or self.settings)}
        return Record(record.meta | meta, {**record.groups, **groups, "tally": self.tally or {}})

    @classmethod
    def from_record(cls, record: Record) -> Self:
        settings = {name: Settings.of_saved(record.meta[name]) for name in ("settings", "used")}
        posterior = Posterior.from_parts(record.meta, record.groups)
        tally = record.groups["tally"] or None
        return cls._restored(record, posterior=posterior, tally=tally, **settings)

    def _description(self) -> list[str]:
        found = self.convergence
        health = f"R-hat up to {found.rhat:.3f}, ESS from {min(found.ess, found.tail_ess):.0f}"
        return [
            self._headline(),
            f"{self.posterior.origin}, seed {self.random_seed}",
            f"Not converged: {'; '.join(found.problems)}"
            if found.problems
            else f"{health}, no divergences",
            *self.posterior.notes,
        ]

    def __repr__(self) -> str:
        return "Fit of " + "\n  ".join(self._description())

    def _repr_html_(self) -> str:
        title, *rest = map(escape, self._description())
        rounded = self.summary().round({"ess_bulk": 0, "ess_tail": 0})
        table = rounded.to_html(max_rows=20, float_format="{:.4g}".format)
        return f"<div><p><strong>{title}</strong><br>{'<br>'.join(rest)}</p>{table}</div>"
