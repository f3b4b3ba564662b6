"""LR±'s terms for sites: an intercept, and a departure in what each column's silence means.

They are partially pooled. One more site has no rows, so its weights keep their prior. It stands for
any site that training did not see, whose predictions are thus as uncertain as sites are different.
"""

import numpy as np
from scipy.sparse import csr_array

from ...data.reports import Reports
from ...data.schema import Schema
from ...deferred import pm
from ...io.dataset import Dataset
from ..specification import Arrays
from .shrinkage import TAILS, learned_scale, student_t

_NEW = "a new site"
_INTERCEPT_MEDIAN = 0.4


def learn_sites(data: Dataset) -> dict[str, np.ndarray]:
    """The columns that are sometimes silent, and whether each is mostly reported."""
    if data.schema.site is None or not data.schema.columns:
        return {}
    reported = data.counts @ data.reports.reported(data.schema) / data.n_rows
    columns = np.flatnonzero((reported > 0) & (reported < 1))
    return {"site_columns": columns, "site_usual": 1 * (reported[columns] > 0.5)}


def site_priors(data: Dataset, state: Arrays, median: float) -> None:
    """Declare ``w_site`` and ``w_site_silence``, if there are sites."""
    if "site_columns" not in state:
        return
    sites, columns = [*map(str, data.schema.sites), _NEW], data.schema.columns
    model = pm.modelcontext(None)
    model.add_coord("site", sites)
    student_t("w_site", TAILS, 0.0, learned_scale("site_scale", _INTERCEPT_MEDIAN), data, "site")
    rare = [
        f"{columns[j].name} {'silent' if usual else 'reported'}"
        for j, usual in zip(state["site_columns"], state["site_usual"], strict=True)
    ]
    if rare:
        model.add_coord("site_silence", [f"{each} at {site}" for site in sites for each in rare])
        scale = learned_scale("site_departure", median / 4)
        student_t("w_site_silence", TAILS, 0.0, scale, data, "site_silence")


def site_features(reports: Reports, schema: Schema, state: Arrays) -> list[csr_array]:
    """Each row's site; and at that site, each column's rarer state, silent or reported."""
    if "site_columns" not in state:
        return []
    n, n_sites, usual = len(reports), len(schema.sites) + 1, state["site_usual"]
    site = np.full(n, n_sites - 1) if reports.site is None else reports.site % n_sites
    reported = reports.reported(schema)[:, state["site_columns"]]
    row, column = (reported - csr_array(np.ones((n, 1))) @ csr_array(usual[None])).nonzero()
    at = row, site[row] * len(usual) + column
    return [
        csr_array((np.ones(n), (np.arange(n), site)), shape=(n, n_sites)),
        csr_array((np.ones(len(row)), at), shape=(n, n_sites * len(usual))),
    ]
