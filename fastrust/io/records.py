"""Cutting delimited text into cells. No path changes the text before its parser sees it.

Arrow's CSV parser reads a file whose rows are all alike. It cannot skip a comment or keep a short
row, so other files are split by Arrow's string functions or, if they have quotes, by `csv`.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .._compute import n_threads
from .._compute.contract import Counts
from ..data.columns import matching
from .options import WHITESPACE

#: A whole line. A Markdown fence around the table is skipped like one.
COMMENT = r"[ \t]*[#%]+(?:[ \t].*)?\s*|```\w*\s*"
NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_BATCH_ROWS = 2**15


class Record(NamedTuple):
    #: Its first line, counted from 1.
    number: int
    cells: list[str]


class Rows(NamedTuple):
    """Records of any width, none of them blank."""

    cells: pa.Array
    #: Where each record begins among the cells, and then where the last one ends.
    offsets: Counts
    numbers: Counts
    n_comments: int


def lines_of(content: bytes) -> Iterator[str]:
    """With their endings, which may be any."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def split_line(line: str, separator: str) -> list[str]:
    return line.split(None if separator == WHITESPACE else separator)


def records(
    lines: Iterable[str], separator: str, comments: list[str], first: int = 1
) -> Iterator[Record]:
    """Each record that is not blank. The comments met so far are added to `comments`."""
    is_comment, number = re.compile(COMMENT).fullmatch, first - 1
    taken: list[str] = []  # the lines of the record that is being read

    def feed() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            if not taken and is_comment(line):
                comments.append(line.strip())
            else:
                taken.append(line)
                yield " ".join(line.split()) + "\n" if separator == WHITESPACE else line

    delimiter = " " if separator == WHITESPACE else separator
    csv.field_size_limit(2**31 - 1)
    parsed = csv.reader(feed(), delimiter=delimiter[0], skipinitialspace=True)
    for cells in (line.split("::") for line in feed()) if separator == "::" else parsed:
        start, rows = number - len(taken) + 1, [cells]
        if len(taken) > 1 and _has_stray_quote(taken, delimiter):
            if separator != "\t":  # tab-separated files often have no quoting at all
                raise ValueError(
                    f"a quote on line {start} takes in the rows below it: "
                    "put quotes around that cell, and double those within it"
                )
            rows = [line.split(separator) for line in taken]
        taken.clear()
        for at, row in enumerate(rows):
            if any(row := list(map(str.strip, row))):
                yield Record(start + at, row)


def _has_stray_quote(lines: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines is not closed, or has lines that are rows themselves."""
    try:
        list(
            csv.reader(
                map(str.strip, lines), delimiter=delimiter, skipinitialspace=True, strict=True
            )
        )
    except csv.Error:
        return True
    rows = [line.split(delimiter) for line in lines if line.strip()]
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return False
    are_numbers = np.array([[bool(NUMBER.fullmatch(x.strip())) for x in row] for row in rows])
    return bool(are_numbers.all(axis=0).any() or not are_numbers[0].any())


def regular_columns(
    content: bytes, start: int, separator: str, width: int
) -> list[pa.ChunkedArray] | None:
    """The columns from byte `start` on, null where empty. None unless each line is such a row."""
    is_spaced = separator == WHITESPACE
    if width < 2 or (content.find(b"\t", start) >= 0 if is_spaced else len(separator.encode()) > 1):
        return None
    has_quotes = content.find(b'"', start) >= 0
    names = list(map(str, range(width)))
    try:
        columns = pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            pa.csv.ReadOptions(column_names=names, use_threads=n_threads() > 1),
            pa.csv.ParseOptions(
                delimiter=" " if is_spaced else separator, newlines_in_values=has_quotes
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ).columns
    except pa.ArrowInvalid:
        return None
    suspects = columns[0].filter(pc.less(columns[0], "&"))  # a space, # and % sort before it
    if columns[0].null_count or matching(suspects, rf"\s*|{COMMENT}").any():
        return None
    if is_spaced and any(column.null_count for column in columns):  # a run of spaces
        return None
    # Arrow takes a quote after a space for text, and lets a stray one take in whole rows.
    if has_quotes and (content.count(b"\n", start, -1) + 1 != len(columns[0]) or b' "' in content):
        is_misread = any(matching(x, r'(?s)\s+".*|.*[\r\n].*').any() for x in columns)
        return None if is_misread else columns
    return columns


def ragged_rows(body: bytes, separator: str, first: int) -> Rows:
    if b'"' in body or body.count(b"\r") != body.count(b"\r\n"):
        comments: list[str] = []
        return as_rows(records(lines_of(body), separator, comments, first), comments)
    lines = pc.split_pattern(pa.array([body.decode()], pa.large_string()), "\n").flatten()
    lines = pc.utf8_rtrim(lines, "\r")
    is_comment = np.zeros(len(lines), bool)
    if any(mark in body for mark in (b"#", b"%", b"```")):
        is_comment = matching(lines, COMMENT)
    filler = " \t" + ("" if separator == WHITESPACE else separator)
    kept = np.flatnonzero(~is_comment & np.asarray(pc.not_equal(pc.utf8_trim(lines, filler), "")))
    if separator == WHITESPACE:
        cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines.take(kept)))
    else:
        cells = pc.split_pattern(lines.take(kept), separator)
    return Rows(
        cells.values, cells.offsets.to_numpy().astype(np.int64), kept + first, int(is_comment.sum())
    )


def as_rows(found: Iterator[Record], comments: list[str]) -> Rows:
    """In batches, so that only a few rows are Python's objects at a time."""
    parts, widths, numbers = [pa.array([], pa.large_string())], [0], []
    while batch := list(islice(found, _BATCH_ROWS)):
        parts.append(pa.array([x for record in batch for x in record.cells], pa.large_string()))
        widths += [len(record.cells) for record in batch]
        numbers += [record.number for record in batch]
    return Rows(pa.concat_arrays(parts), np.cumsum(widths), np.array(numbers, int), len(comments))


def columns_of(rows: Rows, width: int) -> list[pa.ChunkedArray]:
    """A short row gets empty cells. A cell beyond the last column is an error."""
    starts, widths = rows.offsets[:-1], np.diff(rows.offsets)
    if width > 50 and width * len(widths) > max(10**7, 10 * rows.cells.nbytes):
        raise ValueError(f"most of its lines have far fewer cells than its {width:,} columns")
    if widths.max(initial=0) > width:
        owners = np.repeat(np.arange(len(widths)), widths)
        beyond = np.flatnonzero(np.arange(len(owners)) - starts[owners] >= width)
        if len(filled := beyond[~matching(rows.cells.take(beyond), r"\s*")]):
            at = owners[filled[0]]
            raise ValueError(
                f"line {rows.numbers[at]} has {widths[at]} cells instead of {width}: "
                "quote a cell that holds the separator, or name another with sep="
            )
    is_empty = np.append(pc.equal(rows.cells, ""), True)
    places = (np.where(at < widths, starts + at, -1) for at in range(width))
    return [pa.chunked_array([rows.cells.take(pa.array(x, mask=is_empty[x]))]) for x in places]
