"""What every rating model does. Its parts are its two sides' factors, its lists and its ledger."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._compute import serial_blas
from .._compute.contract import Doubles, Ids, Singles
from .._core.caching import cached_property
from .._core.checks import check_array, check_choice, check_count, check_memory
from .._core.locking import Transaction, lock_of
from .._core.model import Model, Seed, all_or_nothing, incremental, make_rng
from .._dask import by_partition
from .._lists.filters import Sides
from .._lists.growth import GrowingRows
from .._lists.rows import SparseRows, predict_pairs
from .._lists.top_items import Gate
from ..data.interactions import as_pairs
from ..data.roles import RATINGS
from .feedback import Feedback, RatingScale, other_feedback, read_feedback
from .folding import Change
from .inputs import as_feedback, values_of
from .lists import Lists, banned_items
from .side import Side
from .taste import Taste
from .updating import Ledger, latest_times, widened

if TYPE_CHECKING:
    from .remote import RemoteRatings


#: The share of the ratings' variance that folding in takes to be noise.
_NOISE = 0.7


class RatingModel(Model):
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

    @incremental
    @serial_blas()
    def update(self, ratings: Any = None, likes: Any = None, clicks: Any = None) -> Self:
        """Fold in new users, items and feedback, without a refit.

        The batch's users move, and those of its items that arrived after `fit`. Earlier feedback
        still counts, except that a new rating of a pair replaces the old one. If its time shows
        that it may be the older of the two, it is refused.
        """
        self._require_fitted()
        tables = [as_feedback(ratings, RATINGS, self.columns_)]
        tables += other_feedback(likes, clicks, self.columns_)
        taste, ledger, edit = self._taste, self._ledger, self._transaction
        self.scale_ = widened(self.scale_, values_of(tables[0]))
        self.users_, moved, users = self.users_.grown([x.sources for x in tables], edit)
        self.items_, met, items = self.items_.grown([x.targets for x in tables], edit)
        shape = len(self.users_), len(self.items_)
        ledger.check_order(
            tables[0], moved[users[0]], met[items[0]], self.latest_times_, self.scale_
        )
        feedback = Feedback.of(tables, users, items, (len(moved), len(met)), self.scale_)
        self.latest_times_ = latest_times(
            self.latest_times_, moved, feedback.latest_times, shape[0], edit
        )
        self.n_votes_ = self.n_votes_ + feedback.n_votes()
        batch = feedback.combined(self._vote_weights())
        self._ledger, by_user, by_item = ledger.after(batch, moved, met, shape, edit)
        self.history_ = self._ledger.by_user
        self.n_merged_ += feedback.n_merged + int(np.count_nonzero(by_user.old_weights == 1))
        if len(by_item.codes):
            self._lists = Lists()
        self._fold_in(by_user, by_item, edit)
        self._taste = self.taste_ = taste.updated(by_user, by_item, self.history_.lengths, edit)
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

    def recommend(
        self,
        users: Any = None,
        k: int = 10,
        items: Any = None,
        exclude: Any = None,
        by: str = "relevance",
    ) -> pd.DataFrame:
        """Up to k items for each user, or for all users: user, item, rank, score and rating.

        An item that the user has rated, liked or clicked is never listed. `items` limits the choice
        to those known ones. `exclude` is a list of items, or a table of (user, item) pairs.

        By "relevance" the score is how likely the user is to meet the item, times the chance of a
        high rating. By "rating" it is the prediction before clipping. Of equal scores, the item
        that the model met first leads. An unseen user gets what is popular and well rated.
        """
        self._require_fitted()
        check_count("k", k)
        check_choice("by", by, ("relevance", "rating"))
        asked = self._sides.asked_users(users)
        codes, filters = self.users_.locate(asked), self._sides.filters(asked, items, exclude)
        if isinstance(history := self.history_, GrowingRows):
            banned = banned_items(history.pool, history.places[codes], filters)
        else:
            banned = banned_items(self._history, codes, filters)
        vectors, more = (self.users_.vectors[codes], self.items_.vectors), {}
        if by == "rating":
            found = self._lists.by_rating(*vectors, k, banned, filters.choices)
            more["score"] = self.scale_.decode(found.scores, clip=False)
        else:
            gate = Gate(*vectors, float(self.scale_.level))
            found = self._lists.by_relevance(codes, self._taste, gate, k, banned, filters.choices)
        ratings = self.scale_.decode(self._predict(codes[found.queries], found.items))
        return found.to_frame(asked, self.items_.index, ("user", "item"), **more, rating=ratings)

    def similar_items(self, items: Any = None, k: int = 10) -> pd.DataFrame:
        """The k items nearest to each, by the cosine of their factors: item, similar, rank, score.

        Where nearly all ratings are alike, nearness is by who met them. An item that the model has
        not seen has no neighbours, and raises.
        """
        self._require_fitted()
        asked, codes = self._sides.asked_items(items)
        vectors = self._taste.items if self.scale_.is_uniform else self.items_.vectors
        found = self._lists.nearest(codes, vectors, check_count("k", k))
        return found.to_frame(asked, self.items_.index, ("item", "similar"))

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

    def _fold_in(self, by_user: Change, by_item: Change, edit: Transaction) -> None:
        users, items = self.users_, self.items_
        if len(by_item.codes):
            edit.write(items.vectors, by_item.codes, items.folded(by_item, users, self._noise()))
        edit.write(users.vectors, by_user.codes, users.folded(by_user, items, self._noise()))

    def _noise(self) -> float:
        return _NOISE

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

    @property
    def _sides(self) -> Sides:
        return Sides(self.users_.index, self.items_.index, self.columns_)

    @cached_property
    def _lists(self) -> Lists:
        return Lists()

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger.of(self._history, self.items_.n_fitted)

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
        check_array("the ratings", history.values, np.float32, (None,))
        shapes = {(len(users), len(items)), (len(history), history.n_columns)}
        if taste:
            shapes.add((len(taste.users) - 1, len(taste.items) - 1))
        if len(shapes) > 1 or users.vectors.shape[1] != items.vectors.shape[1]:
            raise ValueError("the parts of the model differ in size")
