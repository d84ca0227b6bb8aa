"""Each node's best missing links under a similarity index."""

from typing import Any

import numpy as np
import pandas as pd

from .._compute.contract import Counts, Ids
from .._compute.grouping import run_positions
from .._core.checks import check_count
from ..data.ids import IdColumn
from ..data.interactions import as_ids
from ..data.names import SOURCE, TARGET
from .events import Events
from .graph import Graph, as_graph
from .indices import find_index, kept, step_degrees
from .ranked import Ranked, check_list_size
from .ranker import Ranker
from .walks import ANY, OUT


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
        return _by_degree_product(graph, sources, k).to_frame(graph.index.ids, ids)
    return Ranker.of(graph).by_index(chosen, chosen.walk, sources, k).to_frame(graph.index.ids, ids)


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
