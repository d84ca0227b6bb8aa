"""Holding out edges."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._core.checks import check_between
from ..graph import Graph
from ..graph.graph import as_graph


def hold_out(n_rows: int, share: float, seed: int | None) -> NDArray[np.bool_]:
    """A mask of a random `share` of the rows, leaving at least one on each side."""
    check_between("test_share", share, 0, 1)
    if n_rows < 2:
        raise ValueError(f"a split needs at least 2 rows, and there are {n_rows}")
    hidden = np.zeros(n_rows, bool)
    size = min(max(round(share * n_rows), 1), n_rows - 1)
    hidden[np.random.default_rng(seed).permutation(n_rows)[:size]] = True
    return hidden


def split_edges(
    graph: Any, test_share: float = 0.2, seed: int | None = 0, *, signed_only: bool = False
) -> tuple[Graph, pd.DataFrame]:
    """The graph without a random share of its edges, and those edges with a column `sign`.

    Repeats are merged first, so no pair is on both sides. Where every arc has its mirror, the two
    go together. With `signed_only`, edges without a sign all stay in the graph.

    >>> train, hidden = split_edges([(n, n + 1, 1) for n in range(10)], test_share=0.3)
    >>> train.n_edges, len(hidden)
    (7, 3)
    """
    graph = as_graph(graph)
    edges = np.flatnonzero(graph.signs) if signed_only else np.arange(graph.n_edges)
    is_mirrored = graph.directed and graph.is_mirrored()
    if is_mirrored:
        edges = edges[graph.sources[edges] < graph.targets[edges]]
    edges = edges[hold_out(len(edges), test_share, seed)]
    hidden = np.zeros(graph.n_edges, bool)
    hidden[edges] = True
    if is_mirrored:
        hidden[graph.adjacency.find_edges(graph.targets[edges], graph.sources[edges])] = True
    test = graph.edge_subgraph(hidden)
    return graph.edge_subgraph(~hidden), test.to_frame().assign(sign=test.signs.astype(np.int64))
