"""A stand-in for the likelihood of a tall logistic regression, and its exact correction.

With many rows, most rows' log odds are known so well that their log likelihood is a quadratic
wherever the posterior goes. Those rows collapse into one quadratic in the weights, whose cost does
not depend on their number. The rest, such as rows with a rare level, stay as they are, and so does
the prior. The ratio of the true likelihood to this one then weights the draws.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ...builders.specification import Arrays
from ...io.dataset import Dataset
from ...numerics.parallel import map_chunks
from ...numerics.scores import log_likelihood, log_softmax
from ..linear import linear_scores
from .softmax import regression_data

_PROBES = 128  # draws at which the quadratic is fitted and its error is measured
#: The candidate cuts between exact and summarised cells, by the sd of a cell's error.
_CUTS = np.geomspace(1e-12, 1e3, 500)


def worth_a_surrogate(design: csr_array, n_classes: int) -> bool:
    """Whether a pass over the rows costs enough more than the quadratic to pay for the set-up."""
    n_weights = design.shape[1] * (n_classes - 1)
    work = design.nnz * (n_classes // 2) + 5 * design.shape[0] * n_classes
    return work > max(100_000, 2 * n_weights**2)


@dataclass(frozen=True)
class Expansion:
    """Which cells are summarised, and the model's data with that done."""

    summarised: np.ndarray
    data: Arrays


@dataclass(frozen=True)
class Surrogate:
    """Builds expansions of one regression's likelihood, and measures their error."""

    design: csr_array
    cells: Dataset
    #: From posterior draws to ``[feature, class, draw]`` log odds against the first class.
    weight_draws: Callable[[Arrays], np.ndarray]

    def summarise(self, cells: np.ndarray, weights: np.ndarray) -> Expansion:
        n_features, n_odds = len(weights), weights.shape[1] - 1
        tilt = np.zeros((n_features, n_odds))
        curvature = np.zeros((n_features, n_odds, n_features, n_odds))

        def totals(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            design = self.design[part]
            scores = linear_scores(design, weights, are_odds=True)
            first, second = self.quadratics(part, log_softmax(scores), scores)
            x = design.toarray()
            products = x.T @ (second[:, :, None, :] * x[:, None, :, None]).reshape(len(x), -1)
            return x.T @ first, products.reshape(curvature.shape)

        width = max(weights[0].size, n_features * n_odds**2)
        # In batches, so that few of the chunks' large results are held at once.
        for batch in np.array_split(cells, 1 + len(cells) * width // 2**24) if len(cells) else []:
            for first, second in map_chunks(lambda s, b=batch: totals(b[s]), len(batch), width):  # type: ignore[misc]
                tilt += first
                curvature += second
        exact = np.setdiff1d(np.arange(len(self.cells.y)), cells, assume_unique=True)
        y, counts = self.cells.y[exact], self.cells.counts[exact]
        data = regression_data(self.design[exact], y, counts, n_odds + 1)
        data |= {"tilt": tilt.ravel(), "curvature": curvature.reshape(tilt.size, tilt.size)}
        return Expansion(cells, data)

    def quadratics(
        self, cells: np.ndarray, log_proba: np.ndarray, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's tilt·η − η·curvature·η / 2, in its log odds η.

        The derivatives are averaged over the draws. That fits the whole posterior, where a Taylor
        series would fit only its middle and leave errors that add up across rows.
        """
        p = np.exp(log_proba[:, 1:])
        n_odds, n_draws = p.shape[1:]
        mean = p.mean(axis=2)
        curvature = mean[:, :, None] * np.eye(n_odds) - np.einsum("ics,ids->icd", p, p) / n_draws
        slope = (self.cells.y[cells, None] == np.arange(1, n_odds + 1)) - mean
        tilt = slope + np.einsum("icd,id->ic", curvature, scores[:, 1:].mean(axis=2))
        counts = self.cells.counts[cells, None]
        return counts * tilt, counts[:, :, None] * curvature

    def over[T](
        self, cells: np.ndarray, weights: np.ndarray, work: Callable[[np.ndarray, np.ndarray], T]
    ) -> list[T]:
        """Call ``work`` on chunks of the cells, and their scores."""

        def of_chunk(part: slice) -> T:
            own = cells[part]
            return work(own, linear_scores(self.design[own], weights, are_odds=True))

        return map_chunks(of_chunk, len(cells), max(weights[0].size, len(weights)))

    def first_guess(self, mode: np.ndarray) -> Expansion:
        """Summarise every cell, around some ``[feature, class]`` log odds."""
        return self.summarise(np.arange(len(self.cells.y)), mode[:, :, None])

    def around(self, draws: Arrays, tolerance: float, exact_share: float) -> Expansion:
        """Summarise as many cells as keeps the variance of the log ratio within ``tolerance``.

        The worst ``exact_share`` of them stay anyway: their errors grow in tails that draws miss.
        """
        weights = self.weight_draws(draws)
        probes = np.linspace(0, weights.shape[2] - 1, min(_PROBES, weights.shape[2])).astype(int)
        weights = np.ascontiguousarray(weights[:, :, probes])

        def errors(cells: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The first cut that summarises each cell, and the ``[cut, probe]`` sums of errors."""
            log_proba, odds, each = log_softmax(scores), scores[:, 1:], np.arange(len(cells))
            tilt, curvature = self.quadratics(cells, log_proba, scores)
            pull = np.einsum("icd,ids->ics", curvature / -2, odds) + tilt[:, :, None]
            error = log_proba[each, self.cells.y[cells]] * self.cells.counts[cells, None]
            error -= np.einsum("ics,ics->is", odds, pull)
            cut = np.searchsorted(_CUTS[:-1], error.std(axis=1))
            members = csr_array((np.ones(len(cut)), (cut, each)), shape=(len(_CUTS), len(cut)))
            return cut, members @ error

        cuts, totals = zip(*self.over(np.arange(len(self.cells.y)), weights, errors), strict=True)
        cut, variance = np.concatenate(cuts), np.cumsum(sum(totals), axis=0).var(axis=1)
        share = np.bincount(cut, minlength=len(_CUTS)).cumsum() / len(cut)
        last = np.flatnonzero((variance <= tolerance) & (share <= 1 - exact_share)).max(initial=-1)
        return self.summarise(np.flatnonzero(cut <= last), weights)

    def log_ratio(self, expansion: Expansion, draws: Arrays) -> np.ndarray:
        """The log of the true likelihood over the expansion's, for each draw."""
        weights = self.weight_draws(draws)
        flat = weights[:, 1:].reshape(-1, weights.shape[2])
        pull = expansion.data["curvature"] @ flat
        quadratic = np.sum(flat * (expansion.data["tilt"][:, None] - pull / 2), axis=0)

        def total(cells: np.ndarray, scores: np.ndarray) -> np.ndarray:
            return self.cells.counts[cells] @ log_likelihood(scores, self.cells.y[cells])

        return np.sum(self.over(expansion.summarised, weights, total), axis=0) - quadratic
