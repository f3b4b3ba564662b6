import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from pytensor.graph import graph_replace

import bayes_mnar as bm
from bayes_mnar.builders.parts.graphs import interpreted
from bayes_mnar.builders.parts.mixture.answers import answers
from models import selection_mixture
from tests.examples import short_fit


def evaluated(model, outputs, values):
    inputs = [variable.type() for variable in model.free_RVs]
    outputs = graph_replace(outputs, dict(zip(model.free_RVs, inputs, strict=True)), strict=False)
    function = pytensor.function(inputs, outputs, interpreted(), on_unused_input="ignore")
    return function(*(values[variable.name] for variable in model.free_RVs))


def test_the_script_has_the_likelihood_and_the_priors_of_the_builder():
    rng = np.random.default_rng(0)
    columns = np.hstack([rng.integers(0, 2, (40, 3)), rng.normal(size=(40, 2))])
    frame = pd.DataFrame(columns).add_prefix("x").mask(rng.random((40, 5)) < 0.3)
    data = bm.Dataset(frame.assign(y=np.arange(40) % 3), "y")
    fit = short_fit(data, bm.SelectionMixture(components=4), draws=10)
    reports, y = data.reports.take(data.row_cells()), data.y[data.row_cells()]
    codes, (_, u, blur) = reports.codes(data.schema), answers(reports, data.schema, fit.state)
    script = selection_mixture.model(np.where(codes < 0, np.nan, codes), u, y, 4)
    assert np.isfinite(script.compile_logp(mode=interpreted())(script.initial_point()))

    # The builder gives a number a position and a width, which are near 0 and 1 without atoms.
    p = {name: x[0].astype(float) for name, x in fit.posterior.flat.items()}
    scale = 3 / (1 + np.exp(-p["centre"][0] - 1.25 * p["scale"][3:, 0]))
    own = p | {"centre": p["centre"][:4], "scale": p["scale"][:, :4]}
    own["share"] = p["share"] / p["share"].sum()
    own["slope"] = p["slope"][3:] * fit.state["width"]
    own["intercept"] = p["intercept"].copy()
    own["intercept"][3:] += 0.4 * scale * p["slope"][3:] * fit.state["position"][6:]
    own |= {"by_value": p["by_value"][:6].reshape(3, 2), "tilt": p["tilt"][:6].reshape(3, 2, 3)}
    for name, at, blocks, n in [
        ("weight", slice(6), slice(3), 3),
        ("outcome", slice(8, 11), [5], 1),
    ]:
        own[name], own[f"{name}_base"] = (
            p["weight"][at].reshape(n, -1, 4),
            p["base"][at].reshape(n, -1, 1),
        )
        own[f"{name}_concentration"] = p["concentration"][blocks].reshape(n, 1, 1)
    (found,) = evaluated(script, [script["rows"]], own)
    scores = np.concatenate(fit.map_scores(lambda x, _: x[:, :, 0], reports))[np.arange(40), y]
    np.testing.assert_allclose(found, scores + blur @ np.diag(p["precision"]) / 2, atol=1e-4)

    built = fit.builder.declare(data, fit.state, pm.Model(model=None))
    names = ["intercept", "mean", "mean_variance", "shift", "shift_variance", "precision", "weight"]
    terms = [
        evaluated(model, [pm.logp(model[name], values[name]) for name in names], values)
        for model, values in ((script, own), (built, own | p | {"intercept": own["intercept"]}))
    ]
    for name, short, full in zip(names, *terms, strict=True):
        assert short.sum() == pytest.approx((full[:6] if name == "weight" else full).sum()), name
