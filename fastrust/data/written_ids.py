"""Ids as text files spell them."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._compute import run_blocks
from .columns import Column, IdMatch, matching
from .ids import PLAIN_INTEGER, IdColumn, narrowed

#: How text begins that a spreadsheet would run. Our own CSV puts an apostrophe before it.
FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]|[\t\r]")
_WHOLE_FLOAT = r"(0|-?[1-9]\d{0,14})\.0+"
_GROUPED = r"0|-?[1-9]\d{0,2}(?:[,\x{a0}\x{202f}]\d{3}){0,9}"
_EXPONENT = r"-?\d(?:[.,]\d{1,30})?e\+\d\d"
_LONG = 50_000

Result = TypeVar("Result")


def read_ids(columns: dict[str, Column], only_plain: bool = False) -> list[IdColumn]:
    """By role, columns that name the same things. They become integers if nothing is lost.

    With `only_plain`, ids such as 1,000 and 1E+03 stay text.
    """
    if not all(x.origin.is_text and x.kind == "text" for x in columns.values()):
        return [IdColumn.of(column, role) for role, column in columns.items()]
    parts = list(columns.values())
    if all(_plain_integers(part.head(100)) is not None for part in parts):
        plain = [x for x in _each(_plain_integers, parts) if x is not None]
        if len(plain) == len(parts):
            return [IdColumn(ids, None, IdMatch.BY_SPELLING) for ids in plain]
    texts, places = map(list, zip(*_each(Column.spellings, parts), strict=True))
    for at, (role, column) in enumerate(columns.items()):
        if pc.any(is_blank := pc.equal(texts[at], "")).as_py():
            column.require(np.asarray(is_blank)[places[at]], role, "blank")
        if _all_match(texts[at : at + 1], _WHOLE_FLOAT):  # the column has passed through floats
            texts[at] = pc.replace_substring_regex(texts[at], r"\.0+$", "")
    listed = _integers(parts, texts, places, only_plain) or _as_typed(texts)
    return [IdColumn(*ids, IdMatch.BY_SPELLING) for ids in zip(listed, places, strict=True)]


def _each(function: Callable[[Column], Result], columns: list[Column]) -> list[Result]:
    """`function` of each column; side by side if they are long, as Arrow releases the GIL."""
    results: dict[int, Result] = {}

    def work(start: int, stop: int) -> None:
        results.update((at, function(columns[at])) for at in range(start, stop))

    run_blocks(work, range(len(columns) + 1) if len(columns[0]) > _LONG else [0, len(columns)])
    return [results[at] for at in range(len(columns))]


def _plain_integers(column: Column) -> np.ndarray | None:
    """None if any id is text, or would lose its spelling as 007 and +7 do."""
    with suppress(pa.ArrowInvalid):
        numbers = pc.cast(column.cells, pa.int64())
        if not numbers.null_count and numbers.cast(pa.string()).equals(column.cells):
            return numbers.to_numpy()
    return None


def _all_match(texts: list[pa.Array], pattern: str) -> bool:
    return all(matching(part, pattern).all() for text in texts for part in (text[:20], text))


def _integers(
    columns: list[Column], texts: list[pa.Array], places: list[np.ndarray], only_plain: bool
) -> list[np.ndarray]:
    """The ids, if all are integers, plain or in one number format. Else none."""
    plain = PLAIN_INTEGER.pattern
    if _all_match(texts, plain) or (not only_plain and _all_match(texts, _GROUPED)):
        digits = (pc.replace_substring_regex(text, r"[^-\d]", "").to_pylist() for text in texts)
        return [narrowed(np.array(list(map(int, part)), object)) for part in digits]
    if only_plain or not _all_match(texts, f"{_EXPONENT}|{plain}"):
        return []
    numbers = [[Decimal(x.replace(",", ".")) for x in text.to_pylist()] for text in texts]
    for column, text, at, part in zip(columns, texts, places, numbers, strict=True):
        is_long = np.array([int(x.as_tuple().exponent) > 0 or abs(x) > 2**53 for x in part], bool)
        if (rounded := is_long & matching(text, _EXPONENT)).any():
            column.refuse(rounded[at], "id", "may have lost digits: save the ids as text")
    if any(x % 1 for part in numbers for x in part if abs(x) < 2**53):
        return []
    return [narrowed(np.array(list(map(int, part)), object)) for part in numbers]


def _as_typed(texts: list[pa.Array]) -> list[np.ndarray]:
    """As Python's text. An accent typed in two ways is one id, and our own apostrophe goes."""
    listed = [text.to_numpy(zero_copy_only=False) for text in texts]
    known: set[str] = set()
    for text, ids in zip(texts, listed, strict=True):
        for at in np.flatnonzero(pc.starts_with(text, "'")):
            ids[at] = ids[at][1:].strip() if FORMULA.match(ids[at], 1) else ids[at]
        for at in np.flatnonzero(pc.invert(pc.string_is_ascii(text))):
            if (composed := unicodedata.normalize("NFC", ids[at])) != ids[at]:
                known = known or set().union(*listed)
                ids[at] = composed if composed in known else ids[at]
    return listed
