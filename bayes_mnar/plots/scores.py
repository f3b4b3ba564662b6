"""Plots of how well models predict, and of how far their scores can be trusted."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from ..comparison.table import WORSE
from .style import BLUE, GREY, ORANGE, RULE, canvas, finish, intervals, label, of_class, rows


def comparison(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """How far each model's score falls behind the best, with two standard errors on either side.

    The axis is linear within 10 nats of the best and logarithmic beyond, so that both close races
    and distant losers show.

    Parameters
    ----------
    table
        `Comparison.table`.
    """
    ax = rows(ax, table.index.tolist())
    gap, margin = table["elpd_diff"].to_numpy(), 2 * table["dse"].to_numpy()
    worse = (table["verdict"] == WORSE).to_numpy()
    groups = [(~worse, "best, or level with it", BLUE, "o"), (worse, "worse", GREY, "s")]
    for chosen, name, color, marker in groups:
        if (at := np.flatnonzero(chosen & np.isfinite(gap))).size:
            ends = np.column_stack([gap[at], gap[at] - margin[at], gap[at] + margin[at]])
            intervals(ax, at, ends, color, marker, label=name)
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    if ax.dataLim.x0 < -30:
        ax.set_xscale("symlog", linthresh=10)
        ax.set_xlim(1.3 * ax.dataLim.x0, 1.3 * ax.dataLim.x1 + 1)
        ax.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}".replace("-", "−"))
        ax.minorticks_off()
    return finish(ax, "score against the best model (nats)", legend=True)


def pareto_k(scores: Any, counts: ArrayLike | None = None, *, ax: Axes | None = None) -> Figure:
    """A histogram of the rows' Pareto k, with the limit above which the shortcut to LOO fails.

    Parameters
    ----------
    scores
        From `loo`.
    counts
        The rows that each value stands for, if not one.
    """
    k, limit = np.asarray(scores.pareto_k, float), scores.good_k
    # One edge is the limit, so that no bar lies on both sides of it.
    edges = limit + 0.05 * np.arange(-24, 18)
    rows = np.ones(len(k)) if counts is None else np.asarray(counts, float)
    heights = np.histogram(k.clip(edges[0], edges[-1]), edges, weights=rows)[0]
    ax, bad = canvas(ax, 2.5), edges[:-1] >= limit
    for chosen, name, color in [(~bad, "reliable", BLUE), (bad, "needs repair", ORANGE)]:
        ax.bar(edges[:-1][chosen], heights[chosen], 0.045, align="edge", color=color, label=name)
    ax.axvline(limit, color=GREY, linewidth=0.8, linestyle="--")
    ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    ax.set_ylim(0, 1.3 * heights.max())
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.minorticks_off()
    return finish(ax, "Pareto k (the outer bars hold all beyond them)", "rows", legend=True)


def calibration(table: pd.DataFrame, of: Any = None, *, ax: Axes | None = None) -> Figure:
    """How often a class occurs, against the probability that the model gave it.

    Parameters
    ----------
    table
        ``diagnose(fit)["calibration"].table``.
    of
        With more than two classes, the class to draw. By default, all.
    """
    table = of_class(table, of)
    ax, classes = canvas(ax, 3.9), table["class"].unique()
    top = min(1.0, 1.1 * table[["predicted", "observed", "upper"]].to_numpy().max())
    ax.plot([0, top], [0, top], color=GREY, linewidth=0.8)
    ends = table["predicted"], table["lower"], table["upper"]
    ax.vlines(*ends, color=RULE, linewidth=4 if len(classes) == 1 else 2, label="range of chance")
    groups = [(False, "observed", BLUE, "o"), (True, "clearly off", ORANGE, "D")]
    for flagged, name, color, marker in groups:
        if len(bins := table[table["flagged"] == flagged]):
            look: Any = {"color": color, "markersize": 4.5, "clip_on": False, "label": name}
            ax.plot(bins["predicted"], bins["observed"], marker, **look)
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    name = f"“{label(classes[0])}”" if len(classes) == 1 else "a class"
    return finish(ax, f"predicted probability of {name}", "how often it occurred", legend=True)
