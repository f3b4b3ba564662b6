"""The mixture selection network behind a predictor."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..builders.selection import SelectionBuilder
from ..builders.selection_mixture import SelectionMixture
from ..comparison.columns import NO_WHOLE_FIT
from ..comparison.stacked import Comparison
from ..inference.fitted import Fit
from ..inference.predictor import Predictor
from ..inference.progress import progress_bar
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..numerics.chains import Settings

#: Only its predictions and its draws of hidden values are read, and those settle early.
_SETTINGS = Settings(draws=40, tune=200, chains=4)
_MOST_ROWS = 20_000

_fitted: WeakKeyDictionary[Predictor, Fit] = WeakKeyDictionary()


def fit_or_stack(predictor: Predictor) -> Trained | Comparison:
    if not isinstance(predictor, Trained | Comparison):
        raise ValueError(
            f"This takes a fit or a comparison, and not one that is {type(predictor).__name__}. "
            "Start from its .original."
        )
    return predictor


def weighted_fits(predictor: Predictor) -> list[tuple[Trained, float]]:
    """Every fit in a predictor, with its weight, which may be zero."""
    if isinstance(found := fit_or_stack(predictor), Trained):
        return [(found, 1.0)]
    return [(found.fits[str(name)], weight) for name, weight in found.weights.items()]


def rows_of(predictor: Predictor) -> Dataset:
    """The training rows, with all the predictor's columns."""
    if predictor.data.schema != predictor.schema:
        raise ValueError(NO_WHOLE_FIT)
    return predictor.data


def network_of(predictor: Predictor, reporting: Any = None, progressbar: bool = False) -> Fit:
    """The predictor's own mixture, or else one of its rows, which is fitted only once.

    That one has the rates that the predictor's selection networks state, or else `reporting`.
    """
    fits = [fit for fit, _ in weighted_fits(predictor)]
    stating = (
        x.builder for x in fits if isinstance(x.builder, SelectionBuilder | SelectionMixture)
    )
    stated = next((builder.reporting for builder in stating if builder.reporting), {})
    builder = SelectionMixture(reporting=stated if reporting is None else reporting)
    known = [*fits, *([_fitted[predictor]] if predictor in _fitted else [])]
    for fit in known:
        if (
            isinstance(fit, Fit)
            and isinstance(fit.builder, SelectionMixture)
            and fit.builder.reporting == builder.reporting
            and fit.schema.columns == predictor.schema.columns
        ):
            return fit
    require_suited(builder, data := at_most_enough(rows_of(predictor)))
    with progress_bar(name := "selection_mixture", progressbar) as progress:
        seed = fits[0].random_seed
        _fitted[predictor] = Fit.train(name, builder, data, seed, _SETTINGS, progress)
    return _fitted[predictor]


def at_most_enough(data: Dataset) -> Dataset:
    """A sample of the rows, if they are so many that a mixture would take minutes."""
    if (data.n_rows if data.schema.numerics else len(data.y)) <= _MOST_ROWS:
        return data
    rng = np.random.default_rng(0)
    return data.take_lines(rng.binomial(data.line_counts, _MOST_ROWS / data.n_rows))


def require_suited(builder: SelectionMixture, data: Dataset) -> None:
    if reason := builder.refusal(data):
        raise ValueError(f"This needs a model of what silence hides. {reason}")
