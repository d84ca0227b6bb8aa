"""Clicks as users pass them, and as a model keeps them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Doubles, Ids, Singles
from .._compute.grouping import has_repeats, latest_rows
from .._core.saved import Saved
from .._lists.rows import SparseRows
from .._lists.scale import high_threshold, usual_range_of
from ..data.interactions import Interactions
from ..data.names import COUNT as COUNT_ROLE
from ..data.names import RATING
from ..data.times import check_same_clock, usual_range
from .features import COUNT, TIME, VALUE

_MOST_COUNT = 1e9
_SAMPLE = 10_000
_TOP_STARS = 10


def _names_counts(clicks: Interactions, given: Any) -> bool:
    label = clicks.columns.get(COUNT_ROLE.name)
    return bool(COUNT_ROLE.matches([label]) and not (RATING.matches([label]) or sp.issparse(given)))


def usual_span(times: Doubles | Singles) -> list[float]:
    """The first and the last of a sample, less strays such as a mistyped year."""
    return list(
        usual_range(np.sort(times[:: len(times) // (100 * _SAMPLE) + 1]).astype(np.float64))
    )


def holds_ratings(clicks: Interactions, given: Any = None) -> bool:
    """By the column's name; else ratings are small, and their least is not their commonest."""
    label, values = clicks.columns.get(COUNT_ROLE.name), clicks.values
    if values is None or not len(values):
        return False
    if COUNT_ROLE.matches([label]) and not sp.issparse(given):
        return not _names_counts(clicks, given)
    levels, counts = np.unique(values[:: len(values) // _SAMPLE + 1], return_counts=True)
    return bool(levels[0] < 0 or (np.quantile(levels, 0.5) <= _TOP_STARS and counts.argmax() > 0))


@dataclass
class ClickFormat(Saved):
    """How a fit's clicks become entries of a value, a count and a time. Updates follow it.

    A value is a standardised rating, and 0 for a click. A time is counted from the end of `span`,
    near which a float32 is finest.
    """

    #: The least and greatest usual rating, their mean and spread; None for clicks and counts.
    scale: list[float] | None
    #: The least value that is worth recommending.
    high: float
    #: The first and last usual time; None where clicks have no times.
    span: list[float] | None

    @classmethod
    def of(cls, clicks: Interactions, given: Any) -> Self:
        scale, high, span = None, 0.0, None
        if holds_ratings(clicks, given):
            assert clicks.values is not None
            bounds = usual_range_of(clicks.values)
            ratings = clicks.values.clip(*bounds)
            scale = [*bounds, float(ratings.mean()), float(ratings.std()) or 1.0]
            high = (high_threshold(ratings) - scale[2]) / scale[3] - 1e-5
        if clicks.times is not None and not np.isnan(clicks.times).all():
            span = usual_span(clicks.require_times())
        return cls(scale, high, span)

    def plain(self, n_clicks: int) -> Singles:
        """The entries of clicks that say nothing more. Among ratings, they are high."""
        return np.array([[max(self.high, 0), 1, 0]], np.float32).repeat(n_clicks, axis=0)

    def entries(self, clicks: Interactions) -> Singles:
        """A row for each click."""
        entries = self.plain(len(clicks))
        if clicks.values is not None and self.scale:
            lowest, highest, mean, spread = self.scale
            entries[:, VALUE] = (clicks.values.clip(lowest, highest) - mean) / spread
        elif clicks.values is not None:
            if (negative := clicks.values < 0).any():
                raise ValueError(
                    f"row {negative.argmax()}: the count {clicks.values[negative][0]:g} is "
                    "negative: if these are ratings, call their column rating"
                )
            entries[:, COUNT] = np.where(
                clicks.values > 0, clicks.values.clip(1e-9, _MOST_COUNT), 0
            )
        if self.span and clicks.time_column is not None:
            times = clicks.require_times()
            entries[:, TIME] = (times - self.span[1]).clip(-1e30, 1e30)
        return entries

    def check(self, clicks: Interactions, given: Any) -> None:
        """Refuse later clicks that are not measured as the fit's were."""
        if self.scale and _names_counts(clicks, given):
            raise ValueError(
                f"this model learnt from ratings, and {clicks.columns['count']!r} names counts: "
                "call the column rating, or drop it to add plain clicks"
            )
        if self.span and clicks.time_column is not None:
            check_same_clock(clicks.time_column, clicks.require_times(), self.span)

    def _check_state(self) -> None:
        if len(self.scale or range(4)) != 4 or len(self.span or range(2)) != 2:
            raise ValueError("the clicks' scale or span is damaged")


def by_user(
    users: Ids, items: Ids, entries: Singles, keys: Doubles | Singles, shape: tuple[int, int]
) -> SparseRows:
    """Each user's clicks in order of `keys`, and then of their rows. A count of 0 is no click."""
    if (keys[1:] < keys[:-1]).any():
        order = np.argsort(keys, kind="stable")
        users, items, entries = users.take(order), items.take(order), entries.take(order, axis=0)
    rows = SparseRows.grouped(users, items, entries, shape)
    return rows if rows.values[:, COUNT].all() else rows.where(rows.values[:, COUNT] > 0)


def distinct(clicks: SparseRows) -> SparseRows:
    """Of a user's clicks on one item, only the latest."""
    users = clicks.row_numbers()
    if not has_repeats(users, clicks.columns):
        return clicks
    is_latest = np.zeros(len(users), bool)
    is_latest[latest_rows(users, clicks.columns, max(len(clicks), clicks.n_columns))] = True
    return clicks.where(is_latest)
