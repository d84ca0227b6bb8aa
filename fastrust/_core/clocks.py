"""Numbers that stand for dates, and times that are counted in different ways."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .checks import check_choice
from .tables import plain_name
from .values import as_seconds, as_times, refuse

TIME_UNITS = ("number", "spreadsheet", "ms", "us", "ns")
_PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
#: A spreadsheet's numbers for the first days of 1970 and of 2100.
_DAY_NUMBERS = 25569, 73051
_PACKED = {"%Y%m%d": 1e4, "%Y%m%d%H%M%S": 1e10}
#: Seconds since 1970 have been above this since 1980.
_RECENT = 3e8


def file_times(column: pd.Series, dayfirst: bool | None, unit: str | None) -> NDArray[np.float64]:
    """`as_times`, and numbers that spell dates become seconds since 1970 as well.

    >>> file_times(pd.Series([19700102]), None, None).tolist()
    [86400.0]
    """
    if unit is not None:
        check_choice("time_unit", unit, TIME_UNITS)
    return as_times(column, dayfirst, True, lambda numbers: _in_seconds(column, numbers, unit))


def _in_seconds(
    column: pd.Series, numbers: NDArray[np.float64], unit: str | None
) -> NDArray[np.float64]:
    if unit == "spreadsheet" or (unit is None and _are_day_numbers(column, numbers)):
        return np.round((numbers - _DAY_NUMBERS[0]) * 86400, 3)
    if unit is not None:
        return numbers / _PER_SECOND.get(unit, 1)
    for form, year in _PACKED.items():
        if _all_within(numbers, 1900 * year, 2100 * year):
            codes, distinct = pd.factorize(numbers, use_na_sentinel=False)
            text = pd.Series(distinct).map("{:.15g}".format)
            seconds = as_seconds(pd.to_datetime(text, format=form, errors="coerce", utc=True))
            unread = (np.isnan(seconds) & ~np.isnan(distinct))[codes]
            if not unread.any():
                return seconds[codes]
            if _is_called_date(column) or unread.mean() < 0.1:
                refuse(column, unread, "time", "is not a date, unlike others: see --time-unit")
    return numbers


def _all_within(numbers: NDArray[np.float64], low: float, high: float) -> bool:
    if not len(numbers) or numbers[0] < low or numbers[0] >= high:
        return False
    return bool(low <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) < high)


def _is_called_date(column: pd.Series) -> bool:
    name = plain_name(column.name)
    return name.startswith("date") or name.endswith("date")


def _are_day_numbers(column: pd.Series, numbers: NDArray[np.float64]) -> bool:
    if not _all_within(numbers, *_DAY_NUMBERS):
        return False
    if _is_called_date(column):
        return True
    if plain_name(column.name) in ("timestamp", "created", "createdat") or (numbers % 1 > 0).any():
        problem = (
            "may be a spreadsheet's day number: "
            "read it with time_unit= (--time-unit) spreadsheet or number"
        )
        refuse(column, ~np.isnan(numbers), "time", problem)
    return False


def check_same_clock(
    column: pd.Series, times: NDArray[np.float64], ends: NDArray[np.float64]
) -> None:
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
            "dates count as seconds since 1970, and time_unit= (--time-unit) converts numbers"
        )
        refuse(column, far, "time", problem)
