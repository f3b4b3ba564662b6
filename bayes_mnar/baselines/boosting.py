"""Gradient-boosted trees. LightGBM grows them, and is imported only then."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ..builders.parts.numbers import learn_ranks, learn_scales
from ..builders.specification import Arrays
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from ..numerics.parallel import map_threads
from .calibrated import Calibrated, class_shares
from .features import (
    learn_features,
    linear_features,
    n_features,
    too_large_for_trees,
    tree_features,
)
from .members import N_MEMBERS, Member, deal_members, judged_by
from .ridge import member_ridges, ridge_scores
from .tree_arrays import Tree, from_booster, joined, mean_of_members, member_totals, total

_MUCH_BOOSTING = 60_000_000  # cells × features × log odds
_ROUNDS_A_CHECK, _PATIENCE = 10, 3
# An average of members overfits later than each of them does.
_PAST_THE_BEST = 1.2
_FEW_ROWS = 20


class BoostedTrees(Calibrated):
    """Gradient-boosted trees, calibrated. They find thresholds, and rules that combine them.

    Parameters
    ----------
    learning_rate
        How much of each tree's correction is taken.
    leaves
        The most that a tree may have.
    most_rounds
        Boosting ends sooner, shortly after the round at which the held-out rows score best.
    seed
        Decides the trees. The fit's ``random_seed`` does not.
    """

    learning_rate: PositiveFloat = 0.1
    leaves: int = Field(32, ge=2)
    most_rounds: PositiveInt = 400
    seed: NonNegativeInt = 0

    def refusal(self, data: Dataset) -> str | None:
        return too_large_for_trees(data)

    def left_out(self, data: Dataset) -> str | None:
        n_classes = len(data.schema.classes)
        size = len(data.y) * n_features(data.schema) * (n_classes if n_classes > 2 else 1)
        if size > _MUCH_BOOSTING:
            return "With this many rows, predictors and classes it is slow."
        return super().left_out(data)

    def train(self, data: Dataset) -> tuple[Arrays, np.ndarray]:
        members = deal_members(data, self.seed)
        state = learn_features(data) | self._learn_start(data, members)
        x = tree_features(data.reports, data.schema, state)
        start = np.zeros((len(x), len(data.schema.classes), len(members)))
        start += self._start(data.reports, data.schema, state)
        trees = self._boost(x, start + np.log(class_shares(data))[:, None], data, members)
        opinions = [
            start[member.judged, :, at] + total(x[member.judged], joined(trees[at]))
            for at, member in enumerate(members)
        ]
        return state | mean_of_members(trees), judged_by(members, opinions)

    def opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        start = self._start(reports, schema, state).mean(axis=2)
        return start + total(tree_features(reports, schema, state), state)

    def member_opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray | None:
        if "member_ends" not in state:
            return None
        x = tree_features(reports, schema, state)
        return self._start(reports, schema, state) + member_totals(x, state)

    def _learn_start(self, data: Dataset, members: Sequence[Member]) -> dict[str, np.ndarray]:
        return {}

    def _start(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        """The opinions from which boosting starts, broadcast over ``[row, class, member]``."""
        return np.zeros((1, 1, 1))

    def _growth(self, data: Dataset) -> dict[str, Any]:
        """Leaves are hardly shrunk, so that a rule without exceptions is soon believed.

        Gradients rounded at random blur the choice between cuts, so that the members differ.
        """
        return {
            "min_data_in_leaf": ceil(2 * len(data.y) / data.n_rows),  # It counts cells.
            "min_sum_hessian_in_leaf": 0.3,
            "lambda_l2": 0.1,
            "max_delta_step": 1.5,
            "feature_fraction_bynode": 0.5,
            "max_depth": 6,
            # Beside a cell of many rows, the others' gradients would all round to zero.
            "use_quantized_grad": bool(data.counts.max() <= _FEW_ROWS),
            "quant_train_renew_leaf": True,
        }

    def _boost(
        self, x: np.ndarray, start: np.ndarray, data: Dataset, members: Sequence[Member]
    ) -> list[list[Tree]]:
        """Grow the members side by side. Each stopping by itself would fit the rows it judges."""
        import lightgbm

        n_classes = start.shape[1]
        task = {"objective": "multiclass", "num_class": n_classes}
        if n_classes == 2:
            task, start = {"objective": "binary"}, start[:, 1] - start[:, 0]
        settings = task | self._growth(data)
        settings |= {"learning_rate": self.learning_rate, "num_leaves": self.leaves}
        settings |= {"min_data_in_bin": 1, "feature_pre_filter": False, "use_missing": False}
        settings |= {"num_threads": 1, "force_col_wise": True, "verbose": -1}

        def begin(at: int) -> lightgbm.Booster:
            def rows(cells: np.ndarray, counts: np.ndarray, **more: Any) -> lightgbm.Dataset:
                more |= {"weight": counts, "init_score": start[cells, ..., at], "params": own}
                return lightgbm.Dataset(x[cells], data.y[cells], **more)

            member, own = members[at], settings | {"seed": (self.seed * N_MEMBERS + at) % 2**31}
            seen = rows(member.seen, member.seen_rows)
            judged = rows(member.judged, member.judged_rows, reference=seen)
            return lightgbm.Booster(own, seen).add_valid(judged, "judged")

        def go_on(booster: lightgbm.Booster, rounds: int) -> float:
            # Each new thread logs until LightGBM has read its settings there.
            lightgbm.Dataset(x[:1], params=settings).construct()
            for _ in range(rounds):
                booster.update()
            return booster.eval_valid()[0][2]

        boosters, losses = [*map(begin, range(len(members)))], []
        for left in range(self.most_rounds, 0, -_ROUNDS_A_CHECK):
            each = map_threads(partial(go_on, rounds=min(left, _ROUNDS_A_CHECK)), boosters)
            losses.append(np.dot(each, [member.judged_rows.sum() for member in members]))
            if len(losses) - 1 - (best := int(np.argmin(losses))) >= _PATIENCE:
                break
        rounds = round(_PAST_THE_BEST * _ROUNDS_A_CHECK * (best + 1))
        return [from_booster(booster.dump_model(rounds), n_classes) for booster in boosters]


class BoostedRidge(BoostedTrees):
    """A ridge logistic regression, and boosted trees for what it misses; calibrated.

    The trees cut at random, which gives smooth corrections. The parameters are those of
    `BoostedTrees`.
    """

    leaves: int = Field(16, ge=2)

    def _learn_start(self, data: Dataset, members: Sequence[Member]) -> dict[str, np.ndarray]:
        state = learn_scales(data) | learn_ranks(data)
        design = linear_features(data.reports, data.schema, state)
        return state | {"ridge": member_ridges(design, data, members)}

    def _start(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        return ridge_scores(linear_features(reports, schema, state), state["ridge"])

    def _growth(self, data: Dataset) -> dict[str, Any]:
        return {
            "min_data_in_leaf": ceil(3 * len(data.y) / data.n_rows),
            "lambda_l2": 3,
            "feature_fraction_bynode": 0.7,
            "extra_trees": True,
        }
