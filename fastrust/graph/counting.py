"""Neighbourhood counts for pairs of node numbers: the Python side of the counting core."""

import numpy as np

from .._compute import Scratch, even_blocks, kernels, run_blocks
from .._compute.contract import Bytes, Counts, Doubles, Ids
from .adjacency import PAIRS_PER_BLOCK, Adjacency, PairPlan, Rows
from .motifs import MotifTable

MARKED = Scratch(1, np.int64)


def marks_for(adjacency: Adjacency) -> Scratch:
    return Scratch(adjacency.n_rows + 3, np.uint8)  # a gather reads four bytes


def _count_grouped(adjacency: Adjacency, hubs: Ids, others: Ids) -> Counts:
    counts = np.empty(len(hubs), np.int64)
    blocks = even_blocks(len(hubs), PAIRS_PER_BLOCK)
    scratch = marks_for(adjacency), MARKED
    run_blocks(kernels.count_shared, blocks, *adjacency.rows, hubs, others, *scratch, counts)
    return counts


def count_shared(adjacency: Adjacency, sources: Ids, targets: Ids) -> Counts:
    plan = adjacency.plan(sources, targets)
    return plan.restore(_count_grouped(adjacency, plan.hubs, plan.others))


def count_shared_by_edge(adjacency: Adjacency) -> Counts:
    hubs, others, link_of_edge = adjacency.links
    return _count_grouped(adjacency, hubs, others).take(link_of_edge)


def count_triangles(adjacency: Adjacency) -> Counts:
    """The number of edges among each node's neighbours."""
    hubs, others, _ = adjacency.links
    shared = _count_grouped(adjacency, hubs, others)
    twice = np.bincount(hubs, shared, adjacency.n_rows) + np.bincount(
        others, shared, adjacency.n_rows
    )
    return twice.astype(np.int64) // 2


def list_shared(rows: Rows, sources: Ids, targets: Ids, most: int) -> tuple[Counts, Ids]:
    """Up to `most` shared neighbours of each pair: the pair's position, and the neighbour."""
    plan = PairPlan.of(
        sources, targets, rows.degrees(targets) > rows.degrees(sources), len(rows.starts)
    )
    found = np.full((len(sources), most), -1, np.int32)
    blocks, marks = (
        even_blocks(len(found), PAIRS_PER_BLOCK),
        Scratch(len(rows.starts) + 3, np.uint8),
    )
    run_blocks(kernels.list_shared, blocks, *rows, plan.hubs, plan.others, marks, MARKED, found)
    found = plan.restore(found)
    return np.nonzero(found >= 0)[0], found[found >= 0]


def sum_shared(
    adjacency: Adjacency,
    codes: Bytes,
    sources: Ids,
    targets: Ids,
    motifs: MotifTable,
    node_values: Doubles,
) -> tuple[Ids, Doubles]:
    """Over each pair's shared neighbours: each motif's count and each node value's sum."""
    counts = np.zeros((len(sources), len(motifs.names)), np.int32)
    sums = np.zeros((len(sources), node_values.shape[1]))
    run_blocks(
        kernels.sum_shared,
        even_blocks(len(sources), PAIRS_PER_BLOCK // 4),
        *adjacency.rows,
        codes,
        *adjacency.plan(sources, targets),
        motifs.table,
        node_values,
        marks_for(adjacency),
        MARKED,
        counts,
        sums,
    )
    return counts, sums


def count_unshared_edges(
    adjacency: Adjacency, triangles: Counts, sources: Ids, targets: Ids
) -> Counts:
    """The number of edges among the neighbours that each pair does not share."""
    plan = adjacency.plan(sources, targets)
    edges = np.empty(len(sources), np.int64)
    marks = marks_for(adjacency)
    run_blocks(
        kernels.count_unshared_edges,
        even_blocks(len(edges), PAIRS_PER_BLOCK // 32),
        *adjacency.rows,
        triangles,
        plan.hubs,
        plan.others,
        marks,
        marks,
        Scratch(adjacency.n_rows, np.int32),
        MARKED,
        edges,
    )
    return plan.restore(edges)
