"""Holding out ratings, so that nothing left in training speaks of a hidden pair."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._compute.grouping import latest_rows
from .._core.checks import check_between, check_choice
from .._lists.scale import high_threshold
from ..data.ids import IdColumn, id_table
from ..data.interactions import Interactions
from ..data.roles import RATINGS
from ..data.times import check_same_clock
from ..ratings.feedback import number_ids, other_feedback
from ..ratings.inputs import as_feedback, values_of
from .splits import hold_out


class RatingSplit(NamedTuple):
    """`model.fit(*split.training)`, then score `split.hidden`."""

    ratings: pd.DataFrame
    likes: pd.DataFrame
    clicks: pd.DataFrame
    hidden: pd.DataFrame

    @property
    def training(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        return self.ratings, self.likes, self.clicks


def split_ratings(
    ratings: Any,
    test_share: float = 0.1,
    seed: int | None = 0,
    *,
    split: str = "random",
    likes: Any = None,
    clicks: Any = None,
    star_share: float | None = None,
) -> RatingSplit:
    """Hide a random share of the rated pairs, or with split="time" the latest.

    A hidden pair leaves the likes and the clicks too. A time split also drops those that are dated
    at or after the cut, and hides only pairs first rated from then on. With `star_share`, only that
    share of the training ratings keeps its stars, and the others become likes and dislikes.

    >>> rows = [(user, item, 1 + item) for user in range(4) for item in range(5)]
    >>> [len(part) for part in split_ratings(rows, 0.5, star_share=0.2)]
    [2, 8, 0, 10]
    """
    check_choice("split", split, ("random", "time"))
    check_between("test_share", test_share, 0, 1)
    stars = as_feedback(ratings, RATINGS)
    ratings = values_of(stars)
    others = other_feedback(likes, clicks, stars.columns)
    user_index, users = number_ids([table.sources for table in (stars, *others)])
    item_index, items = number_ids([table.targets for table in (stars, *others)])
    keys = [u.astype(np.int64) * len(item_index) + i for u, i in zip(users, items, strict=True)]
    times = [_times(table) for table in (stars, *others)]

    def latest(part: int, mask: np.ndarray) -> np.ndarray:
        rows, n_keys = np.flatnonzero(mask), max(len(user_index), len(item_index))
        return rows[latest_rows(users[part][rows], items[part][rows], n_keys, times[part][rows])]

    def table(part: int, rows: np.ndarray, **values: np.ndarray) -> pd.DataFrame:
        user = IdColumn(user_index.ids, users[part][rows], stars.sources.match).exported()
        item = IdColumn(item_index.ids, items[part][rows], stars.targets.match).exported()
        return id_table(user=user, item=item, **values)

    if split == "time":
        cut = _time_cut(stars.require_times(), test_share)
        for other, at in zip(others, times[1:], strict=True):
            if other.time_column is not None:
                check_same_clock(other.time_column, at, np.array([times[0].min(), times[0].max()]))
        train = latest(0, times[0] < cut)
        test = latest(0, ~np.isin(keys[0], keys[0][train]))
        if not len(test):
            raise ValueError("every pair after the cut was also rated before it: nothing to hide")
    else:
        cut, distinct = np.inf, latest(0, np.ones(len(keys[0]), bool))
        hidden = hold_out(len(distinct), test_share, seed)
        train, test = distinct[~hidden], distinct[hidden]
    liked, clicked = (
        latest(part, ~np.isin(keys[part], keys[0][test]) & ~(times[part] >= cut)) for part in (1, 2)
    )
    like_table = table(1, liked, like=values_of(others[0])[liked])
    if star_share is not None:
        check_between("star_share", star_share, 0, 1)
        threshold = high_threshold(ratings[train])
        # Another stream than the split's, so that the two draws are independent.
        kept = hold_out(len(train), star_share, None if seed is None else seed + 2**32)
        train, votes = train[kept], train[~kept]
        derived = table(0, votes, like=(ratings[votes] >= threshold).astype(float))
        like_table = pd.concat([derived, like_table], ignore_index=True) if len(liked) else derived
    return RatingSplit(
        table(0, train, rating=ratings[train]),
        like_table,
        table(2, clicked),
        table(0, test, rating=ratings[test]),
    )


def _times(table: Interactions) -> np.ndarray:
    return np.full(len(table), np.nan) if table.times is None else table.times


def _time_cut(times: np.ndarray, test_share: float) -> float:
    """The first time that is hidden. Ratings of one instant stay together."""
    later = np.sort(times[times > times.min()])
    if not len(later):
        raise ValueError("every rating has the same time: use a random split")
    return later[-np.clip(round(test_share * len(times)), 1, len(later))]
