"""What `update` must work out before a rating model's vectors can move."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from .._compute.contract import Doubles, Ids
from .._core.locking import Transaction
from .._lists.growth import GrowingRows
from .._lists.rows import SparseRows
from .._lists.scale import WILD_WIDTHS
from ..data.interactions import Interactions
from .feedback import RatingScale
from .folding import Change
from .inputs import values_of


class Ledger(NamedTuple):
    """The history in the forms that take a batch at a cost in proportion to it."""

    by_user: GrowingRows
    #: Of only the items that arrived after `fit`, which are the ones that move.
    by_late_item: GrowingRows
    n_fitted_items: int

    @classmethod
    def of(cls, history: SparseRows, n_fitted_items: int) -> Self:
        late = history.where(history.columns >= n_fitted_items).transposed()
        return cls(GrowingRows.of(history), GrowingRows.of(late), n_fitted_items)

    def after(
        self, batch: SparseRows, users: Ids, items: Ids, shape: tuple[int, int], edit: Transaction
    ) -> tuple["Ledger", Change, Change]:
        """With a batch of these users and items; and how that changes users, and late items."""
        (n_users, n_items), by_late_item = shape, self.by_late_item
        rows = batch.with_columns(items[batch.columns], n_items)
        of_users, of_items = Change.of(users, self.by_user.take(users), rows), Change.none(n_users)
        if len(late := np.flatnonzero(items >= self.n_fitted_items)):
            rows = batch.transposed().take(late)
            rows = rows.with_columns(users[rows.columns], n_users)
            of_items = Change.of(items[late], by_late_item.take(items[late]), rows)
            by_late_item = by_late_item.replaced(of_items.codes, of_items.rows, n_items, edit)
        by_user = self.by_user.replaced(users, of_users.rows, n_users, edit)
        return Ledger(by_user, by_late_item, self.n_fitted_items), of_users, of_items

    def check_order(
        self,
        ratings: Interactions,
        users: Ids,
        items: Ids,
        latest: Doubles | None,
        scale: RatingScale,
    ) -> None:
        """Only each user's `latest` time is kept, so an earlier rating may replace no other."""
        if latest is None or ratings.time_column is None or ratings.times is None:
            return
        if not len(rows := np.flatnonzero(ratings.times < latest.take(users, mode="clip"))):
            return
        owners, places = np.unique(users[rows], return_inverse=True)
        old = self.by_user.take(owners)
        shape = len(old), max(old.n_columns, int(items.max()) + 1)
        held = sp.csr_array((np.arange(1, len(old.columns) + 1), old.columns, old.offsets), shape)
        at = held[places, items[rows]] - 1
        rows, at = rows[at >= 0], at[at >= 0]
        differs = old.values[at] != scale.encode(values_of(ratings)[rows])
        if len(rows := rows[differs & (old.all_weights()[at] == 1)]):
            where = ratings.time_column.origin.name_row(rows[0])
            raise ValueError(
                f"{where}: this rating is older than its user's latest, so it may be older than "
                "the one that it would replace: drop it, or drop the times"
            )


def widened(scale: RatingScale, ratings: Doubles) -> RatingScale:
    """The scale, reaching these ratings too. Wild ones are refused."""
    lowest, highest = (
        float(ratings.min(initial=scale.lowest)),
        float(ratings.max(initial=scale.highest)),
    )
    if (lowest, highest) == (scale.lowest, scale.highest):
        return scale
    # From the fit's mean and spread, which no update moves.
    is_wild = np.abs(ratings - scale.mean) > WILD_WIDTHS * (abs(scale.mean) + 2 * scale.spread)
    if (far := is_wild & ((ratings < scale.lowest) | (ratings > scale.highest))).any():
        raise ValueError(
            f"row {far.argmax()}: the rating {ratings[far.argmax()]:g} is far outside the "
            f"fitted {scale.lowest:g} to {scale.highest:g}: fit again to change the scale"
        )
    scale = copy(scale)
    scale.lowest, scale.highest = lowest, highest
    return scale


def latest_times(
    known: Doubles | None, users: Ids, new: Doubles | None, n_users: int, edit: Transaction
) -> Doubles | None:
    """As `Feedback.latest_times`, after a batch of these users."""
    if known is None and new is None:
        return None
    known = edit.grown(np.array([np.nan]) if known is None else known, n_users + 1)
    if new is not None:
        edit.write(known, users, np.fmax(known[users], new[:-1]))
    return known
