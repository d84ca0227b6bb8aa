"""Ids as text files spell them."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._compute.contract import Ids
from .columns import Column, IdMatch, as_mask, factorize, matching
from .ids import PLAIN_INTEGER, IdColumn, narrowed

#: How text begins that a spreadsheet would run. Our own CSV puts an apostrophe before it.
FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]|[\t\r]")
_WHOLE_FLOAT = r"(0|-?[1-9]\d{0,14})\.0+"
_GROUPED = r"0|-?[1-9]\d{0,2}(?:[,\x{a0}\x{202f}]\d{3}){0,9}"
_EXPONENT = r"-?\d(?:[.,]\d{1,30})?e\+\d\d"


def read_ids(columns: dict[str, Column], only_plain: bool = False) -> list[IdColumn]:
    """By role, columns that name the same things. They become integers if nothing is lost.

    With `only_plain`, ids such as 1,000 and 1E+03 stay text.
    """
    if not all(x.origin.is_text and x.kind == "text" for x in columns.values()):
        return [IdColumn.of(column, role) for role, column in columns.items()]
    parts = list(columns.values())
    if all(_plain_integers(part.head(100)) is not None for part in parts):
        plain = [ids for ids in map(_plain_integers, parts) if ids is not None]
        if len(plain) == len(parts):
            return [IdColumn(ids, None, IdMatch.BY_SPELLING) for ids in plain]
    chunks = [chunk for part in parts for chunk in part.cells.chunks]
    spelt, joined = Column(pa.chunked_array(chunks)).spellings()
    text, places = spelt, np.split(joined, len(parts))
    is_blank = as_mask(pc.equal(text, ""))
    for (role, column), at in zip(columns.items(), places, strict=True):
        if is_blank.any():
            column.require(is_blank[at], role, "blank")
        if matching(text.take(at[:20]), _WHOLE_FLOAT).all():
            is_float = matching(spelt, _WHOLE_FLOAT)
            if is_float[at].all():  # the column has passed through floats
                text = pc.if_else(is_float, pc.replace_substring_regex(spelt, r"\.0+$", ""), text)
    listed = _integers(parts, text, places, only_plain)
    listed, codes = (
        Column(pa.chunked_array([_as_typed(text)])).distinct()
        if listed is None
        else factorize(listed)
    )
    places = places if len(listed) == len(text) else list(map(codes.take, places))
    return [IdColumn(listed, at, IdMatch.BY_SPELLING) for at in places]


def _plain_integers(column: Column) -> np.ndarray | None:
    """None if any id is text, or would lose its spelling as 007 and +7 do."""
    with suppress(pa.ArrowInvalid):
        numbers = pc.cast(column.cells, pa.int64())
        if not numbers.null_count and numbers.cast(pa.string()).equals(column.cells):
            return numbers.to_numpy()
    return None


def _all_match(text: pa.Array, pattern: str) -> bool:
    return all(matching(part, pattern).all() for part in (text[:20], text))


def _integers(
    columns: list[Column], text: pa.Array, places: list[Ids], only_plain: bool
) -> np.ndarray | None:
    """The ids, if all are integers, plain or in one number format."""
    plain = PLAIN_INTEGER.pattern
    if _all_match(text, plain) or (not only_plain and _all_match(text, _GROUPED)):
        digits = pc.replace_substring_regex(text, r"[^-\d]", "").to_pylist()
        return narrowed(np.array(list(map(int, digits)), object))
    if only_plain or not _all_match(text, f"{_EXPONENT}|{plain}"):
        return None
    numbers = [Decimal(cell.replace(",", ".")) for cell in text.to_pylist()]
    is_long = np.array([int(x.as_tuple().exponent) > 0 or abs(x) > 2**53 for x in numbers], bool)
    is_rounded = is_long & matching(text, _EXPONENT)
    for column, at in zip(columns, places, strict=True):
        if is_rounded[at].any():
            column.refuse(is_rounded[at], "id", "may have lost digits: save the ids as text")
    is_whole = all(number == int(number) for number in numbers)
    return narrowed(np.array(list(map(int, numbers)), object)) if is_whole else None


def _as_typed(text: pa.Array) -> pa.Array:
    """An accent that is typed in two ways is one id, and our own apostrophe goes."""
    is_odd = pc.or_(pc.starts_with(text, "'"), pc.invert(pc.string_is_ascii(text)))
    odd = text.filter(is_odd).to_pylist()
    known = set(odd)

    def plain(id_: str) -> str:
        if id_[0] == "'" and FORMULA.match(id_, 1):
            return id_[1:].strip()
        return composed if (composed := unicodedata.normalize("NFC", id_)) in known else id_

    return pc.replace_with_mask(text, is_odd, pa.array(map(plain, odd), text.type)) if odd else text
