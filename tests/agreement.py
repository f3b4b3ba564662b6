"""Holds two densities of one posterior equal, although their coordinates may differ."""

import arviz as az
import numpy as np
import pytensor
from pytensor.compile.mode import Mode
from pytensor.graph import graph_replace

from bayes_mnar.builders.parts.graphs import interpreted, variables_of


class Interpreted:
    """A PyMC model's density on its unconstrained scale, evaluated with NumPy."""

    def __init__(self, model):
        self.model, self._named = model, variables_of(model)
        self._values = self._function(model.replace_rvs_by_values(self._named))
        self._logp = self._function(model.logp())
        free = model.free_RVs
        given = {rv: rv.type() for rv in free}
        forward = [
            transform.forward(given[rv], *rv.owner.inputs) if transform else given[rv]
            for rv, transform in ((rv, model.rvs_to_transforms[rv]) for rv in free)
        ]
        forward = graph_replace(forward, given, strict=False)
        self._forward = pytensor.function([*given.values()], forward, interpreted())
        lengths = pytensor.function([], [rv.shape for rv in free], "FAST_COMPILE")()
        with np.errstate(all="ignore"):
            identities = [np.eye(*x[-2:]) if len(x) > 1 else np.ones(x) for x in lengths]
            ones = [np.broadcast_to(x, n) for x, n in zip(identities, lengths, strict=True)]
            self._shapes = [x.shape for x in self._forward(*ones)]
        self.size = sum(int(np.prod(shape)) for shape in self._shapes)

    def variables(self, point):
        values = self._values(*self._parts(point))
        return {variable.name: x for variable, x in zip(self._named, values, strict=True)}

    def logp(self, point):
        return self._logp(*self._parts(point))

    def point_of(self, variables):
        parts = self._forward(*(variables[rv.name] for rv in self.model.free_RVs))
        return np.concatenate([np.ravel(x) for x in parts])

    def gradient(self):
        function = self._function(self.model.dlogp(), Mode("py", "fast_compile"))
        return lambda point: function(*self._parts(point))

    def _function(self, outputs, mode=None):
        inputs, mode = self.model.value_vars, mode or interpreted()
        return pytensor.function(inputs, outputs, mode, on_unused_input="ignore")

    def _parts(self, point):
        edges = np.cumsum([np.prod(shape, dtype=int) for shape in self._shapes])
        return [x.reshape(s) for x, s in zip(np.split(point, edges), self._shapes, strict=False)]


def derivatives(function, point, step=1e-6):
    """By central differences."""
    steps = step * np.eye(len(point))
    return np.array([function(point + h) - function(point - h) for h in steps]) / (2 * step)


def assert_same_density(first, second, translate=lambda named: named):
    """Compare two log densities, priors included, at random points.

    `translate` maps the first's named values to the second's free variables. The Jacobian of that
    change of coordinates is found numerically. Either may be a ``pm.Model``.
    """
    first, second = (x if hasattr(x, "size") else Interpreted(x) for x in (first, second))

    def moved(point):
        return second.point_of(translate(first.variables(point)))

    for point in np.random.default_rng(0).normal(0, 0.5, (2, first.size)):
        expected = second.logp(moved(point)) + np.linalg.slogdet(derivatives(moved, point))[1]
        np.testing.assert_allclose(first.logp(point), expected, rtol=0, atol=1e-5)


def assert_same_draws(one, other):
    """Two fits' means and mean deviations differ by no more than their Monte Carlo errors allow."""
    first, second = (fit.idata["posterior"].dataset[other.posterior.names] for fit in (one, other))
    centre = second.mean(("chain", "draw"))
    for statistic in (lambda x: x, lambda x: abs(x - centre)):
        a, b = statistic(first), statistic(second)
        z = (a - b).mean(("chain", "draw")) / np.hypot(az.mcse(a), az.mcse(b))
        assert max(float(abs(x).max()) for x in z.values()) < 5
