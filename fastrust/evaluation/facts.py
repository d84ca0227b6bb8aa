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
        **_doubts_about_direction(graph),
        "bipartite": graph.bipartite,
        "repeats_merged": graph.n_merged if isinstance(graph, Graph) else None,
        "loops_dropped": graph.n_loops,
    }


def _doubts_about_direction(graph: Graph | Events) -> dict[str, str]:
    if graph.may_be_undirected:
        return {"may_be_undirected": "hardly any arc has a mirror: say --directed or --undirected"}
    if isinstance(graph, Graph) and graph.is_direction_assumed and graph.mirrored_share > 0.5:
        advice = "if edges are only listed both ways, say --undirected"
        return {"mirrored_arcs": f"{graph.mirrored_share:.0%}: {advice}"}
    return {}


def sign_facts(graph: Graph | Events) -> dict[str, Any]:
    counts = (int((graph.signs == sign).sum()) for sign in (1, -1, 0))
    signs = dict(zip(("trust", "distrust", "none"), counts, strict=True))
    return graph_facts(graph) | {"threshold": graph.threshold, "signs": signs}
