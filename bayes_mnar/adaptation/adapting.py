"""`adapt`: which route each fit takes to the new reporting."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from ..builders.edited import Edited
from ..builders.selection_mixture import SelectionMixture
from ..comparison.columns import NO_WHOLE_FIT
from ..comparison.stacked import Comparison
from ..data.messages import warn
from ..data.schema import Schema
from ..inference.convergence import ConvergenceWarning
from ..inference.fitted import Fit
from ..inference.habits import Batch, Habits
from ..inference.predictor import Predictor
from ..inference.profile import Profile
from ..inference.progress import progress_bar
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..io.encoding import Unseen
from ..io.unlabelled import read_batch
from .adapted import Adapted, Member
from .changes import class_offsets, differs, differs_within_classes
from .direct import is_network
from .forms import Form, carried, carried_profile, carried_rows, reshaped
from .joint import joint_network
from .network import fit_or_stack, network_of, rows_of, weighted_fits
from .rehiding import copies

_SCORED_ROWS = 5000
#: A fit with less of a stack's weight than this is not worth refitting. More earns more copies.
_LEAST_WEIGHT, _WEIGHT_PER_COPY = 0.02, 0.1
#: What a stack gives the network besides its own weight: it alone has seen the new rows.
_NETWORK_SHARE = 0.25
#: The draws in each of two chains, for a copy among several, and the R-hat that is then too much.
_DRAWS, _APART = 250, 1.1


def adapt(
    predictor: Predictor,
    new: Any,
    not_asked: Any,
    always_asked: Any,
    reporting: Any,
    prevalence: bool,
    unseen: Unseen,
    progressbar: bool,
) -> Adapted:
    """`Predictor.adapt`. One that is already adapted starts again from its original."""
    earlier = predictor if isinstance(predictor, Adapted) else None
    original = fit_or_stack(earlier.original if earlier else predictor)
    form = Form.of(original.schema, not_asked, always_asked)
    if new is None and not_asked is None and always_asked is None:
        raise ValueError("Say what has changed: pass new rows, not_asked= or always_asked=.")
    if reporting is not None and (new is not None or not form.always_asked):
        raise ValueError(
            "reporting= serves always_asked= where there are no new rows to learn from. Omit it."
        )
    if earlier:
        form, reporting = earlier.form.then(form), reporting or earlier.reporting
    if reporting is not None:
        reporting = SelectionMixture(reporting=reporting).model_dump(mode="json")["reporting"]

    schema = reshaped(original.schema, form.not_asked, form.always_asked)
    batch = _batch(reshaped(schema, (), schema.positions), new, unseen, earlier)
    if original.habits is None:
        raise ValueError(NO_WHOLE_FIT)
    habits = Habits.of(carried_profile(original.profile, original.schema, schema))
    changed = bool(batch and _has_changed(original, batch, habits))
    n_new, habits = batch.n_rows if batch else 0, habits.ignoring(schema, form.always_asked)
    if batch and changed:
        said = batch.levels[: 2 * len(schema.booleans) : 2]
        denied = [column.name for column, no in zip(schema.booleans, said, strict=True) if no]
        schema = reshaped(schema, (), denied)
        members = _moved(original, schema, form, batch, progressbar)
    else:
        members = _reformed(original, schema, form, reporting, progressbar)
    total = sum(member.weight for member in members)
    scaled = tuple(replace(member, weight=member.weight / total) for member in members)
    offsets = np.zeros(len(schema.classes))
    found = Adapted(
        original, schema, scaled, form, habits, offsets, n_new, changed, batch, reporting
    )
    return _settled(found, batch, prevalence) if batch and changed else found


def _batch(schema: Schema, new: Any, unseen: Unseen, earlier: Adapted | None) -> Batch | None:
    if new is not None:
        return Batch(schema, *read_batch(schema, new, unseen))
    if earlier is None or not earlier.n_new_rows:
        return None
    if (batch := earlier.new) is None or schema.positions.keys() - batch.schema.positions:
        raise ValueError(
            "This predictor was adapted to new rows, and does not have them, or all their "
            "columns. Pass them again, as in adapt(new_rows, not_asked=[...])."
        )
    return Batch(schema, carried(batch.reports, batch.schema, schema), batch.counts)


def _has_changed(original: Predictor, batch: Batch, habits: Habits) -> bool:
    if not differs(batch, habits):
        return False
    some = carried(batch.reports.take(batch.sample(_SCORED_ROWS)), batch.schema, original.schema)
    return differs_within_classes(batch, habits, original.data, np.exp(original.log_proba(some)))


def _moved(
    original: Predictor, schema: Schema, form: Form, batch: Batch, progressbar: bool
) -> list[Member]:
    """A mixture becomes the network of both sets of rows. Other fits learn from its copies."""
    data, fits = rows_of(original), weighted_fits(original)
    seed, others = fits[0][0].random_seed, []
    network = joint_network(data, batch, seed, progressbar)
    share = _NETWORK_SHARE / (1 - _NETWORK_SHARE) * isinstance(original, Comparison)
    for fit, weight in fits:
        if isinstance(fit.builder, SelectionMixture) and fit.schema == data.schema:
            share += weight
        elif weight >= _LEAST_WEIGHT:
            others.append((fit, weight))
    last = len(network.schema.sites) - 1
    members = [Member(network, share, form.always_asked, last)]
    rows = list(copies(data, network, form.always_asked, True, seed)) if others else []
    return members + _refitted(others, rows, schema, progressbar)


def _reformed(
    original: Predictor, schema: Schema, form: Form, reporting: Any, progressbar: bool
) -> list[Member]:
    """A network has the exact answer. Other fits lose the columns, or learn from completed ones."""
    members = []
    dropping: list[tuple[Trained, float]] = []
    completing: list[tuple[Trained, float]] = []
    for fit, weight in weighted_fits(original):
        if not weight:
            continue
        positions, profile = fit.schema.positions, fit.profile
        dropped = [name for name in form.not_asked if name in positions]
        asked = [name for name in form.always_asked if name in positions]
        has_gaps = any(profile.reported_rows[positions[name]] < profile.n_rows for name in asked)
        if is_network(fit) and (reporting is None or not has_gaps):
            members.append(Member(fit, weight, (*dropped, *asked)))
        elif not dropped and not has_gaps:
            members.append(Member(fit, weight))
        elif weight >= _LEAST_WEIGHT:
            (completing if has_gaps else dropping).append((fit, weight))
    for each in dropping:
        members += _refitted([each], [each[0].data], schema, progressbar)
    if completing:
        data, network = rows_of(original), network_of(original, reporting, progressbar)
        rows = list(copies(data, network, form.always_asked, False, network.random_seed))
        members += _refitted(completing, rows, schema, progressbar)
    return members


def _refitted(
    fits: Sequence[tuple[Trained, float]], rows: Sequence[Dataset], schema: Schema, shown: bool
) -> list[Member]:
    """Each fit, fitted again to some copies of the rows, with those of its columns in `schema`."""
    members: list[Member] = []
    denied = [column.name for column in schema.booleans if not column.read_as]
    for fit, weight in fits:
        n = min(ceil(weight / _WEIGHT_PER_COPY), len(rows))
        with progress_bar(fit.name, shown) as progress:
            for run in range(1, n + 1):
                data = rows[len(members) % len(rows)]
                refit = _refit(fit, data, schema, denied, run, len(rows) > 1)
                members.append(Member(refit.without_rows(), weight / n))
                if progress:
                    progress(run, n)
    return members


def _refit(
    fit: Trained, data: Dataset, schema: Schema, denied: list[str], run: int, short: bool
) -> Trained:
    if is_network(fit):
        fit = replace(fit, builder=fit.builder.model_copy(update={"reporting": {}}))
    dropped = [name for name in fit.schema.positions if name not in schema.positions]
    rows = carried_rows(data, reshaped(fit.schema, dropped, denied))
    if isinstance(fit.builder, Edited) or fit.builder.refusal(rows):
        # Its settings or its graph name the columns, so they stay, and no row reports them.
        rows = carried_rows(rows, reshaped(fit.schema, (), denied))
    if reason := fit.builder.refusal(rows):
        raise ValueError(f"{fit.name} cannot be fitted to the new reporting. {reason}")
    if not isinstance(fit, Fit):
        return fit.refit(rows, [run])
    settings = {"chains": 2, "draws": min(_DRAWS, fit.settings.draws)} if short else {}
    refit = fit.refit(rows, [run], **settings)
    found = refit.convergence
    if found.problems and (not short or found.rhat > _APART):
        warn(
            f"{fit.name} has not converged at the new reporting: {'; '.join(found.problems)}. "
            f"Fit it again, and then adapt it. {found.remedy}",
            ConvergenceWarning,
        )
    return refit


def _settled(adapted: Adapted, batch: Batch, prevalence: bool) -> Adapted:
    """With the offsets of the classes, and with the new rows' habits as those that it expects."""
    schema, lines = adapted.schema, batch.sample(_SCORED_ROWS)
    reports = carried(batch.reports.take(lines), batch.schema, schema)
    proba = np.exp(adapted.log_proba(reports))
    drawn = np.argmax(proba / np.random.default_rng(0).exponential(size=proba.shape), axis=1)
    habits = Habits.of(Profile.of(Dataset.from_cells(schema, reports, drawn)))
    habits = replace(habits, rows_per_person=adapted.habits.rows_per_person)
    offsets = prevalence * class_offsets(proba, adapted.profile.class_counts)
    return replace(adapted, habits=habits.ignoring(schema, adapted.always_asked), offsets=offsets)
