"""PyTensor graphs as C functions that hold no data and load from disk in milliseconds.

nutpie's own route builds, rewrites and wraps the graph for every model, which takes seconds even
when PyTensor's cache is warm. Here the finished C function is cached under the digest of the
model's structure, so that on a hit the graph is never differentiated or rewritten. The function
finds its arrays through a table of addresses and shapes, and so serves data of any size.

It calls PyTensor's numba code for each operation directly. numba optimises all that a function
calls once more, so each layer of wrappers would cost as much again to compile.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pickle import UnpicklingError
from typing import Any

import numba
import numpy as np
from numba.core.errors import TypingError
from numba.extending import intrinsic
from pytensor.graph import Apply, FunctionGraph, Variable
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_funcify_ensure_cache, numba_typify
from pytensor.tensor.basic import Split
from pytensor.tensor.shape import SpecifyShape

from ...builders.parts.graphs import double_precision
from ...numerics.jit import internal, sweep
from . import cache
from .kernel_op import KernelOp

# nutpie's signature: the point's length, then addresses of the point, gradient, logp and table.
_SIGNATURE = numba.int64(*[numba.int64] * 5)
#: In place of the results' address: write their shapes into the table.
MEASURE = -1
#: Returned with results. A C function that raises returns zero, which is also nutpie's success.
DONE = 1
_DIVERGED = 3

_compiled: dict[str, Any] = {}


@dataclass(frozen=True)
class Signature:
    """The parts of a point, the data, and the ranks of the results; all but ``data`` are floats.

    A density's graph returns its logp and one gradient for each part before its results.
    """

    parts: Sequence[Variable]
    data: Sequence[Variable]
    result_ranks: Sequence[int]
    density: bool


def compile_native(signature: Signature, digest: str, make: Callable[[], FunctionGraph]) -> Any:
    """Return the C function for a structure, calling ``make`` for its graph only on a miss."""

    def finish(source: str, names: dict[str, Any]) -> Any:
        run = compile_numba_function_src(source, "run", _HELPERS | names, cache_key=digest)
        return numba.cfunc(_SIGNATURE, cache=True, error_model="numpy")(run)

    def build() -> Any:
        cache.discard(digest)
        source, names = _source(signature, make())
        function = finish(source, names)
        cache.keep(digest, source)
        return function

    # Reordered sums can differ between compilations, and with them a seed's draws.
    with double_precision(numba__fastmath=False):
        if digest not in _compiled and (source := cache.kept_source(digest)):
            # Without its operations, this succeeds only by loading from the cache.
            with suppress(TypingError):
                _compiled[digest] = finish(source, {})
        if digest not in _compiled:
            try:
                _compiled[digest] = build()
            except EOFError, UnpicklingError:  # One of PyTensor's own entries is damaged.
                sweep(cache.FOLDER)
                _compiled[digest] = build()
    return _compiled[digest]


def _source(signature: Signature, graph: FunctionGraph) -> tuple[str, dict[str, Any]]:
    """The function, and its globals. The table is the results' address, arrays, results' shapes."""
    labels: dict[Variable, str] = {}
    names: dict[str, Any] = {}

    def label(variable: Variable) -> str:
        if variable not in labels:
            labels[variable] = f"v{len(labels)}"
            if hasattr(variable, "data"):
                names[labels[variable]] = numba_typify(variable.data, variable=variable)
        return labels[variable]

    # These stand if an operation raises, and nutpie then sees a divergence.
    lines, at = ["if gradient != 0:", "    spoil(logp)", "    spoil(gradient)"], 1
    for i, array in enumerate(graph.inputs):
        address = f"point + t[{at}]" if i < len(signature.parts) else f"t[{at}]"
        shape = "".join(f"t[{at + 1 + axis}], " for axis in range(array.ndim))
        dtype = "bool_" if array.dtype == "bool" else array.dtype
        if graph.clients[array]:
            lines.append(f"{label(array)} = carray(pointer({address}), ({shape}), np.{dtype})")
        at += 1 + array.ndim

    def call(node: Apply) -> str:
        inputs, outputs = [*map(label, node.inputs)], ", ".join(map(label, node.outputs))
        if view := _view(node, inputs):
            return f"{outputs} = {view}"
        name = f"op{len(names)}"
        if isinstance(node.op, KernelOp):
            names[name] = type(node.op).function
        else:
            names[name] = numba_funcify_ensure_cache(node.op, node=node, ofg_memo={})[0]
        return f"{outputs} = {name}({', '.join(inputs)})"

    returned = [*map(label, graph.outputs)]
    first = 1 + len(signature.parts) if signature.density else 0
    nodes, for_results = graph.toposort(), _needed(graph, graph.outputs[first:])
    lines += [call(node) for node in nodes if node in for_results]
    lines.append(f"if t[0] == {MEASURE}:")
    for result, rank in zip(returned[first:], signature.result_ranks, strict=True):
        lines += [f"    t[{at + axis}] = {result}.shape[{axis}]" for axis in range(rank)]
        at += rank
    lines += [f"    return {DONE}", "to = t[0]", "if to != 0:"]
    lines += [f"    to = write({result}, to)" for result in returned[first:]]
    lines.append(f"    return {DONE}")
    if signature.density:
        lines += [call(node) for node in nodes if node not in for_results]
        lines += [f"write({returned[0]}, logp)", "to = gradient"]
        lines += [f"to = write({gradient}, to)" for gradient in returned[1:first]]
        lines += ["if not (finite(logp, 1) and finite(gradient, n)):", f"    return {_DIVERGED}"]
    head = [
        "def run(n, point, gradient, logp, table):",
        f"t = carray(pointer(table), {at}, np.int64)",
    ]
    return "\n    ".join([*head, *lines, "return 0"]), names


def _view(node: Apply, inputs: list[str]) -> str | None:
    """An expression for an operation that only looks at an array, and takes seconds to compile."""
    if isinstance(node.op, SpecifyShape):
        return inputs[0]
    if not isinstance(node.op, Split):
        return None
    (array, sizes), before = inputs, ":, " * node.op.axis
    ends = [*accumulate((f" + {sizes}[{i}]" for i in range(len(node.outputs))), initial="0")]
    return ", ".join(f"{array}[{before}{start}:{stop}]" for start, stop in pairwise(ends))


def _needed(graph: FunctionGraph, outputs: Sequence[Variable]) -> set[Apply]:
    """What must run for some outputs: that includes whatever reads an array that they overwrite."""
    before, needed = graph.orderings(), set()
    waiting = [output.owner for output in outputs]
    while waiting:
        if (node := waiting.pop()) is not None and node not in needed:
            needed.add(node)
            waiting += [*(x.owner for x in node.inputs), *before.get(node, ())]
    return needed


@intrinsic
def _pointer(typing_context: Any, address: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], numba.core.cgutils.voidptr_t)

    return numba.types.voidptr(numba.int64), codegen


@internal
def _write(values: np.ndarray, address: int) -> int:
    """Copy values to an address, and return the address that follows them."""
    flat = values.ravel()
    out = numba.carray(_pointer(address), len(flat), np.float64)
    for i in range(len(flat)):
        out[i] = flat[i]
    return address + 8 * len(flat)


@internal
def _spoil(address: int) -> None:
    numba.carray(_pointer(address), 1, np.float64)[0] = np.nan


@internal
def _finite(address: int, length: int) -> bool:
    values, finite = numba.carray(_pointer(address), length, np.float64), True
    for i in range(length):
        finite &= abs(values[i]) < np.inf
    return finite


_HELPERS = {"__name__": __name__, "np": np, "carray": numba.carray, "pointer": _pointer}
_HELPERS |= {"write": _write, "spoil": _spoil, "finite": _finite}
