"""How a delimited text file is laid out: its separator, its header and where its rows begin."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import filterfalse, zip_longest
from typing import NamedTuple

from .._core.values import EMPTY_WORDS

WHITESPACE = r"\s+"
#: In order of precedence: a cell may hold a later one, but hardly an earlier one.
_SEPARATORS = ("\t", "::", ";", "|", ",", WHITESPACE)
COMMENT = re.compile(r"^[ \t]*[#%]+(?:[ \t].*)?$", re.MULTILINE)
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}.*")
_SPACED_NUMBERS = re.compile(r"[+-]?\d+( +[+-]?\d+){2,}")
_DECIMAL_COMMA = re.compile(r"[+-]?[\d.]*,\d+")
#: A number whose point cannot separate thousands.
_SURE_POINT = re.compile(r"(?![+-]?[1-9]\d{0,2}\.\d{3}$)[+-]?\d*\.\d+([eE][+-]?\d+)?")
_MAX_TITLE_LINES = 30
#: This much of a line shows its separator, and this much of a cell its kind.
_SHOWN = 4096
MAX_COLUMNS = 100_000


class Layout(NamedTuple):
    separator: str
    names: list[str] | None
    width: int
    #: The number of lines above the first row.
    skip: int
    comments: list[str]
    #: Whether the file looks as if it came from where 1.000 is a thousand.
    may_group_by_points: bool = False
    #: The positions of the columns that surely have decimal points.
    with_points: frozenset[int] = frozenset()


class _Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_values(self) -> bool:
        return any(map(_is_value, self.cells))


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS:,} columns: for sparse rows use svmlight")


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))


def _split(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        line, separator = " ".join(line.split()), " "
    elif separator == "::":
        line, separator = line.replace("::", "\t"), "\t"
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = line.split(separator, MAX_COLUMNS)  # csv refuses a long line as one cell
    cells = list(map(str.strip, cells))
    return cells if len(line) <= _SHOWN else [cell[:_SHOWN] for cell in cells]


def find_layout(
    head: Sequence[str],
    is_name: Callable[[str], bool],
    min_columns: int,
    separator: str | None = None,
    header: bool | None = None,
) -> Layout:
    """The layout of a file that begins with the lines `head`. `is_name` knows the usual headers."""
    body = {at: line for at, line in enumerate(head) if line.strip() and not COMMENT.match(line)}
    if not body:
        raise ValueError("it has no rows")
    separator = separator or _find_separator(list(body.values()), is_name, min_columns)
    lines = [_Line(at, _split(line, separator)) for at, line in body.items()]
    check_width(max(len(line.cells) for line in lines))
    lines = [line for line in lines if line.filled]
    if not lines:
        raise ValueError("it has no rows")
    comments = [line.strip() for line in head[: lines[0].number] if COMMENT.match(line)]

    at = None if header is False else _find_header(lines, is_name, min_columns, bool(header))
    if at is not None:
        names = lines[at].cells
        names[0] = names[0].lstrip("#%") or names[0]
        return _checked(Layout(separator, names, len(names), lines[at].number + 1, comments), lines)

    while min_columns > 1 and len(lines) > 1 and _is_title(lines[0]):
        del lines[0]
    widths = [len(line.cells) for line in lines]
    width = _commonest(widths)
    if min_columns > 1:  # most rows may lack their weight; but in a list, a comma is no new column
        width = max(width, min(max(widths), min_columns + 1))
    commented = _split(comments[-1].lstrip("#% \t"), separator) if comments else []
    named = header is None and len(commented) == width and all(map(is_name, commented[:2]))
    layout = Layout(separator, commented if named else None, width, lines[0].number, comments)
    return _checked(layout, lines)


def _commonest(counts: Sequence[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]


def _find_separator(lines: list[str], is_name: Callable[[str], bool], min_columns: int) -> str:
    starts = [line[:_SHOWN] for line in lines]
    unquoted = [re.sub(r'"([^"]*)"', lambda text: re.sub(r"\W", "_", text[1]), x) for x in starts]

    whole = "".join(unquoted)

    def merit(separator: str) -> tuple[bool, int]:
        if not re.search(separator if separator == WHITESPACE else re.escape(separator), whole):
            return False, 0
        earlier = [x for x in _SEPARATORS[: _SEPARATORS.index(separator)] if x in whole]
        rows = [cells for line in unquoted if len(cells := _split(line, separator)) > 1]

        def is_whole(cell: str) -> bool:
            return bool(_NUMBER.fullmatch(cell)) or not (
                _SPACED_NUMBERS.fullmatch(cell) or any(other in cell for other in earlier)
            )

        is_simple = not earlier and " " not in whole
        clean = [cells for cells in rows if is_simple or all(map(is_whole, cells))]
        words = (filterfalse(_NUMBER.fullmatch, cells) for cells in clean[:_MAX_TITLE_LINES])
        named = any(sum(map(is_name, cells)) > 1 for cells in words)
        return named and 2 * len(rows) >= len(lines), len(clean)

    # In a list of single ids, a space is part of the id.
    return max(_SEPARATORS if min_columns > 1 else _SEPARATORS[:-1], key=merit)


def _find_header(
    lines: list[_Line], is_name: Callable[[str], bool], min_columns: int, required: bool
) -> int | None:
    """Which line is the header. Only narrower lines, or lines of mere text, may stand above it."""
    usual = _commonest([line.filled for line in lines])
    for at, line in enumerate(lines[:_MAX_TITLE_LINES]):
        n_names = sum(map(is_name, line.cells))
        stands_out = at == 0 or n_names > 1 or (usual == 1 and _follows_title(lines, at))
        if n_names >= max(min(min_columns, 2), line.filled // 4) and stands_out:
            return at
        if line.filled >= usual and line.has_values:
            break

    # A saved index leaves the first name empty.
    at, line = next(
        (at, line) for at, line in enumerate(lines) if line.filled + (not line.cells[0]) >= usual
    )
    below = [other.cells for other in lines[at + 1 :]]

    def heads_values(column: int) -> bool:
        cells = [row[column] for row in below if column < len(row) and row[column]]
        is_word = line.cells[column].lower() not in EMPTY_WORDS
        return is_word and bool(cells) and all(map(_is_value, cells))

    numbered = line.cells == ["", *map(str, range(len(line.cells) - 1))]
    if required or numbered:
        return at
    if line.has_values or any(
        above.filled >= min_columns and above.has_values for above in lines[:at]
    ):
        return None
    return at if any(map(heads_values, range(len(line.cells)))) else None


def _follows_title(lines: list[_Line], at: int) -> bool:
    """In a list of ids, a title is a few lines that open with several words, or end in a gap."""
    has_gap = lines[at].number > lines[at - 1].number + 1
    return at <= 3 and (has_gap or all(" " in line.cells[0] for line in lines[:at]))


def _is_title(line: _Line) -> bool:
    first = line.cells[0]
    return line.filled == 1 and not line.has_values and (len(line.cells) == 1 or " " in first)


def _any_match(pattern: re.Pattern[str], mark: str, cells: Sequence[str]) -> bool:
    return mark in "".join(cells) and any(map(pattern.fullmatch, cells))


def _checked(layout: Layout, lines: list[_Line]) -> Layout:
    """Widen the layout for trailing separators, but refuse cells that have no column."""
    rows = [line for line in lines if line.number >= layout.skip]
    for line in rows:
        if any(line.cells[layout.width :]):
            raise ValueError(
                f"line {line.number + 1} has {len(line.cells)} cells instead of {layout.width}: "
                "quote a cell that holds the separator, or name another with sep= (--sep)"
            )
    columns = list(zip_longest(*(line.cells for line in rows), fillvalue=""))
    with_points = frozenset(
        at for at, cells in enumerate(columns) if _any_match(_SURE_POINT, ".", cells)
    )
    has_commas = any(_any_match(_DECIMAL_COMMA, ",", cells) for cells in columns)
    return layout._replace(
        width=max([layout.width, *(len(line.cells) for line in rows)]),
        may_group_by_points=has_commas or (layout.separator == ";" and not with_points),
        with_points=with_points,
    )
