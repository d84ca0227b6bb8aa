"""Columns of users' ids, on their way in and out."""

import re
from collections.abc import Hashable, Iterable
from datetime import datetime, time
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from .._compute.contract import Ids
from .columns import Column, IdMatch, factorize

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


class FileText(str):
    """A text id in a table that a reader returned. Its file may as well have meant a number.

    The mark is on the ids themselves, so that it outlasts slicing, merging and joining tables.
    """

    __slots__ = ()


class IdColumn(NamedTuple):
    """One column of ids: int64 where all are such, else objects."""

    #: Each row's id or, given `places`, the distinct ids in the order in which they were first met.
    #: The two ends of a file's edges share one such array.
    listed: NDArray[Any]
    places: Ids | None = None
    match: IdMatch = IdMatch.BY_TYPE

    @classmethod
    def of(cls, values: Iterable[Any] | Column, what: str = "id") -> Self:
        """From any column or iterable. A blank id raises, naming its row."""
        if isinstance(values, cls):
            return values
        column = Column.of(values)
        cells, match = column.cells, column.origin.id_match
        if isinstance(cells, np.ndarray):
            kind = cells.dtype.kind
            if kind == "O" and pd.api.types.infer_dtype(cells, skipna=False) == "integer":
                kind = "i"
            if kind == "f":
                column.require(np.isnan(cells), what, "blank")
            if kind != "O":
                return cls(narrowed(cells), None, match)
        elif pa.types.is_nested(cells.type):
            raise ValueError(f"the {what}'s column {column.label!r} holds lists or records")
        listed, places = column.distinct()
        if (blank := pd.isna(listed)).any() or (blank := listed == "").any():
            column.require(blank[places], what, "blank")
        kinds = set(map(type, listed))
        if FileText in kinds or (match is IdMatch.BY_SPELLING and kinds == {int, str}):
            listed, merged = factorize(spellings(listed))
            places, match = merged[places], IdMatch.BY_SPELLING
        elif kinds == {float}:
            listed = listed.astype(np.float64)
        return cls(narrowed(listed), places, match)

    @property
    def values(self) -> NDArray[Any]:
        return self.by_row(self.listed)

    def by_row(self, by_listed: NDArray[Any]) -> NDArray[Any]:
        return by_listed if self.places is None else by_listed.take(self.places)

    def unique(self) -> Self:
        listed = self.listed if len(self.listed) < 2 else factorize(self.listed)[0]
        return self._replace(listed=listed, places=None)

    def exported(self) -> NDArray[Any]:
        """Each row's id for a user's table, from which `of` gives this column again."""
        if self.match is not IdMatch.BY_SPELLING or self.listed.dtype != object:
            return self.values
        marked = (FileText(x) if type(x) is str else x for x in self.listed)
        return self.by_row(np.fromiter(marked, object, len(self.listed)))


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


def spelling(id_: Hashable) -> str:
    """An id as a text file has it.

    >>> spelling(b"ann"), spelling(b"\\xff"), spelling(pd.Timestamp("2024-01-02"))
    ('ann', 'ff', '2024-01-02')
    """
    if isinstance(id_, bytes):
        return id_.decode() if id_.isascii() and id_.decode().isprintable() else id_.hex()
    if isinstance(id_, datetime) and id_ == datetime.combine(id_.date(), time()):
        return str(id_.date())
    return str(id_)


def spellings(ids: NDArray[Any]) -> NDArray[Any]:
    return np.fromiter(map(spelling, ids.tolist()), object, len(ids))


def id_table(**columns: NDArray[Any]) -> pd.DataFrame:
    """A table whose ids stay as they are: pandas would infer a type for objects."""
    kept = {
        at: pd.Series(values, dtype=object) if values.dtype == object else values
        for at, values in enumerate(columns.values())
    }
    table = pd.DataFrame(kept, copy=False)
    table.columns = _header(tuple(columns)).view()
    return table


@lru_cache(256)
def _header(names: tuple[str, ...]) -> pd.Index:
    """Building it takes as long as the rest of a small table."""
    return pd.Index(names)
