"""What a model has to say about itself, and the PyMC model that follows from that."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import TensorVariable, pm, pt
from ..io.dataset import Dataset
from .capabilities import HasLatentForm, Simulates
from .parts.graphs import double_precision, draw, given, is_for_sampler, variables_of
from .specification import Arrays, Specification

type Tensors = Mapping[str, TensorVariable]


class Builder(Specification):
    """A frozen specification of a Bayesian model.

    A subclass writes `priors`, `inputs` and `log_score`. The likelihood, predictions and
    leave-one-out scores all follow from that one score. The remaining methods are optional.

    Every model has the dims ``class``, ``predictor`` (all columns), ``item`` (yes/no columns),
    ``number`` (numeric columns) and ``level`` (the levels of yes/no and categorical columns).
    Summaries skip the variables whose names end in ``_raw``, and `log_score` must not read them.

    Compiled code is shared by all models whose graphs have the same structure. Keep whatever
    depends on the data in ``pm.Data`` and dims, and one compilation serves every dataset.
    """

    #: Whether the score is log p(class, reports), as opposed to log p(class | reports).
    generative: ClassVar[bool] = False
    #: Whether rows without an outcome add their log p(reports). That takes a generative score.
    uses_unlabelled: ClassVar[bool] = False
    #: Whether importance sampling fails on so many rows that the held-out score comes from folds.
    scored_by_folds: ClassVar[bool] = False
    #: The variables that people quote as findings, and so must not rest on the prior unremarked.
    estimands: ClassVar[tuple[str, ...]] = ()

    def learn(self, data: Dataset) -> Arrays:
        """Return the state: numeric arrays fixed before sampling, such as scales or an imputer.

        It is saved with the fit, and learned anew in every refit.
        """
        return {}

    @abstractmethod
    def priors(self, data: Dataset, state: Arrays) -> None:
        """Declare the variables, inside the model's context."""

    @abstractmethod
    def inputs(self, reports: Reports, schema: Schema, state: Arrays) -> Arrays:
        """Return the arrays, free of NaN, through which `log_score` sees some rows."""

    @abstractmethod
    def log_score(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        """Return ``[row, class]`` scores from the model's named variables ``p``.

        A model that is not generative may leave them unnormalised.
        """

    def build(self, data: Dataset, *, latent: bool = False) -> pm.Model:
        """Return the PyMC model of ``data``.

        Its observed variable ``y`` is each row's class, given what the row reports. A generative
        model observes the ``reports`` too. You may edit the model and pass it to `fit`.

        Parameters
        ----------
        data
            The training rows.
        latent
            For a selection network: keep the nodes ``X``, ``RepX`` and ``X_star`` of the paper's
            figure, where by default the true values are summed out.
        """
        if reason := self.refusal(data):
            raise ValueError(reason)
        state = self.learn(data)
        if not latent:
            return self.assemble(data, state)
        if not isinstance(self, HasLatentForm):
            raise ValueError(
                f"{type(self).__name__} has no latent form. Use one of the paper's networks, "
                "such as SelectionNaiveBayes."
            )
        with double_precision(), self.declare(data, state, pm.Model(model=None)) as model:
            self.observe_latent(model.named_vars, data, state)
        return model

    # The steps of `build`.

    def assemble(self, data: Dataset, state: Arrays, model: pm.Model | None = None) -> pm.Model:
        """`build`, from a state that is already learned, and perhaps into a given empty model."""
        with double_precision():
            model = self.declare(data, state, pm.Model(model=None) if model is None else model)
            with model:
                self.observe(dict(model.named_vars), data, state)
        if not is_for_sampler(model):
            # A tag survives pm.do, and so tells `fit` which builder an edited model came from.
            model.rvs_to_values[model["y"]].tag.bayes_mnar_origin = self, state
        return model

    def declare(self, data: Dataset, state: Arrays, model: pm.Model) -> pm.Model:
        """Return the model with its dims and its priors."""
        schema = data.schema
        coords = {
            "class": schema.classes,
            "predictor": [column.name for column in schema.columns],
            "item": [column.name for column in schema.booleans],
            "number": [column.name for column in schema.numerics],
            "level": schema.level_labels,
        }
        with double_precision(), model:
            model.add_coords(coords)
            self.priors(data, state)
        return model

    def observe(self, p: Tensors, data: Dataset, state: Arrays) -> None:
        """Add the likelihood, inside the model's context."""
        from .parts.observed import MAX_OBSERVED, observe_outcome, observe_reports

        schema = data.schema

        def score(reports: Reports) -> TensorVariable:
            inputs = self.inputs(reports, schema, state)
            return self.log_score(p, {name: given(x) for name, x in inputs.items()})

        _require_shape(self, score(data.reports.take(np.zeros(3, int))), len(schema.classes))
        if self.uses_unlabelled and len(data.unlabelled):
            evidence = pt.logsumexp(score(data.unlabelled.reports), axis=1)
            pm.Potential("unlabelled", pt.sum(given(1.0 * data.unlabelled.counts) * evidence))
        if is_for_sampler(pm.modelcontext(None)):
            cells, y = score(data.reports), given(data.y)
            cells = cells if self.generative else pt.special.log_softmax(cells, axis=1)
            pm.Potential("cells", pt.sum(given(1.0 * data.counts) * cells[pt.arange(y.size), y]))
            return
        is_small = data.n_rows * len(schema.columns) <= MAX_OBSERVED
        if isinstance(self, Simulates) and schema.columns and is_small:
            observe_outcome(observe_reports(self, p, data, state), data)
            return
        cells = score(data.reports)
        if self.generative:
            pm.Potential("reports", pt.sum(data.counts * pt.logsumexp(cells, axis=1)))
        observe_outcome(cells, data, of_cells=True)

    def prior_draws(self, data: Dataset, size: int, rng: np.random.Generator) -> Arrays:
        """Prior draws, ``[draw, ...]``. Override this if `priors` adds a ``pm.Potential``."""
        variables = variables_of(self.declare(data, self.learn(data), pm.Model(model=None)))
        values = draw(variables, max(size, 2), rng)
        return {v.name: value[:size] for v, value in zip(variables, values, strict=True)}


def _require_shape(builder: Builder, of_three_rows: TensorVariable, n_classes: int) -> None:
    if (found := draw(of_three_rows).shape) != (3, n_classes):
        raise ValueError(
            f"{type(builder).__name__}.log_score gave the shape {found} for 3 rows and {n_classes} "
            "classes. Return one score for each row and class; for log odds, stack zeros first."
        )
