"""Columns of times: numbers in any unit, dates, and numbers that stand for dates."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._compute.contract import Doubles
from .columns import Column, factorize, matching
from .dates import DATE, typed_seconds, written_seconds
from .names import plain_name
from .numbers import EMPTY, LIKE_A_NUMBER, as_numbers, plain_numbers

TIME_UNITS = ("number", "spreadsheet", "ms", "us", "ns")
_PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
#: The first seconds of 1990 and of 2100.
_UNIX_TIMES = 631_152_000, 4_102_444_800
#: A spreadsheet's numbers for the first days of 1970 and of 2100.
_DAY_NUMBERS = 25569, 73051
_PACKED = {"%Y%m%d": 1e4, "%Y%m%d%H%M%S": 1e10}
_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
#: Seconds since 1970 have been above this since 1980.
_RECENT = 3e8


def as_times(column: Column, allow_empty: bool = False, what: str = "time") -> Doubles:
    """Dates as seconds since 1970. Numbers stay as they are, unless a file's stand for dates.

    >>> as_times(Column.of(["2 Jan 1970", "1970-01-01 00:01"])).tolist()
    [86400.0, 60.0]
    """
    if column.kind in ("date", "duration"):
        times = typed_seconds(column.cells)
    elif _holds_numbers(column):
        times = as_numbers(column, what, allow_empty=True)
        times = _in_seconds(column, times, what) if column.origin.is_file else times
    else:
        times = written_seconds(column, what)
    if not allow_empty:
        column.require(np.isnan(times), what)
    return times


def holds_dates(column: Column) -> bool:
    """Whether its first cells are dates, typed or written."""
    if column.kind in ("date", "number") or _holds_numbers(column):
        return column.kind == "date"
    return bool(matching(_first_cells(column), DATE).all())


def holds_unix_times(column: Column) -> bool:
    """Whether it lies wholly from 1990 to 2099, in seconds or in ms, us or ns since 1970."""
    low, high = _UNIX_TIMES
    with suppress(ValueError):  # whoever reads the column next will name its role and the cause
        if not (as_numbers(column.head(100), "", allow_empty=True) < low).any():
            numbers = as_numbers(column, "", allow_empty=True)
            return any(_all_within(numbers, low * x, high * x) for x in (1, *_PER_SECOND.values()))
    return False


def holds_packed_dates(column: Column) -> bool:
    """Whether it begins with dates such as 20240102."""
    first = plain_numbers(column.head(1))
    if first is not None and (first < 1e7).any():
        return False  # spelling the numbers would slow a small update by an eighth
    text = _first_cells(column)
    return len(text) > 0 and bool(matching(text, _PACKED_DATE).all())


def _first_cells(column: Column) -> pa.Array:
    """The first few that are not empty."""
    for part in (column.head(100), column):
        text = part.spellings()[0]
        if len(filled := text.filter(~matching(text, EMPTY))):
            break
    return filled[:100]


def _holds_numbers(column: Column) -> bool:
    if column.kind in ("date", "duration", "number"):
        return column.kind == "number"
    numbers = plain_numbers(column.head(100))
    if numbers is not None and not np.isnan(numbers).all():
        return True
    text = _first_cells(column)
    return bool(matching(text, LIKE_A_NUMBER).all())


def _in_seconds(column: Column, numbers: Doubles, what: str) -> Doubles:
    unit = column.origin.time_unit
    if unit == "spreadsheet" or (unit is None and _are_day_numbers(column, numbers, what)):
        return np.round((numbers - _DAY_NUMBERS[0]) * 86400, 3)
    if unit is not None:
        return numbers / _PER_SECOND.get(unit, 1)
    for form, year in _PACKED.items():
        if _all_within(numbers, 1900 * year, 2100 * year):
            distinct, places = factorize(numbers)
            text = pa.array(map("{:.15g}".format, distinct.tolist()), pa.string())
            dates = pc.strptime(text, form, "s", error_is_null=True)
            dates = pc.if_else(pc.equal(pc.strftime(dates, form), text), dates, None)  # 31 February
            seconds = typed_seconds(pa.chunked_array([dates]))
            unread = (np.isnan(seconds) & ~np.isnan(distinct))[places]
            if not unread.any():
                return seconds[places]
            if _is_called_date(column) or unread.mean() < 0.1:
                column.refuse(unread, what, "is not a date, unlike others: see time_unit=")
    return numbers


def _all_within(numbers: Doubles, low: float, high: float) -> bool:
    if not len(numbers) or numbers[0] < low or numbers[0] >= high:
        return False
    return bool(low <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) < high)


def _is_called_date(column: Column) -> bool:
    name = plain_name(column.label)
    return name.startswith("date") or name.endswith("date")


def _are_day_numbers(column: Column, numbers: Doubles, what: str) -> bool:
    if not _all_within(numbers, *_DAY_NUMBERS):
        return False
    if _is_called_date(column):
        return True
    if plain_name(column.label) in ("timestamp", "created", "createdat") or (numbers % 1 > 0).any():
        problem = "may be a spreadsheet's day number: choose time_unit= spreadsheet or number"
        column.refuse(~np.isnan(numbers), what, problem)
    return False


def check_same_clock(column: Column, times: Doubles, ends: Iterable[float]) -> None:
    """Refuse `times` that cannot be counted as a history is, whose first and last are `ends`.

    Day numbers, 20240102, and seconds or milliseconds since 1970 lie over 20 times apart.
    """
    first, last = ends
    far = ((times > 20 * abs(last)) & (times > _RECENT)) | (
        (times < first / 20) & (first > _RECENT)
    )
    if far.any():
        problem = (
            f"is not in the unit of the history, which runs from {first:.15g} to {last:.15g}: "
            "dates count as seconds since 1970, and time_unit= converts numbers"
        )
        column.refuse(far, "time", problem)


def count_strays(times: Doubles, most: int = 20) -> int:
    """How many of the last of these sorted times lie far beyond the rest, as a mistyped year does.

    They are at most `most`, and a twentieth of all. The pause before them is over four times the
    longest of the thousand before it, and over 1/200 of the whole history.

    >>> count_strays(np.r_[np.arange(100.0), 465]), count_strays(np.arange(100.0))
    (1, 0)
    """
    if not (most := min(most, len(times) // 20)):
        return 0
    tail = times[-1001 - most :]
    pauses, least = tail[1:] - tail[:-1], abs(times[-1 - most] - times[most]) / 200
    if abs(tail[-1] - tail[-1 - most]) <= least or not least:
        return 0
    pauses = np.abs(pauses)
    is_long = pauses[-most:] > max(4 * pauses[:-most].max(), least)
    return most - int(is_long.argmax()) if is_long.any() else 0


def usual_range(times: Doubles, most_strays: int = 20) -> tuple[float, float]:
    """The first and the last of some sorted times, strays aside."""
    n_early, n_late = (count_strays(x, most_strays) for x in (times[::-1], times))
    return float(times[n_early]), float(times[-1 - n_late])
