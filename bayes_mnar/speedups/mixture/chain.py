"""One chain of the Gibbs sampler."""

import numpy as np
from scipy.special import log_expit, softmax

from ...builders.parts.mixture.blocks import CASE, COMPONENT_OF, SITE_VALUE, VALUE
from ...builders.parts.mixture.layout import Draw, Layout, Tables
from ...builders.parts.mixture.placing import Placement
from ...builders.parts.mixture.priors import CENTRE, DIMS, RATE_SD, SHARE_COUNT, wishart_rows
from ...builders.parts.mixture.rows import Rows, count
from .effects_step import draw_effects, room_for
from .scores_step import draw_means, draw_precision, offer_means, sum_scores

_LOGITS = np.linspace(-6, 12, 1801) * RATE_SD
_WIDE = 1.0  # the logit of a scale


class Chain:
    """The present draw, and where it has put the rows."""

    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        self.layout, self.rng = layout, rng
        places, state, size = layout.places, layout.state, len(layout.ranked)
        x = layout.fixed.copy()
        x[places["scale"]] = CENTRE
        x[places["base"]] = x[places["concentration"]] = 1
        x[places["weight"]] = layout.normalised(np.ones(places["weight"].shape))
        believed = state["stated"] > 1
        x[places["stated_rate"][believed]] = (state["belief"][0] / state["belief"].sum(0))[believed]
        self.draw = Draw(x, np.full(layout.n_components, 1 / layout.n_components), np.eye(size))
        self.centres = CENTRE.copy()
        self.variances, self.residual = np.ones((2, size)), np.ones(size)
        self._belief = np.ascontiguousarray((state["belief"] * believed).T)
        self._ignorable = layout.unit.copy()
        self._ignorable[places["scale"][:, [VALUE, SITE_VALUE]]] = 0
        # A column that is never silent has no effects to sweep, and its rate depends on no other.
        unstated = np.maximum.reduceat(state["stated"], layout.starts[:-1]) < 0
        self._never_silent = places["intercept"][unstated & (state["free"][:, CASE] == 0)]
        log_density = state["n_rows"] * log_expit(_LOGITS) - (_LOGITS / RATE_SD) ** 2 / 2
        self._rate_cdf = softmax(log_density).cumsum()

    def take(self, rows: Rows) -> None:
        """Go on with these rows."""
        self.placement, self._blur = Placement(self.layout, rows), np.diag(rows.blur.sum(axis=0))

    def variables(self) -> dict[str, np.ndarray]:
        """The present draw, as the model's named variables."""
        named = self.layout.unpack(self.draw, self.centres, self.rng)
        named["mean_variance"], named["shift_variance"] = self.variances
        named["residual"] = self.residual
        # Single precision cannot keep a nearly singular matrix positive definite.
        return {
            name: named[name].astype(float if name == "precision" else np.float32)
            for name, dims in DIMS.items()
            if len(self.layout.ranked) or "ranked" not in dims
        }

    def place(self, hidden: bool) -> Tables:
        """Draw the rows' cells and absent scores. Returns the draw's `Layout.tables`."""
        tables = self.layout.tables(self.draw, hidden)
        self.placement.draw(self.draw, tables, self.rng)
        return tables

    def form_kinds(self) -> None:
        """A step of the early warm-up, in which only the kind of case may explain silence.

        Silence by value would stand in for the kinds, and stay. And from a small scale of the
        kinds' own effects, a chain takes thousands of sweeps to gather the rows that say little.
        """
        self.draw.x[self.layout.places["scale"][:, CASE]] = self.centres[CASE] = _WIDE
        self.update(thorough=False, unit=self._ignorable)

    def update(self, thorough: bool = True, unit: np.ndarray | None = None) -> None:
        """Draw the parameters, given what was placed: those that `unit` leaves free."""
        layout, draw, rng, n_cells = self.layout, self.draw, self.rng, self.layout.cells.shape[1]
        placed, scores = self.placement.placed, self.placement.scores
        occupied, counts = count(self.placement.rows, placed, n_cells, layout.starts[-1])
        cells = layout.cells.take(occupied, axis=1)
        members = np.bincount(cells[0], counts[-1], layout.n_components)
        share = rng.standard_gamma(members + SHARE_COUNT / len(members))
        draw.share = share / share.sum()
        room, unit = room_for(layout, len(occupied)), layout.unit if unit is None else unit
        draw_effects(
            draw.x, layout.at, unit, self._belief, self.centres, cells, counts, members > 0,
            room, thorough, rng,
        )  # fmt: skip
        chances = rng.random(len(self._never_silent))
        draw.x[self._never_silent] = np.interp(chances, self._rate_cdf, _LOGITS)
        if size := len(layout.ranked):
            at, firsts = layout.at[layout.ranked], layout.starts[layout.ranked]
            sums = sum_scores(placed, scores, n_cells)[occupied]
            draw_means(
                draw.x,
                at,
                firsts,
                cells,
                counts,
                sums,
                draw.precision,
                self.variances,
                room[0],
                rng,
            )
            draw_precision(
                draw.x, at, cells, counts[-1], sums, scores.T @ scores + self._blur,
                wishart_rows(size), draw.precision, self.residual, rng,
            )  # fmt: skip
            self._move_unseen_means(cells, counts, room[0])

    def _move_unseen_means(self, cells: np.ndarray, counts: np.ndarray, work: np.ndarray) -> None:
        """Move one number's means together with the absent scores that were drawn from them.

        Otherwise those would hold a mean in place, in a component that seldom reports the number.
        """
        layout, x, rng, placement = self.layout, self.draw.x, self.rng, self.placement
        p, n = rng.integers(len(layout.ranked)), layout.n_components
        precision, means = self.draw.precision[p], x[layout.places["mean"]]
        seen = ~np.isnan(placement.rows.scores[:, p])
        k, y, _ = layout.cells[:, placement.placed[seen, 1]]
        gaps = (placement.scores @ precision)[seen] - (precision @ means)[k]
        gaps -= (precision @ x[layout.places["shift"]])[y]
        known = np.bincount(k, minlength=n) * precision[p] + 1 / self.variances[0, p]
        step = (np.bincount(k, gaps, n) - means[p] / self.variances[0, p]) / known
        proposed = means[p] + step + rng.standard_normal(n) / np.sqrt(known)
        own = layout.ranked[[p]]
        offer_means(
            x, layout.at[own], layout.starts[own], cells, counts, COMPONENT_OF,
            proposed.reshape(n, 1), work, rng,
        )  # fmt: skip
