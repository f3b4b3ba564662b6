"""The LDA models: conjugate tables, Gibbs sweeps for the numbers, and a batched density."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from ...builders.lda import LDA
from ...builders.parts.patterns import own_pattern
from ...builders.pattern_lda import PatternLDA, SharesByPattern
from ...builders.specification import Arrays
from ...data.reports import Reports
from ...data.schema import Schema
from ...io.dataset import Dataset
from ...numerics.chains import Draws, Progress, Run, Sampler, Settings
from ...numerics.scores import log_softmax
from ..base import Scorer, SpeedUp
from ..conjugate import draw_shares, draw_tables
from ..linear import linear_scores
from ..regression.speedup import OfRegression
from .density import density_adder
from .gibbs import GaussianDraws, draw_gaussian, draw_shifts
from .statistics import Statistics, summarise
from .sweep import INTERACTION, PATTERN, Prior


class OfLDA[B: LDA](SpeedUp[B]):
    def sampler(self, data: Dataset, state: Arrays) -> Sampler:
        shares = self._share_sampler(data, state)

        def sample(settings: Settings, rng: np.random.Generator, progress: Progress | None) -> Run:
            # Longer chains of the shares alone would be no run of this model.
            run = replace(shares(settings, rng, progress), longer=None)
            size = settings.chains, settings.draws
            draws = run.draws | draw_tables(data, self.builder.concentration, size, rng)
            if not data.schema.numerics:
                return replace(run, draws=draws)
            stats = summarise(data, state)
            prior = self._prior(stats, state)
            found = draw_gaussian(stats, prior, len(data.schema.classes), settings, rng)
            draws |= found.named() | self._shifts(stats, state, found, rng)
            method = "gibbs" if run.method == "conjugate" else run.method
            return replace(run, draws=draws, method=method, work=run.work + found.work)

        return sample

    def scorer(self, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
        shares = self._share_scorer(draws, schema, state)
        tables = np.ascontiguousarray(np.log(draws["p_level"]).T) if schema.discrete else None
        add_density = density_adder(draws, state) if schema.numerics else None

        def score(reports: Reports) -> np.ndarray:
            scores = shares(reports)
            if tables is not None:
                scores += linear_scores(reports.levels, tables)
            if add_density:
                add_density(reports, scores)
            return scores

        return score

    def _share_sampler(self, data: Dataset, state: Arrays) -> Sampler:
        rows, prior = data.class_counts, self.builder.concentration
        return lambda settings, rng, progress: Run(
            draw_shares(rows, prior, (settings.chains, settings.draws), rng), "conjugate"
        )

    def _share_scorer(self, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
        log_shares = np.log(draws["p_class"]).T
        return lambda reports: np.tile(log_shares, (len(reports), 1, 1))

    def _prior(self, stats: Statistics, state: Arrays) -> Prior:
        rows = self.builder.prior_rows or stats.seen.shape[1]
        scales = np.array([self.builder.separation, 1.0, 1.0])
        return Prior(float(rows), scales, np.zeros(len(stats.seen), bool))

    def _shifts(
        self, stats: Statistics, state: Arrays, draws: GaussianDraws, rng: np.random.Generator
    ) -> Draws:
        return {}


class OfPatternLDA(OfLDA[PatternLDA]):
    def _share_sampler(self, data: Dataset, state: Arrays) -> Sampler:
        """The shares are not conjugate. They see only what is reported, so their cells are few."""
        schema, levels = data.schema, data.reports.levels
        first_levels = schema.level_starts[schema.level_column[levels.indices]]
        levels = csr_array((levels.data, first_levels, levels.indptr), shape=levels.shape)
        silences = replace(data.reports, levels=levels, numbers=data.reports.numbers * 0)
        cells = Dataset.from_cells(schema, silences, data.y, data.counts)
        return OfRegression(SharesByPattern()).sampler(cells, state)

    def _share_scorer(self, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
        score = OfRegression(SharesByPattern()).scorer(draws, schema, state)
        return lambda reports: log_softmax(score(reports))

    def _prior(self, stats: Statistics, state: Arrays) -> Prior:
        prior = super()._prior(stats, state)
        prior.spread_scales[[PATTERN, INTERACTION]] = self.builder.shift_scale
        return prior._replace(shifted=own_pattern(stats.reported, state) >= 0)

    def _shifts(
        self, stats: Statistics, state: Arrays, draws: GaussianDraws, rng: np.random.Generator
    ) -> Draws:
        own = own_pattern(stats.reported, state)
        if not stats.seen[own >= 0].any():
            return {}
        shifts = [draw_shifts(stats, p, draws, rng) for p in np.argsort(own) if own[p] >= 0]
        return {
            "shift": np.concatenate(shifts, axis=-1),
            "pattern_spread": draws.spreads[..., PATTERN],
            "pattern_class_spread": draws.spreads[..., INTERACTION],
        }
