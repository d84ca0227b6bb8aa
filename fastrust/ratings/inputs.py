"""Ratings, likes and clicks as users pass them."""

from collections.abc import Hashable, Mapping

import numpy as np

from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import group_rows, latest_rows
from .._lists.rows import as_csr
from ..data.columns import Column
from ..data.ids import IdColumn
from ..data.interactions import Interactions, as_interactions
from ..data.roles import Schema
from ..data.tables import TableLike
from ..data.times import as_times

NO_IDS = IdColumn(np.empty(0, np.int64))


def as_feedback(
    data: TableLike, schema: Schema, remembered: Mapping[str, Hashable] | None = None
) -> Interactions:
    """None has no rows."""
    if data is None or (hasattr(data, "empty") and data.empty):
        return Interactions(NO_IDS, NO_IDS)
    return as_interactions(data, schema, remembered=remembered)


def values_of(rows: Interactions) -> Doubles:
    """A like's value is 1, and a dislike's or a click's 0."""
    return np.zeros(len(rows)) if rows.values is None else rows.values


def distinct_pairs(
    users: Ids, items: Ids, shape: tuple[int, int], times: Column | None = None
) -> tuple[Counts, Ids, np.ndarray]:
    """Sorted compressed rows: offsets, items, and each entry's position in the input.

    Of a repeated pair only the latest is kept, by time and then by position.
    """
    if not len(users):
        return np.zeros(shape[0] + 1, np.int64), items, np.empty(0, np.intp)
    order, offsets = group_rows(items, shape[1])
    by_item = users[order]
    order = order.astype(np.int32 if len(order) < 2**31 else np.int64)
    by_user = as_csr(order, by_item, offsets, shape[0]).tocsc()
    if by_user.has_canonical_format:
        return by_user.indptr.astype(np.int64), np.asarray(by_user.indices, np.int32), by_user.data
    del order, by_item, by_user
    parsed = None if times is None else as_times(times, allow_empty=True)
    kept = latest_rows(users, items, max(shape), parsed)
    offsets, columns, positions = distinct_pairs(users[kept], items[kept], shape)
    return offsets, columns, kept[positions]
