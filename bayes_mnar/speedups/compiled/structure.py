"""A digest of what a graph computes, whatever data it holds. Compiled code is filed under it."""

import inspect
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, Op, Variable
from pytensor.graph.traversal import toposort
from pytensor.graph.type import Type
from pytensor.tensor import TensorType

_PACKAGE = Path(__file__).parents[2]
#: The operations of these modules are fully described by their class, their ``__props__`` and
#: their inner graph. A scan's taps are not, nor is a wrapped Python function.
_SAFE_OPERATIONS = (
    "pytensor.compile.builders",
    "pytensor.compile.ops.ViewOp",
    "pytensor.raise_op",
    "pytensor.scalar.basic",
    "pytensor.scalar.math",
    "pytensor.sparse.",
    *(f"pytensor.tensor.{x}." for x in ("basic", "blockwise", "elemwise", "extra_ops", "linalg")),
    *(f"pytensor.tensor.{x}." for x in ("math", "random", "reshape", "shape", "special")),
    *(f"pytensor.tensor.{x}." for x in ("subtensor", "symbolic", "type_other")),
    "pymc.distributions.continuous.",
    "pymc.distributions.discrete.",
    "pymc.distributions.multivariate.",
    "pymc.logprob.utils.CheckParameterValue",
    f"{_PACKAGE.name}.builders.parts.products.",
    f"{_PACKAGE.name}.builders.parts.dirichlets.",
    f"{_PACKAGE.name}.speedups.",
)


class Unknown(Exception):
    """The graph holds something that could change without its digest changing."""


@dataclass(frozen=True)
class Structure:
    digest: str
    #: The graph's data, in an order that all graphs with this digest share.
    data: list[SharedVariable]


def structure_of(*parts: Any) -> Structure:
    """Digest variables, transforms, plain values, and sequences of them."""
    walk = _Walk()
    text = walk.describe(parts)
    digest = sha256("\n".join([_environment(), *walk.lines, text]).encode()).hexdigest()
    return Structure(digest, walk.data)


@cache
def _environment() -> str:
    sources = [
        Path(__file__).with_name(name) for name in ("codegen.py", "kernel_op.py", "programs.py")
    ]
    versions = [module.__version__ for module in (pm, pytensor, numba, np)]
    return repr([*versions, *map(_file_digest, sources)])


@cache
def _file_digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


class _Walk:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.data: list[SharedVariable] = []
        self._names: dict[Variable, str] = {}

    def describe(self, thing: Any) -> str:
        if thing is None or isinstance(thing, str | int | float | np.generic | np.dtype):
            return repr(thing)
        if isinstance(thing, Variable):
            return self._variable(thing)
        if isinstance(thing, np.ndarray):
            return f"{thing.dtype}{thing.shape}{sha256(thing.tobytes()).hexdigest()}"
        if isinstance(thing, slice):
            return "slice" + self.describe((thing.start, thing.stop, thing.step))
        if isinstance(thing, dict):
            return self.describe(list(thing.items()))
        if isinstance(thing, Sequence):
            return f"({','.join(map(self.describe, thing))})"
        if isinstance(thing, type):
            return self._definition(thing)
        if isinstance(thing, FunctionType):
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            return (
                f"{self._definition(thing)}:{thing.__code__.co_firstlineno}{self.describe(cells)}"
            )
        return self._definition(type(thing)) + self._settings(thing)

    def _settings(self, thing: Any) -> str:
        if isinstance(thing, Type):
            return re.sub(r" at 0x\w+", "", repr(thing))  # An address differs in every process.
        if isinstance(thing, Op):
            kind = type(thing)
            if not f"{kind.__module__}.{kind.__name__}".startswith(_SAFE_OPERATIONS):
                raise Unknown(kind.__name__)
            props = [getattr(thing, name) for name in getattr(thing, "__props__", ())]
            inner = [getattr(thing, side, ()) for side in ("inner_inputs", "inner_outputs")]
            return str(thing) + self.describe([props, inner])
        if hasattr(thing, "__dict__"):
            return self.describe(vars(thing))
        raise Unknown(type(thing).__name__)

    def _definition(self, thing: Any) -> str:
        """Name a class or function. The libraries' versions and our sources stand for its code."""
        module, name = thing.__module__, thing.__qualname__
        package = module.partition(".")[0]
        # pm.CustomDist makes a class around the user's functions, under a name of its own.
        made_on_the_fly = isinstance(thing, type) and not hasattr(sys.modules[module], name)
        if made_on_the_fly or package not in ("builtins", "pymc", "pytensor", _PACKAGE.name):
            raise Unknown(name)
        if package == _PACKAGE.name:
            return name + _file_digest(Path(inspect.getfile(thing)))
        return f"{module}.{name}"

    def _variable(self, variable: Variable) -> str:
        if variable not in self._names:
            for node in toposort([variable], blockers=self._names):
                if node.outputs[0] not in self._names:
                    self._define(node.outputs, self.describe([node.op, node.inputs]))
        if variable not in self._names:
            if isinstance(variable, SharedVariable) and isinstance(variable.type, TensorType):
                self.data.append(variable)
            value = variable.data if isinstance(variable, Constant) else None
            self._define([variable], self.describe([type(variable).__name__, value]))
        return self._names[variable]

    def _define(self, variables: Sequence[Variable], origin: str) -> None:
        for variable in variables:
            self._names[variable] = f"v{len(self._names)}"
        self.lines.append(f"{origin} -> {[self._settings(v.type) for v in variables]}")
