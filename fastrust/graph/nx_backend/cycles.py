"""networkx's seven functions of triangles and squares."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

from ..._compute import blocks_by_cost
from ..._compute.contract import Counts, Doubles, Ids
from ..adjacency import Adjacency
from ..counting import count_shared, count_triangles, shared_slots, sum_shared
from ..measures import ratio
from ..motifs import DIRECTED, MotifTable
from .converted import Converted, or_int_zero

_CELLS_PER_CHUNK = 2**21


def triangles(G: Converted, nodes: Any = None) -> Any:
    if nodes is not None:
        _refuse_multigraph(G)
    keys, numbers = G.select(nodes)
    return _by_node(G, nodes, keys, _triangles_at(G, numbers).tolist())


def clustering(G: Converted, nodes: Any = None, weight: Hashable = None) -> Any:
    _refuse_multigraph(G)
    # A refusal must come before `nodes` is read, or networkx would be left a spent iterator.
    weights = None if weight is None else G.weights(weight)
    keys, numbers = G.select(nodes)
    degrees = G.adjacency.degrees[numbers].astype(np.int64)
    possible = degrees * (degrees - 1)
    if G.directed:
        ends = np.concatenate([G.owners[G.is_edge], G.members[G.is_edge]])
        arcs = np.bincount(ends, minlength=len(G))[numbers]
        possible = 2 * (arcs * (arcs - 1) - 2 * (arcs - degrees))
    if G.directed or weight is not None:
        closed = _closed_walks(G, numbers, _strengths(G, numbers, weights))
    else:
        closed = 2 * _triangles_at(G, numbers).astype(np.float64)
    return _by_node(G, nodes, keys, or_int_zero(ratio(closed, possible), closed == 0))


def average_clustering(
    G: Converted, nodes: Any = None, weight: Hashable = None, count_zeros: bool = True
) -> float:
    values = [
        value for value in clustering(G, nodes, weight).values() if count_zeros or abs(value) > 0
    ]
    return sum(values) / len(values)


def transitivity(G: Converted) -> float:
    _refuse_multigraph(G)
    degrees = G.lengths - G.has_loop[:-1]
    if G.directed:
        arcs = G.owners[G.is_edge], G.members[G.is_edge]
        motif = MotifTable.of({"closed": DIRECTED["shared_targets"]})
        counts, _ = sum_shared(G.adjacency, G.codes, *arcs, motif, np.empty((len(G) + 1, 0)))
        closed = int(counts.sum(dtype=np.int64))
    else:
        closed = 2 * int(count_triangles(G.adjacency).sum())
    return closed and closed / int(degrees @ (degrees - 1))


def generalized_degree(G: Converted, nodes: Any = None) -> Any:
    _refuse_multigraph(G)
    keys, numbers = G.select(nodes)
    _, owners, members = G.adjacency.ties(numbers)
    shared = count_shared(G.adjacency, owners, members).tolist()
    bounds = [0, *np.cumsum(G.adjacency.degrees[numbers]).tolist()]
    return _by_node(G, nodes, keys, [Counter(shared[a:b]) for a, b in pairwise(bounds)])


def all_triangles(G: Converted, nbunch: Any = None) -> Iterator[tuple[Any, Any, Any]]:
    numbers = G.select(nbunch)[1]
    entries = G.entries(numbers)
    u, v = G.owners[entries], G.members[entries]
    # networkx's order within a triangle: the chosen nodes, then the rest as last met beside them.
    places = np.full(len(G), -1)
    np.maximum.at(places, v, len(numbers) + np.arange(len(v)))
    places[numbers] = np.arange(len(numbers))
    rising = places[u] < places[v]
    u, v = u[rising], v[rising]
    for pairs, slots, _ in _shared_slots(G.adjacency, u, v):
        w = G.adjacency.rows.neighbors[slots]
        found = np.flatnonzero(places[w] > places[v[pairs]])
        corners = u[pairs[found]], v[pairs[found]], w[found]
        yield from zip(*(G.nodes[corner].tolist() for corner in corners), strict=True)


def square_clustering(G: Converted, nodes: Any = None) -> Any:
    keys, numbers = G.select(nodes)
    matrix = G.matrix
    back = matrix.T.tocsr() if G.directed else matrix
    degrees, values = G.lengths - G.has_loop[:-1], np.zeros(len(G))
    has_room = np.zeros(len(G), bool)
    centres = numbers[degrees[numbers] > 1]
    costs = matrix[centres] @ (degrees + np.diff(back.indptr))
    for start, stop in pairwise(blocks_by_cost(costs, _CELLS_PER_CHUNK)):
        chunk = centres[start:stop]
        rows, own = matrix[chunk], degrees[chunk]
        shared = rows @ back
        closed = shared.multiply(rows).sum(axis=1)
        if G.directed:  # networkx looks only at what lies one or two arcs ahead
            shared = shared.multiply((rows + rows @ matrix).astype(bool)).tocsr()
        to_itself = (shared[np.arange(len(chunk)), chunk] > 0) if G.directed else 1
        shared.data *= shared.data - 1
        squares = (shared.sum(axis=1) - to_itself * own * (own - 1)) // 2
        potential = (rows @ degrees - own) * (own - 1) - closed - squares
        values[chunk], has_room[chunk] = ratio(squares, potential), potential > 0
    return _by_node(G, nodes, keys, or_int_zero(values[numbers], ~has_room[numbers]))


def _refuse_multigraph(G: Converted) -> None:
    if G.multigraph:
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")


def _by_node(G: Converted, nodes: Any, keys: list[Any], values: list[Any]) -> Any:
    return values[0] if nodes in G else dict(zip(keys, values, strict=True))


def _triangles_at(G: Converted, nodes: Ids) -> Counts:
    if 2 * len(nodes) > len(G):
        return count_triangles(G.adjacency)[nodes]
    rows, owners, members = G.adjacency.ties(nodes)
    twice = np.bincount(rows, count_shared(G.adjacency, owners, members), len(nodes))
    return twice.astype(np.int64) // 2


def _strengths(G: Converted, nodes: Ids, weights: Doubles | None) -> Doubles:
    """By slot, the cube root of the weight over the largest; summed over a pair's two arcs."""
    adjacency = G.adjacency
    roots = np.ones(len(adjacency.out_slots))
    if weights is not None and len(weights):
        largest = weights.max()
        if (
            not largest
            and (_triangles_at(G, nodes) if G.directed else adjacency.degrees[nodes]).any()
        ):
            raise ZeroDivisionError("division by zero")
        roots = np.cbrt(weights[G.is_edge] / (largest or 1))
    slots = np.concatenate([adjacency.out_slots, adjacency.in_slots])
    return np.bincount(slots, np.tile(roots, 2)).astype(np.float64)


def _closed_walks(G: Converted, nodes: Ids, strengths: Doubles) -> Doubles:
    """The sum, over the three-step walks from each node back to it, of their strengths' product."""
    adjacency, is_most = G.adjacency, 2 * len(nodes) > len(G)
    u, v = (adjacency.links.highs, adjacency.links.lows()) if is_most else adjacency.ties(nodes)[1:]
    sums = np.zeros(len(u))
    for pairs, first, second in _shared_slots(adjacency, u, v):
        np.add.at(sums, pairs, strengths.take(first) * strengths.take(second))
    sums *= strengths[adjacency.find(u, v)]
    return np.sum([np.bincount(end, sums, len(G))[nodes] for end in (u, v)[: 1 + is_most]], axis=0)


def _shared_slots(adjacency: Adjacency, u: Ids, v: Ids) -> Iterator[tuple[Counts, ...]]:
    """For each shared neighbour, its pair and its two slots; a run of pairs at a time."""
    counts = count_shared(adjacency, u, v)
    for start, stop in pairwise(blocks_by_cost(counts, _CELLS_PER_CHUNK)):
        pairs = start + np.flatnonzero(counts[start:stop])
        places, first, second = shared_slots(adjacency.rows, u[pairs], v[pairs], counts[pairs])
        yield pairs[places], first, second
