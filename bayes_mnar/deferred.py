"""PyMC, PyTensor and xarray under their usual names, imported on first use.

They take a second to import, and a saved fit of a default model predicts without them. A module on
that path takes them from here, and imports their subclasses inside the function that needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["TensorVariable", "pm", "pt", "pytensor", "xr"]


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # Tools that inspect a namespace ask for these.
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


if TYPE_CHECKING:
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt
    import xarray as xr
    from pytensor.tensor import TensorVariable
else:
    pm, pt, pytensor, xr = map(_Module, ["pymc", "pytensor.tensor", "pytensor", "xarray"])
    TensorVariable = Any
