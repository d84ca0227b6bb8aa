"""Pruned co-occurrence: the Python side of its kernel."""

from typing import Any

import numpy as np

from .._compute import Scratch, Workspace, even_blocks, kernels, run_blocks
from .._compute.contract import Ids, Singles
from .._compute.grouping import offsets_from
from .._lists.growth import GrowingRows
from .._lists.rows import SparseRows

#: The latest so many items of a user, and users of an item, link them to others.
LONGEST_ROW = 1000
_BLOCK_ITEMS = 256


def work_arrays(room: int, n_terms: int = 0) -> Workspace:
    """`contract.groups.Work`, for so many users or items."""
    by_item: Any = (
        ((room, 4), np.float32),
        (room, np.int32),
        (room, np.uint64),
        (room, np.uint8),
    )
    others: Any = (room, np.int32), (room, np.float32), ((n_terms, 4), np.float32)
    return Workspace(*(Scratch(*kind) for kind in (*by_item, *others)))


def list_neighbors(
    items: Ids,
    rows: tuple[GrowingRows, GrowingRows],
    weights: tuple[Singles, Singles],
    k: int,
    is_ordered: bool,
    work: Workspace,
) -> SparseRows:
    """As the kernel. `rows` are by item and by user, and `weights` of the users and items."""
    lengths, tables = np.empty(len(items), np.int64), (rows[0].table, rows[1].table, *weights)
    parts: dict[int, tuple[Ids, Singles]] = {}

    def block(*arguments: Any) -> None:
        sums, pool, keys, *_, start, stop = arguments
        neighbors, counts = np.empty((stop - start) * k, np.int32), lengths[start:stop]
        values = np.empty((len(neighbors), 4 if is_ordered else 2), np.float32)
        kernels.list_neighbors(
            items[start:stop], *tables, k, sums, pool, keys, counts, neighbors, values
        )
        parts[start] = neighbors[: counts.sum()].copy(), values[: counts.sum()].copy()

    run_blocks(block, even_blocks(len(items), _BLOCK_ITEMS) if len(items) else [0, 0], work)
    neighbors, values = map(np.concatenate, zip(*map(parts.pop, sorted(parts)), strict=True))
    return SparseRows(offsets_from(lengths), neighbors, values, rows[1].pool.n_columns)


def nearest_by_cosine(clicks: Any, k: int) -> Any:
    """Of a CSR matrix of users by items: items by items, with each row's k largest cosines."""
    by_item, by_user = (
        SparseRows(
            x.indptr.astype(np.int64),
            x.indices.astype(np.int32),
            np.empty((x.nnz, 0), np.float32),
            x.shape[1],
        )
        for x in (clicks.T.tocsr(), clicks)
    )
    roots, items = (
        (by_item.counts**-0.5).astype(np.float32),
        np.arange(len(by_item), dtype=np.int32),
    )
    rows, weights = (
        (GrowingRows.of(by_item), GrowingRows.of(by_user.last(LONGEST_ROW))),
        (np.ones(len(by_user), np.float32), roots),
    )
    found = list_neighbors(items, rows, weights, k, False, work_arrays(len(items) + 1))
    return found.matrix(found.values[:, 1] * roots[found.row_numbers()] * roots[found.columns])
