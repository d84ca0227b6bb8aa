"""Ratings, likes and clicks on one scale and one numbering."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._compute.contract import Doubles, Ids, Singles
from .._core.saved import Saved
from .._lists.rows import NO_VALUES, SparseRows
from .._lists.scale import high_threshold, usual_ratings
from ..data.id_index import IdIndex
from ..data.ids import IdColumn
from ..data.interactions import Interactions
from ..data.roles import CLICKS, LIKES, RATINGS
from ..data.times import as_times
from .inputs import NO_IDS, as_feedback, distinct_pairs

NO_RATINGS = "there are no ratings: pass rows of user, item and rating"
_LIKE_WEIGHT = 0.8
_PRIOR_VOTES = 10
_RARE_SHARE = 0.02
_LARGEST = 1e100


class RatingScale(Saved):
    """Models work on standardised ratings, so that no setting depends on their unit."""

    def __init__(self, ratings: Doubles) -> None:
        lowest, highest = float(ratings.min()), float(ratings.max())
        if max(-lowest, highest) > _LARGEST:
            raise ValueError(f"ratings from {lowest:g} to {highest:g} are too large")
        #: A wild rating counts as the nearer of these.
        self.lowest, self.highest = usual_ratings(ratings)
        if (self.lowest, self.highest) != (lowest, highest):
            ratings = ratings.clip(self.lowest, self.highest)
        self.mean, self.spread = float(ratings.mean()), float(ratings.std())
        if self.lowest == self.highest or not self.spread:
            self.mean, self.spread = self.lowest, abs(self.lowest) or 1.0
        threshold = high_threshold(ratings)
        is_high = ratings >= threshold
        n_high = int(np.count_nonzero(is_high))
        high = (np.einsum("i,i", ratings, is_high) / n_high - self.mean) / self.spread
        #: What a dislike and a like stand for: the mean of the low and of the high ratings.
        self.vote_values = [float(-high * n_high / max(len(ratings) - n_high, 1)), float(high)]
        self.high_share = (n_high + 1) / (len(ratings) + 2)
        #: The threshold of a high rating, standardised.
        self.level = (threshold - self.mean) / self.spread

    @property
    def is_uniform(self) -> bool:
        """Whether nearly all fitted ratings were alike, which leaves factors little to learn."""
        return not any(self.vote_values) or not _RARE_SHARE < self.high_share < 1 - _RARE_SHARE

    def encode(self, ratings: Any) -> Singles:
        centred = np.clip(ratings, self.lowest, self.highest, dtype=np.float64)
        centred -= self.mean
        centred /= self.spread
        return centred.astype(np.float32)

    def decode(self, values: Singles, clip: bool = True) -> Doubles:
        ratings = values.astype(np.float64) * self.spread + self.mean
        return ratings.clip(self.lowest, self.highest) if clip else ratings

    def vote_weights(self, n_votes: np.ndarray) -> Singles:
        """The weights of a dislike and of a like, given how many of each there are.

        The kind that is commoner than among the ratings weighs less. Otherwise a log of likes
        without dislikes would lift every prediction.
        """
        shares = np.array([1 - self.high_share, self.high_share])
        excess = (n_votes + _PRIOR_VOTES * shares) / shares
        return (_LIKE_WEIGHT * excess.min() / excess).astype(np.float32)


class Feedback(NamedTuple):
    """Users x items, each pair at most once in each table."""

    scale: RatingScale
    stars: SparseRows
    #: 1 for a like and 0 for a dislike.
    likes: SparseRows
    clicks: SparseRows
    #: Rows of ratings that gave way to a later one of their pair.
    n_merged: int
    #: By user, the time of the latest rating, and NaN for one more; None without times.
    latest_times: Doubles | None = None

    @classmethod
    def of(
        cls,
        tables: list[Interactions],
        users: list[Ids],
        items: list[Ids],
        shape: tuple[int, int],
        scale: RatingScale | None = None,
    ) -> Self:
        """From ratings, likes and clicks with their codes. The lists are emptied to free memory."""
        parts: list[SparseRows] = []
        n_ratings, latest = len(users[0]), _latest_times(tables[0], users[0], shape[0])
        while tables:
            table = tables.pop(0)
            offsets, columns, at = distinct_pairs(
                users.pop(0), items.pop(0), shape, table.time_column
            )
            values = np.zeros(len(at)) if table.values is None else table.values[at]
            del table, at
            scale = scale or RatingScale(values)
            coded = values.astype(np.float32) if parts else scale.encode(values)
            parts.append(SparseRows(offsets, columns, coded, shape[1]))
        assert scale is not None
        stars, likes, clicks = parts
        return cls(scale, stars, likes, clicks, n_ratings - len(stars.values), latest)

    def n_votes(self) -> np.ndarray:
        n_likes = np.count_nonzero(self.likes.values)
        return np.array([len(self.likes.values) - n_likes, n_likes], np.int64)

    def combined(self, vote_weights: Singles) -> SparseRows:
        """One entry a pair. A rating weighs 1 and outranks a like; a click weighs 0."""
        votes = self.likes.values.astype(np.intp)
        likes = self.likes.with_values(np.array(self.scale.vote_values, np.float32)[votes])
        likes.weights = vote_weights[votes]
        clicks = self.clicks.with_values(self.clicks.values)
        clicks.weights = np.zeros_like(clicks.values)
        return overlay(clicks, likes, self.stars)

    def binary(self) -> SparseRows:
        """+1 and -1, centred: the likes, and for other rated pairs whether the rating is high."""
        signs = (self.stars.values >= np.float32(self.scale.level)).astype(np.float32) * 2 - 1
        likes = self.likes.with_values(2 * self.likes.values - 1)
        both = overlay(self.stars.with_values(signs), likes)
        return both.with_values(both.values - both.values.mean())


def _latest_times(ratings: Interactions, users: Ids, n_users: int) -> Doubles | None:
    if ratings.time_column is None:
        return None
    latest = np.full(n_users + 1, np.nan)
    with suppress(ValueError):  # a fit needs no times, so it may have some that cannot be read
        np.fmax.at(latest, users, as_times(ratings.time_column, allow_empty=True))
    return latest


def overlay(*layers: SparseRows) -> SparseRows:
    """The union of rows of one shape. Where a pair is in several, the last has it."""
    filled = [layer for layer in layers if len(layer.columns)] or [layers[-1]]
    if len(filled) == 1:
        return filled[0]
    top = filled[-1]
    # SciPy merges sorted rows in one pass. The larger position belongs to the later layer.
    merged, first = None, 1
    for layer in filled:
        numbered = layer.matrix(np.arange(first, first + len(layer.columns)))
        merged = numbered if merged is None else merged.maximum(numbered)
        first += len(layer.columns)
    assert merged is not None
    at, weights = merged.data - 1, NO_VALUES
    if any(len(layer.weights) for layer in filled):
        weights = np.concatenate([layer.all_weights() for layer in filled])[at]
    values = np.concatenate([layer.values for layer in filled])[at]
    offsets, columns = merged.indptr.astype(np.int64), np.asarray(merged.indices, np.int32)
    return SparseRows(offsets, columns, values, top.n_columns, weights)


def read_feedback(
    ratings: Any, likes: Any, clicks: Any
) -> tuple[IdIndex, IdIndex, Feedback, dict[str, Any]]:
    """The users, the items, their feedback, and the names of the ratings' columns."""
    tables = [as_feedback(ratings, RATINGS)]
    if not len(tables[0]):
        raise ValueError(NO_RATINGS)
    columns = dict(tables[0].columns)
    tables += other_feedback(likes, clicks, columns)
    users, user_codes = number_ids([table.sources for table in tables])
    tables = [replace(table, sources=NO_IDS) for table in tables]  # they may be copies: free them
    items, item_codes = number_ids([table.targets for table in tables])
    tables = [replace(table, targets=NO_IDS) for table in tables]
    feedback = Feedback.of(tables, user_codes, item_codes, (len(users), len(items)))
    return users, items, feedback, columns


def other_feedback(likes: Any, clicks: Any, columns: dict[str, Any]) -> list[Interactions]:
    return [as_feedback(likes, LIKES, columns), as_feedback(clicks, CLICKS, columns)]


def number_ids(columns: list[IdColumn]) -> tuple[IdIndex, list[Ids]]:
    """Later columns are matched to the first one's type, or refused."""
    first, codes = IdIndex.factorize(columns[0])
    index, others = first.extended(*columns[1:])
    return index, codes + others
