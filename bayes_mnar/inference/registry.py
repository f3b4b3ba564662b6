"""The models that have names. Importing this does not import them, or PyMC."""

from __future__ import annotations

import json
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..builders.specification import Specification
    from ..io.dataset import Dataset

#: What `fit`, the command line and the estimator use unless told otherwise.
DEFAULT = "lr_pm_soft"

_BUILT_IN: dict[str, tuple[str, str, dict[str, Any]]] = {
    "intercept": ("builders.intercept", "Intercept", {}),
    "naive_bayes": ("builders.naive_bayes", "NaiveBayes", {}),
    "naive_bayes_silence": ("builders.naive_bayes", "NaiveBayes", {"silence": "level"}),
    "naive_bayes_pairs": ("baselines.paired_bayes", "PairedNaiveBayes", {}),
    "lr_pm": ("builders.lr_pm", "LRPlusMinus", {}),
    "lr_pm_soft": ("builders.lr_pm", "LRPlusMinus", {"sign": "soft"}),
    "lr_pm_free": ("builders.lr_pm", "LRPlusMinus", {"sign": "free"}),
    "lr_pm_smooth": ("builders.lr_pm", "LRPlusMinus", {"sign": "soft", "numbers": "smooth"}),
    "lr_pm_pairs": ("builders.pairs", "Interactions", {}),
    "selection_nb": ("builders.selection_nb", "SelectionNaiveBayes", {}),
    "selection_logistic": ("builders.selection_logistic", "SelectionLogistic", {}),
    "selection_table": ("builders.selection_table", "SelectionTable", {}),
    "selection_mixture": ("builders.selection_mixture", "SelectionMixture", {}),
    "impute_logistic": ("builders.impute", "ImputeThenPredict", {"predictor": "logistic"}),
    "impute_lda": ("builders.impute", "ImputeThenPredict", {"predictor": "lda"}),
    "lda": ("builders.lda", "LDA", {}),
    "pattern_lda": ("builders.pattern_lda", "PatternLDA", {}),
    "pattern_logistic": ("builders.pattern_logistic", "PatternLogistic", {}),
    "random_trees": ("baselines.forest", "RandomTrees", {}),
    "boosted_trees": ("baselines.boosting", "BoostedTrees", {}),
    "boosted_ridge": ("baselines.boosting", "BoostedRidge", {}),
}
#: Added to the other models, none of these improved the stack on real data (docs/accuracy.md).
_ON_REQUEST = {"lr_pm", "lr_pm_free", "lr_pm_smooth", "lr_pm_pairs", "lda", "pattern_lda"}
_ON_REQUEST |= {"selection_nb", "selection_logistic", "selection_table"}
_ON_REQUEST |= {"impute_logistic", "impute_lda", "pattern_logistic"}
#: With this few predictors they are quick, and they are the papers' own setting.
_FEW_PREDICTORS = 3
#: Up to this many levels × classes, the paper's network stands in for a mixture that is too slow.
_FEW_LEVELS = 200
_registered: dict[str, Specification] = {}


def register(name: str, builder: Specification) -> None:
    """Give your own builder a name, so that `fit_all` includes it and `load` opens its fits."""
    if name in _BUILT_IN:
        raise ValueError(f"{name!r} is a built-in model. Choose another name.")
    _registered[name] = builder


def names() -> list[str]:
    """Every model's name."""
    return [*_BUILT_IN, *_registered]


def on_request(name: str, data: Dataset) -> str | None:
    """Say why `fit_all` fits this model only if it is named."""
    is_narrow = len(data.schema.classes) * len(data.schema.level_column) <= _FEW_LEVELS
    if name == "selection_nb" and is_narrow and resolve("selection_mixture").left_out(data):
        return None
    if name in _ON_REQUEST and len(data.schema.columns) > _FEW_PREDICTORS:
        return "It seldom improves the stack. Name it to fit it."
    return None


def resolve(model: str | Specification) -> Specification:
    """Return the builder that has this name, or the builder itself."""
    from ..builders.specification import Specification

    if isinstance(model, Specification):
        return model
    if not isinstance(model, str) or model not in names():
        raise ValueError(
            f"There is no model {model!r}. Pass a builder, or one of: {', '.join(names())}."
        )
    if model in _registered:
        return _registered[model]
    module, kind, settings = _BUILT_IN[model]
    return getattr(import_module(f"..{module}", __package__), kind)(**settings)


def name_of(builder: Specification) -> str:
    """A builder's name, or the call that makes it if it has none."""
    for name in _names_of_kind(type(builder).__name__):
        if resolve(name) == builder:
            return name
    changed = builder.model_dump(exclude_defaults=True)
    return f"{type(builder).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"


def describe(builder: Specification) -> dict[str, Any]:
    """A builder's class and settings, as plain values from which `restore` makes it again."""
    from ..builders.edited import Edited

    if isinstance(builder, Edited):
        return {"edited": describe(builder.source)}
    described = {"kind": type(builder).__name__, "settings": builder.model_dump(mode="json")}
    if restore(described) != builder:
        raise ValueError(
            f"{builder!r} does not survive a round trip through JSON, so cannot be saved."
        )
    return described


def restore(described: dict[str, Any]) -> Any:
    """The inverse of `describe`. Only registered classes are reachable."""
    if "edited" in described:
        from ..builders.edited import Edited

        return Edited(source=restore(described["edited"]))
    kind = described["kind"]
    for name in _names_of_kind(kind):
        return type(resolve(name)).model_validate_json(json.dumps(described["settings"]))
    raise ValueError(
        f"The model {kind!r} is not known here. If it is your own builder, call "
        f"bayes_mnar.register(name, {kind}()) first."
    )


def _names_of_kind(kind: str) -> list[str]:
    built_in = [name for name, entry in _BUILT_IN.items() if entry[1] == kind]
    return [name for name, b in _registered.items() if type(b).__name__ == kind] + built_in
