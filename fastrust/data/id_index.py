"""Users' ids become dense integers here, once."""

import unicodedata
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import repeat
from typing import Any, Self
from uuid import UUID

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._core.buffers import Numbering, appended
from .._core.caching import cached_property
from .._core.checks import check_array
from .._core.saved import Saved
from .columns import IdMatch, factorize
from .ids import PLAIN_INTEGER, IdColumn, narrowed, spelling, spellings

UNSEEN = -1
#: The ways from an id's spelling to each type that text files lack.
_FROM_TEXT: dict[type | None, list[Callable[[str], Hashable]]] = {
    UUID: [UUID],
    Decimal: [Decimal],
    bytes: [str.encode, bytes.fromhex],
    date: [date.fromisoformat],
    datetime: [datetime.fromisoformat],
    pd.Timestamp: [lambda text: pd.Timestamp(datetime.fromisoformat(text))],
}


def _type_of(ids: NDArray[Any]) -> type | None:
    """The type that all the ids have, if there is one."""
    kind = pd.api.types.infer_dtype(ids)
    if kind in ("integer", "string"):
        return int if kind == "integer" else str
    types = set(map(type, ids))
    return types.pop() if len(types) == 1 else None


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
        numbered = [x.places for x in columns if x.places is not None and x.listed is parts[0]]
        if len(numbered) == len(columns):
            return cls(parts[0]), numbered
        by_spelling = len(parts) > 1 and any(x.match is IdMatch.BY_SPELLING for x in columns)
        if by_spelling and {_type_of(part) for part in parts if len(part)} > {str}:
            parts = list(map(spellings, parts))
        distinct, codes = factorize(np.concatenate(parts) if len(parts) > 1 else parts[0])
        if len(distinct) >= 2**31 - 1:
            raise ValueError("there are more than 2,147,483,646 distinct ids")
        cuts = np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64)
        by_column = zip(columns, np.split(codes, cuts), strict=True)
        return cls(distinct), [column.by_row(part) for column, part in by_column]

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

    def extended(self, *columns: IdColumn) -> tuple[Self, list[NDArray[np.int32]]]:
        """An index that also has the columns' unseen ids, after ours, and each column's codes.

        A few more ids of the same kind are looked up beside ours, so that nothing as long as the
        index is built again.
        """
        added, codes = self.number(*columns)
        if not len(added):
            return self, codes
        first, late = self._parts or (self, Numbering(start=len(self)))
        is_alike = added.dtype == self.ids.dtype and _type_of(added) is self._type
        if not is_alike or 8 * (len(late) + len(added)) > len(first):
            return type(self)(np.concatenate([self.ids, added])), codes
        index = type(self)(appended(self.ids, added))
        index._parts, index._type = (first, late.extended(added.tolist())), self._type
        return index, codes

    def to_pandas(self, name: str | None = None) -> pd.Index:
        return pd.Index(self.ids, dtype=self.ids.dtype, name=name, tupleize_cols=False, copy=True)

    def _locate(self, values: NDArray[Any]) -> NDArray[np.int32]:
        if self._parts:
            first, late = self._parts
            codes = first._locate(values)
            unseen = np.flatnonzero(codes == UNSEEN)
            codes[unseen] = late.of(values[unseen].tolist(), UNSEEN)
            return codes
        if values.dtype == self.ids.dtype == np.int64 and self._dense_codes is not None:
            table = self._dense_codes
            return table.take(np.minimum(values.view(np.uint64), len(table) - 1).view(np.int64))
        if self.ids.dtype == np.int64 and values.dtype == np.int64:
            return self._hashed.get_indexer(values).astype(np.int32)
        found = map(self._codes.get, values.tolist(), repeat(UNSEEN))
        return np.fromiter(found, np.int32, len(values))

    def respelled(self, column: IdColumn) -> NDArray[Any]:
        """The column's ids in our type, if a file left the type open."""
        return column.by_row(self._respelled(column))

    def _respelled(self, column: IdColumn) -> NDArray[Any]:
        values = column.listed
        if not len(values) or not len(self) or values.dtype == self.ids.dtype == np.int64:
            return values
        ours, theirs = self._type, _type_of(values)
        by_spelling = column.match is IdMatch.BY_SPELLING
        may_differ_in_accents = by_spelling and theirs is str and not "".join(values).isascii()
        if ours and ours is theirs and not may_differ_in_accents:
            return values
        if column.match is IdMatch.NUMBER_AS_TEXT and (theirs, ours) == (int, str):
            by_spelling = not self._are_padded_numbers
        distinct, places = factorize(values)
        as_ours = self._by_spelling if by_spelling else self._by_type
        return narrowed(np.fromiter(map(as_ours, distinct.tolist()), object, len(distinct)))[places]

    def _by_spelling(self, value: Hashable) -> Hashable:
        """Our id that is spelt as `value` is, or else `value` in our type if it has that form."""
        text, ours = spelling(value), self._type
        forms: list[Hashable] = [text] if ours is str or (not ours and text in self._codes) else []
        if ours is str and not text.isascii():
            forms += [unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
        elif (
            ours in (int, None)
            and PLAIN_INTEGER.fullmatch(unicodedata.normalize("NFKC", text))
            and text.lstrip("-").isdecimal()
        ):
            forms.append(int(text))
        for parse in _FROM_TEXT.get(ours, ()):
            with suppress(ValueError, ArithmeticError):
                forms.append(parse(text))
        if len(forms) > 1:
            codes = self._locate(np.fromiter(forms, object, len(forms)))
            return forms[int(np.argmax(codes != UNSEEN))]
        return forms[0] if forms else value

    def _by_type(self, value: Hashable) -> Hashable:
        """An id of another type than ours is no newcomer, but a mistake."""
        ours = self._type
        if ours in (date, datetime, pd.Timestamp) and isinstance(value, date | np.datetime64):
            return value if type(value) is ours else self._by_spelling(pd.Timestamp(value))
        if ours is str:
            is_foreign = isinstance(value, int | np.integer | UUID | Decimal | bytes | date)
        else:
            is_foreign = isinstance(value, str) and (
                ours is int or (ours in _FROM_TEXT and type(self._by_spelling(value)) is ours)
            )
        if is_foreign:
            raise TypeError(
                f"the id {value!r} has type {type(value).__name__}, unlike the known ids, such as "
                f"{self.ids[:1].tolist()[0]!r}: convert it to match"
            )
        return value

    @cached_property
    def _parts(self) -> "tuple[IdIndex, Numbering] | None":
        """The index that this one grew from, and the later ids' codes."""
        return None

    @cached_property
    def _type(self) -> type | None:
        return _type_of(self.ids)

    @cached_property
    def _are_padded_numbers(self) -> bool:
        """Whether the ids are like 007 and 123, so that a table's 7 has lost its zeros."""
        ids = self.ids[:1000].tolist()
        is_padded = any(len(text) > 1 and text[0] == "0" for text in ids)
        return is_padded and all(text.isdecimal() and len(text) == len(ids[0]) for text in ids)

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
