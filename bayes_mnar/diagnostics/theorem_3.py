"""Whether silence lies between a predictor's values, as Poole et al. (2020), Theorem 3, has it.

If reporting depends on the value alone, silence is a mixture of the values. Then, between any two
classes, the values cannot all push the same way. The soft LR± model is free to say that they do.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..builders.capabilities import HasSignConstraint
from ..comparison.pointwise import side_by_side, total_and_se
from ..comparison.table import least_clear_gap
from ..data.messages import counted, listing
from ..inference import cases
from ..inference.fitted import Fit
from ..inference.trained import Trained
from .evidence import LEVEL, MATTERS, SURE, Evidence
from .records import CANNOT_TELL, Check

TITLE = "Does silence lie between the answers (Theorem 3)?"
# The work, as `Evidence.companion` counts it, up to which each model is fitted unasked. The strict
# one only adds the overall comparison, for which both must also be cross-validated.
_SOFT_WORK, _STRICT_WORK = 3e5, 5e4


def theorem_3(evidence: Evidence) -> Check:
    """Per predictor, whether all its values push one way; overall, strict against soft LR±."""
    levels = _testable_levels(evidence.fit)
    if not levels:
        reason = "No predictor has two reported values as well as silence, so there is no test."
        return Check(TITLE, "skipped", reason)
    if few := evidence.no_verdict(TITLE):
        return few
    soft = with_sign(evidence.peers, "soft") or evidence.companion("lr_pm_soft", _SOFT_WORK)
    if soft is None:
        reason = "This needs a fit of lr_pm_soft, and there is none."
        return Check(TITLE, "skipped", reason, "Include lr_pm_soft, or pass thorough=True.")

    table = _by_predictor(soft, levels, evidence.design_effects)
    broken, open_ = table.index[table["flagged"]], table.index[table["p_matters"] > 1 - SURE]
    answer = Check(TITLE, "note", "", "", table, {"departure": float(table.pop("excess").mean())})
    soft_is_better, tested = False, counted(len(table), "predictor")
    if overall := _soft_against_strict(evidence, soft):
        gain, se, soft_is_better = overall
        change = "gains" if gain >= 0 else "loses"
        detail = f"Allowing exceptions {change} {abs(gain):,.1f} ± {se:,.1f} nats."
        answer = replace(
            answer, figures=answer.figures | {"elpd_diff": gain, "dse": se}, detail=detail
        )
    if len(broken) or soft_is_better:
        top = table.iloc[0]
        sentence = "No. That something is reported at all can be a clue, whatever the answer."
        if len(broken):
            sentence += (
                f" It is so for {len(broken):,} of {tested}: {listing(broken, 5)}. Any answer to "
                f"{listing(broken[:1])} favours {top['raises']} against {top['against']}."
            )
        next_step = (
            "Prefer lr_pm_soft to lr_pm. The paper's selection networks assume the theorem too, so "
            "take prevalences from selection_mixture."
        )
        return replace(answer, sentence=sentence, next_step=next_step)
    if open_.empty:
        sentence = (
            f"Yes, for the {tested} that can be tested: the answers of none all move the odds one "
            f"way by a factor of {MATTERS}."
        )
        return replace(answer, verdict="ok", sentence=sentence)
    sentence = (
        f"{CANNOT_TELL} No exception is certain, but one cannot be ruled out for {len(open_):,} of "
        f"{tested}: {listing(open_, 3)}."
    )
    return replace(
        answer, verdict="unclear", sentence=sentence, next_step="Prefer lr_pm_soft to lr_pm."
    )


def with_sign(fits: list[Trained], sign: str) -> Trained | None:
    """Of the fits whose model has this ``sign``, the first with the fewest kinds of parameter."""
    found = [
        fit
        for fit in fits
        if isinstance(fit, Fit)
        and isinstance(fit.builder, HasSignConstraint)
        and fit.builder.sign == sign
    ]
    return min(found, key=lambda fit: len(fit.posterior.names), default=None)


def _soft_against_strict(evidence: Evidence, soft: Trained) -> tuple[float, float, bool] | None:
    """The held-out gain of soft over strict, its standard error, and whether it is clear."""
    strict = with_sign(evidence.peers, "strict") or evidence.companion("lr_pm", _STRICT_WORK)
    # Any other difference between the two would be put down to the theorem.
    if strict is None or strict.builder.model_copy(update={"sign": "soft"}) != soft.builder:
        return None
    both = side_by_side([evidence.scores(fit) for fit in (soft, strict)])
    gain, se = total_and_se(both.elpd[:, 0] - both.elpd[:, 1], both.counts, both.group)
    return gain, se, bool(gain >= least_clear_gap(se))


def _testable_levels(fit: Trained) -> dict[int, np.ndarray]:
    """The reported levels of each column that has at least two of them, and silence."""
    return {
        j: np.flatnonzero(rows)
        for j, rows in enumerate(cases.level_rows(fit.schema, fit.profile))
        if np.count_nonzero(rows) > 1 and rows.sum() < fit.profile.n_rows
    }


def _by_predictor(
    soft: Trained, levels: dict[int, np.ndarray], design_effects: np.ndarray
) -> pd.DataFrame:
    schema, rows, n_classes = soft.schema, {}, len(soft.schema.classes)
    for j, seen in levels.items():
        weights = _weights(soft, j, seen)
        # The posterior counts every row as independent.
        mean = weights.mean(axis=1, keepdims=True)
        weights = mean + np.sqrt(design_effects[j]) * (weights - mean)
        raises, against, clarity = _clearest_pair(weights)
        push = weights[..., raises] - weights[..., against]
        # Two classes have one log odds, and the weights are given for it.
        means = push.mean(axis=1) * (-1 if n_classes == 2 and raises == 0 else 1)
        w_no, w_yes = means if j < len(schema.booleans) else (np.nan, np.nan)
        rows[schema.columns[j].name] = {
            "raises": schema.classes[raises],
            "against": schema.classes[against],
            "w_yes": w_yes,
            "w_no": w_no,
            "excess": push.min(axis=0).clip(0).mean(),
            "p_same_way": (push.min(axis=0) > 0).mean(),
            "p_matters": _p_matters(weights),
            "clarity": clarity,
        }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("predictor")
    # The learned scale of the departures allows for the number of predictors, but not for the
    # choice of the clearest pair.
    n_pairs = n_classes * (n_classes - 1) / 2
    table["flagged"] = table["p_same_way"] > 1 - LEVEL / n_pairs
    return table.sort_values(["p_same_way", "clarity"], ascending=False).drop(columns="clarity")


def _weights(soft: Trained, j: int, levels: np.ndarray) -> np.ndarray:
    """``[level, draw, class]``: what each level adds in a case that says nothing else."""
    alone = np.full((len(levels) + 1, len(soft.schema.columns)), np.nan)
    alone[1:, j] = levels
    log_p = np.concatenate(soft.map_draws(lambda x, _: x, cases.reports_of(soft.schema, alone)))
    return (log_p[1:] - log_p[0]).mT


def _p_matters(weights: np.ndarray) -> float:
    """The probability that all levels push some two classes apart by enough to matter."""
    by_class = np.moveaxis(weights, 2, 0)
    weakest = [(own[..., None] - weights).min(axis=0).max(axis=1) for own in by_class]
    return float((np.max(weakest, axis=0) > np.log(MATTERS)).mean())


def _clearest_pair(weights: np.ndarray) -> tuple[int, int, float]:
    """The two classes that all of the ``[level, draw, class]`` weights most surely push apart.

    The third result is the weakest level's push, in posterior standard deviations.
    """
    mean = weights.mean(axis=1)
    centred = weights - mean[:, None]
    covariance = centred.mT @ centred / weights.shape[1]
    variance = np.diagonal(covariance, axis1=1, axis2=2)
    spread = np.sqrt(np.maximum(variance[:, :, None] + variance[:, None] - 2 * covariance, 1e-300))
    weakest = ((mean[:, :, None] - mean[:, None]) / spread).min(axis=0)
    np.fill_diagonal(weakest, -np.inf)
    raises, against = divmod(int(weakest.argmax()), len(weakest))
    return raises, against, weakest[raises, against]
