"""Strict LR± and its LOO, row by row, in the tools that one would otherwise use.

Each function imports what it needs, and returns one that takes the ``[row, item]`` indicators of
yes and of no, and y. That one returns the posterior and the elpd. All have the priors of
``lr_pm``, but Bambi, which cannot state the sign constraint.
"""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import arviz as az
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

type Run = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[Any, float]]

CORES = min(4, os.cpu_count() or 1)
# The same warm-up as ours, which is less than their defaults.
SETTINGS = {"draws": 1000, "tune": 300, "chains": 4}
_STAN = """
data { int n; int d; matrix[n, 2 * d] x; array[n] int y; real log_median; }
parameters { real w_mean; real<lower=0> scale; vector[d] delta; vector<lower=0, upper=1>[d] lam; }
transformed parameters {
  vector[2 * d] w = append_row(delta .* (1 - lam), -delta .* lam);
}
model {
  w_mean ~ normal(0, 5);
  scale ~ lognormal(log_median, 1);
  delta ~ student_t(7, 0, scale);
  y ~ bernoulli_logit_glm(x, w_mean, w);
}
"""


def _log_median(yes: np.ndarray, no: np.ndarray) -> float:
    return float(np.log(1.5 / np.sqrt(1 + (yes.sum() + no.sum()) / len(yes) / 4)))


def _with_loo(draws: dict[str, np.ndarray], x: Any, y: np.ndarray) -> tuple[Any, float]:
    """One matrix product gives the pointwise log likelihood faster than any of the tools does."""
    w = draws["w"].reshape(-1, x.shape[1])
    odds = (x @ w.T).T + (draws["w_mean"].ravel() - w @ np.ravel(x.mean(axis=0)))[:, None]
    odds *= 1 - 2 * y
    log_lik = np.negative(np.logaddexp(0, odds, out=odds), out=odds)
    log_lik = log_lik.reshape(*draws["w_mean"].shape, len(y))
    tree = az.from_dict({"posterior": draws, "log_likelihood": {"y": log_lik}})
    return tree, float(az.loo(tree).elpd)


def pymc(sparse: bool = False) -> Run:
    import nutpie  # noqa: F401
    import pymc as pm
    import pytensor.sparse

    def run(yes: np.ndarray, no: np.ndarray, y: np.ndarray) -> tuple[Any, float]:
        x, d = np.hstack([yes, no]).astype(float), yes.shape[1]
        mean = x.mean(axis=0)
        with pm.Model():
            scale = pm.LogNormal("scale", _log_median(yes, no), 1)
            if sparse:  # Each item is then rare, and mixes better in non-centred form.
                delta = scale * pm.StudentT("raw", nu=7, shape=d)
            else:
                delta = pm.StudentT("delta", nu=7, sigma=scale, shape=d)
            lam = pm.Beta("lam", 1, 1, shape=d)
            w = pm.Deterministic("w", pm.math.concatenate([delta * (1 - lam), -delta * lam]))
            if sparse:
                x = csr_matrix(x)
                odds = pytensor.sparse.structured_dot(x, w[:, None])[:, 0] - mean @ w
            else:
                odds = (x - mean) @ w
            pm.Bernoulli("y", logit_p=pm.Normal("w_mean", 0, 5) + odds, observed=y)
            with threadpool_limits(1, "blas"):
                tree = pm.sample(
                    **SETTINGS, cores=CORES, nuts_sampler="nutpie", random_seed=1, progressbar=False
                )
        return _with_loo({k: tree["posterior"][k].values for k in ("w", "w_mean", "scale")}, x, y)

    return run


def indicators(yes: np.ndarray, no: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(np.hstack([yes, no]).astype(float)).add_prefix("x")


def fit_bambi(frame: pd.DataFrame, y: np.ndarray) -> tuple[Any, Any]:
    """The model and its posterior, from `indicators`."""
    import bambi as bmb

    priors = {"common": bmb.Prior("Normal", mu=0, sigma=1)}
    formula = f"y ~ {' + '.join(frame.columns)}"
    model = bmb.Model(formula, frame.assign(y=y), family="bernoulli", priors=priors)
    with threadpool_limits(1, "blas"):
        options = {"inference_method": "nutpie", "random_seed": 1, "progressbar": False}
        return model, model.fit(**SETTINGS, cores=CORES, **options)


def bambi() -> Run:
    import bambi  # noqa: F401
    import nutpie  # noqa: F401

    def run(yes: np.ndarray, no: np.ndarray, y: np.ndarray) -> tuple[Any, float]:
        frame = indicators(yes, no)
        _, tree = fit_bambi(frame, y)
        w = np.stack([tree["posterior"][name].values for name in frame], axis=-1)
        w_mean = tree["posterior"]["Intercept"].values + w @ frame.mean().to_numpy()
        return _with_loo({"w": w, "w_mean": w_mean}, frame.to_numpy(), y)

    return run


def numpyro() -> Run:
    import numpyro as npr

    npr.set_host_device_count(SETTINGS["chains"])
    import jax
    from numpyro import distributions as dist

    def model(x: Any, y: Any, log_median: float) -> None:
        scale = npr.sample("scale", dist.LogNormal(log_median, 1))
        with npr.plate("item", x.shape[1] // 2):
            delta = npr.sample("delta", dist.StudentT(7, 0, scale))
            lam = npr.sample("lam", dist.Uniform())
        w = npr.deterministic("w", jax.numpy.concatenate([delta * (1 - lam), -delta * lam]))
        npr.sample(
            "y", dist.Bernoulli(logits=npr.sample("w_mean", dist.Normal(0, 5)) + x @ w), obs=y
        )

    def run(yes: np.ndarray, no: np.ndarray, y: np.ndarray) -> tuple[Any, float]:
        x = np.hstack([yes, no]).astype(float)
        mcmc = npr.infer.MCMC(
            npr.infer.NUTS(model),
            num_warmup=SETTINGS["tune"],
            num_samples=SETTINGS["draws"],
            num_chains=SETTINGS["chains"],
            progress_bar=False,
        )
        mcmc.run(jax.random.key(1), x - x.mean(axis=0), y, _log_median(yes, no))
        draws = mcmc.get_samples(group_by_chain=True)
        return _with_loo({k: np.array(draws[k], float) for k in ("w", "w_mean", "scale")}, x, y)

    return run


def stan() -> Run:
    """The model is compiled here, so that is not timed."""
    from cmdstanpy import CmdStanModel, disable_logging

    disable_logging()
    source = Path(gettempdir()) / "bayes_mnar_peer.stan"
    if not source.exists() or source.read_text() != _STAN:
        source.write_text(_STAN)
    model = CmdStanModel(stan_file=source, stanc_options={"O1": True})

    def run(yes: np.ndarray, no: np.ndarray, y: np.ndarray) -> tuple[Any, float]:
        x = np.hstack([yes, no]).astype(float)
        data = {"n": len(y), "d": yes.shape[1], "x": x - x.mean(axis=0), "y": y}
        result = model.sample(
            data | {"log_median": _log_median(yes, no)},
            chains=SETTINGS["chains"],
            parallel_chains=CORES,
            iter_warmup=SETTINGS["tune"],
            iter_sampling=SETTINGS["draws"],
            seed=1,
            show_progress=False,
        )
        draws = result.draws_xr(["w", "w_mean", "scale"])
        return _with_loo({str(name): values.values for name, values in draws.items()}, x, y)

    return run


PEERS: dict[str, Callable[[], Run]] = {
    "pymc": pymc,
    "pymc_sparse": lambda: pymc(sparse=True),
    "bambi": bambi,
    "numpyro": numpyro,
    "stan": stan,
}
