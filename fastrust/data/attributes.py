"""Attributes of nodes or of edges: what kind each is, and its values by row."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._core.buffers import appended
from .._core.checks import check_array, check_choice, check_indices
from .._core.saved import Saved
from .columns import Column, matching
from .dates import DATE
from .ids import spelling
from .names import is_id, named
from .numbers import EMPTY, LIKE_A_NUMBER, as_numbers, plain_numbers
from .tables import Table, listed
from .times import as_times

#: A boolean is a number.
KINDS = ("number", "date", "category", "tags", "text")
GAP = -1
_NO_VALUE = rf"{EMPTY}|\?|-+|unknown|missing"
#: Digits that are no amount: a postcode, a telephone number, a card number.
_CODE = r"0\d{2,}|\+\d{8,}|\d{16,}"
_TAG_SEPARATORS = "|;,"
#: Of this many distinct cells, the first decide whether they hold tags or text.
_SAMPLE = 2000
#: With more levels than this, a category whose cells have several words is text.
_MAX_WORDY_LEVELS = 250


class Attribute(Saved):
    """One column. Numbers and dates are `values`, NaN for a gap; dates are in seconds.

    The other kinds list their distinct `cells`, and `values` holds each row's place there, or GAP.
    """

    def __init__(
        self, kind: str, values: NDArray[Any], cells: NDArray[Any] | None, separator: str = "|"
    ) -> None:
        self.kind, self.values, self.cells = kind, values, cells
        #: What parts the tags within a cell.
        self.separator = separator

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def of(cls, column: Column) -> Self:
        kind, separator = _find_kind(column)
        return cls(kind, *_read(column, kind, separator), separator)

    def like(self, column: Column) -> "Attribute":
        """More rows of this attribute, whatever they would be taken for on their own."""
        return self._with(*_read(column, self.kind, self.separator))

    def take(self, rows: NDArray[np.integer]) -> "Attribute":
        """A row beyond the last is a gap."""
        if not len(self):
            return self._with(np.full(len(rows), self._gap, self.values.dtype), self.cells)
        values = self.values.take(rows, mode="clip")
        values[rows >= len(self)] = self._gap
        return self._with(values, self.cells)

    def placed(self, rows: NDArray[np.integer], part: "Attribute") -> "Attribute":
        """With `part` in these rows. If all are new rows, it costs in proportion to them."""
        if not len(rows):
            return self
        cells, new = self.cells, part.values
        if cells is not None and part.cells is not None:
            new = np.where(new == GAP, new, new + len(cells))
            cells = appended(cells, part.cells)
        first = len(self) if rows.min() >= len(self) else 0
        block = self.take(np.arange(first, max(rows.max() + 1, len(self)))).values
        block[rows - first] = new
        return self._with(appended(self.values, block) if first else block, cells)

    def is_filled(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.cells is None else self.values != GAP

    def exported(self) -> Any:
        """The values for a user's table, in a type that shows their kind."""
        if self.kind == "date":
            return np.round(self.values * 1e6).astype("datetime64[us]")
        if self.cells is None:
            return self.values.copy()
        cells = np.append(self.cells, np.array([None]))
        if self.kind == "category":
            levels, places = Column(self.cells).distinct()
            return pd.Categorical.from_codes(np.append(places, GAP)[self.values], levels)
        return cells[self.values]

    @property
    def _gap(self) -> float:
        return np.nan if self.cells is None else GAP

    def _with(self, values: NDArray[Any], cells: NDArray[Any] | None) -> "Attribute":
        return Attribute(self.kind, values, cells, self.separator)

    def _check_state(self) -> None:
        check_choice("an attribute's kind", self.kind, KINDS)
        if self.kind in ("number", "date"):
            check_array("an attribute", self.values, np.float64, (None,))
        else:
            n_cells = len(check_array("an attribute's cells", self.cells, object, (None,)))
            places = check_array("an attribute", self.values, np.int32, (None,))
            check_indices("an attribute", places, n_cells, GAP)


#: By name. They are never changed in place, so graphs can share them.
Attributes = Mapping[str, Attribute]


def attributes_of(table: Table, labels: Iterable[Hashable]) -> dict[str, Attribute]:
    return {str(label): Attribute.of(table[label]) for label in labels}


def labels_for(known: Attributes, table: Table, whose: str) -> list[Hashable]:
    """The column of `table` for each attribute that a model knows."""
    if not len(table) and not table.has_header:
        return []
    same = {name: named(table.labels, name) for name in known}
    if missing := [name for name, labels in same.items() if len(labels) != 1]:
        raise ValueError(
            f"{whose} need a column for each of the attributes {listed(missing)}: "
            "leave its cells empty where they are not known"
        )
    return [labels[0] for labels in same.values()]


def attributes_like(known: Attributes, table: Table, whose: str) -> dict[str, Attribute]:
    if not (labels := labels_for(known, table, whose)):
        return all_gaps(known, 0)
    return {name: known[name].like(table[x]) for name, x in zip(known, labels, strict=True)}


def take_rows(attributes: Attributes, rows: NDArray[np.integer]) -> dict[str, Attribute]:
    return {name: attribute.take(rows) for name, attribute in attributes.items()}


def all_gaps(attributes: Attributes, n_rows: int) -> dict[str, Attribute]:
    return {name: x.take(np.full(n_rows, len(x))) for name, x in attributes.items()}


def place_rows(old: Attributes, rows: NDArray[np.integer], new: Attributes) -> dict[str, Attribute]:
    """`old`, with the rows of `new` at these places."""
    placed = dict(old)
    for name, part in new.items():
        empty = part._with(part.values[:0], None if part.cells is None else part.cells[:0])
        placed[name] = old.get(name, empty).placed(rows, part)
    return placed


def exported(attributes: Attributes, taken: Iterable[str]) -> dict[str, Any]:
    """Columns for a user's table, which already has columns of the names `taken`."""
    if clashes := sorted(attributes.keys() & set(taken)):
        raise ValueError(f"an attribute cannot be called {clashes[0]!r} in this table: rename it")
    return {name: attribute.exported() for name, attribute in attributes.items()}


def _find_kind(column: Column) -> tuple[str, str]:
    """The kind, and the separator of tags."""
    if column.kind in ("date", "category", "duration"):
        return column.kind.replace("duration", "number"), "|"
    is_code = bool(column.label) and is_id(column.label)
    if column.kind != "text" and (numbers := plain_numbers(column)) is not None:
        is_whole = not (numbers[np.isfinite(numbers)] % 1).any()
        is_long = (numbers >= 1e15).any() and matching(column.spellings()[0], _CODE).any()
        return "category" if is_whole and (is_code or is_long) else "number", "|"
    if column.kind == "object":
        lists = [cell for cell in column.distinct()[0] if isinstance(cell, tuple)]
        if any(isinstance(x, float) and x % 1 for cell in lists[:_SAMPLE] for x in cell):
            raise ValueError(
                f"the attribute {column.label!r} holds vectors: give each number a column"
            )
        if lists:
            return "tags", "|"
    text, places = column.spellings()
    counts = np.bincount(places, minlength=len(text)) * ~matching(text, _NO_VALUE)

    def is_nearly_all(pattern: str) -> bool:
        """A few odd cells are mistakes, which reading them will name."""
        n_odd = counts[~matching(text, pattern)].sum()
        return n_odd <= max(counts.sum() // 50, counts.sum() > 3)

    if counts.any() and is_nearly_all(DATE):
        return "date", "|"
    is_code = is_code and not matching(text, r"\d+\.0*[1-9]\d*").any()
    if not is_code and not matching(text, _CODE).any():
        is_number = matching(text, f"{LIKE_A_NUMBER}|true|false|yes|no")
        n_words = np.count_nonzero(counts[~is_number])
        # A few words among very many different numbers are mistakes, however often they recur.
        ratio = 3 if is_nearly_all(f"{LIKE_A_NUMBER}|true|false|yes|no|-?inf") else 30
        if not n_words or np.count_nonzero(counts) > ratio * n_words + 2:
            return "number", "|"
    return _kind_of_words(text.filter(counts > 0), int(counts.sum()))


def _kind_of_words(cells: pa.Array, n_rows: int) -> tuple[str, str]:
    sample = cells[:_SAMPLE].to_pylist()
    for separator in _TAG_SEPARATORS:
        tags = [tag.strip() for cell in sample for tag in cell.split(separator)]
        is_common = sum(separator in cell for cell in sample) > 0.2 * len(sample)
        are_short = sum(len(tag.split()) for tag in tags) < 3 * len(tags)
        if is_common and (separator == "|" or (are_short and len(set(tags)) < len(sample))):
            return "tags", separator
    is_wordy = sum(len(cell.split()) for cell in sample) >= 2 * len(sample)
    is_varied = 2 * len(cells) > n_rows or len(cells) > _MAX_WORDY_LEVELS
    return "text" if is_wordy and is_varied else "category", "|"


def _read(column: Column, kind: str, separator: str) -> tuple[NDArray[Any], NDArray[Any] | None]:
    what = f"attribute {column.label!r}"
    if kind in ("number", "date"):
        if column.kind in ("text", "object", "category") and plain_numbers(column) is None:
            text, places = column.spellings()
            cells = pc.if_else(matching(text, _NO_VALUE), None, text).take(places)
            column = Column(pa.chunked_array([cells]), column.label, column.origin)
        numbers = plain_numbers(column) if kind == "date" else None
        if numbers is not None and not np.isnan(numbers).all():
            column.refuse(~np.isnan(numbers), what, "is a number: write a date, as in the fit")
        if kind == "date" or column.kind == "duration":
            return np.array(as_times(column, True, what)), None
        return np.array(as_numbers(column, what, allow_empty=True)), None
    values, places = column.distinct()
    cells = np.full(len(values), None)
    for at in np.flatnonzero(~pd.isna(values)):
        value = values[at]
        parts = (
            value
            if isinstance(value, tuple)
            else _spelt(value).split(separator)
            if kind == "tags"
            else [value]
        )
        words = tuple(filter(None, map(_spelt, parts)))
        cells[at] = (words if kind == "tags" else " ".join(words)) or None
    is_filled = ~pd.isna(cells)
    renumbered = np.where(is_filled, np.cumsum(is_filled) - 1, GAP).astype(np.int32)
    return renumbered[places], cells[is_filled]


def _spelt(value: Any) -> str:
    """One spelling for a level, whichever type a table gave it."""
    if value is None:
        return ""
    return _POINT_ZERO.sub(r"\1", spelling(value).strip())


_POINT_ZERO = re.compile(r"^(-?\d+)\.0+$")
