"""The comparison of fits of the same rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ..inference.folds import Folds, make_folds
from ..inference.held_out import HeldOut
from ..inference.trained import Trained
from .pointwise import Pointwise, side_by_side, total_and_se
from .results import warn_if_unreliable
from .stacked import Comparison
from .stacking import Stack
from .table import doubts_of, flags_of, ranked


def compare(
    fits: Mapping[str, Trained] | Iterable[Trained],
    *,
    repair: bool = True,
    folds: int | None = None,
    groups: Any = None,
    random_seed: int = 0,
    progressbar: bool = True,
) -> Comparison:
    """Rank fits by how well they predict each row's outcome without that row, and stack them.

    Where the dataset has a ``person``, it is without any row of that person, in ten folds.

    Parameters
    ----------
    fits
        Fits of the same rows, by name or in a list. Their predictors may differ.
    repair
        As for `loo`.
    folds, groups, random_seed
        Use K-fold cross-validation, as `kfold` does, and not leave-one-out. With ``groups`` alone
        there are ten folds, or one for each group if those are fewer. ``groups="site"`` leaves out
        the dataset's sites.
    progressbar
        Show the progress of refits.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> votes = bm.Dataset(bm.datasets.house_votes(), outcome="party")
    >>> bm.compare(bm.fit_all(votes, ["intercept", "naive_bayes_silence"])).table.shape
    (2, 13)
    """
    named = fits_by_name(fits)
    first, *rest = listed = list(named.values())
    for fit in rest:
        first.require_same_rows(fit)

    if (split := _folds(listed, folds, groups, random_seed)) is None:
        each = {k: fit.held_out(repair, progressbar=progressbar) for k, fit in named.items()}
    else:
        each = {k: fit.cross_validated(split, progressbar) for k, fit in named.items()}
    flags, doubts = {}, {}
    for name, fit in named.items():
        warn_if_unreliable(fit, each[name])
        flags[name] = flags_of(fit, each[name])
        if found := doubts_of(fit, each[name]):
            doubts[name] = ", and ".join(found.values())

    scores = side_by_side([*each.values()])
    stack = Stack.of(scores, first.profile.class_counts)
    table = ranked(scores, stack.weights, flags, doubts)
    given = groups if isinstance(groups, str) else groups is not None
    options = {"folds": folds and int(folds), "groups": given, "random_seed": int(random_seed)}
    return Comparison(
        table,
        _figures(stack, scores, list(named).index(table.index[0])),
        named,
        dict(getattr(fits, "left_out", {})),
        _method(next(iter(each.values())), scores),
        {k: v for k, v in options.items() if v} | ({} if repair else {"repair": False}),
        doubts,
        split,
        {} if split is None else each,
    )


def fits_by_name(fits: Mapping[str, Trained] | Iterable[Trained]) -> dict[str, Trained]:
    """Name a collection of fits, and refuse anything else."""
    listed = (
        list(fits.values() if isinstance(fits, Mapping) else fits)
        if isinstance(fits, Iterable)
        else []
    )
    if not listed or not all(isinstance(fit, Trained) for fit in listed):
        raise ValueError(
            "Expected a dict or a list of fits, such as bayes_mnar.fit_all(data) returns."
        )
    names = list(map(str, fits)) if isinstance(fits, Mapping) else [fit.name for fit in listed]
    if len(set(names)) < len(names):
        raise ValueError(
            f"Some fits have the same name ({names}). Pass a dict with names of your own."
        )
    return dict(zip(names, listed, strict=True))


def _folds(fits: Sequence[Trained], folds: int | None, groups: Any, seed: int) -> Folds | None:
    """None where the fits' own held-out scores are alike. If any fit has people, all get them."""
    if folds is None and groups is None and len({fit.schema.person for fit in fits}) == 1:
        return None
    by_site = isinstance(groups, str)
    source = max(fits, key=lambda fit: (by_site and bool(fit.schema.site), bool(fit.schema.person)))
    return make_folds(source.data, folds, groups, seed)


def _method(held_out: HeldOut, scores: Pointwise) -> str:
    if held_out.kind != "k-fold":
        return "leave-one-out cross-validation"
    return f"{'' if scores.group is None else 'grouped '}{held_out.n_folds}-fold cross-validation"


def _figures(stack: Stack, scores: Pointwise, best: int) -> pd.Series:
    values = stack.held_out(scores.elpd)
    group = None if scores.group is None else scores.group[stack.unit]
    elpd, se = total_and_se(values, stack.counts, group)
    diff, dse = total_and_se(values - scores.elpd[stack.unit, best], stack.counts, group)
    figures = {"elpd": elpd, "se": se, "log_loss": -elpd / stack.counts.sum(), "elpd_diff": diff}
    return pd.Series(figures | {"dse": dse}, name="stack")
