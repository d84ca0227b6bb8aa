"""Each node's best missing links under a similarity index."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute import Scratch, blocks_by_cost, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Ids
from .._core.checks import check_count
from .._core.ids import IdColumn
from .adjacency import Adjacency
from .graph import Graph, as_graph
from .indices import PLAIN, Divisor, Index, find_index, kept, step_degrees
from .walks import ANY, IN, OUT, REVERSED, Walk

_ENTRIES_PER_BLOCK = 4_000_000


class Ranked(NamedTuple):
    """Candidates grouped by the position of their source among those asked for, best first."""

    queries: Counts
    targets: Ids
    scores: Doubles

    @classmethod
    def joined(cls, parts: "list[Ranked]") -> "Ranked":
        empty = cls(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0))
        return cls(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, rows: NDArray[Any]) -> "Ranked":
        return Ranked(*(column[rows] for column in self))

    def ranks(self) -> Counts:
        return places_in_runs(np.bincount(self.queries)) + 1

    def to_frame(self, graph: Graph, source_ids: pd.Series) -> pd.DataFrame:
        columns = {
            "source": source_ids.take(self.queries).reset_index(drop=True),
            "target": graph.index.ids(self.targets),
            "rank": self.ranks(),
            "score": self.scores,
        }
        return pd.DataFrame(columns, copy=False)


def top_k(
    graph: Any, index: str = "resource_allocation", k: int = 10, nodes: Any = None
) -> pd.DataFrame:
    """For each node, the `k` best that it has no edge to: source, target, rank and score.

    The result is exact. Scores of 0 are left out, so a node may get fewer rows or none. Ties go to
    the target of lower degree, then to the earlier in `graph.nodes`.

    >>> top_k([(1, 2), (2, 3), (3, 4)], nodes=[1]).to_dict("records")
    [{'source': 1, 'target': 3, 'rank': 1, 'score': 0.5}]
    """
    chosen, k, graph = find_index(index), check_count("k", k), as_graph(graph)
    if graph.bipartite and chosen.walk and len(chosen.walk.steps) == 2:
        raise ValueError(
            f"{index} counts two steps, which never cross a bipartite graph: "
            "choose a three-step index, such as bifan_normalized"
        )
    sources, ids = locate_sources(graph, nodes)
    if chosen.walk is None:
        return _by_degree_product(graph, sources, k).to_frame(graph, ids)
    return Ranker.of(graph).by_index(chosen, chosen.walk, sources, k).to_frame(graph, ids)


def locate_sources(graph: Graph, nodes: Any) -> tuple[Ids, pd.Series]:
    """The numbers and ids of `nodes`, each once. None means every node that can be a source."""
    if nodes is None:
        sources = np.arange(len(graph.index.first), dtype=np.int32)
        return sources, graph.index.ids(sources)
    is_one = np.isscalar(nodes) or (
        isinstance(nodes, tuple) and graph.index.locate(IdColumn.of([nodes]))[0] < graph.n_nodes
    )
    column = IdColumn.of([nodes] if is_one else nodes, "node")
    column = column._replace(values=pd.unique(column.values))
    return graph.index.locate(column), pd.Series(column.values, dtype=column.values.dtype)


def places_in_runs(lengths: NDArray[np.integer]) -> Counts:
    """0, 1, 2 ... within each of a list of runs.

    >>> places_in_runs(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def ties_of(adjacency: Adjacency, nodes: Ids) -> tuple[Counts, Ids, Ids]:
    """For each slot in the rows of `nodes`: the row's position among them, and the two ends."""
    lengths = adjacency.degrees[nodes]
    rows = np.repeat(np.arange(len(nodes)), lengths)
    slots = adjacency.rows.starts[nodes][rows] + places_in_runs(lengths)
    return rows, nodes[rows], adjacency.rows.neighbors[slots]


def first_unlinked(graph: Graph, sources: Ids, order: Ids, k: int) -> tuple[Counts, Ids]:
    """For each source, the first `k` nodes of `order` that it has no edge to: queries, targets."""
    lengths = np.minimum(
        step_degrees(graph)[OUT][sources] + np.int64(min(k, len(order)) + 1), len(order)
    )
    queries, targets = np.repeat(np.arange(len(sources)), lengths), order[places_in_runs(lengths)]
    is_new = (graph.adjacency.find_edges(sources[queries], targets) < 0) & (
        sources[queries] != targets
    )
    queries, targets = queries[is_new], targets[is_new]
    is_early = places_in_runs(np.bincount(queries)) < k
    return queries[is_early], targets[is_early]


def by_falling_degree(graph: Graph, step: int) -> Ids:
    """The nodes that can be a target, from the one that can take most such steps."""

    def order() -> Ids:
        first = len(graph.index.first) if graph.bipartite else 0
        degrees = step_degrees(graph)[step][first:-1]
        return (first + np.argsort(-degrees, kind="stable")).astype(np.int32)

    return kept(graph, ("falling", step), order)


def _by_degree_product(graph: Graph, sources: Ids, k: int) -> Ranked:
    queries, targets = first_unlinked(graph, sources, by_falling_degree(graph, ANY), k)
    degrees = graph.adjacency.degrees
    scores = np.multiply(degrees[sources[queries]], degrees[targets], dtype=np.float64)
    return Ranked(queries, targets, scores).take(scores > 0)


class Ranker:
    """A graph's rows with its nodes renumbered by rising degree, as the ranking kernel needs."""

    def __init__(self, graph: Graph) -> None:
        self.bipartite = graph.bipartite
        self.nodes = np.argsort(graph.adjacency.degrees, kind="stable").astype(np.int32)
        self.numbers = np.empty_like(self.nodes)
        self.numbers[self.nodes] = np.arange(len(self.nodes))
        self.degrees = {step: ways[self.nodes] for step, ways in step_degrees(graph).items()}
        self.offsets = {
            step: np.concatenate([[0], np.cumsum(ways, dtype=np.int64)])
            for step, ways in self.degrees.items()
        }
        ends = self.numbers[graph.sources], self.numbers[graph.targets]
        arcs = sp.csr_array((np.ones(graph.n_edges, bool), ends), (len(self.nodes),) * 2)
        either = arcs + arcs.T
        matrices = {OUT: arcs, IN: arcs.T.tocsr()} if graph.directed else {OUT: either, IN: either}
        self.rows = matrices | {ANY: either}
        self._weights: dict[Walk, list[Doubles]] = {}
        self._sizes: dict[float, Doubles] = {}

    @classmethod
    def of(cls, graph: Graph) -> "Ranker":
        return kept(graph, "ranker", lambda: cls(graph))

    def by_index(
        self, index: Index, walk: Walk, sources: Ids, k: int, linked_too: bool = False
    ) -> Ranked:
        if walk not in self._weights:
            self._weights[walk] = walk.middle_weights(self.degrees)
        if index.power not in self._sizes:
            self._sizes[index.power] = index.sizes(self.degrees[ANY])
        weights, sizes, sources = (
            self._weights[walk],
            self._sizes[index.power],
            self.numbers[sources],
        )
        near = self._weighted(self.rows[walk.steps[0]][sources], weights[0])
        if len(walk.steps) == 2:
            return self._rank(sources, near, walk.steps[1], k, index.divisor, sizes, linked_too)
        bounds = blocks_by_cost(self._entries(near, walk.steps[1]), _ENTRIES_PER_BLOCK / 4)
        parts = []
        for start, stop in pairwise(bounds):
            far = self._weighted(self._stepped(near[start:stop], walk.steps[1]), weights[1])
            if index.damping:  # two steps would end on the source's own side of a bipartite graph
                far *= index.damping
                far = far if self.bipartite else far + near[start:stop]
            part = self._rank(sources[start:stop], far, walk.steps[2], k, index.divisor, sizes)
            parts.append(part._replace(queries=part.queries + start))
        return Ranked.joined(parts)

    def through(self, sources: Ids, peers: Ranked, k: int) -> Ranked:
        """The targets of each source's peers, ranked by the sum of those peers' scores."""
        cells = peers.queries.astype(np.int32), self.numbers[peers.targets]
        middles = sp.csr_array((peers.scores, cells), (len(sources), len(self.nodes)))
        return self._rank(self.numbers[sources], middles, OUT, k, PLAIN, np.empty(0))

    @staticmethod
    def _weighted(rows: Any, weights: Doubles) -> Any:
        rows.data = rows.data * weights[rows.indices]
        rows.eliminate_zeros()
        return rows

    def _stepped(self, middles: Any, step: int) -> Any:
        """middles @ rows, converting only the rows that it uses."""
        used, columns = np.unique(middles.indices, return_inverse=True)
        parts = middles.data, columns.astype(middles.indptr.dtype), middles.indptr
        return sp.csr_array(parts, (middles.shape[0], len(used))) @ self.rows[step][used]

    def _entries(self, middles: Any, step: int) -> Counts:
        """For each source, the total length of its middles' rows."""
        totals = np.zeros(middles.nnz + 1, np.int64)
        np.cumsum(self.degrees[step].take(middles.indices), out=totals[1:])
        return np.diff(totals[middles.indptr])

    def _rank(
        self,
        sources: Ids,
        middles: Any,
        step: int,
        k: int,
        divisor: Divisor,
        sizes: Doubles,
        linked_too: bool = False,
    ) -> Ranked:
        middles.sort_indices()
        n_nodes, entries = len(self.nodes), self._entries(middles, step)
        rooms = np.minimum(entries, min(k, n_nodes))
        offsets = np.concatenate([[0], np.cumsum(rooms)])
        best, scores = np.full(offsets[-1], -1, np.int32), np.empty(offsets[-1])
        run_blocks(
            kernels.rank_candidates,
            blocks_by_cost(np.minimum(entries, _ENTRIES_PER_BLOCK), _ENTRIES_PER_BLOCK),
            sources,
            middles.indptr.astype(np.int64),
            middles.indices.astype(np.int32, copy=False),
            middles.data,
            *self._lists(step),
            *self._lists(REVERSED[step]),
            np.zeros(n_nodes + 1, np.int64) if linked_too else self.offsets[OUT],
            self._lists(OUT)[1],
            sizes,
            np.array(divisor, np.float64),
            Scratch(n_nodes, np.float64),
            Scratch(n_nodes + 3, np.uint8),
            Scratch(n_nodes, np.float64),
            Scratch(n_nodes + 1, np.int32),
            offsets,
            best,
            scores,
        )
        found = best >= 0
        queries = np.repeat(np.arange(len(sources)), rooms)
        return Ranked(queries[found], self.nodes.take(best[found]), scores[found])

    def _lists(self, step: int) -> tuple[Counts, Ids]:
        return self.offsets[step], self.rows[step].indices.astype(np.int32, copy=False)
