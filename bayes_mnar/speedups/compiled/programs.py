"""A model's density, and a builder's score, as native functions."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_expression
from pymc.pytensorf import rewrite_pregrad
from pytensor.graph import FunctionGraph, Variable, graph_replace
from pytensor.graph.traversal import ancestors

from ...builders.base import Builder
from ...builders.parts.graphs import double_precision, interpreted, variables_of
from ...builders.score_graph import ScoreGraph
from ...builders.specification import Arrays
from ...data.reports import Reports
from ...data.schema import Schema
from ..base import Scorer
from .codegen import Signature, compile_native
from .coordinates import COORDINATE, Start
from .native import Bound
from .structure import structure_of

_starting_points: dict[str, Callable[..., list[np.ndarray]]] = {}


class Density:
    """The log posterior of a model on the unconstrained scale, and its named variables."""

    def __init__(self, model: pm.Model) -> None:
        """Raise `Unknown` if the model has a part that the cache cannot vouch for."""
        self._named = [x for x in variables_of(model) if not x.name.endswith(COORDINATE)]
        structure = structure_of(
            [model.free_RVs, self._named, model.potentials, model.observed_RVs],
            [model.rvs_to_values[rv] for rv in model.observed_RVs],
            [model.rvs_to_transforms[rv] for rv in model.free_RVs],
            [model.rvs_to_initial_values[rv] for rv in model.free_RVs],
            model.check_bounds,
        )
        self._data, digest = structure.data, structure.digest
        ranks = [variable.ndim for variable in self._named]
        self._signature = Signature(model.value_vars, self._data, ranks, density=True)
        self._function = compile_native(self._signature, digest, lambda: self._compile(model))

        if digest not in _starting_points:
            _starting_points[digest] = self._starting_point(model)
        parts = _starting_points[digest](*self._values({}))
        self._start = {x.name: part for x, part in zip(model.value_vars, parts, strict=True)}
        self._shapes, self.start = [part.shape for part in parts], self.start_at({})
        #: Which coordinates are variables by themselves, such as scales.
        self.is_scalar = np.concatenate([np.full(part.size, not part.ndim) for part in parts])
        self.bind().results(self.start[None])  # A broken graph fails here, once, and not in NUTS.

    def start_at(self, start: Start) -> np.ndarray:
        """The model's starting point, but for some of its coordinates."""
        return np.concatenate([np.ravel(start.get(k, x)) for k, x in self._start.items()])

    def bind(self, replaced: Arrays | None = None) -> Bound:
        """Attach the model's data, with those named in ``replaced`` swapped."""
        return Bound(self._function, self._signature, self._shapes, self._values(replaced or {}))

    def variables(self, bound: Bound, points: np.ndarray) -> dict[str, np.ndarray]:
        """The named variables at ``[..., n_dim]`` points."""
        results = bound.results(points.reshape(-1, points.shape[-1]))
        return {
            variable.name: values.reshape(points.shape[:-1] + values.shape[1:])
            for variable, values in zip(self._named, results, strict=True)
        }

    def _values(self, replaced: Arrays) -> list[np.ndarray]:
        return [replaced.get(v.name, v.get_value(borrow=True)) for v in self._data]

    def _compile(self, model: pm.Model) -> FunctionGraph:
        logp = rewrite_pregrad(model.logp())
        gradients = pt.grad(logp, model.value_vars, disconnected_inputs="ignore")
        outputs = [logp, *gradients, *model.replace_rvs_by_values(self._named)]
        inputs, outputs = _with_data_as_inputs(self._data, outputs)
        with model:
            return _rewritten([*model.value_vars, *inputs], outputs)

    @double_precision()
    def _starting_point(self, model: pm.Model) -> Callable[..., list[np.ndarray]]:
        point = make_initial_point_expression(
            free_rvs=model.free_RVs,
            rvs_to_transforms=model.rvs_to_transforms,
            initval_strategies=model.rvs_to_initial_values,
            return_transformed=True,
        )
        inputs, outputs = _with_data_as_inputs(self._data, point)
        return pytensor.function(inputs, outputs, interpreted(), on_unused_input="ignore")


def compiled_scorer(builder: Builder, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
    """The builder's `log_score`, compiled and run for each draw. It may raise `Unknown`."""
    p, inputs, score = ScoreGraph.of(builder, draws, schema, state)
    structure = structure_of(len(p), [*p.values(), *inputs.values()], score)
    own, (score,) = _with_data_as_inputs(structure.data, [score])
    data = [*inputs.values(), *own]
    signature = Signature([*p.values()], data, [2], density=False)
    function = compile_native(
        signature, structure.digest, lambda: _rewritten([*p.values(), *data], [score])
    )
    shapes, constants = [draws[x].shape[1:] for x in p], [x.get_value() for x in structure.data]
    points = np.hstack([draws[name].reshape(-1, prod(draws[name].shape[1:])) for name in p])

    def scorer(reports: Reports) -> np.ndarray:
        arrays = builder.inputs(reports, schema, state)
        bound = Bound(function, signature, shapes, [*(arrays[name] for name in inputs), *constants])
        return bound.results(points)[0].transpose(1, 2, 0)

    return scorer


def _with_data_as_inputs(
    data: Sequence[Variable], outputs: Sequence[Variable]
) -> tuple[list[Variable], list[Variable]]:
    # PyMC clones graphs on the way. A clone of a shared variable keeps its container.
    inputs = {variable.container: variable.type() for variable in data}
    found = [v for v in ancestors(outputs) if getattr(v, "container", None) in inputs]
    replaced = {v: inputs[v.container] for v in found}
    return [*inputs.values()], graph_replace(outputs, replaced, strict=False)


def _rewritten(inputs: Sequence[Variable], outputs: Sequence[Variable]) -> FunctionGraph:
    borrowed = [pytensor.Out(output, borrow=True) for output in outputs]
    # Shape inference adds assertions that the operations repeat; they double the time to compile.
    mode = pytensor.compile.get_mode("NUMBA").including("local_remove_all_assert")
    return pm.compile(list(inputs), borrowed, mode=mode, on_unused_input="ignore").maker.fgraph
