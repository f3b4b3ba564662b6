"""Fits of format 1: they hold their rows, and a baseline's calibration is a posterior."""

import json
from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np

from ..baselines.base import Baseline
from ..baselines.calibrated import out_of_fold
from ..data.schema import Schema
from ..io.dataset import Dataset
from ..numerics.chains import Settings
from . import registry
from .baseline_fit import BaselineFit
from .fitted import Fit
from .posterior import Posterior
from .storage import FilePath, Record, blaming
from .trained import Trained


def from_format_1(path: FilePath, record: Record) -> Trained:
    """The fit in a file of format 1, checked against the predictions that were saved with it."""
    with blaming(path):
        meta, groups = json.loads(record.meta["fit"]), dict(record.groups)
        groups["sample_stats"] = {k: groups["sample_stats"][k] for k in meta["statistics"]}
        if _checksum(record.meta["fit"], groups) != record.meta["crc32"]:
            raise ValueError("its checksum does not match its contents")
    if meta["builder"]["kind"] == "NaiveBayes":
        meta["builder"]["settings"]["numbers"] = "linear"
    builder = registry.restore(meta["builder"])
    with blaming(path):
        schema = Schema.model_validate_json(json.dumps(meta["schema"]))
        data = Dataset.from_arrays(schema, groups["data"], tuple(meta["data_notes"]))
        state, draws = _state(groups["state"]), {k: groups["posterior"][k] for k in meta["dims"]}
        given = meta["name"], builder, data, meta["random_seed"]
        fit: Trained
        if isinstance(builder, Baseline):
            terms, n_draws = state.pop("held_out"), draws["bias"].size
            state |= {name: x.ravel() for name, x in draws.items()}
            state["weight"] = np.full(n_draws, 1 / n_draws)
            fit = BaselineFit.of(*given, state, out_of_fold=out_of_fold(terms, data.y, state))
        else:
            statistics, notes = _renamed(groups["sample_stats"]), tuple(meta["notes"])
            posterior = Posterior(
                draws, meta["dims"], meta["coords"], meta["method"], statistics, notes
            )
            settings = Settings.of_saved(meta["settings"])
            fit = Fit.of(*given, state, posterior=posterior, settings=settings).with_tally()
        cells = np.unique(np.linspace(0, len(data.y) - 1, 8).astype(int))
        fit.require_predictions(data.reports.take(cells), groups["check"]["probability"])
    return fit


def _state(saved: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Numbers had no bounds, a constant had an infinite spread, and variances centred on 1."""
    state = dict(saved)
    if "center" in state and "spread" in state:
        center, varies = state["center"], np.isfinite(state["spread"])
        state["low"], state["high"] = (np.where(varies, x, center) for x in (-np.inf, np.inf))
        state["spread"] = np.where(varies, state["spread"], 1.0)
        state = {"mean": center, "within": np.ones(len(center))} | state
        state["never_silent"] = np.zeros(0, np.int64)
    if "fill_range" in state:
        state["fill_bounds"] = np.outer([-np.inf, np.inf], np.ones(len(state["fill"])))
    return state


def _renamed(statistics: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    names = {"maxdepth_reached": "reached_max_treedepth", "depth": "tree_depth"}
    return {names.get(name, name): x for name, x in statistics.items()}


def _checksum(text: str, groups: Mapping[str, Mapping[str, Any]]) -> int:
    total = crc32(text.encode())
    for group in sorted(groups):
        for name in sorted(groups[group]):
            total = crc32(np.ascontiguousarray(groups[group][name], "<f8").data, total)
    return total
