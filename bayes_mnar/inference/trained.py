"""A predictor that was trained on one dataset, and can be scored on it fairly."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from ..builders.specification import Arrays, Specification
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from . import registry
from .folds import Folds, make_folds, with_groups
from .held_out import HeldOut
from .predictor import Predictor
from .profile import Profile
from .refits import Refitted, run_refits
from .storage import Record


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trained(Predictor):
    """What `Fit` and `BaselineFit` have in common.

    Attributes
    ----------
    name : str
    builder : Builder or Baseline
    schema : Schema
    profile : Profile
        Totals of the training rows, which remain when the rows are not saved.
    random_seed : int
        The seed that was given, or the one that was drawn. It reproduces the fit.
    """

    name: str
    builder: Specification
    schema: Schema
    profile: Profile
    state: Arrays
    random_seed: int
    rows: Dataset | None
    #: What stands for the rows when they are absent: hashes of all of them, and of the outcomes.
    fingerprints: tuple[str, str] | None = None
    #: The results of `held_out`, by its argument ``repair``. A changed copy starts without them.
    _scores: dict[bool, HeldOut] = field(init=False, default_factory=dict)

    @classmethod
    def of(
        cls, name: str, builder: Any, data: Dataset, seed: int, state: Arrays, **own: Any
    ) -> Self:
        """From what training gave."""
        summary: dict[str, Any] = {"schema": data.schema, "profile": Profile.of(data)}
        return cls(
            name=name, builder=builder, state=state, random_seed=seed, rows=data, **summary, **own
        )

    @property
    def problems(self) -> tuple[str, ...]:
        """One phrase for each check of convergence that fails."""
        return ()

    def without_rows(self) -> Self:
        """The same predictor without its training rows. It keeps the scores that it has."""
        kept = {repair: replace(x, log_proba=None) for repair, x in self._scores.items()}
        return self._with(kept, rows=None, fingerprints=self._fingerprints)

    def with_rows(self, data: Any) -> Self:
        """The same predictor with its training rows: a `Dataset`, a table or a file."""
        rows = Dataset.under(self.schema, data)
        if rows.fingerprint != self._fingerprints[0]:
            raise ValueError(
                f"These {rows.n_rows:,} rows are not the {self.profile.n_rows:,} that {self.name} "
                "was fitted to. Pass the same rows, in the same order."
            )
        return self._with(self._scores, rows=rows)

    def require_same_rows(self, other: Trained) -> None:
        """Raise ValueError unless both were fitted to the same rows, in the same order."""
        if self.has_rows and other.has_rows:
            self.data.require_same_rows(other.data)
            return
        same_columns = self.schema.positions == other.schema.positions
        at = 0 if same_columns else 1
        if self._fingerprints[at] != other._fingerprints[at]:
            raise ValueError(
                f"The fits {self.name} and {other.name} are of different rows. Fit every model to "
                "the same rows, in the same order."
            )

    def held_out(
        self, repair: bool = True, *, classes: bool = False, progressbar: bool = False
    ) -> HeldOut:
        """Each row's score without that row, or without its person. It is computed only once.

        Parameters
        ----------
        repair
            Score again the rows on which importance sampling fails.
        classes
            Fill in the probabilities of all classes too.
        progressbar
            Show the progress of refits.
        """
        known = self._scores.get(repair)
        if known is None or (classes and known.log_proba is None):
            if self.data.person is None:
                self._scores[repair] = self._row_by_row(repair, classes, progressbar)
            else:
                found = self.cross_validated(make_folds(self.data, None, None, 0), progressbar)
                self._scores.update({False: found, True: found})
        return self._scores[repair]

    def cross_validated(self, folds: Folds, progressbar: bool = False) -> HeldOut:
        """Score each fold by a refit that learns everything anew without it."""
        data, cell = with_groups(self.data, folds), self.data.line_cell[folds.line]
        members = [np.flatnonzero(folds.fold == f) for f in np.unique(folds.fold)]
        left_out = [(folds.line[pieces], folds.counts[pieces]) for pieces in members]
        given = data, left_out, progressbar, self.data.person, self._folds_at_once
        found, problems = run_refits(self.name, self._fold, *given)
        log_proba = np.empty((len(cell), len(self.schema.classes)))
        log_proba[np.concatenate(members)] = np.concatenate(found)
        piece, y = np.arange(len(cell)), data.y[cell]
        return HeldOut(
            kind="k-fold",
            elpd=log_proba[piece, y],
            lppd=self.log_proba(data.reports)[cell, y],
            unit=piece,
            line=folds.line,
            counts=folds.counts,
            group=folds.group,
            n_folds=folds.n_folds,
            log_proba=log_proba,
            problems=problems,
        )

    @abstractmethod
    def refit(self, data: Dataset, random_seed: Sequence[int] = ()) -> Self:
        """Fit the same model, from scratch, to other rows of the same schema."""

    @abstractmethod
    def _row_by_row(self, repair: bool, classes: bool, progressbar: bool) -> HeldOut:
        """`held_out`, where rows are independent."""

    @property
    def _folds_at_once(self) -> int:
        """More than one only where a refit leaves cores idle."""
        return 1

    def _fold(self, train: Dataset, test: Reports, y: np.ndarray, run: int) -> Refitted:
        return Refitted(self.refit(train, [run + 1]).log_proba(test))

    def to_record(self, rows: bool) -> Record:
        meta = {
            "name": self.name,
            "builder": registry.describe(self.builder),
            "schema": self.schema.model_dump(mode="json"),
            "random_seed": self.random_seed,
            "fingerprints": self._fingerprints,
            "held_out": {},
        }
        check = {"probability": np.exp(self.log_proba(self.profile.examples(self.schema)))}
        groups = {"profile": asdict(self.profile), "state": self.state, "check": check}
        if rows:
            meta["data_notes"], groups["data"] = self.data.notes, self.data.to_arrays()
        for group, repair in _SCORES.items():
            if repair in self._scores or (self.has_rows and not rows):
                scores = self.held_out(repair, progressbar=True)
                meta["held_out"][group], groups[group] = scores.to_parts()  # type: ignore[index]
        return Record(meta, groups)

    @classmethod
    def _restored(cls, record: Record, **own: Any) -> Self:
        meta, groups = record.meta, record.groups
        schema, rows = Schema.model_validate_json(json.dumps(meta["schema"])), None
        if "data" in groups:
            rows = Dataset.from_arrays(schema, groups["data"], tuple(meta["data_notes"]))
        found = cls(
            name=meta["name"],
            builder=registry.restore(meta["builder"]),
            schema=schema,
            profile=Profile(**groups["profile"]),
            state=groups["state"],
            random_seed=meta["random_seed"],
            rows=rows,
            fingerprints=tuple(meta["fingerprints"]),
            **own,
        )
        for group, plain in meta["held_out"].items():
            found._scores[_SCORES[group]] = HeldOut.from_parts(plain, groups[group])
        found.require_predictions(found.profile.examples(schema), groups["check"]["probability"])
        return found

    def require_predictions(self, reports: Reports, saved: np.ndarray) -> None:
        """Raise ValueError unless these rows get the probabilities that were saved for them."""
        if not np.allclose(np.exp(self.log_proba(reports)), saved, rtol=0, atol=1e-6):
            raise ValueError(
                f"{self.name} no longer gives the predictions that were saved with it. If its "
                "builder is your own, restore the code that it had, or fit it again."
            )

    @property
    def _fingerprints(self) -> tuple[str, str]:
        if self.rows is None and self.fingerprints:
            return self.fingerprints
        return self.data.fingerprint, self.data.outcome_fingerprint

    def _with(self, scores: dict[bool, HeldOut], **changes: Any) -> Self:
        copy = replace(self, **changes)
        copy._scores.update(scores)
        return copy

    def _headline(self) -> str:
        schema = self.schema
        return (
            f"{self.name}: {schema.outcome} ({len(schema.classes)} classes) from "
            f"{len(schema.columns):,} predictors, {self.profile.n_rows:,} rows"
        )

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached closures, so that joblib can send a fit."""
        return {each.name: getattr(self, each.name) for each in fields(self)}


_SCORES = {"held_out": True, "held_out_unrepaired": False}
