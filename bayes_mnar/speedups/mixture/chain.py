"""One chain of the Gibbs sampler."""

import numpy as np
from scipy.special import log_expit, ndtr, softmax

from ...builders.parts.mixture.answers import GRID
from ...builders.parts.mixture.blocks import CASE, SITE_VALUE, VALUE
from ...builders.parts.mixture.layout import Draw, Layout, Tables
from ...builders.parts.mixture.placing import Placement
from ...builders.parts.mixture.priors import CENTRE, DIMS, RATE_SD, wishart_rows
from ...builders.parts.mixture.rows import Rows, count
from .effects_step import draw_effects, room_for
from .scores_step import draw_scores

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
        self._rates = np.interp(ndtr(GRID), softmax(log_density).cumsum(), _LOGITS)
        self._numbers = layout.at[layout.ranked], layout.starts[layout.ranked]

    def take(self, rows: Rows) -> None:
        """Go on with these rows."""
        self.placement = Placement(self.layout, rows)
        self._unscored, self._blur = np.isnan(rows.scores.T).copy(), rows.blur.sum(axis=0)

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
        layout, draw, placement, rng = self.layout, self.draw, self.placement, self.rng
        slots, cells, counts = count(
            placement.rows, placement.placed, layout.cells, layout.starts[-1]
        )
        room, unit = room_for(layout, cells.shape[1]), layout.unit if unit is None else unit
        draw_effects(
            draw.x, draw.share, layout.at, unit, self._belief, self.centres, cells, counts,
            self._never_silent, self._rates, room, thorough, rng,
        )  # fmt: skip
        if size := len(layout.ranked):
            draw_scores(
                draw.x, *self._numbers, cells, counts, slots, placement.placed, placement.scores,
                self._unscored, self._blur, wishart_rows(size), draw.precision, self.variances,
                self.residual, room[0], rng,
            )  # fmt: skip
