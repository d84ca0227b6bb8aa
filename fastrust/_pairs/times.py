"""The time as of which each pair is asked about."""

from typing import Any

import numpy as np

from .._compute.contract import Doubles
from ..data.columns import Column
from ..data.interactions import Interactions
from ..data.times import as_times, check_same_clock, usual_range
from ..graph.events import Events

_SHOWN_WEIGHTS = 10_000


def times_asked(log: Events, pairs: Interactions | None, time: Any) -> Doubles | None:
    """From `time`, which is one for all or one for each, or else from the pairs' own column."""
    if time is not None:
        try:
            times = as_times(column := Column.of(time if np.ndim(time) else [time]))
        except ValueError as error:  # only a reader has that argument
            advice = str(error).replace("choose with dayfirst=", "write it as 2024-01-31")
            raise ValueError(advice) from None
        if np.ndim(time) and (pairs is None or len(times) != len(pairs)):
            raise ValueError("time= must be one number or date, or one for each pair")
    elif pairs is not None and pairs.unclaimed_times is not None:
        raise ValueError(
            f"the column {pairs.unclaimed_times!r} may say when each pair is asked about: call it "
            "time or, to ask about the present, drop it"
        )
    elif pairs is None or pairs.time_column is None or not _holds_times(pairs, log):
        return None
    else:
        column, times = pairs.time_column, pairs.require_times()
    check_same_clock(column, times, usual_range(log.times))
    return np.broadcast_to(times, 1 if pairs is None else len(pairs))


def _holds_times(pairs: Interactions, log: Events) -> bool:
    """A third column without a name may be the rating instead."""
    values = pairs.times
    if values is None or np.isnan(values).all():
        return False
    low, high = np.nanmin(values), np.nanmax(values)
    latest = log.weights[-_SHOWN_WEIGHTS:]
    largest = 2 * np.fmax.reduce(np.abs(latest), initial=0)
    if pairs.columns.get("time") != 2 or max(-low, high) > largest:
        return True
    if log.times[0] <= low and high <= log.times[-1]:
        raise ValueError("the third column could be the weight or the time: name it, or drop it")
    return False
