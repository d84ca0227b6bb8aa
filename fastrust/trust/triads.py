"""Triangles of edges, and what the theories of balance and status say of their signs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._compute.contract import Counts, Ids
from ..graph import Graph
from ..graph.counting import list_shared
from .belief import STATES

_UNDIRECTED = 4


def _theories() -> NDArray[np.float64]:
    """By kind and state: which number of trusting edges it has, and whether it defies status.

    Walk round u -> v -> w -> u. A kind's two bits say which of the last two arcs point backwards.
    Trust points up in status and distrust down, so a walk that only climbs or only falls defies it.
    """
    features = np.zeros((_UNDIRECTED + 1, len(STATES), 5))
    features[:, np.arange(len(STATES)), STATES.sum(axis=1)] = 1
    for kind in range(_UNDIRECTED):
        climbs = STATES ^ [0, kind >> 1, kind & 1]
        features[kind, :, 4] = climbs.sum(axis=1) % 3 == 0
    return features


THEORIES = _theories()


class Triads(NamedTuple):
    #: The position of the pair (u, v) that each closes.
    pairs: Counts
    #: Its edges between v and w, and between w and u.
    sides: Ids
    kinds: Ids


def find_triads(graph: Graph, sources: Ids, targets: Ids, most: int) -> Triads:
    """Up to `most` triangles on each pair. Of two opposite arcs, the forward one is taken."""
    pairs, shared = list_shared(graph.adjacency.rows, sources, targets, most)
    sides, kinds = [], np.zeros(len(pairs), np.int32)
    for tails, heads in ((targets[pairs], shared), (shared, sources[pairs])):
        forward = graph.adjacency.find_edges(tails, heads)
        sides.append(np.where(forward >= 0, forward, graph.adjacency.find_edges(heads, tails)))
        kinds = (2 * kinds + (forward < 0)).astype(np.int32)
    return Triads(pairs, np.array(sides), kinds if graph.directed else kinds + _UNDIRECTED)
