"""Dates as people write them, in seconds since 1970.

A cell is cut into its day and its time of day. Days repeat, so each is parsed only once.
"""

import re
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from .._compute.contract import Doubles, Ids
from .columns import Column, matching
from .numbers import EMPTY, in_ascii

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NTH = r"\d\d?(?:st|nd|rd|th)?"
#: The forms that are taken for a date where no column's name says that they must be one.
DATE = (
    r"(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|{_NTH}[-/. ]+{_MONTH}[-/, ]+\d{{2,4}}"
    rf"|{_MONTH} {_NTH},? (?:\d{{4}}|\d\d:\d\d))(?:[T ,:_].{{0,60}})?"
)
#: Without a year, or with nothing but digits, a parser would have to make up the rest.
_HAS_A_YEAR = r".{0,40}(?:\d{4}\D|\D\d{4}|\d[-/. ]\w+[-/. ]\d\d).{0,80}"
_CLOCK = (
    r"(?i)^(?P<before>|.*?\D)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[ap])\.?m\.?)? ?(?:Z|UTC|GMT)?"
    r"(?: ?(?P<side>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: \(.*\)| [a-z]{3,5})?)?"
    r"(?P<after>.*)$"
)
_IN_DIGITS = re.compile(r"(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d\d|\d{4})")
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH = datetime(1970, 1, 1)


def typed_seconds(moments: pa.ChunkedArray) -> Doubles:
    """Of Arrow's dates, timestamps or durations. A moment gives one number in any unit."""
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("ms"))
    ticks, per_second = moments.cast(pa.int64()), _PER_SECOND[moments.type.unit]
    seconds = (ticks.fill_null(0) if ticks.null_count else ticks).to_numpy()
    if per_second > 1:
        whole = seconds // per_second
        seconds = whole + (seconds - whole * per_second) / per_second
    return np.where(ticks.is_null(), np.nan, seconds) if ticks.null_count else seconds * 1.0


def written_seconds(column: Column, what: str) -> Doubles:
    """In UTC, unless a cell names its offset."""
    if column.kind == "text" and (seconds := _iso_seconds(column.cells)) is not None:
        return seconds
    text, places = column.spellings()
    is_empty = matching(text, EMPTY)
    days, clock = _split_off_clock(in_ascii(text))
    spellings, day_places = Column(pa.chunked_array([days])).spellings()
    seconds = _day_seconds(column, spellings, day_places[places], what)[day_places] + clock
    if (unread := np.isnan(seconds) & ~is_empty).any():
        column.refuse(unread[places], what, "is not a date, with a zone such as UTC or +02:00")
    return seconds[places]


def _iso_seconds(cells: pa.ChunkedArray) -> Doubles | None:
    """Most often every cell is in one form of ISO 8601."""
    for unit, zone in (("s", None), ("s", "UTC"), ("ns", None), ("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp(unit, zone))  # a cast that fails is slow
            return typed_seconds(cells.cast(pa.timestamp(unit, zone)))
    return None


def _split_off_clock(text: pa.Array) -> tuple[pa.Array, Doubles]:
    """Each cell's day, and the seconds from that day's start in UTC. They are NaN at 25:00."""
    parts = pc.extract_regex(text, _CLOCK)

    def number(name: str) -> Doubles:
        digits = pc.utf8_lpad(pc.struct_field(parts, name).fill_null(""), 1, "0")
        return pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()

    hour, minute, second = map(number, ("hour", "minute", "second"))
    is_am, is_pm = (matching(pc.struct_field(parts, "half"), half) for half in "ap")
    is_valid = (hour < np.where(is_am, 13, 24)) & (minute < 60) & (second < 61)
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
    side = np.where(matching(pc.struct_field(parts, "side"), "-"), -1, 1)
    offset = side * (60 * number("hours") + number("minutes"))
    before = pc.replace_substring_regex(pc.struct_field(parts, "before"), r"(\d)[T:_]$", r"\1")
    day = pc.binary_join_element_wise(
        before, pc.struct_field(parts, "after"), pa.scalar(" ", text.type)
    )
    clock = np.where(is_valid, 60 * (60 * hour + minute - offset) + second, np.nan)
    return pc.utf8_trim(pc.coalesce(day, text), " ,"), clock


def _day_seconds(column: Column, days: pa.Array, places: Ids, what: str) -> Doubles:
    seconds, in_digits = np.full(len(days), np.nan), np.zeros((len(days), 3), int)
    for at in np.flatnonzero(matching(days, _HAS_A_YEAR)):
        if found := _IN_DIGITS.fullmatch(text := days[at].as_py()):
            in_digits[at] = found.groups()
        else:
            seconds[at] = _named_day(text)
    dayfirst = _is_day_first(column, in_digits, places, what)
    for at in np.flatnonzero(in_digits[:, 0]):
        first, second, year = in_digits[at].tolist()
        seconds[at] = _seconds(year, *((second, first) if dayfirst else (first, second)))
    return seconds


def _named_day(text: str) -> float:
    """A day whose order is plain: its year comes first, or its month is a word."""
    with suppress(ValueError, OverflowError):
        day = parser.parse(text, default=datetime(1, 1, 1), tzinfos=lambda name, offset: offset)
        if day.tzinfo or day.hour or day.minute:  # such as 20240102T1030Z, or a stray word
            day = datetime.fromisoformat(text)
            return day.timestamp() if day.tzinfo else (day - _EPOCH).total_seconds()
        if day.year > 1 and not _IN_DIGITS.match(text.replace(" ", "/")):
            return _seconds(
                day.year if str(day.year) in text else day.year % 100, day.month, day.day
            )
    return np.nan


def _seconds(year: int, month: int, day: int) -> float:
    """NaN if there is no such day. A year of two digits lies from 1969 to 2068, as in POSIX."""
    year += 0 if year > 99 else 1900 if year > 68 else 2000
    with suppress(ValueError):
        return (date(year, month, day) - _EPOCH.date()).total_seconds()
    return np.nan


def _is_day_first(column: Column, in_digits: np.ndarray, places: Ids, what: str) -> bool:
    """The order of dates such as 01/02/2024, given their three numbers. Other rows have zeros."""
    (first, second, last), dayfirst = in_digits.T, column.origin.dayfirst
    if dayfirst is None:
        dayfirst = bool((first > 12).any())
        if (second > 12).any():
            pass
        elif (last <= 31).all() and (differ := first != last).any():
            problem = "may have its year first or last: write four digits, or choose with dayfirst="
            column.refuse(differ[places], what, problem)
        elif not dayfirst and (differ := first != second).any():
            column.refuse(differ[places], what, "may be day or month first: choose with dayfirst=")
    if (misfit := (second if dayfirst else first) > 12).any():
        column.refuse(misfit[places], what, f"is not {'day' if dayfirst else 'month'} first")
    return dayfirst
