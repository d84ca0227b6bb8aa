"""Fitted trees as plain arrays: checkable on loading, and scored without LightGBM."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from .._compute import even_blocks, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Ids, Singles
from .._compute.grouping import offsets_from
from .._core.caching import cached_property
from .._core.checks import check_array, check_indices
from .._core.saved import Saved

_BLOCK_ROWS = 4096
#: The kernel holds a node, and a count of thresholds, in a byte.
_MAX_NODES, _MAX_CUTS = 256, 127
MAX_LEVELS = _MAX_CUTS - 1


class Columns(Protocol):
    """Features by name: a dict, or something that computes one when it is asked for it."""

    def __getitem__(self, name: str, /) -> NDArray[Any]: ...


class FeatureKinds(NamedTuple):
    #: The features that may have gaps, which are NaN.
    optional: Collection[str] = ()
    #: Those among them whose values number a category's levels, from 0 to below MAX_LEVELS.
    categorical: Collection[str] = ()


class _Inputs(NamedTuple):
    """The columns that the kernels read, which are only those that some tree tests.

    There a gap is less than any threshold. A feature whose gaps go right at some splits has a
    second column, in which they are infinite.
    """

    names: list[str]
    #: The positions of those second columns.
    with_infinite_gaps: list[int]
    #: The column that each node tests.
    of_node: Ids


class Forest(Saved):
    """A sum of trees. It picks its features by the names that it saved.

    A node's right child follows its left. A leaf is its own left child, under an infinite
    threshold. A node's value is the mean of its leaves over the training rows.
    """

    def __init__(
        self,
        names: list[str],
        roots: list[int],
        nodes: list[list[float]],
        gap_splits: Iterable[int] = (),
        category_splits: Mapping[int, list[int]] | None = None,
    ) -> None:
        self.names = names
        self.roots = np.array(roots, np.int32)
        features, lefts, thresholds, values = np.array(nodes).T
        self.features, self.lefts = features.astype(np.int32), lefts.astype(np.int32)
        with np.errstate(over="ignore"):  # a split of gaps from numbers has a huge threshold
            near = thresholds.astype(np.float32)
        # Rounded down, so that every float32 falls on the same side as of the exact threshold.
        self.thresholds = np.where(near > thresholds, np.nextafter(near, -np.inf), near)
        self.values = values.copy()
        #: The nodes with a threshold that send a gap right.
        self.gap_splits = list(gap_splits)
        #: By node, the levels that go left. Other levels, and gaps, go right.
        self.category_splits = dict(category_splits or {})

    @classmethod
    def from_lightgbm(
        cls, names: list[str], trees: Iterable[Mapping[str, Any]], kinds: FeatureKinds
    ) -> Self:
        """From the `tree_info` of `Booster.dump_model`."""
        roots: list[int] = []
        nodes: list[list[float]] = []
        gap_splits: list[int] = []
        category_splits: dict[int, list[int]] = {}

        def place(node: Mapping[str, Any], at: int) -> tuple[float, float]:
            if "leaf_value" in node:
                nodes[at] = [0, at, np.inf, node["leaf_value"]]
                return node["leaf_value"], max(node.get("leaf_count", 1), 1)
            left, feature, threshold = len(nodes), node["split_feature"], node["threshold"]
            nodes.extend(([], []))
            (a, a_rows), (b, b_rows) = (
                place(node["left_child"], left),
                place(node["right_child"], left + 1),
            )
            if node["decision_type"] == "==":
                category_splits[at], threshold = list(map(int, threshold.split("||"))), 0
            elif names[feature] in kinds.optional:
                # If training had no gap, LightGBM would read one as 0. It follows most rows.
                has_learnt_gaps = node["missing_type"] == "NaN"
                if not (node["default_left"] if has_learnt_gaps else a_rows >= b_rows):
                    gap_splits.append(at)
            value = (a * a_rows + b * b_rows) / (a_rows + b_rows)
            nodes[at] = [feature, left, threshold, value]
            return value, a_rows + b_rows

        for tree in trees:
            roots.append(len(nodes))
            nodes.append([])
            place(tree["tree_structure"], roots[-1])
        return cls(names, roots, nodes, gap_splits, category_splits)

    def __add__(self, other: "Forest") -> "Forest":
        """The trees of both. Ours must have every feature of the other."""
        shift, features = len(self.lefts), np.array(list(map(self.names.index, other.names)))
        ours = np.column_stack([self.features, self.lefts, self.thresholds, self.values])
        theirs = features[other.features], other.lefts + shift, other.thresholds, other.values
        return Forest(
            self.names,
            [*self.roots, *other.roots + shift],
            np.concatenate([ours, np.column_stack(theirs)]).tolist(),
            [*self.gap_splits, *(node + shift for node in other.gap_splits)],
            self.category_splits | {node + shift: x for node, x in other.category_splits.items()},
        )

    @property
    def base(self) -> float:
        """The score before any feature is looked at."""
        return float(self.values[self.roots].sum())

    def score(self, features: Columns) -> Doubles:
        columns = self._gather(features)
        sums = np.empty(columns.shape[1])
        arrays = *self._splits, self.roots, *self._levels, self.values
        run_blocks(kernels.forest_sum, even_blocks(len(sums), _BLOCK_ROWS), *arrays, columns, sums)
        return sums

    def contributions(self, features: Columns) -> Doubles:
        """What each feature adds to `base` along a row's paths: a column for each of `names`."""
        rows, inputs = np.ascontiguousarray(self._gather(features).T), self._inputs
        parts = np.zeros(rows.shape)
        arrays = self.roots, inputs.of_node, self.lefts, self.thresholds, *self._levels, self.values
        blocks = even_blocks(len(rows), _BLOCK_ROWS)
        run_blocks(kernels.forest_contributions, blocks, *arrays, rows, parts)
        by_name = np.zeros((len(self.names), len(rows)))
        for name, part in zip(inputs.names, parts.T, strict=True):
            by_name[self.names.index(name)] += part
        return by_name.T

    def _gather(self, features: Columns) -> Singles:
        columns = np.array([features[name] for name in self._inputs.names], np.float32)
        for at in self._inputs.with_infinite_gaps:
            columns[at, np.isnan(columns[at])] = np.inf
        return columns

    @cached_property
    def _inputs(self) -> _Inputs:
        keys = 2 * self.features.astype(np.int64)
        keys[self.gap_splits] += 1
        is_leaf = self.lefts == np.arange(len(self.lefts))
        keys[is_leaf] = keys[0]  # a root's, so that a leaf brings no column of its own
        distinct, of_node = np.unique(keys, return_inverse=True)
        names = [self.names[key // 2] for key in distinct]
        return _Inputs(names, np.flatnonzero(distinct % 2).tolist(), of_node.astype(np.int32))

    @cached_property
    def _levels(self) -> tuple[Counts, Ids]:
        """`category_splits` as compressed rows, one for each node."""
        nodes, lengths = sorted(self.category_splits), np.zeros(len(self.lefts), np.int64)
        lengths[nodes] = [len(self.category_splits[node]) for node in nodes]
        levels = [level for node in nodes for level in self.category_splits[node]]
        return offsets_from(lengths), np.array(levels, np.int32)

    @cached_property
    def _splits(self) -> tuple[Counts, Singles, Counts, Ids]:
        """Each column's cuts and each tree's splits, as `forest_sum` takes them."""
        nodes = np.flatnonzero(self.lefts != np.arange(len(self.lefts)))
        columns, trees = self._inputs.of_node[nodes], self.roots.searchsorted(nodes, "right") - 1
        on_category = np.isin(nodes, list(self.category_splits))
        tests = [np.column_stack([columns, np.where(on_category, -0.5, self.thresholds[nodes])])]
        between_levels = np.arange(self._levels[1].max(initial=0) + 1) + 0.5
        for column in np.unique(columns[on_category]):
            tests.append(np.column_stack(np.broadcast_arrays(column, between_levels)))
        distinct, numbers = np.unique(np.concatenate(tests), axis=0, return_inverse=True)
        cut_offsets = np.searchsorted(distinct[:, 0], np.arange(len(self._inputs.names) + 1))
        ranks = np.where(on_category, -1, numbers.ravel()[: len(nodes)] - cut_offsets[columns])
        splits = columns, ranks, nodes - self.roots[trees], self.lefts[nodes] - nodes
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
        if not np.isin([*self.gap_splits, *self.category_splits], at[lefts != at]).all():
            raise ValueError("a rule for gaps or levels belongs to no split")
        check_indices("the levels", self._levels[1], MAX_LEVELS)
        if np.diff(self._splits[0]).max(initial=0) > _MAX_CUTS:
            raise ValueError("a feature has too many thresholds")
