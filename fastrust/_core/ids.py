"""Columns of users' ids, on their way in and out."""

import re
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .tables import Role, as_table, find_columns, row_name

#: Set in `DataFrame.attrs` by the file readers. A file does not say whether its 7 is a number or
#: text, so such ids match by spelling.
FROM_FILE = "fastrust_from_file"

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


class IdColumn(NamedTuple):
    """One column of ids: int64 where all are such, else objects."""

    #: Each row's id or, given `places`, each distinct id in the order in which they were met.
    listed: NDArray[Any]
    from_file: bool = False
    places: NDArray[np.intp] | None = None

    @classmethod
    def of(cls, column: Any, what: str = "id") -> Self:
        """From a Series, an array or any iterable. A blank id raises, naming its row."""
        from_file, places = bool(getattr(column, "attrs", {}).get(FROM_FILE)), None
        if not isinstance(column, np.ndarray | pd.Series | pd.Index):
            listed = np.fromiter(column, object)
        elif isinstance(column, np.ndarray) or (
            isinstance(column.dtype, np.dtype) and column.dtype.kind not in "Mm"
        ):
            listed = np.asarray(column)
        else:  # pandas' own types: making an object of every row would cost more than all the rest
            places, distinct = pd.factorize(column, use_na_sentinel=False)
            listed = distinct.to_numpy(object)
        if listed.ndim != 1:
            raise ValueError(f"expected one {what} to a row, not an array of shape {listed.shape}")
        if listed.dtype.kind not in "iu":
            blank = pd.isna(listed)
            if listed.dtype.kind in "OU" and not blank.any():
                blank = listed == ""
            if blank.any():
                row = int(cls(listed, places=places).by_row(blank).argmax())
                raise ValueError(f"{row_name(column, row)}: the {what} is blank")
        return cls(narrowed(listed), from_file, places)

    @property
    def values(self) -> NDArray[Any]:
        return self.by_row(self.listed)

    def by_row(self, by_listed: NDArray[Any]) -> NDArray[Any]:
        return by_listed if self.places is None else by_listed.take(self.places)


def narrowed(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "f" and (values == np.floor(values)).all():
        if values.size and np.abs(values).max() >= 2.0 ** (np.finfo(values.dtype).nmant + 1):
            raise ValueError("ids this large lose digits as floats: pass them as integers or text")
        return values.astype(np.int64)
    if np.can_cast(values.dtype, np.int64) or (
        pd.api.types.infer_dtype(values) in ("integer", "empty")
        and (not values.size or (int(values.min()) >= -(2**63) and int(values.max()) < 2**63))
    ):
        return values.astype(np.int64, copy=False)
    return values.astype(object, copy=False)


def id_columns(
    rows: Any, roles: Sequence[Role], remembered: Mapping[str, Hashable] | None = None
) -> list[IdColumn]:
    """The id columns of a table, an array or an iterable of rows, such as the pairs to predict."""
    roles = [role for role in roles if role.is_id]
    if isinstance(rows, np.ndarray) and rows.shape[1:] == (len(roles),):
        return [IdColumn.of(rows[:, at], role.name) for at, role in enumerate(roles)]
    is_plain = isinstance(rows, list) and set(map(type, rows)) <= {tuple, list}
    if is_plain and set(map(len, rows)) == {len(roles)}:  # a table would cost more than one answer
        cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * len(roles))
        return id_columns(cells.reshape(len(rows), -1), roles)
    table = as_table(rows, len(roles))
    labels = find_columns(table.columns, roles, remembered=remembered)
    return [IdColumn.of(table[label], name) for name, label in labels.items()]


def id_table(**columns: np.ndarray) -> pd.DataFrame:
    """A table whose ids stay as they are: pandas would infer a type for objects."""
    kept = {
        name: pd.Series(values, dtype=object) if values.dtype == object else values
        for name, values in columns.items()
    }
    return pd.DataFrame(kept, copy=False)
