"""The models that have names. Importing this does not import them, or PyMC."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base import Builder

_BUILT_IN: dict[str, tuple[str, str, dict[str, Any]]] = {
    "intercept": ("intercept", "Intercept", {}),
    "naive_bayes": ("naive_bayes", "NaiveBayes", {}),
    "naive_bayes_silence": ("naive_bayes", "NaiveBayes", {"silence": "level"}),
    "naive_bayes_pairs": ("paired_bayes", "PairedNaiveBayes", {}),
    "lr_pm": ("lr_pm", "LRPlusMinus", {}),
    "lr_pm_soft": ("lr_pm", "LRPlusMinus", {"sign": "soft"}),
    "lr_pm_free": ("lr_pm", "LRPlusMinus", {"sign": "free"}),
    "lr_pm_smooth": ("lr_pm", "LRPlusMinus", {"sign": "soft", "numbers": "smooth"}),
    "lr_pm_pairs": ("pairs", "Interactions", {}),
    "selection_nb": ("selection_nb", "SelectionNaiveBayes", {}),
    "selection_logistic": ("selection_logistic", "SelectionLogistic", {}),
    "selection_table": ("selection_table", "SelectionTable", {}),
    "impute_logistic": ("impute", "ImputeThenPredict", {"predictor": "logistic"}),
    "impute_lda": ("impute", "ImputeThenPredict", {"predictor": "lda"}),
    "lda": ("lda", "LDA", {}),
    "pattern_lda": ("pattern_lda", "PatternLDA", {}),
    "pattern_logistic": ("pattern_logistic", "PatternLogistic", {}),
    "random_trees": ("trees", "RandomTrees", {}),
    "boosted_trees": ("trees", "BoostedTrees", {}),
}
_registered: dict[str, Builder] = {}


def register(name: str, builder: Builder) -> None:
    """Give your own builder a name, so that `fit_all` includes it and `load` opens its fits."""
    if name in _BUILT_IN:
        raise ValueError(f"{name!r} is a built-in model. Choose another name.")
    _registered[name] = builder


def names() -> list[str]:
    """Every model's name."""
    return [*_BUILT_IN, *_registered]


def resolve(model: str | Builder) -> Builder:
    """Return the builder that has this name, or the builder itself."""
    from .base import Builder

    if isinstance(model, Builder):
        return model
    if not isinstance(model, str) or model not in names():
        raise ValueError(
            f"There is no model {model!r}. Pass a builder, or one of: {', '.join(names())}."
        )
    if model in _registered:
        return _registered[model]
    module, kind, settings = _BUILT_IN[model]
    return getattr(import_module(f"{__package__}.{module}"), kind)(**settings)


def name_of(builder: Builder) -> str:
    """A builder's name, or the call that makes it if it has none."""
    for name in _names_of_kind(type(builder).__name__):
        if resolve(name) == builder:
            return name
    changed = builder.model_dump(exclude_defaults=True)
    return f"{type(builder).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"


def restore(kind: str, settings: str) -> Builder:
    """Make a builder from its class's name and its JSON. Only registered classes are reachable."""
    for name in _names_of_kind(kind):
        return type(resolve(name)).model_validate_json(settings)
    raise ValueError(
        f"The model {kind!r} is not known here. If it is your own builder, call "
        f"bayes_mnar.register(name, {kind}()) first."
    )


def _names_of_kind(kind: str) -> list[str]:
    built_in = [name for name, entry in _BUILT_IN.items() if entry[1] == kind]
    return [name for name, b in _registered.items() if type(b).__name__ == kind] + built_in
