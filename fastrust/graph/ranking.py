"""Similarity indices for users: of given pairs, and each node's best missing links."""

from typing import Any

import numpy as np
import pandas as pd

from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import run_positions
from .._core.checks import check_count
from ..data.ids import IdColumn
from ..data.interactions import as_ids
from ..data.names import SOURCE, TARGET
from .events import Events
from .graph import Graph, as_graph
from .indices import find_index, kept, score_pairs, step_degrees
from .ranked import Ranked, check_list_size
from .ranker import Ranker
from .walks import ANY, OUT
from .weighted import Weights


def similarity(
    graph: Any, pairs: Any = None, index: str = "jaccard", *, weighted: bool = False
) -> Doubles:
    """Each pair's score under one of `INDICES`. None means each edge; an unseen node scores 0.

    `weighted` takes the index's form for weighted edges, whose weights must be positive.

    >>> similarity([(1, 2), (2, 3), (3, 4)], [(1, 3), (1, 4)], "jaccard").tolist()
    [0.5, 0.0]
    >>> similarity([(1, 2, 4), (2, 3, 1)], [(1, 3)], "common_neighbors", weighted=True).tolist()
    [2.5]
    """
    chosen, graph = find_index(index, weighted), as_graph(graph)
    if weighted:
        return Weights.of(graph).score_pairs(chosen, *graph.locate(pairs))
    return score_pairs(graph, chosen, *graph.locate(pairs))


def top_k(
    graph: Any,
    index: str = "resource_allocation",
    k: int = 10,
    nodes: Any = None,
    *,
    weighted: bool = False,
) -> pd.DataFrame:
    """For each node, the `k` best that it has no edge to: source, target, rank and score.

    The result is exact. Scores of 0 are left out, so a node may get fewer rows or none. Ties go to
    the target of lower degree, then to the earlier in `graph.nodes`. `weighted` is as in
    `similarity`.

    >>> top_k([(1, 2), (2, 3), (3, 4)], nodes=[1]).to_dict("records")
    [{'source': 1, 'target': 3, 'rank': 1, 'score': 0.5}]
    """
    chosen, k, graph = find_index(index, weighted), check_count("k", k), as_graph(graph)
    if graph.bipartite and chosen.walk and len(chosen.walk.steps) == 2:
        raise ValueError(
            f"{index} counts two steps, which never cross a bipartite graph: "
            "choose a three-step index, such as bifan_normalized"
        )
    sources, ids = locate_sources(graph, nodes)
    if chosen.walk is None:
        return _by_product(graph, sources, k, weighted).to_frame(graph.index.ids, ids)
    return Ranker.of(graph, weighted).by_index(chosen, sources, k).to_frame(graph.index.ids, ids)


def locate_sources(network: Graph | Events, nodes: Any) -> tuple[Ids, np.ndarray]:
    """The numbers and ids of `nodes`, each once. None means every node that can be a source."""
    if nodes is None:
        sources = np.arange(len(network.index.first), dtype=np.int32)
        return sources, network.index.ids(sources)
    if type(nodes) is tuple and network._number(IdColumn.of([nodes]), False)[0] < network.n_nodes:
        nodes = [nodes]
    column = as_ids(nodes, SOURCE._replace(name="node"), {"node": "node"}).unique()
    return network._number(column, False), column.values


def locate_targets(network: Graph | Events, targets: Any) -> Ids:
    """The numbers of those that the network has, ascending."""
    numbers = np.unique(network._number(as_ids(targets, TARGET, network.columns), True))
    return numbers[numbers < network.n_nodes]


def first_unlinked(graph: Graph, sources: Ids, order: Ids, k: int) -> tuple[Counts, Ids]:
    """For each source, the first `k` nodes of `order` that it has no edge to: queries, targets."""
    n_ties = step_degrees(graph)[ANY if graph.may_be_undirected else OUT][sources]
    lengths = np.minimum(n_ties + np.int64(min(k, len(order)) + 1), len(order))
    check_list_size(lengths.sum())
    queries, targets = np.repeat(np.arange(len(sources)), lengths), order[run_positions(0, lengths)]
    is_new = ~graph._has_ties(sources[queries], targets) & (sources[queries] != targets)
    queries, targets = queries[is_new], targets[is_new]
    is_early = run_positions(0, np.bincount(queries)) < k
    return queries[is_early], targets[is_early]


def unreturned(graph: Graph, sources: Ids) -> tuple[Counts, Ids]:
    """The nodes whose arc to a source has no mirror: the source's position, and the node."""
    queries, owners, neighbors = graph.adjacency.ties(sources)
    is_open = ~graph._has_ties(owners, neighbors)
    return queries[is_open], neighbors[is_open]


def by_falling_degree(graph: Graph, step: int) -> Ids:
    """The nodes that can be a target, from the one that can take most such steps."""

    def order() -> Ids:
        first = len(graph.index.first) if graph.bipartite else 0
        degrees = step_degrees(graph)[step][first:-1]
        return (first + np.argsort(-degrees, kind="stable")).astype(np.int32)

    return kept(graph, ("falling", step), order)


def _by_product(graph: Graph, sources: Ids, k: int, weighted: bool) -> Ranked:
    degrees, nodes = graph.adjacency.degrees, by_falling_degree(graph, ANY)
    sizes: np.ndarray = Weights.of(graph).strengths[ANY] if weighted else degrees

    def by_falling_strength() -> Ids:
        return nodes[np.lexsort((degrees[nodes], -sizes[nodes]))]

    order = kept(graph, "falling strength", by_falling_strength) if weighted else nodes
    queries, targets = first_unlinked(graph, sources, order, k)
    scores = np.multiply(sizes[sources[queries]], sizes[targets], dtype=np.float64)
    return Ranked(queries, targets, scores).take(scores > 0)
