"""One column of a user's data, whichever library held it, and where it came from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from enum import Enum, auto
from itertools import count
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._compute.contract import Ids

#: A NumPy array, of numbers without gaps or of Python's objects; else Arrow's ChunkedArray.
Cells = Any


class IdMatch(Enum):
    """Whether 7 and "7" are one id."""

    #: Python's own values: never.
    BY_TYPE = auto()
    #: A table's 7 finds the known "7", as the table may have been read from a file.
    NUMBER_AS_TEXT = auto()
    #: A file's: always, since a file does not say which of the two it means.
    BY_SPELLING = auto()


class Origin(NamedTuple):
    """What a column needs to know of the place that it came from."""

    id_match: IdMatch = IdMatch.BY_TYPE
    #: In a file, a time that is a number may stand for a date.
    is_file: bool = False
    #: In a text file no cell has a type.
    is_text: bool = False
    #: The mark that settles 1,000 and 1.000: ".", "," or "?" where either may group thousands.
    decimal: str | None = None
    dayfirst: bool | None = None
    time_unit: str | None = None
    #: How a message names the row at a position.
    name_row: Callable[[int], str] = "row {}".format


PYTHON, TABLE = Origin(), Origin(IdMatch.NUMBER_AS_TEXT)
#: Of a table that another library reads from files for us, as Dask does.
FROM_FILES = Origin(IdMatch.BY_SPELLING)


class Column:
    def __init__(self, cells: Cells, label: Hashable = None, origin: Origin = PYTHON) -> None:
        self.cells, self.label, self.origin = cells, label, origin

    @classmethod
    def of(
        cls, values: "Iterable[Any] | Column", label: Hashable = None, origin: Origin | None = None
    ) -> "Column":
        """From a column of pandas, Polars, Arrow or NumPy, or from any iterable."""
        if isinstance(values, Column):
            return values
        if isinstance(values, np.ndarray):
            return cls(_from_numpy(values), label, origin or PYTHON)
        if isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
            return cls(_from_pandas(values), label, origin or TABLE)
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return cls(_from_arrow(values), label, origin or TABLE)
        if hasattr(values, "to_arrow"):
            return cls(_through_narwhals(values), label, origin or TABLE)
        return cls(np.fromiter(values, object), label, origin or PYTHON)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def kind(self) -> str:
        """One of number, text, date, duration and category; or object, for anything else."""
        if isinstance(self.cells, np.ndarray):
            return "number" if self.cells.dtype.kind in "biuf" else "object"
        is_it, arrow = pa.types, self.cells.type
        if is_it.is_string(arrow) or is_it.is_large_string(arrow):
            return "text"
        if is_it.is_timestamp(arrow) or is_it.is_date(arrow):
            return "date"
        if is_it.is_integer(arrow) or is_it.is_floating(arrow) or is_it.is_boolean(arrow):
            return "number"
        if is_it.is_duration(arrow):
            return "duration"
        return "category" if is_it.is_dictionary(arrow) else "object"

    def head(self, n_rows: int) -> "Column":
        return Column(self.cells[:n_rows], self.label, self.origin)

    def distinct(self) -> tuple[NDArray[Any], Ids]:
        """The values in the order in which they were first met, and each row's place among them.

        Arrow's gaps become None, and lists become tuples.
        """
        if isinstance(self.cells, np.ndarray):
            return factorize(self.cells)
        if self.kind == "object":
            return factorize(_as_objects(self.cells))
        values, places = _dictionary(self.cells)
        return _as_objects(values), places

    def spellings(self) -> tuple[pa.Array, Ids]:
        """As `distinct`, but as Arrow's text, trimmed, and empty for a gap."""
        if self.kind == "text":
            text, places = _dictionary(self.cells)
        else:
            values, places = self.distinct()
            text = pa.array(map(str, values.tolist()), pa.string(), pd.isna(values))
        return pc.utf8_trim_whitespace(text.fill_null("")), places

    def refuse(self, bad: NDArray[np.bool_], what: str, problem: str) -> NoReturn:
        """Raise for the first row that is `bad`, naming it and its cell."""
        at = int(bad.argmax())
        cell = str(self.cells[at]).strip()[:60]
        raise ValueError(f"{self.origin.name_row(at)}: the {what} {cell!r} {problem}")

    def require(self, missing: NDArray[np.bool_], what: str, problem: str = "missing") -> None:
        if missing.any():
            raise ValueError(
                f"{self.origin.name_row(int(missing.argmax()))}: the {what} is {problem}"
            )


def factorize(values: NDArray[Any]) -> tuple[NDArray[Any], Ids]:
    """The distinct values in the order in which they were first met, and each one's place.

    >>> [part.tolist() for part in factorize(np.array([7, 3, 7]))]
    [[7, 3], [0, 1, 0]]
    """
    if values.dtype == object:  # before 3.1, pandas takes some different texts for the same
        seen: dict[Hashable, int] = defaultdict(count().__next__)
        try:
            places = np.fromiter(map(seen.__getitem__, values), np.int32, len(values))
        except TypeError:
            places = np.fromiter((seen[_frozen(x)] for x in values), np.int32, len(values))
        return np.fromiter(seen, object, len(seen)), places
    is_long = values.dtype == np.int64 and 10_000 < len(values) < 2**31
    if not is_long or (size := int(values.view(np.uint64).max()) + 1) > len(values):
        # Ids repeat so often that a hash table sized by the rows would be the peak of a fit.
        places, distinct = pd.factorize(values, use_na_sentinel=False, size_hint=1024)
        return distinct, places.astype(np.int32)
    # Small integers index a table, which is quicker than hashing them.
    table = np.full(size, len(values), np.int32)
    np.minimum.at(table, values, np.arange(len(values), dtype=np.int32))
    distinct = values[np.sort(table[table < len(values)])]
    table[distinct] = np.arange(len(distinct))
    return distinct, table.take(values)


def as_mask(flags: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def matching(text: pa.Array | pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    """Where the whole of a cell matches, in any letter case."""
    return as_mask(pc.match_substring_regex(text, f"(?i)^(?:{pattern})$"))


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        raise ValueError(f"a cell holds the record {str(value)[:60]}: give each field a column")
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=str))
    return tuple(value) if isinstance(value, list | np.ndarray) else value


def _dictionary(cells: pa.ChunkedArray) -> tuple[pa.Array, Ids]:
    if pa.types.is_dictionary(cells.type):  # its own order may be any, with levels that are unused
        whole = cells.unify_dictionaries().combine_chunks()
        used, places = factorize(whole.indices.cast(pa.int64()).fill_null(-1).to_numpy())
        return whole.dictionary.take(pa.array(used, mask=used < 0)), places
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    if not coded.num_chunks:
        return pa.array([], cells.type), np.empty(0, np.int32)
    return coded.chunk(0).dictionary, np.concatenate([part.indices for part in coded.chunks])


def _as_objects(values: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        return values.to_numpy(zero_copy_only=False)
    objects = values.to_pylist()
    if pa.types.is_timestamp(values.type):  # one type, whatever the unit
        objects = [moment and pd.Timestamp(moment) for moment in objects]
    return np.fromiter(objects, object, len(objects))


def _from_numpy(values: NDArray[Any]) -> Cells:
    if values.ndim != 1:
        raise ValueError(f"expected one value to a row, not an array of shape {values.shape}")
    if isinstance(values, np.ma.MaskedArray):
        return np.fromiter(values.tolist(), object, len(values))
    if values.dtype.kind in "Mm":
        return _from_arrow(pa.array(pd.Index(values)))
    return values if values.dtype.kind in "biufO" else values.astype(object)


def _from_pandas(values: Any) -> Cells:
    if isinstance(values.dtype, np.dtype):
        return _from_numpy(values.to_numpy())
    held = values.dtype.categories.dtype if values.dtype == "category" else values.dtype
    is_arrow = getattr(held, "storage", None) == "pyarrow"
    is_text_levels = held is not values.dtype and values.dtype.categories.inferred_type == "string"
    is_nullable = held.kind in "biufMm" and not isinstance(held, pd.SparseDtype)
    if is_arrow or is_text_levels or is_nullable:
        return _from_arrow(pa.array(values))
    return np.asarray(values, object)


def _from_arrow(values: pa.Array | pa.ChunkedArray) -> Cells:
    cells = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if pa.types.is_dictionary(cells.type) and cells.type.value_type == pa.string_view():
        return cells.cast(pa.dictionary(pa.int32(), pa.large_string()))
    if cells.type == pa.string_view():
        return cells.cast(pa.large_string())
    is_plain = Column(cells).kind == "number" and not cells.null_count
    return cells.to_numpy() if is_plain else cells


def _through_narwhals(values: Any) -> Cells:
    import narwhals as nw

    series = nw.from_native(values, series_only=True)
    if series.dtype in (nw.Object, nw.Int128, nw.UInt128):  # Arrow has no such types
        return np.fromiter(series.to_list(), object, len(series))
    return _from_arrow(series.to_arrow())
