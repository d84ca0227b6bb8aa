"""Ranking each source's candidates by its walks to them: the Python side of the ranking kernel."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .._compute import Scratch, Workspace, blocks_by_cost, kernels, run_blocks
from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import offsets_from, run_positions
from .._core.caching import cached_property
from .adjacency import marks_for
from .graph import Graph
from .indices import PLAIN, Divisor, Index, kept, step_degrees
from .lookalikes import find_leaders, rank_by_leaders
from .ranked import Ranked, check_list_size
from .walks import ANY, IN, OUT, REVERSED, Walk

_ENTRIES_PER_BLOCK = 4_000_000
_MANY_SOURCES = 200


class _Lists(NamedTuple):
    """Sorted rows of nodes."""

    offsets: Counts
    nodes: Ids

    @classmethod
    def of(cls, matrix: Any) -> Self:
        matrix.sort_indices()
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False))

    def take(self, rows: Ids) -> "_Lists":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return _Lists(offsets_from(lengths), self.nodes.take(run_positions(starts, lengths)))

    def matrix(self, values: NDArray[Any], n_columns: int) -> Any:
        return sp.csr_array((values, self.nodes, self.offsets), (len(self.offsets) - 1, n_columns))


class Ranker:
    """A graph's rows with its nodes renumbered by rising degree, as the ranking kernel needs."""

    def __init__(self, graph: Graph) -> None:
        self.bipartite = graph.bipartite
        self.nodes = np.argsort(graph.adjacency.degrees, kind="stable").astype(np.int32)
        self.numbers, n_rows = np.empty_like(self.nodes), len(self.nodes)
        self.numbers[self.nodes] = np.arange(n_rows)
        self.degrees = {step: ways[self.nodes] for step, ways in step_degrees(graph).items()}
        ends = self.numbers[graph.sources], self.numbers[graph.targets]
        arcs = sp.csr_array((np.ones(graph.n_edges, bool), ends), (n_rows, n_rows))
        self.rows = dict.fromkeys((OUT, IN, ANY), _Lists.of(arcs + arcs.T))
        if graph.directed:
            self.rows |= {OUT: _Lists.of(arcs), IN: _Lists.of(arcs.T.tocsr())}
        self._ties = self.rows[ANY if graph.may_be_undirected else OUT]
        self._no_rows = _Lists(np.zeros(n_rows + 1, np.int64), np.empty(0, np.int32))
        sums = Scratch(n_rows, np.float64)
        self._workspace = Workspace(sums, marks_for(n_rows), sums, Scratch(n_rows + 1, np.int32))
        self._weights: dict[Walk, list[Doubles]] = {}
        self._sizes: dict[float, Doubles] = {}

    @classmethod
    def of(cls, graph: Graph) -> "Ranker":
        return kept(graph, "ranker", lambda: cls(graph))

    def by_index(
        self, index: Index, walk: Walk, sources: Ids, k: int, linked_too: bool = False
    ) -> Ranked:
        rank = partial(self._by_index, index, walk, linked_too=linked_too)
        sources, k = self.numbers[sources], min(k, len(self.nodes))
        if len(sources) < _MANY_SOURCES or ((leaders := self._leaders[sources]) == sources).all():
            return self._renumbered(rank(sources, k))
        return self._renumbered(rank_by_leaders(rank, sources, leaders, k))

    def through(self, sources: Ids, peers: Ranked, k: int) -> Ranked:
        """The targets of each source's peers, ranked by the sum of those peers' scores."""
        nodes = self.numbers[peers.targets]
        order = np.argsort(peers.queries << 32 | nodes)
        middles = _Lists(np.searchsorted(peers.queries, np.arange(len(sources) + 1)), nodes[order])
        sources, shares = self.numbers[sources], peers.scores[order]
        return self._renumbered(self._rank(sources, middles, shares, OUT, k, PLAIN, np.empty(0)))

    def _renumbered(self, found: Ranked) -> Ranked:
        return found._replace(targets=self.nodes.take(found.targets))

    @cached_property
    def _leaders(self) -> Ids:
        return find_leaders((self.rows[OUT], self.rows[IN]), len(self.nodes))

    def _by_index(self, index: Index, walk: Walk, sources: Ids, k: int, linked_too: bool) -> Ranked:
        if walk not in self._weights:
            self._weights[walk] = walk.middle_weights(self.degrees)
        if index.power not in self._sizes:
            self._sizes[index.power] = index.sizes(self.degrees[ANY])
        weights, sizes = self._weights[walk], self._sizes[index.power]
        near = self.rows[walk.steps[0]].take(sources)
        shares = weights[0].take(near.nodes)
        if len(walk.steps) == 2:
            step = walk.steps[1]
            return self._rank(sources, near, shares, step, k, index.divisor, sizes, linked_too)
        bounds = blocks_by_cost(self._entries(near, walk.steps[1]), _ENTRIES_PER_BLOCK / 4)
        first, parts, n_found = near.matrix(shares, len(self.nodes)), [], 0
        for start, stop in pairwise(bounds):
            far = self._stepped(first[start:stop], walk.steps[1])
            far.data *= weights[1].take(far.indices)
            if index.damping:  # two steps would end on the source's own side of a bipartite graph
                far *= index.damping
                far = far if self.bipartite else far + first[start:stop]
            middles, step = _Lists.of(far), walk.steps[2]
            part = self._rank(sources[start:stop], middles, far.data, step, k, index.divisor, sizes)
            parts.append(part._replace(queries=part.queries + start))
            check_list_size(n_found := n_found + len(part.queries))
        return Ranked.joined(parts)

    def _stepped(self, middles: Any, step: int) -> Any:
        """middles @ rows, converting only the rows that it uses."""
        used, columns = np.unique(middles.indices, return_inverse=True)
        parts = middles.data, columns.astype(middles.indptr.dtype), middles.indptr
        rows = self.rows[step].take(used)
        onward = rows.matrix(np.ones(len(rows.nodes)), len(self.nodes))
        return sp.csr_array(parts, (middles.shape[0], len(used))) @ onward

    def _entries(self, middles: _Lists, step: int) -> Counts:
        """For each source, the total length of its middles' rows."""
        totals = offsets_from(self.degrees[step].take(middles.nodes))[middles.offsets]
        return totals[1:] - totals[:-1]

    def _rank(
        self,
        sources: Ids,
        middles: _Lists,
        shares: Doubles,
        step: int,
        k: int,
        divisor: Divisor,
        sizes: Doubles,
        linked_too: bool = False,
    ) -> Ranked:
        if not shares.all():  # the kernel takes a sum of 0 for a node not yet met
            used = np.flatnonzero(shares)
            middles = _Lists(np.searchsorted(used, middles.offsets), middles.nodes[used])
            shares = shares[used]
        entries = self._entries(middles, step)
        rooms = np.minimum(entries, min(k, len(self.nodes)))
        offsets = offsets_from(rooms)
        check_list_size(offsets[-1])
        best, scores = np.full(offsets[-1], -1, np.int32), np.empty(offsets[-1])
        run_blocks(
            kernels.rank_candidates,
            blocks_by_cost(np.minimum(entries, _ENTRIES_PER_BLOCK), _ENTRIES_PER_BLOCK),
            sources,
            *middles,
            shares,
            *self.rows[step],
            *self.rows[REVERSED[step]],
            *(self._no_rows if linked_too else self._ties),
            sizes,
            np.array(divisor, np.float64),
            self._workspace,
            offsets,
            best,
            scores,
        )
        found = best >= 0
        queries = np.repeat(np.arange(len(sources)), rooms)
        return Ranked(queries[found], best[found], scores[found])
