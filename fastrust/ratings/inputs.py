"""Ratings, likes and clicks as users pass them."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._compute.contract import Counts, Doubles, Ids
from .._compute.grouping import group_rows, latest_rows
from .._core.ids import IdColumn
from .._core.tables import TIME, Role, as_table, find_columns, row_name, stored_cells
from .._core.values import as_numbers, as_times
from .rows import as_csr

USER = Role("user", ("user customer uid", "reviewer rater member visitor account client"), True)
ITEM = Role(
    "item",
    ("item movie product iid", "book film song track game article business asin isbn sku anime"),
    True,
)
_STARS = "rating ratings stars star", "score overall grade bookrating"
#: The roles of each kind of table.
ROLES = {
    "rating": (USER, ITEM, Role("rating", _STARS), TIME),
    "like": (
        USER,
        ITEM,
        Role("like", ("like likes liked thumb thumbs", "vote label", *_STARS)),
        TIME,
    ),
    "click": (USER, ITEM, TIME),
}
#: The key in `DataFrame.attrs` of a file's own names for its columns.
FILE_COLUMNS = "fastrust_rating_columns"


class Entries(NamedTuple):
    """A table's rows, repeats included. A like's value is 1, and a dislike's or a click's 0."""

    users: IdColumn
    items: IdColumn
    values: Doubles
    #: Unparsed, as only repeats and time splits need it.
    times: pd.Series | None
    columns: dict[str, Hashable]


NO_IDS = IdColumn(np.empty(0, np.int64))


def as_entries(data: Any, kind: str, remembered: Mapping[str, Hashable] | None = None) -> Entries:
    """A table, rows or a sparse matrix of a `kind` in ROLES. None has no rows."""
    if sp.issparse(data):
        cells = stored_cells(data)
        data = pd.DataFrame({"user": cells.row, "item": cells.col, kind: cells.data}, copy=False)
    elif isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] > 4:
        raise ValueError(f"an array is read as rows of {kind}s: pass a matrix as scipy.sparse")
    if data is None or not len(table := as_table(data)):
        return Entries(NO_IDS, NO_IDS, np.empty(0), None, {})
    columns = find_columns(table.columns, ROLES[kind], remembered=remembered)
    users, items = (IdColumn.of(table[columns[end]], end) for end in ("user", "item"))
    values = values_of(table, columns, kind)
    times = table[columns["time"]] if "time" in columns else None
    return Entries(users, items, values, times, table.attrs.get(FILE_COLUMNS, columns))


def values_of(table: pd.DataFrame, columns: Mapping[str, Hashable], kind: str) -> Doubles:
    if kind == "click":
        return np.zeros(len(table))
    if kind not in columns:
        unused = [label for label in table.columns if label not in columns.values()]
        if kind == "like" and not unused:  # a bare list of pairs
            return np.ones(len(table))
        among = f" among {', '.join(map(repr, unused))}" if unused else ""
        raise ValueError(f"no column of {kind}s was found{among}: call it {kind!r} (or --columns)")
    column = table[columns[kind]]
    values = as_numbers(column, kind)
    if kind == "rating":
        return values
    if (odd := ~np.isin(values, (1, 0, -1))).any():
        at = int(odd.argmax())
        raise ValueError(
            f"{row_name(column, at)}: a like is 1 and a dislike 0 or -1, not {values[at]:g}"
        )
    return np.maximum(values, 0)


def distinct_pairs(
    users: Ids, items: Ids, shape: tuple[int, int], times: pd.Series | None = None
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
