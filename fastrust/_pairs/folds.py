"""Describing an edge from a graph that does not hold it.

Leaving out one edge at a time would leak: among a node's edges, the count that excludes an edge's
own label differs by exactly that label. Leaving out a whole fold does not.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._compute.grouping import sorted_set
from ..graph import Graph
from .features import Describer, Description, Pairs

#: The fold of an edge that is never hidden, and of a pair that is no edge.
NO_FOLD = -1
_FEWEST_PAIRS, _MOST_PAIRS = 2**16, 2**21
#: Every describer of so small a graph is kept.
_FEW_EDGES = 50_000

Evidence = TypeVar("Evidence", bound=Describer)


def chunk_pairs(graph: Graph) -> int:
    """How many pairs to describe at once: more than a hub's row, which each chunk reads anew."""
    return min(max(3 * graph.adjacency.max_degree, _FEWEST_PAIRS), _MOST_PAIRS)


def deal_folds(
    graph: Graph,
    eligible: NDArray[np.bool_],
    n_folds: int,
    rng: np.random.Generator,
    by_sign: bool = True,
) -> NDArray[np.int8]:
    """A random fold for each eligible edge, the folds being of even size.

    In a list that is stored both ways, an arc and its mirror share a fold: see `Graph.mirrors`.
    """
    dealt_as = np.arange(graph.n_edges)
    if (mirrors := graph.mirrors(by_sign)) is not None:
        follows = (mirrors >= 0) & (mirrors < dealt_as) & eligible & eligible[mirrors]
        dealt_as, eligible = np.where(follows, mirrors, dealt_as), eligible & ~follows
    folds = np.full(graph.n_edges, NO_FOLD, np.int8)
    in_turn = np.tile(np.arange(n_folds, dtype=np.int8), graph.n_edges // n_folds + 1)
    folds[eligible] = rng.permutation(in_turn[: eligible.sum()])
    return folds[dealt_as]


class OutOfFold(Generic[Evidence]):
    """`build(graph, visible)` makes the describer of a graph that has only its visible edges.

    `extra_size` is what else a describer holds, counted in edges.
    """

    def __init__(
        self,
        graph: Graph,
        folds: NDArray[np.int8],
        build: Callable[[Graph, NDArray[np.bool_]], Evidence],
        extra_size: int = 0,
    ) -> None:
        self.graph, self.folds, self.build = graph, folds, build
        self._keeps_all = max(graph.n_edges, graph.n_nodes, extra_size) <= _FEW_EDGES
        self._kept: dict[int, Evidence] = {}

    def without(self, fold: int, keep: bool = False) -> Evidence:
        """The describer that does not see `fold`. That of NO_FOLD sees all, and is always kept."""
        if fold in self._kept:
            return self._kept[fold]
        describer = self.build(self.graph, (self.folds != fold) | (fold == NO_FOLD))
        if keep or fold == NO_FOLD or self._keeps_all:
            self._kept[fold] = describer
        return describer

    def apply(self, function: Callable[[Description], NDArray], pairs: Pairs) -> NDArray:
        """`function` of the pairs' features, in chunks. An edge's own fold is hidden from it."""
        sources = pairs.sources
        edges = self.graph.adjacency.find_edges(sources, pairs.targets)
        folds = np.where(edges >= 0, self.folds[edges], NO_FOLD)
        is_small = len(sources) * 100 < self.graph.n_edges  # then another such call is likely
        results, size = None, chunk_pairs(self.graph)
        for fold in sorted_set(folds).tolist() or [NO_FOLD]:
            describer = self.without(fold, keep=is_small)
            rows = np.flatnonzero(folds == fold)
            if len(rows) > size:  # a node's work is shared only within a chunk
                rows = rows[np.argsort(sources[rows], kind="stable")]
            for start in range(0, max(len(rows), 1), size):
                chunk = rows[start : start + size]
                part = function(describer.describe(pairs.take(chunk)))
                if results is None:
                    results = np.empty((len(sources), *part.shape[1:]), part.dtype)
                results[chunk] = part
        assert results is not None
        return results
