"""Fitted trees as plain arrays: checkable on loading, and scored without LightGBM."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import even_blocks, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Ids, Singles
from .._core.checks import check_array, check_indices
from .._core.saved import Saved

_BLOCK_ROWS = 4096
#: The kernel holds a node, and a count of thresholds, in a byte.
_MAX_NODES, _MAX_CUTS = 256, 127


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

    def score(self, x: NDArray[np.floating]) -> Doubles:
        """Quickest where `x` is float32 and stored by column."""
        columns, sums = np.ascontiguousarray(x.T, np.float32), np.empty(len(x))
        check_array("the features", columns, np.float32, (len(self.names), None))
        arrays = *self._splits, self.roots, self.values
        run_blocks(kernels.forest_sum, even_blocks(len(x), _BLOCK_ROWS), *arrays, columns, sums)
        return sums

    def contributions(self, x: NDArray[np.floating]) -> Doubles:
        """What each feature adds to `base`, along the paths that the row takes."""
        rows, parts = np.ascontiguousarray(x, np.float32), np.zeros(x.shape)
        check_array("the features", rows, np.float32, (None, len(self.names)))
        arrays = self.roots, self.features, self.lefts, self.thresholds, self.values
        blocks = even_blocks(len(x), _BLOCK_ROWS)
        run_blocks(kernels.forest_contributions, blocks, *arrays, rows, parts)
        return parts

    @cached_property
    def _splits(self) -> tuple[Counts, Singles, Counts, Ids]:
        """Each feature's cuts and each tree's splits, as `forest_sum` takes them."""
        nodes = np.flatnonzero(self.lefts != np.arange(len(self.lefts)))
        features, trees = self.features[nodes], np.searchsorted(self.roots, nodes, "right") - 1
        tests = np.column_stack([features, self.thresholds[nodes]])
        distinct, numbers = np.unique(tests, axis=0, return_inverse=True)
        cut_offsets = np.searchsorted(distinct[:, 0], np.arange(len(self.names) + 1))
        ranks = numbers.ravel() - cut_offsets[features]
        splits = features, ranks, nodes - self.roots[trees], self.lefts[nodes] - nodes
        split_offsets = np.searchsorted(trees, np.arange(len(self.roots) + 1))
        cuts = distinct[:, 1].astype(np.float32)
        return cut_offsets, cuts, split_offsets, np.column_stack(splits).astype(np.int32)

    def _check_state(self) -> None:
        size = len(check_array("the values", self.values, np.float64, (None,)))
        check_array("the thresholds", self.thresholds, np.float32, (size,))
        check_indices("the roots", check_array("the roots", self.roots, np.int32, (None,)), size)
        check_array("the features", self.features, np.int32, (size,))
        check_indices("the features", self.features, len(self.names))
        lefts, at = check_array("the children", self.lefts, np.int32, (size,)), np.arange(size)
        sizes = np.diff(self.roots, append=size)
        if sizes.sum() != size or not ((sizes > 0) & (sizes <= _MAX_NODES)).all():
            raise ValueError("a tree has too many nodes, or none")
        last = np.repeat(self.roots + sizes - 1, sizes)
        if not np.where(
            lefts == at, self.thresholds == np.inf, (lefts > at) & (lefts < last)
        ).all():
            raise ValueError("a tree points outside itself")
        if np.diff(self._splits[0]).max(initial=0) > _MAX_CUTS:
            raise ValueError("a feature has too many thresholds")
