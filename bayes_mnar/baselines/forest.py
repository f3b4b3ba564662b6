"""A random forest. scikit-learn grows it, and is imported only then."""

import warnings
from itertools import combinations, cycle
from math import ceil

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from ..builders.specification import Arrays
from ..data.reports import Reports
from ..data.schema import Schema
from ..io.dataset import Dataset
from ..numerics.parallel import map_threads
from .calibrated import Calibrated, class_shares
from .features import learn_features, too_large_for_trees, tree_features
from .members import N_MEMBERS, deal_members, judged_by
from .tree_arrays import Tree, from_classifier, mean_of_members, member_totals, total

_LEAST_VOTE = 0.05  # of a class, as a part of its share


class RandomTrees(Calibrated):
    """A forest, calibrated. Each tree is grown on three of five folds of the rows.

    About half of the trees cut a feature where it is best. The others cut it at random, which
    gives smoother effects.

    Parameters
    ----------
    trees
        How many, rounded up so that each choice of folds has as many.
    leaves
        The most that a tree may have.
    seed
        Decides the trees. The fit's ``random_seed`` does not.
    """

    trees: PositiveInt = 240
    leaves: int = Field(1000, ge=2)
    seed: NonNegativeInt = 0

    def refusal(self, data: Dataset) -> str | None:
        return too_large_for_trees(data)

    def train(self, data: Dataset) -> tuple[Arrays, np.ndarray]:
        from sklearn.tree import ExtraTreeClassifier

        state, members = learn_features(data), deal_members(data, self.seed)
        x, n_classes = tree_features(data.reports, data.schema, state), len(data.schema.classes)
        groves = list(combinations(range(len(members)), 2 if len(members) == N_MEMBERS else 1))
        n_trees = ceil(self.trees / len(groves))

        def grow(lacked: tuple[int, ...]) -> list[Tree]:
            first, *others = (members[at] for at in lacked)
            rows = np.bincount(first.seen, first.seen_rows, len(x))
            for other in others:
                rows[other.judged] -= other.judged_rows
            seen = np.asfortranarray(x[rows > 0]), data.y[rows > 0], rows[rows > 0]
            rng, trees = np.random.default_rng([self.seed, *lacked]), []
            for seed, cut in zip(rng.integers(2**31, size=n_trees), cycle(["random", "best"])):
                tree = ExtraTreeClassifier(
                    splitter=cut, max_leaf_nodes=self.leaves, random_state=seed
                )
                votes = from_classifier(tree.fit(*seen, check_input=False), n_classes)
                trees.append(votes._replace(value=votes.value / n_trees))
            return trees

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # It counts cells.
            state |= mean_of_members(map_threads(grow, groves))
        lacks = np.array([[at in lacked for at in range(len(members))] for lacked in groves])
        state["without_fold"] = lacks / lacks.sum(axis=0)
        votes = [_without_each_fold(x[m.judged], state)[..., at] for at, m in enumerate(members)]
        return state, _opinions(judged_by(members, votes), class_shares(data))

    def opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray:
        return _opinions(total(tree_features(reports, schema, state), state), state["shares"])

    def member_opinions(self, reports: Reports, schema: Schema, state: Arrays) -> np.ndarray | None:
        if "without_fold" not in state:
            return None
        votes = _without_each_fold(tree_features(reports, schema, state), state)
        return _opinions(votes, state["shares"][:, None])


def _without_each_fold(x: np.ndarray, state: Arrays) -> np.ndarray:
    """The ``[row, class, fold]`` mean votes of the trees that lack each fold."""
    return member_totals(x, state) @ state["without_fold"]


def _opinions(votes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A class that no tree votes for is unlikely, and not impossible."""
    return np.log(votes / shares + _LEAST_VOTE)
