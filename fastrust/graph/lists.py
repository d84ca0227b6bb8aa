"""Working with `Lists`, the sparse rows that the ranking kernel reads."""

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Counts
from .._compute.contract.groups import Lists
from .._compute.grouping import offsets_from, run_positions

ALL_ONES = np.empty(0)


def from_matrix(matrix: sp.csr_array) -> Lists:
    matrix.sort_indices()
    values = ALL_ONES if matrix.dtype == bool else matrix.data
    return Lists(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), values
    )


def to_matrix(lists: Lists, n_columns: int) -> sp.csr_array:
    values = lists.values if len(lists.values) else np.ones(len(lists.nodes))
    return sp.csr_array((values, lists.nodes, lists.offsets), (len(lists.offsets) - 1, n_columns))


def take_rows(lists: Lists, rows: np.ndarray) -> Lists:
    starts = lists.offsets[rows]
    lengths = lists.offsets[rows + 1] - starts
    entries = run_positions(starts, lengths)
    values = lists.values.take(entries) if len(lists.values) else ALL_ONES
    return Lists(offsets_from(lengths), lists.nodes.take(entries), values)


def take_entries(lists: Lists, kept: Counts) -> Lists:
    return Lists(np.searchsorted(kept, lists.offsets), lists.nodes[kept], lists.values[kept])


def count_steps(middles: Lists, rows: Lists, below: int | None = None) -> Counts:
    """For each source, the total length of its middles' rows, or of those below a number."""
    lengths = rows.offsets[1:].take(middles.nodes) - rows.offsets.take(middles.nodes)
    totals = offsets_from(lengths if below is None else lengths * (middles.nodes < below))
    return totals[middles.offsets[1:]] - totals[middles.offsets[:-1]]
