"""Single measures of pairs and of nodes. They ignore direction."""

from typing import Any

import numpy as np
import pandas as pd

from .._compute.contract import Counts, Doubles, Ids
from .counting import count_shared, count_shared_by_edge, count_triangles
from .graph import as_graph


def common_neighbors(graph: Any, pairs: Any = None) -> Counts:
    """How many neighbours each pair shares. None means each edge, in the order of `to_frame`.

    >>> common_neighbors([(1, 2), (2, 3), (3, 1), (3, 4)], [(1, 4), (1, 99)]).tolist()
    [1, 0]
    """
    graph = as_graph(graph)
    if pairs is None:
        return count_shared_by_edge(graph.adjacency)
    return count_shared(graph.adjacency, *graph.locate(pairs))


def clustering(graph: Any) -> pd.Series:
    """Each node's share of pairs of neighbours that are adjacent; 0 below degree 2.

    >>> clustering([(1, 2), (2, 3), (3, 1), (3, 4)]).round(2).to_dict()
    {1: 1.0, 2: 1.0, 3: 0.33, 4: 0.0}
    """
    graph = as_graph(graph)
    values = clustering_from(count_triangles(graph.adjacency), graph.adjacency.degrees)
    return pd.Series(values[:-1], graph.nodes, name="clustering")


def clustering_from(triangles: Counts, degrees: Ids) -> Doubles:
    return ratio(2 * triangles, degrees * (degrees - 1.0))


def ratio(part: Any, whole: Any) -> Doubles:
    """part / whole, and 0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole != 0)
