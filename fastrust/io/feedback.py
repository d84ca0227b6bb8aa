"""Ratings and clicks from files."""

from typing import Any

import pandas as pd

from .._core.files import PathLike
from ..data.names import ColumnChoice
from ..data.roles import RATINGS, WEIGHTED_CLICKS
from ..recommend.clicks import holds_ratings
from .interactions import read_interactions


def read_ratings(
    path: PathLike,
    user: ColumnChoice = None,
    item: ColumnChoice = None,
    rating: ColumnChoice = None,
    time: ColumnChoice = None,
    **options: Any,
) -> pd.DataFrame:
    """A file's rows, repeats included: user, item, rating and, if present, time.

    It reads every MovieLens layout, and any table that `read_edges` reads, with the same
    `options`. Columns are found by their usual names, or by position where there is no header;
    choose one by name or position, or pass `time=False` for none.
    """
    chosen: dict[str, Any] = {"user": user, "item": item, "rating": rating, "time": time}
    return read_interactions(path, RATINGS, **chosen, **options).to_frame(RATINGS)


def read_clicks(
    path: PathLike,
    user: ColumnChoice = None,
    item: ColumnChoice = None,
    count: ColumnChoice = None,
    time: ColumnChoice = None,
    **options: Any,
) -> pd.DataFrame:
    """A file's rows, repeats included: user, item and, if present, count or rating, and time.

    It reads what `read_ratings` reads. `count` chooses the column of counts or of ratings.
    """
    chosen: dict[str, Any] = {"user": user, "item": item, "count": count, "time": time}
    clicks = read_interactions(path, WEIGHTED_CLICKS, **chosen, **options)
    return clicks.to_frame(RATINGS if holds_ratings(clicks) else WEIGHTED_CLICKS)
