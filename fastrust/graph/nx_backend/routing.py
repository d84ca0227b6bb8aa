"""Which calls to take. To networkx, a returned string means no, and says why."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import networkx as nx

from .converted import NAME

#: A call's fixed cost is worth about this many pairs or nodes in networkx.
_FEWEST = 100
#: networkx answers for a pair or a node in about the time that converting this many edges takes.
_EDGES_PER_ANSWER = 10
#: Or that reading this many nodes' communities does, which these functions do on every call.
_LABELS_PER_ANSWER = 50
_BY_COMMUNITY = ("cn_soundarajan_hopcroft", "ra_index_soundarajan_hopcroft", "within_inter_cluster")


def can_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """Always. It also precedes every conversion, so a view's stale copy is dropped here."""
    graph = args[0] if args else kwargs["G"]
    if _is_view(graph):  # a change to its parent does not clear its cache
        _copies(graph).clear()
    return True


def should_run(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
    graph = args[0] if args else kwargs["G"]
    if _is_view(graph):
        return "a view is slow to convert, and would be converted on every call"
    given = [*args[1:2], *(kwargs.get(key) for key in ("ebunch", "nodes", "nbunch"))]
    wanted = next((value for value in given if value is not None), None)
    if wanted is None:
        is_small = len(graph) < _FEWEST and graph.number_of_edges() < _FEWEST * _EDGES_PER_ANSWER
        return "networkx is as fast on so small a graph" if is_small else True
    if wanted in graph or (isinstance(wanted, Sized) and len(wanted) < _FEWEST):
        return "networkx answers so few faster"
    is_sized = isinstance(wanted, Sized)
    if name in _BY_COMMUNITY and is_sized and len(wanted) * _LABELS_PER_ANSWER < len(graph):
        return "reading every node's community would take longer than networkx's answer"
    if _copies(graph) or name == "common_neighbor_centrality":  # there networkx finds all distances
        return True
    if name == "preferential_attachment" or (
        is_sized and len(wanted) * _EDGES_PER_ANSWER < max(len(graph), graph.number_of_edges())
    ):
        return "converting the graph would take longer than networkx's answer"
    return True


def _is_view(graph: Any) -> bool:
    return nx.is_frozen(graph) and hasattr(graph, "_graph")


def _copies(graph: Any) -> dict[Any, Any]:
    """Our own entries in networkx's cache of converted graphs."""
    return (getattr(graph, "__networkx_cache__", None) or {}).get("backends", {}).get(NAME, {})
