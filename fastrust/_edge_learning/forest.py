"""Fitted trees as plain arrays: checkable on loading, and scored without LightGBM."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from .._compute import even_blocks, kernels, run_blocks
from .._compute.contract import Doubles, Singles
from .._core.checks import check_array, check_indices
from .._core.saved import Saved

_BLOCK_ROWS = 2048


class Forest(Saved):
    """A sum of trees over named features, which are never NaN.

    A node's right child follows its left. A leaf is its own left child, under an infinite
    threshold. A node's value is the mean of its leaves over the training rows.
    """

    def __init__(self, names: list[str], roots: list[int], nodes: list[list[float]]) -> None:
        self.names = names
        self.roots = np.array(roots, np.int32)
        features, lefts, thresholds, values = np.array(nodes).T
        self.features, self.lefts = features.astype(np.int32), lefts.astype(np.int32)
        # Rounded down, so that every float32 falls on the same side as of the exact threshold.
        near = thresholds.astype(np.float32)
        self.thresholds = np.where(near > thresholds, np.nextafter(near, -np.inf), near)
        self.values = values.copy()

    @classmethod
    def from_lightgbm(cls, names: list[str], trees: Iterable[Mapping[str, Any]]) -> Self:
        """From the `tree_info` of `Booster.dump_model`."""
        roots: list[int] = []
        nodes: list[list[float]] = []

        def place(node: Mapping[str, Any], at: int) -> tuple[float, float]:
            if "leaf_value" in node:
                nodes[at] = [0, at, np.inf, node["leaf_value"]]
                return node["leaf_value"], max(node.get("leaf_count", 1), 1)
            left = len(nodes)
            nodes.extend(([], []))
            (a, a_rows), (b, b_rows) = (
                place(node["left_child"], left),
                place(node["right_child"], left + 1),
            )
            value = (a * a_rows + b * b_rows) / (a_rows + b_rows)
            nodes[at] = [node["split_feature"], left, node["threshold"], value]
            return value, a_rows + b_rows

        for tree in trees:
            roots.append(len(nodes))
            nodes.append([])
            place(tree["tree_structure"], roots[-1])
        return cls(names, roots, nodes)

    @property
    def base(self) -> float:
        """The score before any feature is looked at."""
        return float(self.values[self.roots].sum())

    def score(self, x: Singles) -> Doubles:
        return self._run(kernels.forest_sum, x, np.zeros(len(x)))

    def contributions(self, x: Singles) -> Doubles:
        """What each feature adds to `base`, along the paths that the row takes."""
        return self._run(kernels.forest_contributions, x, np.zeros(x.shape))

    def _run(self, kernel: Any, x: Singles, out: Doubles) -> Doubles:
        check_array("the features", x, np.float32, (None, len(self.names)))
        arrays = self.roots, self.features, self.lefts, self.thresholds, self.values
        run_blocks(kernel, even_blocks(len(x), _BLOCK_ROWS), *arrays, x, out)
        return out

    def _check_state(self) -> None:
        size = len(check_array("the values", self.values, np.float64, (None,)))
        check_array("the thresholds", self.thresholds, np.float32, (size,))
        check_indices("the roots", check_array("the roots", self.roots, np.int32, (None,)), size)
        check_array("the features", self.features, np.int32, (size,))
        check_indices("the features", self.features, len(self.names))
        lefts, at = check_array("the children", self.lefts, np.int32, (size,)), np.arange(size)
        if not np.where(
            lefts == at, self.thresholds == np.inf, (lefts > at) & (lefts < size - 1)
        ).all():
            raise ValueError("a tree points outside itself")
