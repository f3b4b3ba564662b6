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

from ..builders.base import Arrays, Builder, Scorer
from ..builders.linear import INTERPRETED
from ..data.reports import Reports
from ..data.schema import Schema
from .codegen import Signature, compile_native
from .native import Bound
from .structure import structure_of

_starting_points: dict[str, Callable[..., list[np.ndarray]]] = {}


class Density:
    """The log posterior of a model on the unconstrained scale, and its named variables."""

    def __init__(self, model: pm.Model) -> None:
        if model.discrete_value_vars:
            raise ValueError(
                f"The model has discrete unknowns ({model.discrete_value_vars}), which NUTS cannot "
                "sample. Sum them out in log_score."
            )
        self._named = model.free_RVs + model.deterministics
        structure = structure_of(
            [model.free_RVs, model.deterministics, model.potentials, model.observed_RVs],
            [model.rvs_to_values[rv] for rv in model.observed_RVs],
            [model.rvs_to_transforms[rv] for rv in model.free_RVs],
            [model.rvs_to_initial_values[rv] for rv in model.free_RVs],
            model.check_bounds,
        )
        self._data, digest = structure.data, structure.digest
        ranks = [variable.ndim for variable in self._named]
        self._signature = Signature(model.value_vars, self._data, ranks, density=True)
        self._function = compile_native(self._signature, digest, lambda: self._compile(model))

        start = _starting_points.get(digest or "") or self._starting_point(model)
        if digest:
            _starting_points[digest] = start
        parts = start(*self._values({}))
        self._shapes = [part.shape for part in parts]
        self.start = np.concatenate([part.ravel() for part in parts])
        self.bind().results(self.start[None])  # A broken graph fails here, once, and not in NUTS.

    def bind(self, replaced: Arrays | None = None) -> Bound:
        """Attach the model's data, with those named in ``replaced`` swapped."""
        return Bound(self._function, self._signature, self._shapes, self._values(replaced or {}))

    def variables(self, bound: Bound, points: np.ndarray) -> dict[str, np.ndarray]:
        """The named variables at ``[..., n_dim]`` points."""
        results = bound.results(points.reshape(-1, points.shape[-1]))
        return {
            variable.name: values.reshape(*points.shape[:-1], *values.shape[1:])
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

    def _starting_point(self, model: pm.Model) -> Callable[..., list[np.ndarray]]:
        point = make_initial_point_expression(
            free_rvs=model.free_RVs,
            rvs_to_transforms=model.rvs_to_transforms,
            initval_strategies=model.rvs_to_initial_values,
            return_transformed=True,
        )
        inputs, outputs = _with_data_as_inputs(self._data, point)
        return pytensor.function(inputs, outputs, INTERPRETED, on_unused_input="ignore")


def compiled_scorer(builder: Builder, draws: Arrays, schema: Schema, state: Arrays) -> Scorer:
    """The general route to scores: the builder's `log_score`, compiled and run for each draw."""
    p = {name: _like(values[0]) for name, values in draws.items()}
    silent_row = Reports.from_codes(schema, np.full((1, len(schema.discrete)), -1))
    inputs = {name: _like(x) for name, x in builder.inputs(silent_row, schema, state).items()}
    score = builder.log_score(p, inputs)
    needed = set(ancestors([score]))
    p = {name: variable for name, variable in p.items() if variable in needed}

    arguments = [*p.values(), *inputs.values()]
    signature = Signature([*p.values()], [*inputs.values()], [2], density=False)
    digest = structure_of(len(p), arguments, score).digest
    function = compile_native(signature, digest, lambda: _rewritten(arguments, [score]))
    shapes = [draws[name].shape[1:] for name in p]
    points = np.hstack([draws[name].reshape(-1, prod(draws[name].shape[1:])) for name in p])

    def scorer(reports: Reports) -> np.ndarray:
        arrays = builder.inputs(reports, schema, state)
        bound = Bound(function, signature, shapes, [arrays[name] for name in inputs])
        return np.ascontiguousarray(bound.results(points)[0].transpose(1, 2, 0))

    return scorer


def _like(array: np.ndarray) -> Variable:
    return pt.tensor(dtype=np.asarray(array).dtype.name, shape=(None,) * np.ndim(array))


def _with_data_as_inputs(
    data: Sequence[Variable], outputs: Sequence[Variable]
) -> tuple[list[Variable], list[Variable]]:
    # PyMC clones graphs on the way. A clone of a shared variable keeps its container.
    inputs = {variable.container: variable.type() for variable in data}
    found = [v for v in ancestors(outputs) if getattr(v, "container", None) in inputs]
    return [*inputs.values()], graph_replace(outputs, {v: inputs[v.container] for v in found})


def _rewritten(inputs: Sequence[Variable], outputs: Sequence[Variable]) -> FunctionGraph:
    borrowed = [pytensor.Out(output, borrow=True) for output in outputs]
    # Shape inference adds assertions that the operations repeat; they double the time to compile.
    mode = pytensor.compile.get_mode("NUMBA").including("local_remove_all_assert")
    return pm.compile(list(inputs), borrowed, mode=mode, on_unused_input="ignore").maker.fgraph
