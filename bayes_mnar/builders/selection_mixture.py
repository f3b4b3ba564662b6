"""A selection network under a latent class, so that predictors may depend on each other."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from ..data.reports import Reports
from ..data.schema import Schema
from ..deferred import TensorVariable, pm, pt
from ..io.dataset import Dataset
from .base import Builder, Tensors
from .parts.mixture import priors as prior
from .parts.mixture.answers import all_rows, answer_labels, answers, learn_answers
from .parts.mixture.draws import Mixture
from .parts.mixture.figures import FIGURES, figures
from .parts.mixture.layout import Layout
from .parts.mixture.placing import Placement, training_rows
from .parts.mixture.simulation import simulate
from .parts.reporting_rates import Knowledge, objection
from .specification import Arrays

_MAX_NUMBERS = 200
#: Past these sizes a fit takes a minute or more, and its folds as long again.
_MANY_ROWS, _MANY_NUMBERS, _MANY_LEVELS = 30_000, 50, 5_000
_TINY = 1e-300


class SelectionMixture(Builder):
    """Each case is of some latent kind, which accounts for how its answers go together.

    Whether a predictor is reported may depend on its hidden value, on the kind of case, on the
    outcome and on the site. The data say how much, as far as the other answers predict that value.
    Numbers enter by their ranks, and are correlated within a kind.

    Parameters
    ----------
    reporting
        What is known, by column and level: a fixed rate, or a `Reporting` prior. Such a rate is
        the same for every case. A numeric column takes ``{"slope": number}``, in probits per
        standard deviation of its normal scores; zero means that its value plays no part.
    components
        The most kinds of case; those that are not needed stay empty. By default 16 to 48, by the
        number of rows.
    """

    generative: ClassVar[bool] = True
    uses_unlabelled: ClassVar[bool] = True
    scored_by_folds: ClassVar[bool] = True

    reporting: Knowledge = Field(default_factory=dict)
    components: PositiveInt | None = None

    @property
    def about(self) -> str:
        return "Finds kinds of case, and models what is true and what gets reported in each."

    def refusal(self, data: Dataset) -> str | None:
        schema = data.schema
        if not schema.columns:
            return "selection_mixture needs a predictor. Use 'intercept'."
        if len(schema.numerics) > _MAX_NUMBERS:
            return (
                f"selection_mixture takes at most {_MAX_NUMBERS} numeric predictors, not "
                f"{len(schema.numerics):,}: it learns all their correlations. Drop some."
            )
        reports, _, counts = all_rows(data)
        return objection(self.reporting, schema, counts @ reports.levels, counts.sum())

    def left_out(self, data: Dataset) -> str | None:
        schema, (_, _, counts) = data.schema, all_rows(data)
        for size, limit, what in [
            (counts.sum() if schema.numerics else len(counts), _MANY_ROWS, "rows"),
            (len(schema.numerics), _MANY_NUMBERS, "numeric predictors"),
            (len(schema.classes) * len(schema.level_column), _MANY_LEVELS, "levels × classes"),
        ]:
            if size > limit:
                return f"With {size:,} {what} it takes a minute or more. Name it to fit it."
        return None

    def learn(self, data: Dataset) -> Arrays:
        schema, (reports, _, counts) = data.schema, all_rows(data)
        state, n_rows = learn_answers(schema, reports, counts), int(counts.sum())
        totals, n_sites = counts @ answers(reports, schema, state).given, len(schema.sites) or 1
        state |= prior.learn_freedom(self.reporting, schema, state, totals, n_rows, n_sites)
        components = self.components or 8 * int(np.clip(round(n_rows**0.5 / 8), 2, 6))
        sizes = {"n_components": components, "n_sites": n_sites, "n_rows": n_rows}
        # For the table of `silence`, which a fit without its rows still gives.
        state["reported_rows"] = counts @ reports.reported(schema)
        state["totals"] = np.append(
            counts @ reports.levels, counts @ np.nan_to_num(reports.numbers)
        )
        return state | {name: np.array(size) for name, size in sizes.items()}

    def coords(self, schema: Schema, state: Arrays) -> dict[str, list]:
        """The dims that only this model has. The outcome and the site are two more columns."""
        sites = list(map(str, schema.sites)) or ["all"]
        labels, names = answer_labels(schema, state), [column.name for column in schema.columns]
        ranked = [names[j] for j in state["ranked"]]
        return {
            "kind": list(range(int(state["n_components"]))),
            "term": list(prior.TERMS),
            "site": sites,
            "answer": labels,
            "any_column": list(range(len(names) + 2)),
            "any_answer": list(range(len(labels) + len(schema.classes) + len(sites))),
            "ranked": ranked,
            "ranked_too": ranked,
        }

    def priors(self, data: Dataset, state: Arrays) -> None:
        pm.modelcontext(None).add_coords(self.coords(data.schema, state))
        n, size, dims = int(state["n_components"]), len(state["ranked"]), prior.DIMS
        pm.Dirichlet("share", np.full(n, prior.SHARE_COUNT / n), dims="kind")
        concentration = pm.LogNormal("concentration", 0, prior.CONCENTRATION_SD, dims="any_column")
        base = pm.Exponential("base", 1, dims="any_answer")
        counts = prior.LEAST_COUNT + concentration[_blocks(data.schema, state)] * base
        pm.Gamma("weight", counts[:, None], 1, dims=dims["weight"])

        pm.Normal("intercept", 0, prior.RATE_SD, dims="predictor")
        pm.Normal("centre", prior.CENTRE, prior.CENTRE_SD, dims="term")
        for name in ["scale", *prior.effect_units(state)]:
            pm.Normal(name, dims=dims[name])
        pm.Beta("stated_rate", *state["belief"], dims="answer")
        pm.Uniform("unsaid", dims="predictor")
        if not size:
            return
        for name, scale in {"mean": prior.MEAN_SCALE, "shift": prior.SHIFT_SCALE}.items():
            variance = pm.InverseGamma(f"{name}_variance", 1, scale, dims="ranked")
            pm.Normal(name, 0, pt.sqrt(variance)[:, None], dims=dims[name])
        rows, residual = prior.wishart_rows(size), pm.Exponential("residual", 1, dims="ranked")
        # PyMC's own transform would take its size from a random variable, and then fail.
        own = pm.distributions.transforms.CholeskyCovTransform(size)
        root = pt.diag((rows * residual) ** -0.5)
        pm.Wishart(
            "precision", rows, scale_chol=root, default_transform=own, dims=dims["precision"]
        )

    def inputs(self, reports: Reports, schema: Schema, state: Arrays) -> Arrays:
        given, scores, blur = answers(reports, schema, state)
        blocks, n_sites = _blocks(schema, state), int(state["n_sites"])
        member = 1.0 * (blocks[: given.shape[1], None] == np.arange(len(schema.columns)))
        site = np.full(len(reports), -1) if reports.site is None or n_sites < 2 else reports.site
        inputs = {
            "given": given.toarray(),
            "silent": 1 - given @ member,
            "site": site.astype(np.int64) % (n_sites + 1),
            "member": member,
            "column": blocks[: len(member)],
            "same_block": 1.0 * (blocks[:, None] == blocks),
            "stated": state["stated"],
            "position": state["position"],
            "stated_slope": state["slope"],
        }
        inputs |= {f"{name}_unit": unit for name, (_, unit) in prior.effect_units(state).items()}
        if len(ranked := state["ranked"]):
            last = np.arange(len(member))[:, None] == state["starts"][ranked + 1] - 1
            inputs |= {"width": last * state["width"], "blur": blur}
            inputs |= {"scores": np.nan_to_num(scores), "scored": 1.0 * ~np.isnan(scores)}
        return inputs

    def log_score(self, p: Tensors, inputs: Tensors) -> TensorVariable:
        n_answers, n_classes = p["tilt"].shape[0], p["tilt"].shape[1]
        weight = p["weight"] / (inputs["same_block"] @ p["weight"])
        said, silent = _answer_probabilities(p, inputs, weight[:n_answers])

        # [row, site, class, component], from which each row takes its site.
        score = pt.tensordot(inputs["given"], pt.log(said + _TINY), 1)
        score += pt.tensordot(inputs["silent"], pt.log(silent + _TINY), 1)
        site = pt.log(weight[n_answers + n_classes :])
        score += pt.concatenate([site, pt.zeros_like(site[:1])])[:, None, :]
        score = score[pt.arange(score.shape[0]), inputs["site"]]
        score += pt.log(p["share"]) + pt.log(weight[n_answers : n_answers + n_classes])
        if "scores" in inputs:
            score += _normal_density(p, inputs)
        return pt.logsumexp(score, axis=2)

    def simulate(
        self, p: Arrays, like: Reports, schema: Schema, state: Arrays, rng: np.random.Generator
    ) -> Reports:
        layout = Layout(schema, state)
        return simulate(layout, layout.pack(p), like, rng)[0]

    def generate(
        self, draws: Arrays, data: Dataset, state: Arrays, rng: np.random.Generator
    ) -> dict[str, tuple[tuple[str, ...], np.ndarray]]:
        layout, found = Layout(data.schema, state), []
        placement = Placement(layout, training_rows(layout, data))
        for draw in Mixture(layout, draws).draws:
            placement.draw(draw, tables := layout.tables(draw), rng)
            found.append(figures(placement, draw, tables, rng))
        return {name: ((FIGURES[name],), np.array([x[name] for x in found])) for name in found[0]}


def _blocks(schema: Schema, state: Arrays) -> np.ndarray:
    """The column of each answer, of each class, and of each site."""
    sizes = [*np.diff(state["starts"]), len(schema.classes), int(state["n_sites"])]
    return np.repeat(np.arange(len(sizes)), sizes)


def _answer_probabilities(
    p: Tensors, inputs: Tensors, weight: TensorVariable
) -> tuple[TensorVariable, TensorVariable]:
    """P(answer is reported) and P(predictor is silent), ``[·, site, class, component]``.

    The last site has the shared rates.
    """
    column, member, stated = inputs["column"], inputs["member"], inputs["stated"]
    scale = prior.LARGEST * pt.sigmoid(p["centre"] + prior.SPREAD * p["scale"])

    def effect(name: str) -> TensorVariable:
        """Scaled, with a line for each answer."""
        sd, unit = scale[:, prior.TERM_OF[name]], inputs[f"{name}_unit"]
        if prior.DIMS[name][0] == "answer":
            return (p[name].T * sd[column] * unit).T
        return (p[name].T * sd * unit).T[column]

    def by_column(x: TensorVariable) -> TensorVariable:
        return pt.tensordot(member.T, x, 1)

    def at_sites(x: TensorVariable) -> TensorVariable:
        return pt.concatenate([x, pt.zeros_like(x[:, :1])], axis=1)[:, :, None, None]

    position = inputs["position"][:, None, None]
    if "scores" in inputs:
        position += pt.tensordot(inputs["width"], _means(p), 1)
    logit = (p["intercept"][column] + effect("by_value"))[:, None, None]
    logit += (effect("slope") + inputs["stated_slope"][column])[:, None, None] * position
    logit += effect("by_class")[:, :, None] + effect("by_case")[:, None, :]

    # The weights describe the reports, unless a stated rate ties those to the true values.
    true = weight[:, None, :] * pt.exp(effect("tilt"))[:, :, None]
    true *= 1 + pt.eq(by_column(1.0 * (stated >= 0)), 0)[column, None, None] * pt.exp(-logit)
    true = true[:, None] * pt.exp(at_sites(effect("site_tilt")))
    true /= by_column(true)[column]

    logit = logit[:, None] + at_sites(effect("by_site") + effect("by_site_value"))
    rate = pt.where(stated > 1, p["stated_rate"], stated)[:, None, None, None]
    said = true * pt.where(rate < 0, pt.sigmoid(logit), rate)
    return said, by_column(true * pt.where(rate < 0, pt.sigmoid(-logit), 1 - rate))


def _means(p: Tensors) -> TensorVariable:
    """``[ranked number, class, component]``."""
    return p["shift"][:, :, None] + p["mean"][:, None, :]


def _normal_density(p: Tensors, inputs: Tensors) -> TensorVariable:
    """The ``[row, class, component]`` log density of the scores that each row has.

    A tied value stands for a band of scores, over which the log density is averaged.
    """
    scored, precision = inputs["scored"], p["precision"]
    eye = pt.eye(precision.shape[0])
    covariance = pt.linalg.inv(precision) * scored[:, :, None] * scored[:, None, :]
    root = pt.linalg.cholesky(covariance + eye * (1 - scored)[:, None, :])
    means = _means(p)
    gap = (inputs["scores"][:, :, None] - means.reshape((means.shape[0], -1))) * scored[:, :, None]
    squares = (pt.linalg.solve_triangular(root, gap, lower=True, b_ndim=2) ** 2).sum(axis=1)
    common = 2 * pt.log((root * eye).sum(axis=2)).sum(axis=1) + inputs["blur"] @ pt.diag(precision)
    common += np.log(2 * np.pi) * scored.sum(axis=1)
    return -(squares + common[:, None]).reshape((-1, means.shape[1], means.shape[2])) / 2
