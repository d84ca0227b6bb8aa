"""Graphs, and what can be counted in their neighbourhoods."""

from .features import edge_features
from .graph import Graph
from .indices import INDICES
from .measures import clustering, common_neighbors
from .ranking import similarity, top_k

__all__ = [
    "INDICES",
    "Graph",
    "clustering",
    "common_neighbors",
    "edge_features",
    "similarity",
    "top_k",
]
