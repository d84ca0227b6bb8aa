"""What was read and cleaned, for the top of a report."""

from collections.abc import Hashable, Mapping
from typing import Any

from ..graph import Graph
from ..graph.events import Events


def column_facts(columns: Mapping[str, Hashable]) -> dict[str, str]:
    return {
        role: label if isinstance(label, str) else f"column {label}"
        for role, label in columns.items()
    }


def graph_facts(graph: Graph | Events) -> dict[str, Any]:
    return {
        "columns": column_facts(graph.columns),
        "ignored_columns": list(map(str, graph.ignored_columns)),
        "node_attributes": {name: x.kind for name, x in graph.node_attributes.items()},
        "edge_attributes": {name: x.kind for name, x in graph.edge_attributes.items()},
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "directed": graph.directed,
        "may_be_undirected": "no arc has a mirror: if the edges have no direction, say --undirected"
        if graph.may_be_undirected
        else None,
        "bipartite": graph.bipartite,
        "repeats_merged": graph.n_merged if isinstance(graph, Graph) else None,
        "loops_dropped": graph.n_loops,
    }


def sign_facts(graph: Graph | Events) -> dict[str, Any]:
    counts = (int((graph.signs == sign).sum()) for sign in (1, -1, 0))
    signs = dict(zip(("trust", "distrust", "none"), counts, strict=True))
    return graph_facts(graph) | {"threshold": graph.threshold, "signs": signs}
