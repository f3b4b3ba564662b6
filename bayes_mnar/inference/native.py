"""PyTensor graphs as C functions that hold no data and load from disk in milliseconds.

nutpie's own route builds, rewrites and wraps the graph for every model, which takes seconds even
when PyTensor's cache is warm. Here the finished C function is cached under the digest of the
model's structure, so that on a hit the graph is never differentiated or rewritten. The function
finds its arrays through a table of addresses and shapes, and so serves data of any size.
"""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from math import prod
from typing import Any

import numba
import numpy as np
import pytensor
from numba.core.errors import TypingError
from numba.extending import intrinsic
from pytensor.graph import Variable
from pytensor.link.numba.cache import compile_numba_function_src

from ..numerics.parallel import map_chunks

# nutpie's signature: the point's length, then addresses of the point, gradient, logp and table.
_SIGNATURE = numba.int64(*[numba.int64] * 5)
_MEASURE = -1  # in place of the results' address: write their shapes into the table


@intrinsic
def _pointer(typing_context: Any, address: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], numba.core.cgutils.voidptr_t)

    return numba.types.voidptr(numba.int64), codegen


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _write(values: np.ndarray, address: int) -> int:
    """Copy values to an address, and return the address that follows them."""
    flat = values.ravel()
    out = numba.carray(_pointer(address), len(flat), np.float64)
    for i in range(len(flat)):
        out[i] = flat[i]
    return address + 8 * len(flat)


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _all_finite(address: int, length: int) -> bool:
    values, finite = numba.carray(_pointer(address), length, np.float64), True
    for i in range(length):
        finite &= abs(values[i]) < np.inf
    return finite


@dataclass(frozen=True)
class Signature:
    """The parts of a point, the data, and the ranks of the results; all but ``data`` are floats.

    A density returns its logp and one gradient for each part before its results.
    """

    parts: Sequence[Variable]
    data: Sequence[Variable]
    result_ranks: Sequence[int]
    density: bool

    def source(self) -> str:
        """The C function. The table is the results' address, each array, then results' shapes."""
        lines, at = [], 1
        for i, array in enumerate([*self.parts, *self.data]):
            base = "point + " if i < len(self.parts) else ""
            shape = "".join(f"t[{at + 1 + axis}], " for axis in range(array.ndim))
            dtype = f"np.dtype('{array.dtype}')"
            lines.append(f"a{i} = carray(pointer({base}t[{at}]), ({shape}), {dtype})")
            at += 1 + array.ndim
        # Python passes over 30 arguments through a list, which numba cannot follow in a `try`.
        groups = batched((f"a{i}," for i in range(len(lines))), 25)
        lines.append(f"arrays = {' + '.join(f'({" ".join(group)})' for group in groups)}")
        lines.append("out = graph(*arrays)")

        first = 1 + len(self.parts) if self.density else 0
        lines.append(f"if t[0] == {_MEASURE}:")
        for i, rank in enumerate(self.result_ranks, first):
            lines += [f"    t[{at + axis}] = out[{i}].shape[{axis}]" for axis in range(rank)]
            at += rank
        lines += ["    return 0", "to = t[0]", "if to != 0:"]
        lines += [f"    to = write(out[{first + i}], to)" for i in range(len(self.result_ranks))]
        lines.append("    return 0")
        if self.density:
            lines += ["write(out[0], logp)", "to = gradient"]
            lines += [f"to = write(out[{i}], to)" for i in range(1, first)]
            # nutpie reads a positive code as a divergence.
            lines += ["if not (all_finite(logp, 1) and all_finite(gradient, n)):", "    return 3"]
        return "\n".join(
            [
                "def run(n, point, gradient, logp, table):",
                f"    t = carray(pointer(table), {at}, np.int64)",
                "    try:",
                *(f"        {line}" for line in lines),
                "    except Exception:",
                "        return 1",
                "    return 0",
            ]
        )


_compiled: dict[str, Any] = {}


def compile_native(signature: Signature, digest: str | None, make: Callable[[], Any]) -> Any:
    """Return the C function for a structure, calling ``make`` for a PyTensor one only on a miss."""
    if digest in _compiled:
        return _compiled[digest]
    names = {"np": np, "carray": numba.carray, "pointer": _pointer}
    names |= {"write": _write, "all_finite": _all_finite}

    def wrap(**graph: Any) -> Any:
        run = compile_numba_function_src(signature.source(), "run", names | graph, cache_key=digest)
        return numba.cfunc(_SIGNATURE, cache=digest is not None, error_model="numpy")(run)

    try:
        function = wrap()  # Without `graph`, this succeeds only by loading from the cache.
    except TypingError:
        function = None
    if function is None:
        # Reordered sums can differ between compilations, and with them a seed's draws.
        with pytensor.config.change_flags(numba__fastmath=False):
            function = wrap(graph=make().vm.jit_fn)
    if digest is not None:
        _compiled[digest] = function
    return function


@numba.njit(cache=True, nogil=True)
def _run_each(run: Any, points: np.ndarray, table: np.ndarray, out: np.ndarray) -> int:
    failures = 0
    for i in range(len(points)):
        table[0] = out[i].ctypes.data
        failures += run(points.shape[1], points[i].ctypes.data, 0, 0, table.ctypes.data)
    return failures


class Bound:
    """A C function together with the shapes of a point's parts, and the data."""

    def __init__(
        self,
        function: Any,
        signature: Signature,
        shapes: Sequence[tuple[int, ...]],
        data: Sequence[np.ndarray],
    ) -> None:
        self.function, self._ranks = function, signature.result_ranks
        # The table holds bare addresses, so these must live as long as it does.
        self._data = [
            np.asarray(x, v.dtype, order="C") for v, x in zip(signature.data, data, strict=True)
        ]
        table, self.n_dim = [0], 0
        for shape in shapes:
            table += [8 * self.n_dim, *shape]
            self.n_dim += prod(shape)
        for array in self._data:
            table += [array.ctypes.data, *array.shape]
        self.table = np.array(table + [0] * sum(self._ranks), np.int64)

    @property
    def cost(self) -> int:
        """A measure of one gradient's time that, unlike a clock, is the same in every run."""
        return 3000 + 50 * self.n_dim + sum(array.size for array in self._data)

    def results(self, points: np.ndarray) -> list[np.ndarray]:
        """Evaluate the results at ``[point, n_dim]`` points, as ``[point, ...]`` arrays."""
        points = np.ascontiguousarray(points, float)
        shapes = self._result_shapes(points[0])
        edges = np.cumsum([0, *map(prod, shapes)])
        out = np.empty((len(points), edges[-1]))
        run = self.function.ctypes

        def work(part: slice) -> int:
            return _run_each(run, points[part], self.table.copy(), out[part])

        _require_success(sum(map_chunks(work, len(points), max(out.shape[1], self.n_dim))))
        return [
            out[:, start:stop].reshape(len(points), *shape)
            for start, stop, shape in zip(edges, edges[1:], shapes, strict=False)
        ]

    def density(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The log density and its gradient."""
        point, gradient, logp = (
            np.array(point, float),
            np.empty(self.n_dim),
            ctypes.c_double(np.nan),
        )
        addresses = point.ctypes.data, gradient.ctypes.data, ctypes.addressof(logp)
        self.function.ctypes(self.n_dim, *addresses, self.table.ctypes.data)
        return logp.value, gradient

    def _result_shapes(self, point: np.ndarray) -> list[tuple[int, ...]]:
        table = self.table.copy()
        table[0] = _MEASURE
        _require_success(self.function.ctypes(0, point.ctypes.data, 0, 0, table.ctypes.data))
        lengths = iter(table[len(table) - sum(self._ranks) :].tolist())
        return [tuple(next(lengths) for _ in range(rank)) for rank in self._ranks]


def _require_success(failures: int) -> None:
    if failures:
        raise RuntimeError(
            "The model's graph raised an error. Build it with builder.build(data) and call "
            "model.debug() to see which."
        )
