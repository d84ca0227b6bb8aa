"""Alternating least squares with biases."""

from typing import Any, Self

import numpy as np

from .._compute import serial_blas
from .._compute.contract import Singles
from .._core.checks import check_between, check_count
from .._core.model import Seed, all_or_nothing, make_rng
from .._dask import is_dask_frame
from .alternating import Rows, alternate, random_vectors
from .base import RatingModel
from .feedback import Feedback
from .side import Side

_FACTOR_RIDGE, _BIAS_RIDGE = 8.0, 3.0


class ALS(RatingModel):
    """Matrix factorisation of the ratings alone, with every row solved exactly.

    A row's ridge is a constant plus `regularization` times its number of ratings.

    >>> model = ALS(n_factors=2, random_state=0).fit([("ann", "tea", 5), ("bob", "jam", 1)])
    >>> model.recommend("ann")["item"].tolist()
    ['jam']
    """

    _learns_from_likes = False

    def __init__(
        self,
        n_factors: int = 40,
        n_iter: int = 15,
        regularization: float = 0.025,
        random_state: Seed = None,
    ) -> None:
        self.n_factors = n_factors
        self.n_iter = n_iter
        self.regularization = regularization
        self.random_state = random_state

    @all_or_nothing
    def fit(self, ratings: Any, likes: Any = None, clicks: Any = None) -> Self:
        """As for every rating model. `ratings` may also be a Dask DataFrame, and stays on Dask."""
        if not is_dask_frame(ratings) or self._learns_from_likes:
            return super().fit(ratings, likes, clicks)
        if likes is not None or clicks is not None:
            raise ValueError("on Dask, fit the ratings alone, then pass likes and clicks to update")
        return self._fit_on_dask(ratings)

    @serial_blas()
    def _fit_on_dask(self, frame: Any) -> Self:
        from .remote import RemoteRatings

        self._check_settings()
        ratings = RemoteRatings(frame)
        by_user, by_item = ratings.spread()
        users, items, n_rows = ratings.census
        self._check_size(len(users) + len(items))
        vectors = self._factorise(by_user, by_item, make_rng(self.random_state))
        self.users_, self.items_ = (
            Side(index, side, np.ones(len(index), bool))
            for index, side in zip((users, items), vectors, strict=True)
        )
        self.columns_, self.scale_, self.history_ = ratings.columns, ratings.scale, ratings
        self.n_merged_ = n_rows - int(ratings.counts.sum())
        self.n_votes_, self.taste_, self.latest_times_ = np.zeros(2, np.int64), None, None
        return self

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_iter", self.n_iter)
        check_between("regularization", self.regularization, 0)

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        return self._factorise(feedback.stars, feedback.stars.transposed(), rng)

    def _factorise(
        self, by_user: Rows, by_item: Rows, rng: np.random.Generator
    ) -> tuple[Singles, Singles]:
        start = random_vectors(len(by_user), self.n_factors, rng)
        prior = np.diag([_FACTOR_RIDGE] * self.n_factors + [_BIAS_RIDGE])
        return alternate(by_user, by_item, start, prior, self.regularization, self.n_iter)
