"""Plots of what reports do to the odds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from .style import BLUE, GREY, INK, ORANGE, SMALL, TINT, canvas, finish, label, of_class

_MOST_WITH_INTERVALS = 30


def weights(
    table: pd.DataFrame, of: Any = None, *, named: int = 6, ax: Axes | None = None
) -> Figure:
    """The weight of "yes" against that of "no", with the quadrants that Theorem 3 allows shaded.

    Predictors of which the data have only "yes" or only "no" are left out: one of their weights
    comes from the prior.

    Parameters
    ----------
    table
        From `diagnostics.report_weights`.
    of
        With more than two classes, the class whose odds to draw. By default, those of all.
    named
        How many of the points farthest from the origin to name.
    """
    table = of_class(table, of).query("kind == 'boolean'")
    if table.empty:
        raise ValueError("The table has no yes/no predictor, and only those have w⁺ and w⁻.")
    yes, no = (table.xs(report, level="report") for report in ("yes", "no"))
    seen = (yes["rows"] > 0) & (no["rows"] > 0)
    yes, no = yes[seen], no[seen]

    ax, x, y = canvas(ax, 4.2), yes["mean"].to_numpy(), no["mean"].to_numpy()
    same = ((yes["lower"] > 0) & (no["lower"] > 0)) | ((yes["upper"] < 0) & (no["upper"] < 0))
    barred = same if len(yes) > _MOST_WITH_INTERVALS else same | True
    for chosen, name, color, marker in [
        (~same, "", BLUE, "o"),
        (same, "yes and no clearly push the same way", ORANGE, "D"),
    ]:
        a, b, faint = yes[chosen & barred], no[chosen & barred], {"lw": 0.8, "alpha": 0.4}
        ax.hlines(b["mean"], a["lower"], a["upper"], color, **faint)
        ax.vlines(a["mean"], b["lower"], b["upper"], color, **faint)
        if chosen.any():
            size = 4.5 if name or len(x) < 200 else 2.5
            ax.plot(x[chosen], y[chosen], marker, color=color, ms=size, mew=0, label=name)
    _quadrants(ax)

    several = len(table.index.unique("class")) > 1
    names = [f"{label(p, 22)} ({label(c, 14)})" if several else label(p) for p, c in yes.index]
    order = np.lexsort((-np.hypot(x, y), ~same.to_numpy()))
    _name_points(ax, [(names[i], x[i], y[i]) for i in order], named)
    return finish(ax, "w⁺: what “yes” adds to the log odds", "w⁻: what “no” adds", legend=True)


def _quadrants(ax: Axes) -> None:
    """Centre the axes on zero, and shade where the signs are opposite."""
    x, y = (max(*np.abs(limits), 0.1) for limits in (ax.get_xlim(), ax.get_ylim()))
    ax.set(xlim=(-x, x), ylim=(-y, y))
    for sign, name in [(1, "opposite signs (Theorem 3)"), (-1, "")]:
        ax.add_patch(Rectangle((0, 0), sign * x, -sign * y, color=TINT, zorder=0, label=name))
    ax.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    ax.axvline(0, color=GREY, linewidth=0.6, zorder=1)


def _name_points(ax: Axes, points: list[tuple[str, float, float]], most: int) -> None:
    """Name the first points, skipping those whose names would share a line with an earlier one."""
    lines: list[float] = []
    for name, x, y in points[: 3 * most]:
        if len(lines) < most and all(abs(y - other) > 0.1 * ax.get_ylim()[1] for other in lines):
            lines.append(y)
            side, look = (-1 if x > 0 else 1), {"size": SMALL, "color": INK, "in_layout": False}
            align = "right" if x > 0 else "left"
            ax.annotate(name, (x, y), (4 * side, 3), textcoords="offset points", ha=align, **look)
