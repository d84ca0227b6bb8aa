"""Ratings, likes and clicks from files."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._core.files import PathLike
from .._core.ids import FROM_FILE, IdColumn
from .._core.tables import ColumnChoice
from .._core.values import as_times
from ..ratings.inputs import FILE_COLUMNS, ROLES, id_table, values_of
from .table import naming_file, read_table


def read_ratings(
    path: PathLike,
    user: ColumnChoice = None,
    item: ColumnChoice = None,
    rating: ColumnChoice = None,
    time: ColumnChoice = None,
    **options: Any,
) -> pd.DataFrame:
    """A file's rows, repeats included: user, item, rating and, if present, time.

    It reads every MovieLens layout, delimited text and Parquet, plain or compressed. Columns are
    found by their usual names, or by position where there is no header; choose one by name or
    position, or pass `time=False` for none. `options` go to `read_feedback_file`.
    """
    return read_feedback_file(
        path, "rating", user=user, item=item, rating=rating, time=time, **options
    )


def read_feedback_file(
    path: PathLike,
    kind: str,
    *,
    sep: str | None = None,
    header: bool | None = None,
    dayfirst: bool | None = None,
    remembered: Mapping[str, Hashable] | None = None,
    **chosen: ColumnChoice,
) -> pd.DataFrame:
    """A file whose rows are each a "rating", a "like" or a "click", which is a bare pair.

    `sep` and `header` are found from the file unless given. `dayfirst` settles dates such as
    01/02/2024. `remembered` gives further header names, such as a fitted model's `columns_`.
    """
    if unknown := chosen.keys() - {role.name for role in ROLES[kind]}:
        raise TypeError(f"there is no option {min(unknown)!r} for a file of {kind}s")
    with naming_file(path):
        frame, columns, _ = read_table(
            path, ROLES[kind], chosen, remembered=remembered, sep=sep, header=header
        )
        ids = {end: IdColumn.of(frame[columns[end]], end).values for end in ("user", "item")}
        table = id_table(**ids)
        if kind != "click":
            table[kind] = values_of(frame, columns, kind)
        if "time" in columns:
            table["time"] = as_times(frame[columns["time"]], dayfirst, allow_empty=True)
    table.attrs = {FROM_FILE: True, FILE_COLUMNS: columns}
    return table
