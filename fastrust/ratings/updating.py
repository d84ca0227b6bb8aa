"""Folding new feedback into a fitted rating model."""

from copy import copy
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._compute import serial_blas
from .._compute.contract import Doubles, Ids
from .._core.caching import cached_property
from .._core.locking import Transaction
from .._core.model import incremental
from ..data.interactions import Interactions
from ..data.roles import RATINGS
from .base import FactorModel
from .feedback import Feedback, other_feedback
from .folding import Change
from .growth import GrowingRows
from .inputs import as_feedback, values_of
from .rows import SparseRows
from .wild import WILD_WIDTHS

#: The share of the ratings' variance that folding in takes to be noise.
_NOISE = 0.7


class UpdatableModel(FactorModel):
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
        self._absorb(tables, self._transaction)
        return self

    def _absorb(self, tables: list[Interactions], edit: Transaction) -> None:
        self._widen_scale(values_of(tables[0]))
        taste, raters, history = self._taste, self._late_raters, self._growing_history()
        self.users_, moved, users = self.users_.grown([x.sources for x in tables], edit)
        self.items_, met, items = self.items_.grown([x.targets for x in tables], edit)
        self._check_order(tables[0], moved[users[0]], met[items[0]], history)
        feedback = Feedback.of(tables, users, items, (len(moved), len(met)), self.scale_)
        self._note_times(moved, feedback.latest_times, edit)
        self.n_votes_ = self.n_votes_ + feedback.n_votes()
        batch = feedback.combined(self._vote_weights())

        rows = batch.with_columns(met[batch.columns], len(self.items_))
        by_user = Change.of(moved, history.take(moved), rows)
        self.history_ = history.replaced(moved, by_user.rows, len(self.users_), edit)
        self.n_merged_ += feedback.n_merged + int(np.count_nonzero(by_user.old_weights == 1))

        by_item = self._late_change(batch, moved, met, raters)
        if len(by_item.codes):
            n_items = len(self.items_)
            self._late_raters = raters.replaced(by_item.codes, by_item.rows, n_items, edit)
            self._forget_catalogues()
        self._fold_in(by_user, by_item, edit)
        self._taste = self.taste_ = taste.updated(by_user, by_item, self.history_.lengths, edit)

    def _check_order(
        self, ratings: Interactions, users: Ids, items: Ids, history: GrowingRows
    ) -> None:
        """Only each user's latest time is kept, so a rating from before it may replace no other."""
        if self.latest_times_ is None or ratings.time_column is None or ratings.times is None:
            return
        rows = np.flatnonzero(ratings.times < self.latest_times_.take(users, mode="clip"))
        if not len(rows):
            return
        owners, places = np.unique(users[rows], return_inverse=True)
        old = history.take(owners)
        held = sp.csr_array(
            (np.arange(1, len(old.columns) + 1), old.columns, old.offsets),
            (len(old), len(self.items_)),
        )
        at = held[places, items[rows]] - 1
        rows, at = rows[at >= 0], at[at >= 0]
        differs = old.values[at] != self.scale_.encode(values_of(ratings)[rows])
        if len(rows := rows[differs & (old.all_weights()[at] == 1)]):
            where = ratings.time_column.origin.name_row(rows[0])
            raise ValueError(
                f"{where}: this rating is older than its user's latest, so it may be older than "
                "the one that it would replace: drop it, or drop the times"
            )

    def _note_times(self, users: Ids, latest: Doubles | None, edit: Transaction) -> None:
        if self.latest_times_ is None and latest is None:
            return
        known = np.array([np.nan]) if self.latest_times_ is None else self.latest_times_
        self.latest_times_ = known = edit.grown(known, len(self.users_) + 1)
        if latest is not None:
            edit.write(known, users, np.fmax(known[users], latest[:-1]))

    def _late_change(
        self, batch: SparseRows, users: Ids, items: Ids, raters: GrowingRows
    ) -> Change:
        """The batch, of these users and items, as it changes the items that came after `fit`."""
        late = np.flatnonzero(items >= self.items_.n_fitted)
        if not len(late):
            return Change.none(len(self.users_))
        rows = batch.transposed().take(late)
        rows = rows.with_columns(users[rows.columns], len(self.users_))
        return Change.of(items[late], raters.take(items[late]), rows)

    def _fold_in(self, by_user: Change, by_item: Change, edit: Transaction) -> None:
        users, items = self.users_, self.items_
        if len(by_item.codes):
            edit.write(items.vectors, by_item.codes, items.folded(by_item, users, self._noise()))
        edit.write(users.vectors, by_user.codes, users.folded(by_user, items, self._noise()))

    def _widen_scale(self, ratings: Doubles) -> None:
        scale = self.scale_ = copy(self.scale_)
        # From the fit's mean and spread, which no update moves.
        is_wild = np.abs(ratings - scale.mean) > WILD_WIDTHS * (abs(scale.mean) + 2 * scale.spread)
        if (far := is_wild & ((ratings < scale.lowest) | (ratings > scale.highest))).any():
            raise ValueError(
                f"row {far.argmax()}: the rating {ratings[far.argmax()]:g} is far outside the "
                f"fitted {scale.lowest:g} to {scale.highest:g}: fit again to change the scale"
            )
        scale.lowest = float(ratings.min(initial=scale.lowest))
        scale.highest = float(ratings.max(initial=scale.highest))

    def _noise(self) -> float:
        return _NOISE

    def _forget_catalogues(self) -> None:
        raise NotImplementedError

    def _growing_history(self) -> GrowingRows:
        history = self.history_
        return history if isinstance(history, GrowingRows) else GrowingRows.of(self._history)

    def _rows_of(self, users: Ids) -> tuple[SparseRows, np.ndarray]:
        """The history, in whichever form it is, and these users' rows in it."""
        if isinstance(history := self.history_, GrowingRows):
            return history.pool, history.places[users]
        return self._history, users

    @cached_property
    def _late_raters(self) -> GrowingRows:
        """The history by item, of only the items that arrived after `fit`."""
        history = self._history
        return GrowingRows.of(history.where(history.columns >= self.items_.n_fitted).transposed())
