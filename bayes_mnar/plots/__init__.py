"""Plots in one colour-blind-safe style. Each draws a table and returns its Matplotlib figure.

A notebook shows the figure as it is. Elsewhere call its ``savefig``, or pass ``ax=`` to draw on
axes of your own.
"""

from .effects import explanation, weights
from .hidden import prevalence, sensitivity, silence
from .network import network
from .reports import missingness, patterns
from .scores import calibration, comparison, pareto_k

__all__ = [
    "calibration",
    "comparison",
    "explanation",
    "missingness",
    "network",
    "pareto_k",
    "patterns",
    "prevalence",
    "sensitivity",
    "silence",
    "weights",
]
