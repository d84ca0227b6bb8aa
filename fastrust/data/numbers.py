"""Columns of numbers, as people write them.

Text is converted by Arrow, which is exact. Before 3.1, pandas reads 0.000000000000000001 as 0.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._compute.contract import Doubles, Ids
from .columns import Column, matching

EMPTY = "|na|n/a|#n/a|nan|nat|null|none|<na>"
AS_ASCII = {at + 0xFEE0: at for at in range(0x21, 0x7F)} | str.maketrans(
    "\N{MINUS SIGN}\xa0\u202f\u2009\u2019", "-   '"
)
#: A column may have one of these, before or after its numbers.
_UNIT = "[$€£¥₹%]|USD|EUR|GBP|JPY|CHF|CNY|INR|CAD|AUD|BTC|ETH"
#: Digits in any of the formats below, whether or not they make a number.
LIKE_A_NUMBER = (
    f"(?:[-+(\N{MINUS SIGN} ]|{_UNIT})*"
    r"(?:\pN+(?:[.,'’\pZ]\pN{3})*(?:[.,]\pN*)?|[.,]\pN+)(?:e[+-]?\d+)?"  # noqa: RUF001
    rf"(?:[-) ]|{_UNIT})*"
)
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:[.,' ]\d{3})+(?:[.,]\d+)?"
_NUMBER_WITH = {
    mark: rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:e[+-]?\d+)?|[+-]?inf(?:inity)?"
    for mark, other in (".,", ",.")
}
_TYPED_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def as_numbers(column: Column, what: str, allow_empty: bool = False) -> Doubles:
    """The column as float64, with NaN for an empty cell. Anything else raises, naming its row.

    >>> as_numbers(Column.of(["+1", " -0,5", ""]), "weight", allow_empty=True).tolist()
    [1.0, -0.5, nan]
    """
    numbers = plain_numbers(column)
    if numbers is None:
        numbers = _formatted_numbers(column, what)
    if not np.isfinite(numbers).all():
        if (infinite := np.isinf(numbers)).any():
            column.refuse(infinite, what, "is not finite")
        if not allow_empty:
            column.require(np.isnan(numbers), what)
    return numbers


def plain_numbers(column: Column) -> Doubles | None:
    """The numbers, if they have a type or are written as a program would write them."""
    cells, kind = column.cells, column.kind
    if isinstance(cells, np.ndarray):
        if kind == "number":
            return cells.astype(np.float64, copy=False)
        if pd.api.types.infer_dtype(cells) in _TYPED_NUMBERS:
            return np.where(pd.isna(cells), np.nan, cells).astype(np.float64)
    elif kind == "number" or (kind == "text" and column.origin.decimal in (None, ".")):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.float64(), safe=False)  # a cast that fails is slow
            return cells.cast(pa.float64(), safe=False).to_numpy()
    return None


def in_ascii(text: pa.Array) -> pa.Array:
    """With plain digits, signs and spaces for the full-width and typographic ones."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    return pa.array([cell.translate(AS_ASCII) for cell in text.to_pylist()], text.type)


def _formatted_numbers(column: Column, what: str) -> Doubles:
    text, places = column.spellings()
    is_empty = matching(text, EMPTY)
    text = _without_formatting(pc.if_else(is_empty, "0", text))
    mark = _decimal_mark(column, text, places, what)
    text = pc.replace_substring(text, "." if mark == "," else ",", "")
    numbers = pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy()
    return np.where(is_empty, np.nan, numbers)[places]


def _without_formatting(text: pa.Array) -> pa.Array:
    """Without the column's one unit, an accountant's minus, or spaces between thousands."""
    if matching(text, r"[+-]?[\d.,]+").all():
        return text
    text = in_ascii(text)
    changes = {"(?i)^(true|yes)$": "1", "(?i)^(false|no)$": "0"}
    for sign in pc.extract_regex(text, f"(?P<sign>{_UNIT})").drop_null()[:1].to_pylist():
        changes[r"^([+(-]?)\Q{sign}\E ?| ?\Q{sign}\E$".format_map(sign)] = r"\1"
    for pattern, plain in (changes | {r"^\((.+)\)$|^(.+)-$": r"-\1\2"}).items():
        text = pc.replace_substring_regex(text, pattern, plain)
    return pc.if_else(matching(text, _GROUPED), pc.replace_substring_regex(text, "[ ']", ""), text)


def _decimal_mark(column: Column, text: pa.Array, places: Ids, what: str) -> str:
    """The mark under which every cell is a number. The other one then groups thousands."""
    point, comma = (matching(text, _NUMBER_WITH[mark]) for mark in ".,")
    if (neither := ~point & ~comma).any():
        column.refuse(neither[places], what, "is not a number")
    if (comma & ~point).any() and (point & ~comma).any():
        column.refuse(~point[places], what, "has another decimal mark than other rows")
    if (point != comma).any():
        return "." if (point & ~comma).any() else ","
    decimal = column.origin.decimal
    if decimal in (".", ","):
        return decimal
    if (open_to_both := matching(text, ".*[.,].*" if decimal else ".*,.*")).any():
        problem = "may have a decimal mark or a thousands separator: choose with decimal="
        column.refuse(open_to_both[places], what, problem)
    return "."
