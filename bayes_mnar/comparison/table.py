"""The table of a comparison, and the words for it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..inference.held_out import HeldOut
from ..inference.trained import Trained
from .pointwise import SMALL_DIFFERENCE, Pointwise, total_and_se
from .stacking import stacking_weights

BEST, TIED, WORSE = "best", "cannot be told from the best", "worse"
BEST_IN_DOUBT = "best, but not converged"
OUT_OF_FOLD, FEW_GROUPS = "out-of-fold, not LOO", "too few groups"
#: With fewer independent rows, standard errors of differences are unreliable.
FEW_ROWS = 100
_TWO_ERRORS = 2 * ndtr(2) - 1
_SHOWN = {
    "log_loss": "{:.4f}",
    "elpd": "{:,.1f}",
    "elpd_diff": "{:,.1f}",
    "dse": "{:,.1f}",
    "p": "{:,.1f}",
    "stack_weight": "{:.2f}",
    "verdict": "{}",
    "diag_elpd": "{}",
}


def least_clear_gap(dse: np.ndarray | float, errors: float = 2) -> np.ndarray:
    """The smallest difference of scores, in nats, that is not put down to chance."""
    return np.maximum(errors * dse, SMALL_DIFFERENCE)


def doubts_of(fit: Trained, scores: HeldOut) -> dict[str, str]:
    """Why a score cannot be trusted: a flag for the table, and the rest of a sentence."""
    found = {}
    if fit.problems:
        found["not converged"] = f"has not converged: {'; '.join(fit.problems)}"
    if scores.problems:
        found["unreliable refits"] = f"has unreliable refits: {'; '.join(scores.problems)}"
    return found


def flags_of(fit: Trained, scores: HeldOut) -> str:
    """The column ``diag_elpd``."""
    flags = [*doubts_of(fit, scores)]
    if scores.kind == "out-of-fold":
        flags.append(OUT_OF_FOLD)
    if n_rows := scores.unit_counts[scores.flagged].sum():
        repaired = "" if scores.repair == "psis" else f" ({scores.repair})"
        flags.append(f"{n_rows} k̂ > {scores.good_k:.2f}{repaired}")
    return "; ".join(flags)


def ranked(
    scores: Pointwise, weights: np.ndarray, flags: Mapping[str, str], doubts: Mapping[str, str]
) -> pd.DataFrame:
    """One row for each name in ``flags``, best first."""
    sample, names = scores.sample, list(flags)
    elpd, se = np.transpose([total_and_se(x, scores.counts, scores.group) for x in scores.elpd.T])
    order = np.argsort(-elpd, kind="stable")
    best = scores.elpd[:, order[0]]
    with np.errstate(invalid="ignore"):
        gaps = [np.where(column == best, 0, column - best) for column in scores.elpd.T]
        diff, dse = np.transpose([total_and_se(x, scores.counts, scores.group) for x in gaps])
        p_worse = np.where(np.isinf(diff), 1, ndtr(-diff / (dse + 1e-12)))

    caveat = np.where(-diff < SMALL_DIFFERENCE, f"|elpd_diff| < {SMALL_DIFFERENCE}", "")
    if sample.too_few_groups or sample.n_independent < FEW_ROWS:
        caveat = np.array(FEW_GROUPS if sample.too_few_groups else f"N < {FEW_ROWS}")
    worse = np.isinf(diff) | (-diff >= least_clear_gap(dse, sample.critical(_TWO_ERRORS)))
    verdict = np.where(worse, WORSE, TIED).tolist()
    verdict[order[0]] = BEST_IN_DOUBT if names[order[0]] in doubts else BEST
    columns = {
        "rank": np.argsort(order),
        "elpd_diff": diff,
        "dse": dse,
        "p_worse": np.where(diff == 0, np.nan, p_worse),
        "diag_diff": np.where(diff == 0, "", caveat),
        "diag_elpd": list(flags.values()),
        "p": scores.counts @ (scores.lppd - scores.elpd),
        "elpd": elpd,
        "se": se,
        "weight": stacking_weights(scores.elpd, scores.counts, evenness=0),
        "log_loss": -elpd / sample.n_rows,
        "stack_weight": weights,
        "verdict": verdict,
    }
    return as_table(columns, names).iloc[order]


def as_table(columns: Mapping[str, object], names: list[str]) -> pd.DataFrame:
    """With ArviZ's types."""
    return pd.DataFrame(columns, names).astype({"diag_diff": "string", "diag_elpd": "string"})


def shown(table: pd.DataFrame) -> pd.DataFrame:
    """The main columns, as text."""
    columns = {x: table[x].dropna().map(form.format) for x, form in _SHOWN.items()}
    return pd.DataFrame({name: text for name, text in columns.items() if any(text)}, table.index)


def verdict(table: pd.DataFrame) -> str:
    """The result, in a sentence or two."""
    best, *others = table.index
    score = f"log-loss {table['log_loss'].iloc[0]:.4f} per row"
    tied = table.index[table["verdict"] == TIED].tolist()
    if not others:
        found = f"{best} has {score}."
    elif (table["diag_diff"] == FEW_GROUPS).any():
        found = f"{best} scores best ({score}), but the groups are too few to rule out chance."
    elif tied:
        found = f"{best} scores best ({score}), but cannot be told apart from {', '.join(tied)}."
    else:
        lead = f"{-table['elpd_diff'].iloc[1]:,.1f} ± {table['dse'].iloc[1]:,.1f} nats"
        found = f"{best} predicts best ({score}), ahead of {others[0]} by {lead}."
    if table["verdict"].iloc[0] == BEST_IN_DOUBT:
        found += f" The sampling of {best} has not converged, so treat it with caution."
    return found
