"""Graphs, and what can be counted in their neighbourhoods."""

from .features import edge_features
from .graph import Graph
from .measures import clustering, common_neighbors

__all__ = ["Graph", "clustering", "common_neighbors", "edge_features"]
