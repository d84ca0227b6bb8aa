"""Users' tables, arrays and rows, behind one small type."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from .columns import PYTHON, TABLE, Column, Origin

#: A table of pandas, Polars or Arrow, a 2-D array, a dict of columns, or any iterable of rows.
TableLike = Any

#: The labels of the two ends where the input fixes them, as a graph does. No attribute is so named.
FIXED_ENDS = {"source": "<source>", "target": "<target>"}
#: A row without names has at most two ids, a value and a time.
ROW_WIDTH = 4
#: What pandas, Polars and Arrow call the columns of a table that has no header.
_MADE_UP_NAME = re.compile(r"(?:column_|f)?(\d+)")


class Table:
    """Columns by label. One is converted only when it is asked for."""

    def __init__(
        self,
        labels: Iterable[Hashable],
        values_of: Callable[[int], Iterable[Any]],
        n_rows: int,
        origin: Origin,
        is_matrix: bool = False,
    ) -> None:
        self.labels = _without_made_up_names(list(labels))
        self.n_rows, self.origin = n_rows, origin
        #: Whether its library shows that the columns are the values of some id.
        self.is_matrix = is_matrix
        self._values_of = values_of
        self._positions = {label: at for at, label in enumerate(self.labels)}
        self._columns: dict[Hashable, Column] = {}
        if len(self._positions) < len(self.labels):
            raise ValueError(f"two columns have the same name: {listed(self.labels)}")

    @classmethod
    def of(cls, columns: Mapping[Any, Any], origin: Origin) -> Self:
        if lone := [
            x
            for x, part in columns.items()
            if isinstance(part, str) or not isinstance(part, Iterable | Column)
        ]:
            raise TypeError(f"{lone[0]!r} is one value, not a column: put a single row in a list")
        parts = [x if hasattr(x, "__len__") else list(x) for x in columns.values()]
        if len(lengths := set(map(len, parts))) > 1:
            raise ValueError(f"the columns differ in length: {sorted(lengths)}")
        return cls(columns, parts.__getitem__, max(lengths, default=0), origin)

    def __len__(self) -> int:
        return self.n_rows

    def __contains__(self, label: Hashable) -> bool:
        return label in self._positions

    def __getitem__(self, label: Hashable) -> Column:
        if label not in self._columns:
            values = self._values_of(self._positions[label])
            self._columns[label] = Column.of(values, label, self.origin)
        return self._columns[label]

    @property
    def has_header(self) -> bool:
        return not all(isinstance(label, Integral) for label in self.labels)


def listed(labels: Sequence[Hashable]) -> str:
    return ", ".join(map(repr, labels[:12])) + (", ..." if len(labels) > 12 else "")


def is_frame(data: object) -> bool:
    """Whether it is a table of pandas, Polars or Arrow, or one of ours."""
    return isinstance(data, Table) or (hasattr(data, "columns") and hasattr(data, "shape"))


def as_table(data: TableLike, min_columns: int = 2, origin: Origin = TABLE) -> Table:
    """Rows keep their objects as they are: a float in one column never rounds ids in another."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return _from_pandas(data, origin)
    if isinstance(data, np.ndarray) and (data.ndim == 2 or data.dtype.names):
        return _from_array(np.asarray(data))
    if isinstance(data, list | tuple):
        return _from_rows(data, min_columns)
    if isinstance(data, Mapping):
        return Table.of(data, PYTHON)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return Table(data.column_names, data.column, len(data), origin)
    if isinstance(data, str | bytes | PathLike):
        raise TypeError(f"expected a table or rows, not the text {data!r}: read a file first")
    if hasattr(data, "__dask_graph__") or hasattr(data, "collect"):
        raise TypeError("this call needs its table in memory: pass its .compute() or .collect()")
    if hasattr(data, "to_pandas"):
        return _through_narwhals(data, origin)
    if not isinstance(data, Iterable):
        raise TypeError(f"expected a table or rows, not {type(data).__name__}")
    return _from_rows(list(data), min_columns)


def stored_cells(matrix: Any) -> Any:
    """A sparse matrix as COO, with its repeats and stored zeros, but not a BSR block's padding."""
    cells = matrix.copy().tocoo()  # SciPy caches flags on a matrix that it converts
    if matrix.format == "bsr":
        cells.eliminate_zeros()
    return cells


def columns_of_records(records: Sequence[Mapping[Any, Any]]) -> dict[Hashable, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(records))
    return {name: [record.get(name) for record in records] for name in names}


def _without_made_up_names(labels: list[Hashable]) -> list[Hashable]:
    if not labels or not isinstance(labels[0], str) or not _MADE_UP_NAME.fullmatch(labels[0]):
        return labels
    stem, first = labels[0][:-1], int(labels[0].startswith("column_1"))
    is_made_up = labels == [f"{stem}{first + at}" for at in range(len(labels))]
    return list(range(len(labels))) if is_made_up else labels


def _from_pandas(frame: pd.DataFrame, origin: Origin) -> Table:
    names, rows = frame.columns, frame.index
    is_square = len(names) == len(rows) > 2 and not isinstance(rows, pd.RangeIndex)
    is_adjacency = is_square and names.dtype.kind == "O" and set(names) == set(rows)
    is_matrix = is_adjacency or names.name is not None  # as a pivot table's columns are named
    return Table(names.tolist(), lambda at: frame[names[at]], len(frame), origin, is_matrix)


def _through_narwhals(data: Any, origin: Origin) -> Table:
    import narwhals as nw

    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return as_table(data.to_pandas(), origin=origin)
    names = frame.columns
    return Table(names, lambda at: frame[names[at]].to_native(), len(frame), origin)


def _from_array(array: np.ndarray) -> Table:
    if names := array.dtype.names:
        return Table(names, lambda at: array[names[at]], len(array), PYTHON)
    if len(array) == 2 and array.shape[1] > ROW_WIDTH:  # sources above targets
        array = array.T
    return Table(range(array.shape[1]), array.T.__getitem__, len(array), PYTHON)


def _are_columns(parts: Sequence[Any]) -> bool:
    """Whether these few sequences run down a table, and not across it."""
    if not 2 <= len(parts) <= ROW_WIDTH or isinstance(parts[0], tuple | dict | str):
        return False
    if isinstance(parts, tuple) and hasattr(parts[0], "dtype"):  # NumPy's way to give pairs
        return np.ndim(parts[0]) == 1
    if not isinstance(parts[0], list | np.ndarray):
        return hasattr(parts[0], "to_numpy")
    is_long = len(parts[0]) > ROW_WIDTH and len(set(map(type, parts[0]))) == 1
    return is_long and (len(parts) == 2 or isinstance(parts, tuple))


def _from_rows(rows: Sequence[Any], min_columns: int) -> Table:
    if _are_columns(rows):
        return Table.of(dict(enumerate(rows)), PYTHON)
    if not rows:
        return Table(range(min_columns), lambda at: (), 0, PYTHON)
    if not set(map(type, rows)) <= {tuple, list} or min(map(len, rows)) < min_columns:
        kinds = dict if isinstance(rows[0], dict) else tuple | list | np.ndarray | np.void
        for number, row in enumerate(rows):
            if not isinstance(row, kinds) or len(row) < min_columns:
                wanted = f"a row of {min_columns} or more values"
                raise ValueError(f"row {number} is {row!r}, not {wanted}")
    if isinstance(rows[0], dict):
        return Table.of(columns_of_records(rows), PYTHON)
    if len(rows[0]) > 2 and isinstance(rows[0][-1], dict):  # as networkx lists edges
        ends = {label: [row[at] for row in rows] for at, label in enumerate(FIXED_ENDS.values())}
        return Table.of(columns_of_records([row[-1] for row in rows]) | ends, PYTHON)
    widths = set(map(len, rows))
    labels = getattr(rows[0], "_fields", range(max(widths)))
    if len(widths) > 1:
        return Table(labels, list(zip_longest(*rows)).__getitem__, len(rows), PYTHON)
    return Table(labels, lambda at: [row[at] for row in rows], len(rows), PYTHON)
