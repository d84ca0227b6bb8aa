"""Ranking each source's candidates by its walks to them: the Python side of the ranking kernel."""

from collections.abc import Hashable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._compute import Scratch, Workspace, blocks_by_cost, even_blocks, kernels, run_blocks
from .._compute.contract import Doubles, Ids
from .._compute.contract.groups import Lists, Ranking
from .._compute.grouping import offsets_from
from .._core.caching import cached_property
from .adjacency import marks_for
from .graph import Graph
from .hubs import count_hubs, hub_tree
from .indices import PLAIN, Index, kept, step_degrees
from .lists import ALL_ONES, count_steps, from_matrix, take_entries, take_rows, to_matrix
from .lookalikes import find_leaders, rank_by_leaders
from .ranked import Ranked, check_list_size
from .walks import ANY, IN, OUT, REVERSED, Walk
from .weighted import Weights

_ENTRIES_PER_BLOCK = 4_000_000
_MANY_SOURCES, _CHUNK_SOURCES = 200, 2**17
#: In entries, what it costs to find one candidate among the hubs' rows.
_SEARCH_COST = 40
_BY_TARGETS = Index(Walk((ANY, OUT)))


class _Plan(NamedTuple):
    """What ranking by one index needs."""

    ranking: Ranking
    #: By step but the last, the weight of the node that it arrives at.
    middle_weights: list[Doubles]
    #: The first of the last step's rows that is a hub's.
    first_hub: int


class Ranker:
    """A graph's rows with its nodes renumbered by rising degree, as the ranking kernel needs."""

    def __init__(self, graph: Graph, weighted: bool) -> None:
        self.bipartite, self.weights = graph.bipartite, Weights.of(graph) if weighted else None
        self.nodes = np.argsort(graph.adjacency.degrees, kind="stable").astype(np.int32)
        self.numbers, n_rows = np.empty_like(self.nodes), len(self.nodes)
        self.numbers[self.nodes] = np.arange(n_rows)
        self.degrees = {step: ways[self.nodes] for step, ways in step_degrees(graph).items()}
        self.first_hub = n_rows - count_hubs(self.degrees[ANY], graph.n_edges)
        ends = self.numbers[graph.sources], self.numbers[graph.targets]
        values = graph.weights if weighted else np.ones(graph.n_edges, bool)
        arcs = sp.csr_array((values, ends), (n_rows, n_rows))
        self.rows = dict.fromkeys((OUT, IN, ANY), from_matrix(arcs + arcs.T))
        if graph.directed:
            self.rows |= {OUT: from_matrix(arcs), IN: from_matrix(arcs.T.tocsr())}
        self._ties = self.rows[ANY if graph.may_be_undirected else OUT]
        self._no_rows = Lists(np.zeros(n_rows + 1, np.int64), np.empty(0, np.int32), ALL_ONES)
        sums = Scratch(n_rows, np.float64)
        self._workspace = Workspace(sums, marks_for(n_rows), sums, Scratch(n_rows + 1, np.int32))
        self._plans: dict[Hashable, _Plan] = {}

    @classmethod
    def of(cls, graph: Graph, weighted: bool = False) -> "Ranker":
        return kept(graph, ("ranker", weighted), lambda: cls(graph, weighted))

    def by_index(self, index: Index, sources: Ids, k: int, linked_too: bool = False) -> Ranked:
        rank = partial(self._by_index, index, linked_too=linked_too)
        sources, k = self.numbers[sources], min(k, len(self.nodes))
        is_few = len(sources) < _MANY_SOURCES or self.weights
        if is_few or ((leaders := self._leaders[sources]) == sources).all():
            return self._renumbered(rank(sources, k))
        return self._renumbered(rank_by_leaders(rank, sources, leaders, k))

    def through(self, sources: Ids, peers: Ranked, k: int) -> Ranked:
        """The targets of each source's peers, ranked by the sum of those peers' scores."""
        nodes = self.numbers[peers.targets]
        order = np.argsort(peers.queries << 32 | nodes)
        offsets = np.searchsorted(peers.queries, np.arange(len(sources) + 1))
        plan = self._plan(_BY_TARGETS)
        middles = _without_hubs(Lists(offsets, nodes[order], peers.scores[order]), plan)
        return self._renumbered(self._rank(plan.ranking, self.numbers[sources], *middles, k))

    def _renumbered(self, found: Ranked) -> Ranked:
        return found._replace(targets=self.nodes.take(found.targets))

    @cached_property
    def _leaders(self) -> Ids:
        return find_leaders((self.rows[OUT][:2], self.rows[IN][:2]), len(self.nodes))

    def _plan(self, index: Index) -> _Plan:
        if index in self._plans:
            return self._plans[index]
        walk = index.walk
        assert walk is not None
        last, first_hub, n_rows = walk.steps[-1], self.first_hub, len(self.nodes)
        rows, sizes = self.rows[last], index.sizes(self.degrees[ANY])
        weights = walk.middle_weights(self.degrees)
        if self.weights:
            weights = [x[self.nodes] for x in self.weights.middle_weights(walk)]
            sizes = self.weights.sizes(index)[self.nodes]
        divisor, form = index.divisor, self.weights and index.weighted_form
        if form == "cosine":  # so that a box's bound needs no size
            rows, divisor = rows._replace(values=rows.values / sizes[rows.nodes]), PLAIN
        elif form == "mean":
            rows, first_hub = _with_patterns(rows), 2 * first_hub
        hubs = np.arange(first_hub, len(rows.offsets) - 1)
        long_rows = to_matrix(take_rows(rows, hubs), n_rows)
        if len(walk.steps) == 3 and len(hubs):  # the two steps from a hub are a long row too
            onward = to_matrix(take_rows(self.rows[walk.steps[1]], hubs), n_rows)
            onward.data *= weights[1][onward.indices]
            long_rows = sp.vstack([long_rows, self._stepped(onward, last)], format="csr")
        tables = rows, self.rows[REVERSED[last]], self._ties, hub_tree(long_rows, sizes)
        ranking = Ranking(*tables, sizes, np.array(divisor, np.float64), form == "minimum")
        return self._plans.setdefault(index, _Plan(ranking, weights, first_hub))

    def _by_index(self, index: Index, sources: Ids, k: int, linked_too: bool) -> Ranked:
        assert index.walk is not None
        plan, steps, parts, n_found = self._plan(index), index.walk.steps, [], 0
        ranking = plan.ranking._replace(barred=self._no_rows) if linked_too else plan.ranking
        near = take_rows(self.rows[steps[0]], sources)
        shares = plan.middle_weights[0].take(near.nodes)
        if not self.weights:
            near = near._replace(values=shares)
        elif index.weighted_form == "cosine":
            near = near._replace(
                values=near.values / ranking.sizes[sources].repeat(np.diff(near.offsets))
            )
        elif index.weighted_form == "mean":
            near = _as_halves(near, shares)
        else:
            near = near._replace(values=near.values * shares)
        bounds = even_blocks(len(sources), _CHUNK_SOURCES)
        if len(steps) == 3:
            costs = count_steps(near, self.rows[steps[1]], self.first_hub) + 8
            bounds = blocks_by_cost(costs, _ENTRIES_PER_BLOCK / 4)
        for start, stop in pairwise(bounds):
            own = near if stop - start == len(sources) else take_rows(near, np.arange(start, stop))
            middles = _without_hubs(own, plan) if len(steps) == 2 else self._two_steps(index, own)
            part = self._rank(ranking, sources[start:stop], *middles, k)
            parts.append(part._replace(queries=part.queries + start))
            check_list_size(n_found := n_found + len(part.queries))
        return Ranked.joined(parts)

    def _two_steps(self, index: Index, near: Lists) -> tuple[Lists, Doubles]:
        """The middles of a third step, and the weights of the long rows."""
        assert index.walk is not None
        plan, n_rows = self._plan(index), len(self.nodes)
        light, first_hubs = _without_hubs(near, plan)
        far = self._stepped(to_matrix(light, n_rows), index.walk.steps[1])
        far.data *= plan.middle_weights[1].take(far.indices)
        if index.damping:  # two steps would end on the source's own side of a bipartite graph
            far, first_hubs = far * index.damping, first_hubs * index.damping
            far = far if self.bipartite else far + to_matrix(near, n_rows)
        middles, second_hubs = _without_hubs(from_matrix(far), plan)
        return middles, np.hstack([second_hubs, first_hubs])

    def _stepped(self, middles: sp.csr_array, step: int) -> sp.csr_array:
        """middles @ rows, converting only the rows that it uses."""
        used, columns = np.unique(middles.indices, return_inverse=True)
        parts = middles.data, columns.astype(middles.indptr.dtype), middles.indptr
        onward = to_matrix(take_rows(self.rows[step], used), len(self.nodes))
        return sp.csr_array(parts, (middles.shape[0], len(used))) @ onward

    def _rank(
        self, ranking: Ranking, sources: Ids, middles: Lists, hub_weights: Doubles, k: int
    ) -> Ranked:
        if not middles.values.all():  # the kernel takes a sum of 0 for a node not yet met
            middles = take_entries(middles, np.flatnonzero(middles.values))
        entries = count_steps(middles, ranking.rows)
        if hub_weights.size:
            entries += _SEARCH_COST * k * hub_weights.any(axis=1)
        rooms = np.minimum(entries, min(k, len(self.nodes)))
        offsets = offsets_from(rooms)
        check_list_size(offsets[-1])
        best, scores = np.full(offsets[-1], -1, np.int32), np.empty(offsets[-1])
        blocks = blocks_by_cost(np.minimum(entries, _ENTRIES_PER_BLOCK), _ENTRIES_PER_BLOCK)
        queries = sources, middles, hub_weights, self._workspace
        run_blocks(kernels.rank_candidates, blocks, ranking, *queries, offsets, best, scores)
        found = best >= 0
        return Ranked(np.repeat(np.arange(len(sources)), rooms)[found], best[found], scores[found])


def _without_hubs(middles: Lists, plan: _Plan) -> tuple[Lists, Doubles]:
    """The other middles, and a column of weights for each hub."""
    n_hubs = len(plan.ranking.rows.offsets) - 1 - plan.first_hub
    weights = np.zeros((len(middles.offsets) - 1, n_hubs))
    if not n_hubs:
        return middles, weights
    at = np.flatnonzero(is_hub := middles.nodes >= plan.first_hub)
    queries = middles.offsets.searchsorted(at, "right") - 1
    weights[queries, middles.nodes[at] - plan.first_hub] = middles.values[at]
    return take_entries(middles, np.flatnonzero(~is_hub)), weights


def _with_patterns(rows: Lists) -> Lists:
    """Row 2 z is row z with every value 1, and row 2 z + 1 is row z as it is."""
    doubled = take_rows(rows, np.arange(len(rows.offsets) - 1).repeat(2))
    is_pattern = np.resize([True, False], len(doubled.offsets) - 1).repeat(np.diff(doubled.offsets))
    return doubled._replace(values=np.where(is_pattern, 1.0, doubled.values))


def _as_halves(near: Lists, shares: Doubles) -> Lists:
    """The middles that, with those rows, give each walk the mean of its two weights."""
    nodes = np.column_stack([2 * near.nodes, 2 * near.nodes + 1]).ravel()
    return Lists(
        2 * near.offsets, nodes, np.column_stack([near.values * shares, shares]).ravel() / 2
    )
