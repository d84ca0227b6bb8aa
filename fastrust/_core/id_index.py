"""Users' ids become dense integers here, once."""

from collections.abc import Callable, Hashable, Mapping
from itertools import count, islice, repeat
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .caching import cached_property
from .checks import check_array
from .ids import PLAIN_INTEGER, IdColumn, narrowed
from .saved import Saved

UNSEEN = -1


def _factorize(ids: NDArray[Any]) -> tuple[NDArray[np.integer], NDArray[Any]]:
    """As `pandas.factorize`. Small integers index a table, which is quicker than hashing them."""
    is_long = ids.dtype == np.int64 and 10_000 < len(ids) < 2**31
    if not is_long or (size := int(ids.view(np.uint64).max()) + 1) > len(ids):
        # Ids repeat so often that a hash table sized by the rows would be the peak of a fit.
        return pd.factorize(ids, size_hint=1024)
    table = np.full(size, len(ids), np.int32)
    np.minimum.at(table, ids, np.arange(len(ids), dtype=np.int32))
    distinct = ids[np.sort(table[table < len(ids)])]
    table[distinct] = np.arange(len(distinct))
    return table.take(ids), distinct


def _look_up(codes: Mapping[Hashable, int], values: NDArray[Any]) -> NDArray[np.int32]:
    return np.fromiter(map(codes.get, values.tolist(), repeat(UNSEEN)), np.int32, len(values))


class IdIndex(Saved):
    """Distinct ids, numbered from 0 in the order in which they were first met.

    >>> index, [codes] = IdIndex.factorize(IdColumn.of(["b", 7, "b"]))
    >>> codes.tolist(), index.locate(IdColumn.of([7, "c"])).tolist()
    ([0, 1, 0], [1, -1])
    """

    def __init__(self, ids: NDArray[Any]) -> None:
        self.ids = ids

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def factorize(cls, *columns: IdColumn) -> tuple[Self, list[NDArray[np.int32]]]:
        """One index over all the columns, and each column's codes."""
        parts = [column.listed for column in columns]
        codes, distinct = _factorize(np.concatenate(parts) if len(parts) > 1 else parts[0])
        if len(distinct) >= 2**31 - 1:
            raise ValueError("there are more than 2,147,483,646 distinct ids")
        cuts = np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64)
        by_column = zip(columns, np.split(codes, cuts), strict=True)
        return cls(distinct), [column.by_row(part.astype(np.int32)) for column, part in by_column]

    def locate(self, column: IdColumn, unseen: int = UNSEEN) -> NDArray[np.int32]:
        """Each id's code, or `unseen`. An id of another type than ours raises."""
        codes = self._locate(self._respelled(column))
        if unseen != UNSEEN:
            codes[codes == UNSEEN] = unseen
        return column.by_row(codes)

    def number(self, *columns: IdColumn) -> tuple[NDArray[Any], list[NDArray[np.int32]]]:
        """The columns' unseen ids, and each column's codes, in which those follow ours."""
        values = [self._respelled(column) for column in columns]
        codes = [self._locate(part) for part in values]
        unseen = [part[at == UNSEEN] for part, at in zip(values, codes, strict=True)]
        added = self.ids[:0]
        if any(map(len, unseen)):
            index, new_codes = self.factorize(*map(IdColumn, unseen))
            added = narrowed(index.ids)
            for at, new in zip(codes, new_codes, strict=True):
                at[at == UNSEEN] = new + len(self)
        return added, [column.by_row(at) for column, at in zip(columns, codes, strict=True)]

    def extended(
        self, *columns: IdColumn, append: Callable[[Any, Any], NDArray[Any]] = np.append
    ) -> tuple[Self, list[NDArray[np.int32]]]:
        """An index that also has the columns' unseen ids, after ours, and each column's codes.

        A few more ids of the same kind are looked up beside ours, and `append` may add them to
        our array's spare room, so that nothing as long as the index is built again.
        """
        added, codes = self.number(*columns)
        if not len(added):
            return self, codes
        first, late = self._parts or (self, {})
        is_alike = added.dtype == self.ids.dtype and pd.api.types.infer_dtype(added) == self._kind
        if not is_alike or 8 * (len(late) + len(added)) > len(first):
            return type(self)(np.concatenate([self.ids, added])), codes
        if len(first) + len(late) > len(self):  # another index has grown from this one
            late = dict(islice(late.items(), len(self) - len(first)))
        late.update(zip(added.tolist(), count(len(self))))
        index = type(self)(append(self.ids, added))
        index._parts, index._kind = (first, late), self._kind
        return index, codes

    def to_pandas(self, name: str | None = None) -> pd.Index:
        return pd.Index(self.ids, dtype=self.ids.dtype, name=name, tupleize_cols=False, copy=True)

    def _locate(self, values: NDArray[Any]) -> NDArray[np.int32]:
        if self._parts:
            first, late = self._parts
            codes = first._locate(values)
            unseen = np.flatnonzero(codes == UNSEEN)
            found = _look_up(late, values[unseen])
            codes[unseen] = np.where(found < len(self), found, UNSEEN)
            return codes
        if values.dtype == self.ids.dtype == np.int64 and self._dense_codes is not None:
            table = self._dense_codes
            return table.take(np.minimum(values.view(np.uint64), len(table) - 1).view(np.int64))
        if self.ids.dtype == np.int64 and values.dtype == np.int64:
            return self._hashed.get_indexer(values).astype(np.int32)
        return _look_up(self._codes, values)

    def respelled(self, column: IdColumn) -> NDArray[Any]:
        """The column's ids in our type, if a file left the type open."""
        return column.by_row(self._respelled(column))

    def _respelled(self, column: IdColumn) -> NDArray[Any]:
        values = column.listed
        if not len(values) or not len(self) or values.dtype == self.ids.dtype == np.int64:
            return values
        kind = pd.api.types.infer_dtype(values)
        if kind == self._kind and (kind == "string" or not column.from_file):
            return values
        codes, distinct = pd.factorize(values)
        if column.from_file:
            spelled = np.fromiter(map(self._as_ours, distinct.tolist()), object, len(distinct))
            return narrowed(spelled)[codes]
        foreign = {"integer": str, "string": (int, np.integer)}.get(self._kind, ())
        for value in distinct.tolist():
            if isinstance(value, foreign):  # type: ignore[arg-type]
                raise TypeError(
                    f"the id {value!r} has type {type(value).__name__}, but the known ids are "
                    f"{self._kind}s, such as {self.ids[:1].tolist()[0]!r}: convert them to match"
                )
        return values

    def _as_ours(self, value: Hashable) -> Hashable:
        text = str(value)
        if self._kind == "string" or (self._kind != "integer" and text in self._codes):
            return text
        return int(text) if PLAIN_INTEGER.fullmatch(text) else value

    @cached_property
    def _parts(self) -> "tuple[IdIndex, dict[Hashable, int]] | None":
        """The index that this one grew from, and the later ids' codes, which longer ones share."""
        return None

    @cached_property
    def _kind(self) -> str:
        return pd.api.types.infer_dtype(self.ids)

    @cached_property
    def _dense_codes(self) -> NDArray[np.int32] | None:
        """A code by id, ending in UNSEEN, where the ids are small enough to afford one."""
        if not len(self) or self.ids.min() < 0 or self.ids.max() > 4 * len(self):
            return None
        table = np.full(self.ids.max() + 2, UNSEEN, np.int32)
        table[self.ids] = np.arange(len(self))
        return table

    @cached_property
    def _hashed(self) -> pd.Index:
        index = pd.Index(self.ids)
        index.get_indexer(self.ids[:1])  # fills the hash table before other threads can see it
        return index

    @cached_property
    def _codes(self) -> dict[Hashable, int]:
        return dict(zip(self.ids.tolist(), range(len(self)), strict=True))

    def _check_state(self) -> None:
        check_array("ids", self.ids, object if self.ids.dtype == object else np.int64, (None,))
