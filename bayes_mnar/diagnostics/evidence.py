"""The fits in hand, and what several checks would otherwise each compute."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..comparison.stacked import Comparison
from ..inference import registry
from ..inference.fitted import Fit
from ..inference.fitting import fit as fit_model
from ..inference.held_out import HeldOut
from ..inference.repeats import design_effects
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..numerics.clusters import FEWEST_GROUPS, Sample
from ..numerics.scores import log_likelihood
from .predictions import Predictions, held_out
from .records import CANNOT_TELL, Check

#: The rate of false alarms that each check allows itself, over all the tests that it makes.
LEVEL = 0.01
#: Enough rows show that any model is wrong. Odds that are off by less than this factor are right.
MATTERS = 1.2
#: A check answers yes only if it is this sure that nothing that matters is wrong.
SURE = 0.95
#: What stands for a comparison's stack, in place of a model's name.
STACK = "stack"


@dataclass(frozen=True, eq=False)
class Evidence:
    """What to diagnose: one of ``fits``, which are all of the same rows, or their stack."""

    name: str
    fits: dict[str, Trained]
    #: Where the held-out scores and the groups come from. Without one, they are the fit's own.
    comparison: Comparison | None
    #: Whether to do slow work: always, never, or (None) where the data are small enough.
    thorough: bool | None
    progressbar: bool

    @property
    def fit(self) -> Trained:
        """For the stack, the best of the fits that have its rows."""
        rows = self.comparison and self.comparison.rows
        stacked = (fit for fit in self.fits.values() if rows is None or fit.rows is rows)
        return self.fits.get(self.name) or next(stacked)

    @property
    def data(self) -> Dataset:
        return self.fit.data

    @property
    def peers(self) -> list[Trained]:
        """The fits that have the same predictors, starting with the one to diagnose."""
        alike = [f for f in self.fits.values() if f.schema.columns == self.fit.schema.columns]
        return sorted(alike, key=lambda fit: fit is not self.fit)

    def companion(self, model: str, most_work: float) -> Trained | None:
        """Fit another model, if allowed. Work is the reports in all cells, times the classes."""
        data = self.data
        size = len(data.y) + data.reports.levels.nnz + 2 * data.reports.numbers.size
        is_small = size * len(data.schema.classes) <= most_work
        if not (is_small if self.thorough is None else self.thorough):
            return None
        builder, seed = registry.resolve(model), self.fit.random_seed
        return fit_model(data, builder, random_seed=seed, progressbar=self.progressbar)

    @cached_property
    def predictions(self) -> Predictions:
        """The probabilities for rows that were held out, with their groups."""
        if self.comparison is None:
            return held_out(self.fit)
        return held_out(self.comparison, self.name if self.name in self.fits else None)

    def scores(self, fit: Trained) -> HeldOut:
        """Any fit's held-out scores, as the comparison finds them."""
        if self.comparison is None:
            return fit.held_out(progressbar=self.progressbar)
        name = next((name for name, known in self.fits.items() if known is fit), None)
        return self.comparison.held_out(name or fit, progressbar=self.progressbar)

    @cached_property
    def lines(self) -> Sample:
        """The data's lines, in the comparison's groups, or else by person."""
        return grouped_lines(self.data, self.comparison)

    @cached_property
    def design_effects(self) -> np.ndarray:
        """For each predictor. Where the groups are too few to measure it, it is by person."""
        group = self.data.person if self.lines.too_few_groups else self.lines.group
        return design_effects(self.data, group)

    def no_verdict(self, title: str) -> Check | None:
        """What a check of chance must answer if the groups are very few."""
        if not self.lines.too_few_groups:
            return None
        sentence = (
            f"{CANNOT_TELL} The rows come in only {self.lines.n_independent} groups, and telling a "
            f"finding from chance takes {FEWEST_GROUPS}."
        )
        return Check(title, "unclear", sentence)


def grouped_lines(data: Dataset, comparison: Comparison | None) -> Sample:
    """The lines of ``data``, in the groups that the comparison held together."""
    group = comparison.folds.group if comparison and comparison.folds else None
    return Sample(data.line_counts, data.person if group is None else group)


def cell_log_likelihood(fit: Fit, scores: np.ndarray, cells: slice) -> np.ndarray:
    """What one row of each cell adds to the training density, ``[cell, draw]``.

    The arguments are those that `Fit.map_scores` gives. A generative model counts the reports too.
    """
    y = fit.data.y[cells]
    return scores[np.arange(len(y)), y] if fit.builder.generative else log_likelihood(scores, y)
