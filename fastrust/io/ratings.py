"""Ratings, likes and clicks from files."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._core.clocks import file_times
from .._core.files import PathLike
from .._core.ids import FROM_FILE, IdColumn, id_table
from .._core.tables import ColumnChoice
from ..ratings.inputs import FILE_COLUMNS, ROLES, values_of
from .source import naming_file
from .table import read_table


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
    decimal: str | None = None,
    dayfirst: bool | None = None,
    time_unit: str | None = None,
    remembered: Mapping[str, Hashable] | None = None,
    **chosen: ColumnChoice,
) -> pd.DataFrame:
    """A file whose rows are each a "rating", a "like" or a "click", which is a bare pair.

    The options are those of `read_edges`. `remembered` may be a fitted model's `columns_`.
    """
    if unknown := chosen.keys() - {role.name for role in ROLES[kind]}:
        raise TypeError(f"there is no option {min(unknown)!r} for a file of {kind}s")
    with naming_file(path):
        frame, columns, _ = read_table(
            path,
            ROLES[kind],
            chosen,
            remembered=remembered,
            sep=sep,
            header=header,
            decimal=decimal,
        )
        ids = {end: IdColumn.of(frame[columns[end]], end).values for end in ("user", "item")}
        table = id_table(**ids)
        if kind != "click":
            table[kind] = values_of(frame, columns, kind)
        if "time" in columns:
            table["time"] = file_times(frame[columns["time"]], dayfirst, time_unit)
    table.attrs = {FROM_FILE: True, FILE_COLUMNS: columns}
    return table
