"""Columns of numbers and of times, as people write them."""

import re
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .tables import row_name

EMPTY_WORDS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>"]
#: The key in `DataFrame.attrs` of the mark that settles 1,000 and 1.000: ".", "," or UNSURE.
#: Without it a lone point is a decimal point.
DECIMAL, UNSURE = "fastrust_decimal", "?"
_MAX_CELL = 400
_NUMBER_WITH = {
    mark: rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:e[+-]?\d+)?"
    for mark, other in (".,", ",.")
}
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:[.,' ]\d{3})+(?:[.,]\d+)?"
AS_ASCII = {at + 0xFEE0: at for at in range(0x21, 0x7F)} | str.maketrans(
    "\N{MINUS SIGN}\xa0\u202f\u2009\u2019", "-   '"
)
_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?(Z|[+-][\d:]{5})?)?)?")
_DAY_AND_MONTH = re.compile(r"\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b")


def as_numbers(column: pd.Series, what: str, allow_empty: bool = False) -> NDArray[np.float64]:
    """The column as float64, with NaN for an empty cell. Anything else raises, naming its row.

    >>> as_numbers(pd.Series(["+1", " -0,5", ""]), "weight", allow_empty=True).tolist()
    [1.0, -0.5, nan]
    """
    if pd.api.types.is_numeric_dtype(column) and column.dtype.kind != "c":
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    elif pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float"):
        numbers = pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    else:
        numbers = _parse_numbers(column, what)
    if (infinite := np.isinf(numbers)).any():
        refuse(column, infinite, what, "is not finite")
    if not allow_empty and (empty := np.isnan(numbers)).any():
        raise ValueError(f"{row_name(column, int(empty.argmax()))}: the {what} is missing")
    return numbers


def _spellings(column: pd.Series) -> tuple[NDArray[np.intp], pd.Series]:
    """Each distinct cell as trimmed text, NaN if empty, and every row's place among them."""
    codes, distinct = pd.factorize(column.astype(str).fillna(""))
    text = pd.Series(distinct, dtype=object).str.strip()
    text = text.mask(text.str.len() > _MAX_CELL, "...")  # no value, and slow to match
    return codes, text.mask(text.str.lower().isin(EMPTY_WORDS))


def _parse_numbers(column: pd.Series, what: str) -> NDArray[np.float64]:
    codes, text = _spellings(column)
    present = text.notna().to_numpy()
    decimal = column.attrs.get(DECIMAL)
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(np.float64)
    if decimal in (",", UNSURE) or (present & np.isnan(numbers)).any():
        text = _undressed(text.fillna("0"))
        mark = _decimal_mark(column, codes, text, what)
        text = text.str.replace("." if mark == "," else ",", "").str.replace(",", ".")
        numbers = pd.to_numeric(text.where(present), errors="coerce").to_numpy(np.float64)
    if (unread := present & np.isnan(numbers)).any():
        refuse(column, unread[codes], what, "is not a number")
    return numbers[codes]


def _undressed(text: pd.Series) -> pd.Series:
    """Without the column's one currency, an accountant's minus, or spaces between thousands."""
    dressed = ~text.str.fullmatch(r"[+-]?[0-9.,]+").to_numpy(bool)
    if not dressed.any():
        return text
    cells = text[dressed].str.translate(AS_ASCII).str.lower().replace(_TRUTHS)
    if sign := re.search("[$€£¥₹]", "".join(cells)):
        cells = cells.str.replace(rf"^([+(-]?)[{sign[0]}] ?| ?[{sign[0]}]$", r"\1", regex=True)
    cells = cells.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)
    cells = cells.mask(cells.str.fullmatch(_GROUPED), cells.str.replace("[ ']", "", regex=True))
    return text.mask(dressed, cells)


def _decimal_mark(column: pd.Series, codes: NDArray[np.intp], text: pd.Series, what: str) -> str:
    """The mark under which every cell is a number. The other one then groups thousands."""
    point, comma = (text.str.fullmatch(_NUMBER_WITH[mark]).to_numpy(bool) for mark in ".,")
    if (neither := ~point & ~comma & ~text.str.fullmatch("[+-]?inf(inity)?").to_numpy(bool)).any():
        refuse(column, neither[codes], what, "is not a number")
    if (comma & ~point).any() and (point & ~comma).any():
        refuse(column, ~point[codes], what, "has another decimal mark than other rows")
    if (point != comma).any():
        return "." if (point & ~comma).any() else ","
    decimal = column.attrs.get(DECIMAL)
    if decimal in (".", ","):
        return decimal
    if (open_to_both := text.str.contains("[.,]" if decimal else ",").to_numpy(bool)).any():
        problem = (
            "may have a decimal mark or a thousands separator: read it with decimal= (--decimal)"
        )
        refuse(column, open_to_both[codes], what, problem)
    return "."


def as_times(
    column: pd.Series,
    dayfirst: bool | None = None,
    allow_empty: bool = False,
    convert: Callable[[NDArray[np.float64]], NDArray[np.float64]] = np.asarray,
) -> NDArray[np.float64]:
    """Numbers through `convert`; dates as seconds since 1970, in UTC unless they name a zone.

    >>> as_times(pd.Series(["2 Jan 1970", "1970-01-01 00:01"])).tolist()
    [86400.0, 60.0]
    """
    if column.dtype.kind in "iuf":
        return convert(as_numbers(column, "time", allow_empty))
    if column.dtype.kind != "M":
        sample = _spellings(column.dropna().iloc[:100])[1].dropna().str.translate(AS_ASCII)
        if sample.str.fullmatch(rf"[+-]?\d*[.,]?\d*(?:[eE][+-]?\d+)?|{_GROUPED}").all():
            return convert(as_numbers(column, "time", allow_empty))
    dates = (
        pd.to_datetime(column, utc=True) if column.dtype.kind == "M" else _dates(column, dayfirst)
    )
    return as_numbers(pd.Series(as_seconds(dates), column.index), "time", allow_empty)


def as_seconds(dates: pd.Series) -> NDArray[np.float64]:
    seconds = (dates - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(seconds=1)
    return seconds.to_numpy(np.float64, na_value=np.nan)


def _dates(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    first = column.iloc[0] if len(column) else None
    if isinstance(first, str) and (iso := _ISO_DATE.fullmatch(first)):  # most often all are alike
        form = f"%Y-%m-%d{first[10:11]}" + {10: "", 16: "%H:%M"}.get(len(first), "%H:%M:%S")
        form += ".%f" * ("." in first) + "%z" * bool(iso[1])
        dates = pd.to_datetime(column, format=form, errors="coerce", utc=True, cache=False)
        if (dates.isna() == column.isna()).all() and not column.isin(["now", "today"]).any():
            return dates
    return _dates_of_any_form(column, dayfirst)


def _dates_of_any_form(column: pd.Series, dayfirst: bool | None) -> pd.Series:
    codes, text = _spellings(column)
    filled = text.fillna("")
    numeric = filled.str.match(_DAY_AND_MONTH).to_numpy(bool)
    if numeric.any():
        dayfirst = _settle_order(column, codes, text.where(numeric), dayfirst)
    # Without a year, or with nothing but digits, the parser would fill the gaps from today.
    dated = filled.str.contains(r"\d{4}\D|\D\d{4}|\d+[-/. ]\w+[-/. ]\d\d").to_numpy(bool)
    dates = pd.Series(pd.NaT, text.index, "datetime64[us, UTC]")
    for kind, form, day_first in (
        (dated, "ISO8601", False),
        (numeric, "mixed", dayfirst),
        (dated & ~numeric, "mixed", False),
    ):
        if (rows := kind & dates.isna()).any():
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(
                    text[rows], format=form, dayfirst=day_first, errors="coerce", utc=True
                )
            dates[rows] = parsed.dt.as_unit("us")
    if (unread := (dates.isna() & text.notna()).to_numpy()).any():
        refuse(column, unread[codes], "time", "is not a date")
    return dates.take(codes).set_axis(column.index)


def _settle_order(
    column: pd.Series, codes: NDArray[np.intp], text: pd.Series, dayfirst: bool | None
) -> bool:
    """Whether dates such as 01/02/2024 are day first. `text` holds those, and NaN for the rest."""
    first, second = text.str.extract(r"(\d+)\D(\d+)").astype(float).to_numpy().T
    if dayfirst is None:
        dayfirst = bool((first > 12).any())
        differ = np.abs(first - second) > 0
        if not dayfirst and not (second > 12).any() and differ.any():
            problem = "may be day or month first: read it with dayfirst= (--dayfirst, --monthfirst)"
            refuse(column, differ[codes], "date", problem)
    # pandas would quietly swap day and month in a row that fits only the other order.
    if (misfit := (second if dayfirst else first) > 12).any():
        refuse(column, misfit[codes], "date", f"is not {'day' if dayfirst else 'month'} first")
    return dayfirst


def refuse(column: pd.Series, bad: NDArray[Any], what: str, problem: str) -> NoReturn:
    """Raise for the first row that is `bad`, naming it and its cell."""
    position = int(bad.argmax())
    value = str(column.iloc[position])[:60]
    raise ValueError(f"{row_name(column, position)}: the {what} {value!r} {problem}")
