"""Holding out edges."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute.contract import Doubles
from .._core.checks import check_between
from ..data.times import usual_range
from ..graph import Graph
from ..graph.events import Events
from ..graph.graph import as_graph

_DAY = 86_400


def hold_out(n_rows: int, share: float, seed: int | None) -> NDArray[np.bool_]:
    """A mask of a random `share` of the rows, leaving at least one on each side."""
    check_between("test_share", share, 0, 1)
    if n_rows < 2:
        raise ValueError(f"a split needs at least 2 rows, and there are {n_rows}")
    hidden = np.zeros(n_rows, bool)
    size = min(max(round(share * n_rows), 1), n_rows - 1)
    hidden[np.random.default_rng(seed).permutation(n_rows)[:size]] = True
    return hidden


def own_stream(seed: int | None, number: int) -> np.random.Generator:
    """One of a seed's generators. None of them is that of a model with the same seed."""
    return np.random.default_rng(np.random.SeedSequence(seed).spawn(number + 1)[number])


def time_cut(times: Doubles, test_share: float) -> int:
    """Where the latest share of these sorted times begins. Equal times are never parted."""
    check_between("test_share", test_share, 0, 1)
    first = min(round((1 - test_share) * len(times)), len(times) - 1)
    cut = int(times.searchsorted(times[first])) if len(times) else 0
    if not cut:
        raise ValueError("the times do not part the edges into earlier and later ones")
    return cut


def split_edges(
    graph: Any, test_share: float = 0.2, seed: int | None = 0, *, signed_only: bool = False
) -> tuple[Graph, pd.DataFrame]:
    """The graph without a random share of its edges, and those edges with a column `sign`.

    Repeats are merged first, so no pair is on both sides. Where 90% of the arcs have a mirror,
    the two go together. With `signed_only`, a mirror counts towards that share unless it has the
    other sign, and edges without a sign stay in the graph.

    >>> train, hidden = split_edges([(n, n + 1, 1) for n in range(10)], test_share=0.3)
    >>> train.n_edges, len(hidden)
    (7, 3)
    """
    graph = as_graph(graph)
    is_eligible = graph.signs != 0 if signed_only else np.ones(graph.n_edges, bool)
    edges, mirrors = np.flatnonzero(is_eligible), graph.mirrors(by_sign=signed_only)
    if mirrors is not None:
        others = mirrors[edges]
        edges = edges[
            (others < 0) | ~is_eligible[others] | (graph.sources[edges] < graph.targets[edges])
        ]
    edges = edges[hold_out(len(edges), test_share, seed)]
    hidden = np.zeros(graph.n_edges, bool)
    hidden[edges] = True
    if mirrors is not None:
        hidden[mirrors[edges][mirrors[edges] >= 0]] = True
    test = graph.edge_subgraph(hidden)
    return graph.edge_subgraph(~hidden), _with_signs(test.to_frame(), test.signs)


def split_events(events: Any, test_share: float = 0.2) -> tuple[Events, list[pd.DataFrame]]:
    """The earlier events, and the latest share of them in batches, with a column `sign`.

    Equal times are never parted. Where times look like seconds since 1970, a batch is a UTC day.
    Otherwise, or if there would be over 2,000 days, there are 200 equal steps of time.

    >>> past, batches = split_events([(n, n + 1, 1, n) for n in range(10)])
    >>> past.n_edges, [len(batch) for batch in batches]
    (8, [1, 1])
    """
    log = events if isinstance(events, Events) else Events(events)
    cut = time_cut(log.times, test_share)
    times = np.minimum(log.times[cut:], usual_range(log.times)[1])
    if times[0] > 1e8 and times[-1] < min(5e9, times[0] + 2000 * _DAY):
        steps = times // _DAY
    else:
        steps = (times - times[0]) // (np.ptp(times) / 200 or 1)
    future = _with_signs(log.to_frame(slice(cut, None)), log.signs[cut:])
    return log.head(cut), [batch for _, batch in future.groupby(steps)]


def _with_signs(edges: pd.DataFrame, signs: NDArray[np.int8]) -> pd.DataFrame:
    if "sign" in edges:
        raise ValueError("a split adds the column sign, so an attribute cannot be called that")
    return edges.assign(sign=signs.astype(np.int64))
