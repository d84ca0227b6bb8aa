"""Ratings from files."""

from typing import Any

import pandas as pd

from .._core.files import PathLike
from ..data.names import ColumnChoice
from ..data.roles import RATINGS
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
