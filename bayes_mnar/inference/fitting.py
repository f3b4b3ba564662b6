"""`fit` and `fit_all`."""

import secrets
import sys
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pymc as pm
from joblib import Parallel, delayed

from ..baselines.base import Baseline
from ..builders.base import Builder
from ..builders.edited import Edited
from ..builders.selection_mixture import SelectionMixture
from ..builders.specification import Specification
from ..data.messages import warn
from ..io.dataset import Dataset
from ..numerics.chains import Settings
from ..speedups.warming import compiling_mixture
from . import registry
from .baseline_fit import BaselineFit
from .convergence import ConvergenceWarning
from .fitted import Fit
from .progress import is_watched, progress_bar
from .trained import Trained

_FULL_RUN = 2000  # draws; a shorter run is taken as a wish for speed, and is not repeated

type Model = str | Specification | pm.Model
type Seed = int | np.random.Generator | None


def fit(
    data: Dataset,
    model: Model = registry.DEFAULT,
    *,
    draws: int = Settings.draws,
    chains: int = Settings.chains,
    tune: int | None = None,
    target_accept: float | None = None,
    cores: int | None = None,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> Any:
    """Draw from one model's posterior.

    Parameters
    ----------
    data
        The training rows.
    model
        A model's name, a builder, or a model from ``builder.build(data)`` that you have edited.
    draws, chains
        The draws to keep from each chain, and the number of chains.
    tune, target_accept
        The warm-up (300 iterations) and the acceptance rate (0.8). If neither is given and at least
        2,000 draws are asked for in all, chains that have not converged go on, or run again with
        safer settings, for up to a minute or two of work. The fit's notes say so.
    cores
        How many chains run at once. The draws do not depend on it.
    random_seed
        The same seed gives the same draws. By default one is drawn, and kept with the fit.
    progressbar
        Show progress in a terminal or a notebook.

    Returns
    -------
    Fit
        Or a `BaselineFit`, for a model that has no posterior.

    Warns
    -----
    ConvergenceWarning
        If R-hat is above 1.01, the bulk or tail effective sample size is below 400, or the sampler
        diverged or often reached its greatest tree depth.

    Examples
    --------
    >>> import bayes_mnar as bm
    >>> votes = bm.Dataset(bm.datasets.house_votes(), outcome="party")
    >>> fit = bm.fit(votes, "naive_bayes", random_seed=1)
    >>> fit.predict([{"physician-fee-freeze": True}]).item()
    'republican'
    """
    options: dict[str, Any] = {"draws": draws, "chains": chains, "tune": tune, "cores": cores}
    _require_dataset(data)
    ((name, builder),) = _by_name([model], data).items()
    given = data, name, builder, _seed(random_seed), progressbar
    return _checked(_fit(*given, target_accept=target_accept, **options))


class Fits(dict[str, Any]):
    """Fits by name. ``left_out`` gives, by name, the reason for each model that was not fitted."""

    left_out: dict[str, str]

    def __repr__(self) -> str:
        lines = [f"Fits of {', '.join(self)}"]
        return "\n  ".join(lines + [f"left out {k}: {why}" for k, why in self.left_out.items()])


def fit_all(
    data: Dataset,
    models: Iterable[Model] | Mapping[str, Model] | None = None,
    *,
    random_seed: Seed = None,
    progressbar: bool = True,
    n_jobs: int | None = None,
    **options: Any,
) -> Fits:
    """Fit every model that suits the data.

    Parameters
    ----------
    data
        The training rows.
    models
        Names or builders, or a dict of them under names of your own. By default, the models
        that earn their time: naive Bayes, soft LR±, the mixture network, the baselines and your
        registered ones. With up to three predictors, all that can take the data.
    n_jobs
        How many models joblib fits at once. By default one, whose chains use every core.
    random_seed, progressbar, **options
        As for `fit`. Each model gets the same seed.

    Returns
    -------
    dict of str to Fit
        Its attribute ``left_out`` says which models were skipped and why. A model that was asked
        for and cannot take the data is skipped with a warning.
    """
    _require_dataset(data)
    fits, chosen, seed = Fits(), {}, _seed(random_seed)
    fits.left_out = {}
    for name, builder in _by_name(registry.names() if models is None else models, data).items():
        reason = builder.refusal(data)
        if models is None:
            reason = registry.on_request(name, data) or reason or builder.left_out(data)
        if reason is None:
            chosen[name] = builder
            continue
        fits.left_out[name] = reason
        if models is not None:
            warn(f"Left out {name}. {reason}", UserWarning)
    if not chosen:
        reasons = " ".join(fits.left_out.values()) or "Name at least one."
        raise ValueError(f"There is no model to fit. {reasons}")
    if models is None and fits.left_out and progressbar and is_watched():
        print(f"Left out (see .left_out): {', '.join(fits.left_out)}", file=sys.stderr)

    def run(names: list[str]) -> dict[str, Trained]:
        jobs = (delayed(_fit)(data, x, chosen[x], seed, progressbar, **options) for x in names)
        return dict(zip(names, Parallel(n_jobs)(jobs), strict=True))

    mixtures = [name for name in chosen if isinstance(chosen[name], SelectionMixture)]
    others = [name for name in chosen if name not in mixtures]
    with compiling_mixture(data, wanted=bool(mixtures and others)) as wait:
        if wait and progressbar and is_watched():
            print("Compiling the models. That happens once on a machine.", file=sys.stderr)
        found = run(others if wait else list(chosen))
        if wait:
            wait()
            found |= run(mixtures)
    fits.update({name: _checked(found[name]) for name in chosen})
    return fits


def _fit(
    data: Dataset,
    name: str,
    builder: Any,
    seed: int,
    progressbar: bool,
    *,
    draws: int = Settings.draws,
    chains: int = Settings.chains,
    tune: int | None = None,
    target_accept: float | None = None,
    cores: int | None = None,
) -> Trained:
    if reason := builder.refusal(data):
        raise ValueError(reason)
    accept = Settings.target_accept if target_accept is None else target_accept
    if not 0 < accept < 1:
        raise ValueError(f"target_accept={accept!r} is not between 0 and 1. Try 0.9.")
    settings = Settings(
        _whole("draws", draws, 10),
        _whole("tune", Settings.tune if tune is None else tune, 10),
        _whole("chains", chains, 1),
        float(accept),
        None if cores is None else _whole("cores", cores, 1),
        open_ended=tune is None and target_accept is None and draws * chains >= _FULL_RUN,
    )
    with progress_bar(name, progressbar) as progress:
        if isinstance(builder, Baseline):
            return BaselineFit.train(name, builder, data, seed)
        if type(builder).build is not Builder.build:  # What it builds is what must run.
            builder = Edited.of(builder.build(data), data)
        return Fit.train(name, builder, data, seed, settings, progress)


def _checked(result: Trained) -> Trained:
    if isinstance(result, Fit) and (found := result.convergence).problems:
        warn(
            f"{result.name} has not converged: {'; '.join(found.problems)}. {found.remedy}",
            ConvergenceWarning,
        )
    return result


def _by_name(
    models: Iterable[Model] | Mapping[str, Model], data: Dataset
) -> dict[str, Specification]:
    def named(model: Model) -> tuple[str, Specification]:
        if isinstance(model, pm.Model):
            edited = Edited.of(model, data)
            return f"edited {registry.name_of(edited.source)}", edited
        builder = registry.resolve(model)
        return model if isinstance(model, str) else registry.name_of(builder), builder

    if isinstance(models, Mapping):
        return {name: named(model)[1] for name, model in models.items()}
    listed = [models] if isinstance(models, str | Specification | pm.Model) else models
    found: dict[str, Specification] = {}
    for name, builder in map(named, listed):
        while isinstance(builder, Edited) and name in found:
            name += "'"
        found[name] = builder
    return found


def _require_dataset(data: Any) -> None:
    if not isinstance(data, Dataset):
        raise ValueError(
            f"Expected a Dataset, not a {type(data).__name__}. "
            "Make one with bayes_mnar.Dataset(table, outcome=...)."
        )


def _whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name}={value!r} is not allowed. Pass a whole number of at least {least}."
        )
    return int(value)


def _seed(seed: Seed) -> int:
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**31))
    return secrets.randbelow(2**31) if seed is None else _whole("random_seed", seed, 0)
