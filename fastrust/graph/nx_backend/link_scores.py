"""networkx's eight link scores."""

from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra

from ..._compute.contract import Bytes, Counts, Doubles, Ids
from ..counting import count_shared, sum_shared
from ..measures import ratio
from ..motifs import EMBEDDEDNESS, MotifTable
from .converted import NO_COMMUNITY, Converted, or_int_zero

Triples = Iterator[tuple[Any, Any, float]]
_COUNT = MotifTable.of(EMBEDDEDNESS)
_CELLS_PER_CHUNK = 2**18


class Scores(NamedTuple):
    values: list[float]
    #: The pairs at which networkx would raise, and its error for two node numbers.
    fails: NDArray[np.bool_] | None = None
    error: Callable[[int, int], Exception] | None = None


def resource_allocation_index(G: Converted, ebunch: Any = None) -> Triples:
    def score(u: Ids, v: Ids) -> Scores:
        count, total = _sum(G, G.codes, u, v, G.inverse_degrees)
        return Scores(or_int_zero(total, count == 0))

    return _apply(G, score, ebunch)


def adamic_adar_index(G: Converted, ebunch: Any = None) -> Triples:
    def score(u: Ids, v: Ids) -> Scores:
        count, total = _sum(G, G.codes, u, v, G.inverse_log_degrees)
        error = ZeroDivisionError("float division by zero")
        return Scores(or_int_zero(total, count == 0), np.isinf(total), lambda *pair: error)

    return _apply(G, score, ebunch)


def jaccard_coefficient(G: Converted, ebunch: Any = None) -> Triples:
    def score(u: Ids, v: Ids) -> Scores:
        shared = count_shared(G.adjacency, u, v)
        union = G.adjacency.degrees[u] - shared + G.adjacency.degrees[v]
        loops = G.has_loop[u] + (G.has_loop[v] & (u != v)).astype(np.int64)
        at = np.flatnonzero(loops)  # a looped end joins the union, unless the other brought it
        union[at] += loops[at] * (G.adjacency.find(u[at], v[at]) < 0)
        return Scores(or_int_zero(ratio(shared, union), union == 0))

    return _apply(G, score, ebunch)


def preferential_attachment(G: Converted, ebunch: Any = None) -> Triples:
    return _apply(G, lambda u, v: Scores((G.degrees[u] * G.degrees[v]).tolist()), ebunch)


def common_neighbor_centrality(G: Converted, ebunch: Any = None, alpha: float = 0.8) -> Triples:
    def score(u: Ids, v: Ids) -> Scores:
        shared = count_shared(G.adjacency, u, v)
        values: NDArray[Any] = shared
        if alpha != 1:
            values = alpha * shared + (1 - alpha) * len(G) / _distances(G, u, v, shared)
        error = nx.NetworkXAlgorithmError("Self loops are not supported")
        return Scores(values.tolist(), u == v, lambda *pair: error)

    return _apply(G, score, ebunch)


def cn_soundarajan_hopcroft(
    G: Converted, ebunch: Any = None, community: Hashable = "community"
) -> Triples:
    return _by_community(G, ebunch, community, lambda tally: (tally.shared + tally.within).tolist())


def ra_index_soundarajan_hopcroft(
    G: Converted, ebunch: Any = None, community: Hashable = "community"
) -> Triples:
    return _by_community(
        G, ebunch, community, lambda tally: or_int_zero(tally.allocated, tally.within == 0)
    )


def within_inter_cluster(
    G: Converted, ebunch: Any = None, delta: float = 0.001, community: Hashable = "community"
) -> Triples:
    if delta <= 0:
        raise nx.NetworkXAlgorithmError("Delta must be greater than zero")

    def values(tally: _Tally) -> list[float]:
        return or_int_zero(tally.within / (tally.shared - tally.within + delta), ~tally.together)

    return _by_community(G, ebunch, community, values)


class _Tally(NamedTuple):
    together: NDArray[np.bool_]
    shared: NDArray[np.integer]
    #: The shared neighbours in the community of both ends, and their resource allocation.
    within: NDArray[np.integer]
    allocated: Doubles


def _by_community(
    G: Converted, ebunch: Any, name: Hashable, values: Callable[[_Tally], list[float]]
) -> Triples:
    _, labels, inner_codes = G.communities(name)
    weights = G.inverse_degrees
    lacks = labels == NO_COMMUNITY

    def error(u: int, v: int) -> Exception:
        first, second = (G.members[G.entries(np.array([end]))] for end in (u, v))
        node = next(at for at in chain((u, v), np.intersect1d(first, second)) if lacks[at])
        return nx.NetworkXAlgorithmError(
            f"No community information available for Node {G.nodes[node]}"
        )

    def score(u: Ids, v: Ids) -> Scores:
        shared, n_lacking = _sum(G, G.codes, u, v, lacks.astype(np.float64))
        tally = _Tally(labels[u] == labels[v], shared, *_sum(G, inner_codes, u, v, weights))
        return Scores(values(tally), lacks[u] | lacks[v] | tally.together & (n_lacking > 0), error)

    return _apply(G, score, ebunch)


def _sum(G: Converted, codes: Bytes, u: Ids, v: Ids, weights: Doubles) -> tuple[Ids, Doubles]:
    counts, sums = sum_shared(G.adjacency, codes, u, v, _COUNT, weights[:, None])
    return counts[:, 0], sums[:, 0]


def _distances(G: Converted, u: Ids, v: Ids, shared: Counts) -> Doubles:
    """Only pairs more than two steps apart need a search."""
    distances = np.where(G.adjacency.find(u, v) >= 0, 1.0, 2.0)
    far = np.flatnonzero((distances == 2) & (shared == 0) & (u != v))
    far = far[np.argsort(u[far])]
    origins, rows = np.unique(u[far], return_inverse=True)
    step = _CELLS_PER_CHUNK // (len(G) + 1) + 1
    for first in range(0, len(origins), step):
        part = slice(*rows.searchsorted([first, first + step]))
        found = dijkstra(G.matrix, indices=origins[first : first + step])
        distances[far[part]] = found[rows[part] - first, v[far[part]]]
    return distances


def _apply(G: Converted, score: Callable[[Ids, Ids], Scores], ebunch: Any) -> Triples:
    """Check the pairs now, as networkx does, and score them when the result is first read."""
    if ebunch is None:
        return _triples(score, _non_edges(G))
    pairs = list(ebunch)
    firsts, seconds = [u for u, _ in pairs], [v for _, v in pairs]
    try:
        u, v = G.number_all(firsts), G.number_all(seconds)
    except (KeyError, TypeError):
        node = next(
            end for pair in zip(firsts, seconds, strict=True) for end in pair if end not in G
        )
        raise nx.NodeNotFound(f"Node {node} not in G.") from None
    return _triples(score, iter([(firsts, seconds, u, v)]))


_Chunks = Iterator[tuple[list[Any], list[Any], Ids, Ids]]


def _triples(score: Callable[[Ids, Ids], Scores], chunks: _Chunks) -> Triples:
    for firsts, seconds, u, v in chunks:
        values, fails, error = score(u, v)
        if error and fails is not None and fails.any():
            at = int(fails.argmax())
            yield from zip(firsts, seconds, values[:at], strict=False)
            raise error(u[at], v[at])
        yield from zip(firsts, seconds, values, strict=True)


def _non_edges(G: Converted) -> _Chunks:
    """Each pair once, facing as in networkx, which takes the nodes in the order of a set."""
    order = np.array([G.numbers[node] for node in set(iter(G.numbers))], np.int32)
    step = _CELLS_PER_CHUNK // (len(G) + 1) + 1
    for first in range(0, len(G), step):
        nodes = order[first : first + step]
        is_open = np.ones((len(nodes), len(G)), bool)
        is_open[np.repeat(np.arange(len(nodes)), G.lengths[nodes]), G.members[G.entries(nodes)]] = (
            False
        )
        rows, columns = np.nonzero(np.triu(is_open[:, order], first + 1))
        u, v = nodes[rows], order[columns]
        yield G.nodes[u].tolist(), G.nodes[v].tolist(), u, v
