"""Trees as plain arrays, which are saved without pickle and predict without their library."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from ..builders.specification import Arrays
from ..numerics.jit import checked
from ..numerics.parallel import map_chunks


class Tree(NamedTuple):
    """Nodes, with the root first. A row goes left if its feature is at most the threshold."""

    feature: np.ndarray
    threshold: np.ndarray
    #: ``[node, 2]`` children, left then right. A leaf has none above 0.
    children: np.ndarray
    #: ``[node, class]``; only those of leaves are read.
    value: np.ndarray


def from_classifier(classifier: Any, n_classes: int) -> Tree:
    """A fitted ``ExtraTreeClassifier``, whose values are class probabilities."""
    tree = classifier.tree_
    children = np.column_stack([tree.children_left, tree.children_right])
    value = tree.value[:, 0] @ np.eye(n_classes)[classifier.classes_]
    return Tree(tree.feature, tree.threshold, children, value)


def from_booster(dump: dict[str, Any], n_classes: int) -> list[Tree]:
    """The trees in LightGBM's ``dump_model``. With two classes they add to the second."""
    trees, units = [], np.eye(n_classes)[-dump["num_tree_per_iteration"] :]
    for tree, unit in zip(dump["tree_info"], cycle(units)):
        nodes, children = [tree["tree_structure"]], []
        for node in nodes:
            below = [node[side] for side in ("left_child", "right_child") if side in node]
            children.append((len(nodes), len(nodes) + 1) if below else (0, 0))
            nodes += below
        keys = "split_feature", "threshold", "leaf_value"
        feature, threshold, value = (np.array([x.get(key, 0.0) for x in nodes]) for key in keys)
        trees.append(Tree(feature, threshold, np.array(children), np.outer(value, unit)))
    return trees


def joined(trees: Sequence[Tree]) -> dict[str, np.ndarray]:
    """The splits and the leaves of all the trees. Split i is node i, and leaf i is node −1 − i."""
    feature, threshold, children, value = map(np.concatenate, zip(*trees, strict=True))
    sizes = np.array([len(tree.feature) for tree in trees])
    roots, splits = np.cumsum(sizes) - sizes, children[:, 0] > 0
    node = np.where(splits, np.cumsum(splits) - 1, -np.cumsum(~splits)).astype(np.int32)
    return {
        "tree_roots": node[roots],
        "tree_feature": feature[splits].astype(np.int32),
        "tree_threshold": threshold[splits],
        "tree_children": node[(children + roots.repeat(sizes)[:, None])[splits]],
        "tree_value": value[~splits].astype(np.float32),
    }


def mean_of_members(trees: Sequence[Sequence[Tree]]) -> dict[str, np.ndarray]:
    """`joined`, such that `total` gives the mean of the members' totals."""
    found = joined([tree for own in trees for tree in own])
    found["tree_value"] /= len(trees)
    return found | {"member_ends": np.cumsum([*map(len, trees)])}


def member_totals(x: np.ndarray, trees: Arrays) -> np.ndarray:
    """The ``[row, class, member]`` totals within a `mean_of_members`."""
    roots = np.split(trees["tree_roots"], trees["member_ends"][:-1])
    return len(roots) * np.stack([total(x, {**trees, "tree_roots": own}) for own in roots], axis=2)


def total(x: np.ndarray, trees: Arrays) -> np.ndarray:
    """The ``[row, class]`` sum of the leaves that ``[row, feature]`` rows reach."""
    parts = ("roots", "feature", "threshold", "children", "value")
    arrays = [trees[f"tree_{part}"] for part in parts]
    # Every tree reads every row of a chunk, so that should stay in the processor's cache.
    width = max(16 * x.shape[1], 1024)
    return np.concatenate(map_chunks(lambda rows: _total(x[rows], *arrays), len(x), width))


@checked
def _total(
    x: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    value: np.ndarray,
) -> np.ndarray:
    out = np.zeros((len(x), value.shape[1]))
    for root in roots:
        for i in range(len(x)):
            node = root
            while node >= 0:
                node = children[node, int(x[i, feature[node]] > threshold[node])]
            for c in range(value.shape[1]):
                out[i, c] += value[-1 - node, c]
    return out
