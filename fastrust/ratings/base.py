"""Fitting and predicting, as every rating model does them."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute import serial_blas
from .._compute.contract import Doubles, Ids, Singles
from .._core.caching import cached_property
from .._core.checks import check_array, check_count, check_memory
from .._core.locking import lock_of
from .._core.model import Model, Seed, all_or_nothing, make_rng
from .._dask import by_partition
from ..data.interactions import as_pairs
from ..data.roles import RATINGS
from .feedback import Feedback, RatingScale, read_feedback
from .growth import GrowingRows
from .rows import SparseRows, predict_pairs
from .side import Side
from .taste import Taste

if TYPE_CHECKING:
    from .remote import RemoteRatings


class FactorModel(Model):
    """Predicts a rating as the product of a user's and an item's factors, plus their biases."""

    job = "ratings"
    #: Otherwise a like only says, as a click does, that the user met the item.
    _learns_from_likes: ClassVar[bool] = True

    n_factors: int
    random_state: Seed

    @all_or_nothing
    @serial_blas()
    def fit(self, ratings: Any, likes: Any = None, clicks: Any = None) -> Self:
        """Learn from tables, rows or scipy.sparse matrices of user, item and value.

        A like is 1 and a dislike 0 or -1. A click needs no value: it says that the user met the
        item. Of a repeated pair the latest counts, and `n_merged_` says how many rows gave way.
        """
        self._check_settings()
        users, items, feedback, self.columns_ = read_feedback(ratings, likes, clicks)
        self._check_size(len(users) + len(items))
        self.scale_, self.n_votes_ = feedback.scale, feedback.n_votes()
        self.n_merged_, self.latest_times_ = feedback.n_merged, feedback.latest_times
        self.history_: SparseRows | GrowingRows | RemoteRatings = feedback.combined(
            self._vote_weights()
        )
        self.taste_: Taste | None = None
        user_vectors, item_vectors = self._learn(feedback, make_rng(self.random_state))
        known = self._learnt_from(feedback)
        rated = np.zeros(len(items), bool)
        rated[known.columns] = True
        self.users_ = Side(users, user_vectors, known.counts > 0)
        self.items_ = Side(items, item_vectors, rated)
        return self

    @by_partition("rating")
    def predict(self, pairs: Any) -> Doubles:
        """Each (user, item) pair's rating, within the range of those seen."""
        values = self._predict(*self._locate(pairs))
        return self.scale_.decode(values)

    @by_partition("known")
    def is_known(self, pairs: Any) -> NDArray[np.bool_]:
        """False where the user or the item was never seen, so that a typical one stands in."""
        users, items = self._locate(pairs)
        return (users < len(self.users_)) & (items < len(self.items_))

    @property
    def user_factors_(self) -> pd.DataFrame:
        """The users' factors, by id."""
        self._require_fitted()
        return self.users_.factors("user")

    @property
    def item_factors_(self) -> pd.DataFrame:
        """The items' factors, by id."""
        self._require_fitted()
        return self.items_.factors("item")

    def _check_settings(self) -> None:
        check_count("n_factors", self.n_factors)

    def _check_size(self, n_ids: int) -> None:
        n_bytes = 16 * int(self.n_factors) * (n_ids + 16 * int(self.n_factors))
        check_memory("this fit", n_bytes, "use fewer factors")

    def _learn(self, feedback: Feedback, rng: np.random.Generator) -> tuple[Singles, Singles]:
        """The users' and the items' vectors, for standardised ratings."""
        raise NotImplementedError

    def _learnt_from(self, feedback: Feedback) -> SparseRows:
        """The entries that gave their users and items a vector."""
        return self._history.informative()

    def _vote_weights(self) -> Singles:
        return self.scale_.vote_weights(self.n_votes_) * self._learns_from_likes

    def _locate(self, pairs: Any) -> tuple[Ids, Ids]:
        self._require_fitted()
        users, items = as_pairs(pairs, RATINGS, self.columns_)
        return self.users_.locate(users), self.items_.locate(items)

    def _predict(self, users: Ids, items: Ids) -> Singles:
        return predict_pairs(self.users_.vectors, self.items_.vectors, users, items)

    def _saved_form(self) -> Self:
        return self._with_state(vars(self) | {"history_": self._history})

    def _scoring_part(self) -> Self:
        return self._with_state(self.__getstate__() | {"history_": None, "taste_": None})

    @property
    def _history(self) -> SparseRows:
        """In its plain form. After a fit on Dask it is brought here, once."""
        if isinstance(history := self.history_, SparseRows | GrowingRows):
            return history if isinstance(history, SparseRows) else history.packed()
        with lock_of(self).filling:
            if not isinstance(self.history_, SparseRows):
                self.history_ = history.packed()
            return self.history_

    @cached_property
    def _taste(self) -> Taste:
        return self.taste_ or Taste.of(self._history)

    def _check_state(self) -> None:
        users, items, history, taste = self.users_, self.items_, self._history, self.taste_
        kinds = (users, Side), (items, Side), (history, SparseRows), (self.scale_, RatingScale)
        if not all(isinstance(*kind) for kind in (*kinds, (taste, Taste | None))):
            raise ValueError("a part of the model has the wrong type")
        if self.latest_times_ is not None:
            check_array("the times", self.latest_times_, np.float64, (len(users) + 1,))
        shapes = {(len(users), len(items)), (len(history), history.n_columns)}
        if taste:
            shapes.add((len(taste.users) - 1, len(taste.items) - 1))
        if len(shapes) > 1 or users.vectors.shape[1] != items.vectors.shape[1]:
            raise ValueError("the parts of the model differ in size")
