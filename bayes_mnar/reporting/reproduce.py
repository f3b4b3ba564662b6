"""The code and the versions that give the same comparison again."""

import platform
from importlib.metadata import version
from typing import Any

from ..comparison.stacked import Comparison
from ..inference import registry
from ..inference.fitted import Fit
from ..inference.trained import Trained
from ..io.dataset import Dataset
from ..io.kinds import ASKED, IDS
from ..numerics.chains import Settings

_PACKAGES = ("bayes-mnar", "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "pandas")


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def python_call(comparison: Comparison) -> str:
    """Python that lacks only the user's ``table`` (or ``mentions`` and ``cases``) or ``groups``."""
    datasets = list(dict.fromkeys(fit.data for fit in comparison.fits.values()))
    names = {data: f"data_{i + 1}" if i else "data" for i, data in enumerate(datasets)}
    fits = [f"    {k!r}: {_fit_call(fit, names[fit.data])}," for k, fit in comparison.fits.items()]
    options = dict(comparison.options)
    # Labels are the user's own to give. A name, such as "site", is written out.
    groups = ["groups=groups"] if options.get("groups") is True and options.pop("groups") else []
    return "\n".join(
        [
            "import bayes_mnar as bm",
            "",
            *(f"{name} = {_dataset_call(data)}" for data, name in names.items()),
            "fits = {",
            *fits,
            "}",
            f"comparison = {_call('bm.compare', 'fits', *groups, **options)}",
        ]
    )


def _dataset_call(data: Dataset) -> str:
    schema = data.schema
    by_column = {name: list(tokens) for name, tokens in schema.missing_by_column.items()}
    options = {
        "outcome": schema.outcome,
        "drop": [found.name for found in data.findings if found.rule == "dropped"],
        "missing": [*schema.missing, *([by_column] if by_column else [])],
        "kinds": {
            found.name: list(found.column.levels) if found.column.ordered else found.column.kind
            for found in data.findings
            if found.column and found.rule == ASKED
        },
        "literal": list(schema.literal),
        "counts": schema.counts,
        "person": schema.person,
        "site": schema.site,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    if schema.person is None and any(found.rule == IDS for found in data.findings):
        given["person"] = False
    if schema.mentions is None:
        return _call("bm.Dataset", "table", **given)
    layout = schema.mentions.model_dump(exclude={"roster"})
    return _call("bm.Dataset.from_mentions", "mentions", "cases", **given, **layout)


def _fit_call(fit: Trained, data: str) -> str:
    name = registry.name_of(fit.builder)
    kind = type(fit.builder)
    prefix = "bm." if kind.__module__.startswith("bayes_mnar.") else ""
    model = repr(name) if name in registry.names() else prefix + name
    defaults = {k: getattr(Settings, k) for k in ("draws", "chains", "tune", "target_accept")}
    settings = {k: getattr(fit.settings, k) for k in defaults} if isinstance(fit, Fit) else {}
    changed = {k: value for k, value in settings.items() if value != defaults[k]}
    return _call("bm.fit", data, model, **changed, random_seed=fit.random_seed)


def _call(function: str, /, *code: str, **values: Any) -> str:
    arguments = [*code, *(f"{name}={value!r}" for name, value in values.items())]
    return f"{function}({', '.join(arguments)})"
