"""How a table is laid out, as its first lines show: its separator, its header and its width."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from ..data.dates import DATE
from ..data.names import opposite_ends
from ..data.numbers import EMPTY
from .options import WHITESPACE
from .records import COMMENT, NUMBER, Record, split_line

#: In order of precedence: a cell may hold a later one, but hardly an earlier one.
_SEPARATORS = ("\t", "::", ";", "|", ",", WHITESPACE)
_VALUE = re.compile(f"{NUMBER.pattern}|{DATE}", re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\s,;|:])"(?:[^"]|"")*+"(?![^\s,;|:])')
_SPACED_NUMBERS = re.compile(r"[+-]?\d+( +[+-]?\d+){2,}")
#: KONECT puts a space between the two ids, and tabs between the other cells.
_SPACE_THEN_TABS = re.compile(r"\d+ +\d+(\t[^ ]*)+")
_DECIMAL_COMMA = re.compile(r"[+-]?[\d.]*,\d+")
#: A number whose point cannot separate thousands.
_SURE_POINT = re.compile(r"(?![+-]?[1-9]\d{0,2}\.\d{3}$)[+-]?\d*\.\d+([eE][+-]?\d+)?")
_MAX_TITLE_LINES = 30
#: This much of a line shows its separator.
_SHOWN = 4096


class Expected(NamedTuple):
    """What a reader knows of the table that it wants."""

    is_name: Callable[[str], bool]
    min_columns: int
    #: Whether a first row of mere words is the header, even if it has no usual name.
    has_header: bool = False


class Layout(NamedTuple):
    names: list[str] | None
    width: int
    #: The line of the first row.
    start: int


def find_separator(lines: Sequence[str], expected: Expected, likely: str | None) -> str:
    """The one under which the lines have the usual names, or else the most rows of whole cells."""
    text = "\n".join(
        line[:_SHOWN].rstrip() for line in filterfalse(re.compile(COMMENT).fullmatch, lines)
    )
    text = _QUOTED.sub(lambda quoted: re.sub(r"\W", "_", quoted[0]), text)
    lines = list(filter(None, text.split("\n")))
    if likely and 2 * sum(len(split_line(line, likely)) > 1 for line in lines) >= len(lines):
        return likely
    if expected.min_columns > 1 and all(map(_SPACE_THEN_TABS.fullmatch, lines)):
        return WHITESPACE

    def merit(separator: str) -> tuple[bool, bool, int]:
        earlier = [x for x in _SEPARATORS[: _SEPARATORS.index(separator)] if x in text]
        earlier = [x for x in earlier if (x, separator) != ("\t", WHITESPACE)]

        def is_whole(cell: str) -> bool:
            is_cut = any(other in cell for other in earlier) and not NUMBER.fullmatch(cell.strip())
            return not is_cut and not _SPACED_NUMBERS.fullmatch(cell.strip())

        rows = [cells for line in lines if len(cells := split_line(line, separator)) > 1]
        clean = [x for x in rows if all(map(is_whole, x))] if earlier or " " in text else rows
        words = (filterfalse(NUMBER.fullmatch, cells) for cells in clean[:_MAX_TITLE_LINES])
        is_named = any(sum(map(expected.is_name, cells)) > 1 for cells in words)
        # A header that it alone cuts to the rows' width shows that other marks lie within cells.
        width = _commonest(map(len, rows)) if rows else 0
        has_header = any(
            len(cells) == width
            and not _has_values(cells)
            and (expected.has_header or any(map(expected.is_name, cells)))
            for cells in clean[:2]
            if not re.search("[,;|]", "".join(cells))
        )
        is_common = 2 * len(rows) >= len(lines)
        return is_named and is_common, has_header and is_common, len(clean)

    present = [x for x in _SEPARATORS[:-1] if x in text]
    if expected.min_columns > 1 and " " in text:  # in a list of ids, a space is part of the id
        present.append(WHITESPACE)
    return max(present, key=merit) if present[1:] else (*present, "\t")[0]


def find_layout(
    head: Sequence[Record], expected: Expected, header: bool | None, commented: list[str]
) -> Layout:
    """Of a table that begins with `head`. `commented` is the last comment above it, in cells."""
    at = None if header is False else _find_header(head, expected, bool(header))
    if at is not None:
        first, *names = head[at].cells
        if at + 1 == len(head):
            raise ValueError("it has no rows")
        return Layout([first.lstrip("#%") or first, *names], len(names) + 1, head[at + 1].number)
    while expected.min_columns > 1 and len(head) > 1 and _is_title(head[0].cells):
        head = head[1:]
    widths = [len(record.cells) for record in head]
    width = _commonest(widths)
    is_named = header is None and all(map(expected.is_name, commented[:2]))
    if is_named and width <= len(commented) <= max(widths):
        return Layout(commented, len(commented), head[0].number)
    # Most rows may lack their weight. But in a list of ids, a comma is no new column.
    return Layout(None, max(width, 3) if expected.min_columns > 1 else width, head[0].number)


def may_group_by_points(rows: Sequence[Record], separator: str) -> bool:
    """Whether the file looks as if it came from where 1.000 is a thousand."""
    cells = [cell for record in rows for cell in record.cells]
    if any(_DECIMAL_COMMA.fullmatch(cell) for cell in cells if "," in cell):
        return True
    return separator == ";" and not any(map(_SURE_POINT.fullmatch, cells))


def _find_header(head: Sequence[Record], expected: Expected, required: bool) -> int | None:
    """Which record is the header. Only narrower ones, or ones of mere text, may stand above it."""
    rows = [record.cells for record in head]
    usual = _commonest(map(_n_filled, rows))
    for at, cells in enumerate(rows[:_MAX_TITLE_LINES]):
        n_names = sum(map(expected.is_name, cells))
        stands_out = at == 0 or n_names > 1 or (usual == 1 and _follows_title(head, at))
        if n_names >= max(expected.min_columns, _n_filled(cells) // 4) and stands_out:
            return at
        if _n_filled(cells) >= usual and _has_values(cells):
            if expected.has_header and expected.is_name(cells[0]):  # as in node,2019,2020
                return at
            break

    # A saved index leaves the first name empty.
    at, cells = next((at, x) for at, x in enumerate(rows) if _n_filled(x) + (not x[0]) >= usual)
    if required or cells == ["", *map(str, range(len(cells) - 1))]:
        return at
    if _has_values(cells) or any(
        _n_filled(above) >= expected.min_columns and _has_values(above) and not expected.has_header
        for above in rows[:at]
    ):
        return None

    def heads_values(column: int) -> bool:
        below = [row[column] for row in rows[at + 1 :] if row[column : column + 1] > [""]]
        is_word = not re.fullmatch(EMPTY, cells[column].lower())
        return is_word and bool(below) and all(map(_VALUE.fullmatch, below))

    is_header = expected.has_header or any(map(heads_values, range(len(cells))))
    return at if is_header or _names_two_ends(cells, rows[at + 1 :]) else None


def _names_two_ends(cells: list[str], below: list[list[str]]) -> bool:
    """As from_address and to_address do, or gene1 and gene2 if no id below is of that form."""
    twins = re.fullmatch(r"(\w{3,}?)[ _]?[1aA]\n\1[ _]?[2bB]", "\n".join(cells[:2]))
    is_unlike = twins and below and not any(x.startswith(twins[1]) for row in below for x in row)
    return bool(is_unlike or opposite_ends(cells[:_MAX_TITLE_LINES]))


def _follows_title(head: Sequence[Record], at: int) -> bool:
    """In a list of ids, a title is a few lines that open with several words, or end in a gap."""
    has_gap = head[at].number > head[at - 1].number + 1
    return at <= 3 and (has_gap or all(" " in record.cells[0] for record in head[:at]))


def _is_title(cells: list[str]) -> bool:
    return _n_filled(cells) == 1 and not _has_values(cells) and (len(cells) == 1 or " " in cells[0])


def _n_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _has_values(cells: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell[:_SHOWN]) for cell in cells)


def _commonest(counts: Iterable[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
