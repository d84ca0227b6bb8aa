"""The targets that `LinkPredictor` scores for a list, where there are too many to score all."""

import numpy as np

from .._compute.contract import Counts, Ids
from .._compute.grouping import run_positions
from ..graph import Graph
from ..graph.indices import Index
from ..graph.ranked import Ranked, distinct_pairs
from ..graph.ranker import Ranker
from ..graph.ranking import by_falling_degree, first_unlinked, unreturned
from ..graph.walks import ANY, IN, OUT, Walk, inverse, inverse_root

#: Each of the two searches for candidates yields this many, or k if that is more.
_N_CANDIDATES = 100
_N_PEERS, _N_ALIKE_EACH = 50, 10


def list_candidates(graph: Graph, alike: Ids | None, sources: Ids, k: int) -> tuple[Counts, Ids]:
    """The nearest by two steps, the targets of the closest peers, admirers, and the popular."""
    ranker, k = Ranker.of(graph), max(k, _N_CANDIDATES)
    by_targets, near = Walk((OUT, IN), inverse_root), Walk((ANY, ANY), inverse)
    peers = ranker.by_index(Index(by_targets), sources, _N_PEERS, linked_too=True)
    found = [ranker.through(sources, peers, k)[:2]]
    if not graph.bipartite:
        found.append(ranker.by_index(Index(near), sources, k)[:2])
        found.append(unreturned(graph, sources))
    if alike is not None:
        found += _by_attributes(graph, alike, sources, k)
    found.append(first_unlinked(graph, sources, by_falling_degree(graph, IN), k))
    return distinct_pairs(found)


def _by_attributes(graph: Graph, alike: Ids, sources: Ids, k: int) -> list[tuple[Counts, Ids]]:
    """The targets of alike sources, those alike to a few neighbours, and the alike too."""
    queries, places = np.nonzero(alike[sources] >= 0)
    peers = Ranked(queries, alike[sources[queries], places], 1 / (10.0 + places))
    degrees = np.minimum(graph.adjacency.degrees[sources], k // _N_ALIKE_EACH)
    rows = graph.adjacency.rows
    neighbors = rows.neighbors[run_positions(rows.starts[sources], degrees)]
    queries = np.arange(len(sources)).repeat(_N_ALIKE_EACH * degrees)
    listed = [(queries, alike[neighbors, :_N_ALIKE_EACH].ravel())]
    if not graph.bipartite:
        listed.append(peers[:2])
    found = [Ranker.of(graph).through(sources, peers, k)[:2]]
    for queries, targets in listed:
        is_open = (targets >= 0) & (targets != sources[queries])
        is_open[is_open] = ~graph._has_ties(sources[queries[is_open]], targets[is_open])
        found.append((queries[is_open], targets[is_open]))
    return found
