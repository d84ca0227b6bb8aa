"""A table of text cells, from delimited text or from a worksheet."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._compute.contract import Counts
from ..data.columns import Column, Origin, as_mask
from ..data.names import plain_name
from ..data.numbers import as_numbers
from ..data.tables import Table
from .layout import Expected, Layout, find_layout, find_separator, may_group_by_points
from .options import ReadOptions
from .records import (
    COMMENT,
    Record,
    as_rows,
    columns_of,
    lines_of,
    ragged_rows,
    records,
    regular_columns,
    split_line,
)
from .source import check_width

_HEAD_ROWS, _HEAD_CHARACTERS = 150, 2**19
_MAX_PREAMBLE = 100_000
_TOTALS = ("total", "totals", "grandtotal", "sum")


class FileTable(NamedTuple):
    table: Table
    #: The comment lines above the rows, and the number of all comment lines.
    comments: Sequence[str] = ()
    n_comments: int = 0


def read_delimited(content: bytes, expected: Expected, options: ReadOptions) -> FileTable:
    lines, first = _first_lines(content), 1
    separator = options.sep
    if hint := re.fullmatch(r"sep=(.)\s*", lines[0]):  # a spreadsheet's note of its separator
        separator, first = separator or hint[1], 2
    separator = separator or find_separator(lines, expected, options.likely_sep)
    comments: list[str] = []
    found = records(islice(lines_of(content), first - 1, None), separator, comments, first)
    head = list(islice(found, 1))
    above = list(comments)
    head += islice(found, min(len(lines), _HEAD_ROWS))
    commented = split_line(above[-1].lstrip("#% \t"), separator) if above else []
    layout = _layout(head, expected, options, list(map(str.strip, commented)))

    skipped = list(islice(lines_of(content), layout.start - 1))
    start, rows = len("".join(skipped).encode()), [x for x in head if x.number >= layout.start]
    n_comments = sum(bool(re.fullmatch(COMMENT, line)) for line in skipped)
    ragged = cache(lambda: ragged_rows(content[start:], separator, layout.start))
    columns = regular_columns(content, start, separator, len(rows[0].cells)) or []
    has_stray_cells = any(column.null_count < len(column) for column in columns[layout.width :])
    if has_stray_cells or len(columns) < max(len(layout.names or ()), 1):
        columns, n_comments = columns_of(ragged(), layout.width), n_comments + ragged().n_comments
    decimal = options.decimal or ("?" if may_group_by_points(rows, separator) else None)
    origin = options.origin._replace(decimal=decimal)
    # Arrow's parser does not count lines, so they are counted only if a message needs one.
    table = _tidy(
        columns[: layout.width], layout, expected, origin, "line", lambda: ragged().numbers
    )
    return FileTable(table, above, n_comments)


def read_records(found: Iterator[Record], expected: Expected, options: ReadOptions) -> FileTable:
    """From the rows of a worksheet."""
    head = list(islice(found, _HEAD_ROWS))
    layout = _layout(head, expected, options, [])
    rows = as_rows(chain((x for x in head if x.number >= layout.start), found), [])
    origin = options.origin._replace(decimal=None)  # a cell that is a number has no format
    columns = columns_of(rows, layout.width)
    return FileTable(_tidy(columns, layout, expected, origin, "row", rows.numbers.copy))


def _first_lines(content: bytes) -> list[str]:
    """Enough lines to show the layout, after any opening comments: fewer if they are long."""
    lines: list[str] = []
    size = 0
    for number, line in enumerate(lines_of(content), 1):
        if lines or line.strip()[:1] not in "#%" or re.match(r"[#%]+[^#%\s]", line):
            lines.append(line)
            size += len(line)
        elif number == _MAX_PREAMBLE:
            raise ValueError(f"it has no rows in its first {_MAX_PREAMBLE:,} lines")
        if len(lines) == _HEAD_ROWS or (len(lines) > 4 and size > _HEAD_CHARACTERS):
            break
    if lines and lines[0].lower().startswith("@relation"):
        raise ValueError("ARFF files are not read: save it as CSV or Parquet")
    return lines or [""]


def _layout(
    head: list[Record], expected: Expected, options: ReadOptions, commented: list[str]
) -> Layout:
    if not head:
        raise ValueError("it has no rows")
    check_width(max(len(record.cells) for record in head))
    return find_layout(head, expected, options.header, commented)


def _tidy(
    columns: list[pa.ChunkedArray],
    layout: Layout,
    expected: Expected,
    origin: Origin,
    unit: str,
    numbers: Callable[[], Counts],
) -> Table:
    """Without empty last columns, the repeats of a header in joined files, and a row of totals."""
    names = (layout.names or [""] * len(columns))[: len(columns)]
    while len(names) > 1 and not names[-1] and columns[-1].null_count == len(columns[-1]):
        names, columns = names[:-1], columns[:-1]
    labels: list[Hashable] = [name or f"Unnamed: {at}" for at, name in enumerate(names)]
    if not layout.names:
        labels = list(range(len(columns)))
    elif names == ["", *map(str, range(len(names) - 1))]:  # pandas saved its index, but no names
        labels, columns, names = list(range(len(names) - 1)), columns[1:], []
    is_row = np.ones(len(columns[0]), bool)
    if layout.names and (len(names) > 2 or sum(map(expected.is_name, names)) > 1):
        is_row = ~_repeats_header(columns, names)
    origin = origin._replace(is_text=True)
    is_row[-1] &= not _ends_in_total(columns, origin)
    if not is_row.all():
        columns = [column.filter(is_row) for column in columns]
    origin = origin._replace(name_row=lambda at: f"{unit} {numbers()[is_row][at]}")
    return Table(labels, columns.__getitem__, int(is_row.sum()), origin)


def _repeats_header(columns: list[pa.ChunkedArray], names: list[str]) -> np.ndarray:
    repeats = as_mask(pc.equal(columns[1], names[1]))
    for column, name in zip(columns, names, strict=True):
        if repeats.any():
            repeats &= as_mask(pc.equal(pc.utf8_trim(column.fill_null(""), "\ufeff "), name))
    return repeats


def _ends_in_total(columns: list[pa.ChunkedArray], origin: Origin) -> bool:
    """Whether the last row is a spreadsheet's total: it says so, and holds a column's sum."""
    if len(columns[0]) > 2 and any(plain_name(x[-1].as_py()) in _TOTALS for x in columns):
        for cells in columns:
            with suppress(ValueError):
                numbers = as_numbers(Column(cells, None, origin), "", allow_empty=True)
                if np.isclose(np.nansum(numbers[:-1]), numbers[-1]):
                    return True
    return False
