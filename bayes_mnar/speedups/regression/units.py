"""Coordinates in which a sampler finds a regression's weights easy.

A weight with a learned scale mixes well in non-centred form when its data are weak, and in centred
form when they are strong. Sampling each weight in units of its approximate posterior standard
deviation gives both, weight by weight. That changes the coordinates and never the posterior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.basic import BetaRV, StudentTRV

from ...builders.parts.graphs import given
from ...builders.parts.lr_columns import Contrasts
from ...builders.parts.posterior_units import posterior_variance
from ...builders.parts.ragged import sum_levels
from ...builders.parts.shrinkage import Tensor, information
from .beta import from_logits
from .pilot import Pilot
from .student_t import in_posterior_units

_FEW_WEIGHTS = 500

#: About how much the likelihood says about each weight, and how hard it pushes each one down
#: through the weights that were declared before it.
type Hints = tuple[TensorVariable, TensorVariable | None]


@dataclass(frozen=True)
class Units:
    """Replaces each Student-t and Beta variable of a regression; see `Replacement`."""

    blocks: tuple[str, ...]
    pilot: Pilot

    def __call__(
        self, name: str, prior: TensorVariable, dims: tuple[str, ...]
    ) -> TensorVariable | None:
        if isinstance(prior.owner.op, BetaRV):
            return from_logits(name, prior, dims)
        if not isinstance(prior.owner.op, StudentTRV):
            return None
        block = name.removesuffix("_raw")
        special = {
            "delta": self._delta,
            "gamma": self._gamma,
            "delta_category": self._delta_category,
            "gamma_category": self._gamma_category,
        }
        hints = special[block]() if block in special else self._of_block(block, dims[-1])
        return in_posterior_units(name, prior, dims, *hints)

    def _of_block(self, name: str, dim: str) -> Hints:
        """Blocks are declared in the order of the design, so those before this one are known."""
        model = pm.modelcontext(None)
        earlier = [x for x in self.blocks[: self.blocks.index(name)] if x in model.named_vars]
        first = 1 + sum(len(model.coords[model.named_vars_to_dims[x][-1]]) for x in earlier)
        return given(self._rows * self.pilot.variance[first:][: len(model.coords[dim])]), None

    # δ multiplies a feature that is 1 − λ, −λ or 0, and γ one that is 1, 1 or 0. Their variances
    # and covariance say what the data identify, also where a value never occurs.

    def _delta(self) -> Hints:
        lam, of_delta, of_gamma, shared = self._items
        variables = pm.modelcontext(None).named_vars
        if "lam" in variables and "departure" not in variables:
            return of_delta, None
        # Strong data fix δ(1 − λ) + γ, so where δ lies depends on how far γ may go.
        departure = variables.get("departure", variables["scale"] / 2)
        taken = shared * posterior_variance(departure, of_gamma)
        on_yes, on_gamma = self._pushes
        return of_delta - taken * shared, (lam + taken) * on_gamma - on_yes

    def _gamma(self) -> Hints:
        _, _, of_gamma, shared = self._items
        return of_gamma, shared * pm.modelcontext(None)["delta"] - self._pushes[1]

    @cached_property
    def _items(self) -> tuple[Tensor, TensorVariable, TensorVariable, TensorVariable]:
        lam, rows = pm.modelcontext(None).named_vars.get("lam", 0.5), given(self._rows)
        no, yes = map(given, self._answers(self.pilot.mean))
        mean = yes * (1 - lam) - no * lam
        of_delta = rows * pt.maximum(yes * (1 - lam) ** 2 + no * lam**2 - mean**2, 0)
        of_gamma = rows * pt.maximum((yes + no) * (1 - yes - no), 0)
        return lam, of_delta, of_gamma, rows * mean * (1 - yes - no)

    @cached_property
    def _pushes(self) -> tuple[TensorVariable, TensorVariable]:
        """Roughly, the log likelihood's slopes in ``w_yes`` and in γ, where both are zero."""
        n_classes = len(self.pilot.data.schema.classes)
        weights = np.zeros((n_classes, len(self.pilot.mean)))
        if weights.size <= _FEW_WEIGHTS:  # With more, the data are seldom strong enough to matter.
            weights = self.pilot.mode.T
        w_no, w_yes = self._answers(
            weights[1] if n_classes == 2 else weights - weights.mean(axis=0)
        )
        no, yes = self._answers(self.pilot.mean)
        mean = no * w_no + yes * w_yes
        on_no, on_yes = self._rows * no * (w_no - mean), self._rows * yes * (w_yes - mean)
        return given(on_yes), given(on_no + on_yes)

    def _answers(self, by_feature: np.ndarray) -> list[np.ndarray]:
        """The entries of "no", and those of "yes"."""
        n_items = len(self.pilot.data.schema.booleans)
        return np.split(by_feature[..., 1 : 1 + 2 * n_items], 2, axis=-1)

    def _delta_category(self) -> Hints:
        reach = self._contrasts.reach
        return given(self._rows * reach * (1 - reach)), None

    def _gamma_category(self) -> Hints:
        contrasts, variables = self._contrasts, pm.modelcontext(None).named_vars
        reported = np.bincount(contrasts.column, contrasts.share)
        silent = self._rows * np.maximum(1 - reported, 0)
        weights = contrasts.against_silence(
            variables["delta_category"], variables.get("lam_category")
        )
        pull = given(silent[contrasts.column] * contrasts.share) * weights
        return given(silent * reported), sum_levels(pull, given(contrasts.column))

    @cached_property
    def _contrasts(self) -> Contrasts:
        return Contrasts.of(self.pilot.data)

    @cached_property
    def _rows(self) -> float:
        return information(self.pilot.data)
