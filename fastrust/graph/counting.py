"""Neighbourhood counts for pairs of node numbers: the Python side of the counting core."""

import operator
from functools import reduce

import numpy as np

from .._compute import Scratch, Workspace, even_blocks, kernels, run_blocks
from .._compute.contract import Bytes, Counts, Doubles, Ids
from .._compute.grouping import offsets_from
from .._core.checks import check_memory
from .adjacency import MARKED, PAIRS_PER_BLOCK, Adjacency, PairPlan, Rows, marks_for
from .motifs import MotifTable

_LINKS_PER_BLOCK = 32_768


def count_shared(adjacency: Adjacency, sources: Ids, targets: Ids) -> Counts:
    plan, counts = adjacency.plan(sources, targets), np.empty(len(sources), np.int64)
    blocks, marks = even_blocks(len(counts), PAIRS_PER_BLOCK), adjacency.plain_marks
    run_blocks(kernels.count_shared, blocks, *adjacency.rows, plan.hubs, plan.others, marks, counts)
    return plan.restore(counts)


def count_shared_by_edge(adjacency: Adjacency) -> Counts:
    return _count_by_link(adjacency).take(adjacency.links.of_edge).astype(np.int64)


def count_triangles(adjacency: Adjacency) -> Counts:
    """The number of edges among each node's neighbours."""
    links, shared = adjacency.links, _count_by_link(adjacency)
    at_low = np.diff(offsets_from(shared)[links.offsets])
    return (at_low + np.bincount(links.highs, shared, adjacency.n_rows).astype(np.int64)) // 2


def _count_by_link(adjacency: Adjacency) -> Ids:
    (offsets, highs, _), n_rows = adjacency.links, adjacency.n_rows
    by_thread: dict[int, Ids] = {}

    def count(marks: Bytes, tallies: Ids, counts: Ids, start: int, stop: int) -> None:
        by_thread[id(counts)] = counts
        kernels.count_link_triangles(offsets, highs, marks, tallies, counts, start, stop)

    cuts = np.searchsorted(offsets, np.arange(0, len(highs), _LINKS_PER_BLOCK))
    scratch = Scratch(n_rows, np.uint8), Scratch(n_rows, np.int32), Scratch(len(highs), np.int32)
    run_blocks(count, sorted({0, *cuts.tolist(), n_rows}), *scratch)
    return reduce(operator.iadd, by_thread.values())


def shared_slots(rows: Rows, sources: Ids, targets: Ids, most: Counts) -> tuple[Counts, ...]:
    """Up to its `most` shared neighbours of each pair: the pair's position, and their two slots."""
    hub_is_target = rows.degrees(targets) > rows.degrees(sources)
    plan = PairPlan.of(sources, targets, hub_is_target, len(rows.starts))
    offsets = offsets_from(most)
    check_memory("listing the shared neighbours", 48 * offsets[-1], "ask for fewer to a pair")
    first, second = np.full((2, offsets[-1]), -1)
    rooms = offsets[plan.positions], offsets[plan.positions + 1]
    blocks = even_blocks(len(sources), PAIRS_PER_BLOCK)
    run_blocks(kernels.list_shared, blocks, *rows, *plan[:2], *rooms, rows.listing, first, second)
    pairs, found = np.repeat(np.arange(len(sources)), most), first >= 0
    return (pairs, first, second) if found.all() else (pairs[found], first[found], second[found])


def list_shared(rows: Rows, sources: Ids, targets: Ids, most: int) -> tuple[Counts, Ids]:
    """Up to `most` shared neighbours of each pair: the pair's position, and the neighbour."""
    smaller = np.minimum(rows.degrees(sources), rows.degrees(targets))
    pairs, slots, _ = shared_slots(rows, sources, targets, np.minimum(smaller, min(most, 2**31)))
    return pairs, rows.neighbors[slots]


def sum_shared(
    adjacency: Adjacency,
    codes: Bytes,
    sources: Ids,
    targets: Ids,
    motifs: MotifTable,
    node_values: Doubles,
    marks: Workspace | None = None,
) -> tuple[Ids, Doubles]:
    """Over each pair's shared neighbours: each motif's count and each node value's sum.

    `marks` must have served these codes only.
    """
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
        marks or adjacency.new_marks(),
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
    marks = marks_for(adjacency.n_rows)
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
