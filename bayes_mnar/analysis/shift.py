"""How the reporting of new cases differs from that in training, and what that does."""

from typing import Any

import numpy as np
import pandas as pd

from ..comparison.columns import NO_WHOLE_FIT
from ..inference.alarm import mean_change
from ..inference.habits import Batch
from ..inference.predictor import Predictor, require_predictor
from ..io.encoding import Unseen
from ..io.unlabelled import read_batch

_TRIED_ROWS = 500


def shift(predictor: Predictor, new: Any, *, unseen: Unseen = "error") -> pd.DataFrame:
    """Tabulate which predictors new cases report differently, and how that moves the predictions.

    It needs neither their outcomes nor the training rows. `plots.shift` draws the table.

    Parameters
    ----------
    predictor
        A fit, a comparison, or an adapted predictor.
    new, unseen
        Cases as for `Fit.predict_proba`, or a `Dataset`.

    Returns
    -------
    pandas.DataFrame
        One row per predictor, those that matter first. ``training`` and ``new`` are the shares of
        the rows that report it, and ``z`` is the z-score of their difference. ``differs`` is true
        where neither chance nor another mix of classes or sites explains it. For those, the
        predictions are compared with what they would be at the training rate: ``moves`` is the
        mean change in a row's probabilities, and ``raises`` the class whose mean probability
        gains most, ``by`` that much. ``attrs`` has ``moves`` for all of them together, and each
        class's mean probability ``as_reported`` and ``at_training_rates``.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> heart = dict(list(bm.datasets.heart().groupby("hospital")))
    >>> data = bm.Dataset(heart["Cleveland"], "disease", drop=["hospital"])
    >>> table = bm.shift(bm.fit(data, "naive_bayes_silence"), heart["Budapest"])
    >>> table.loc["vessels", ["training", "new"]].astype(float).round(2).tolist()
    [0.99, 0.01]
    """
    require_predictor(predictor)
    schema, habits = predictor.schema, predictor.habits
    if habits is None:
        raise ValueError(NO_WHOLE_FIT)
    batch = Batch(schema, *read_batch(schema, new, unseen))
    log_proba, lines = predictor.log_proba(batch.reports), batch.sample(_TRIED_ROWS)
    differs = habits.unlike(batch, log_proba)

    def effect(columns: np.ndarray) -> tuple[float, np.ndarray]:
        restored = predictor.log_proba(habits.restored(batch, lines, columns))
        gain = (np.exp(log_proba[lines]) - np.exp(restored)).mean(axis=0)
        return mean_change(log_proba[lines], restored), gain

    moves, by = np.full((2, len(differs)), np.nan)
    raises = np.full(len(differs), None)
    for j in np.flatnonzero(differs):
        moves[j], gain = effect(np.array([j]))
        raises[j], by[j] = schema.classes[gain.argmax()], gain.max()
    shares = {"training": habits.reported, "new": batch.reported, "z": habits.z_scores(batch)}
    table = pd.DataFrame(
        shares | {"differs": differs, "moves": moves, "raises": raises, "by": by},
        pd.Index([column.name for column in schema.columns], name="predictor"),
    )
    table = table.iloc[np.lexsort((-np.abs(shares["z"]), -moves))]
    together, gain = effect(np.flatnonzero(differs))
    mean = batch.counts @ np.exp(log_proba) / batch.n_rows
    table.attrs = {
        "moves": together,
        "as_reported": dict(zip(schema.classes, mean.tolist(), strict=True)),
        "at_training_rates": dict(zip(schema.classes, (mean - gain).tolist(), strict=True)),
    }
    return table
