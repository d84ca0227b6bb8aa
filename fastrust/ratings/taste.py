"""Who rated what, whatever the rating, in a few dimensions.

The 0/1 matrix is scaled by user degree^-1/2 and item degree^-1/4, and its leading singular vectors
are found by subspace iteration. They describe users and items to `RatingPredictor`, and their
reconstruction of the matrix says how likely a user is to meet an item.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from .._compute import serial_blas
from .._compute.contract import Counts, Ids, Singles
from .._core.checks import check_array
from .._core.locking import Transaction
from .._core.saved import Saved
from .._lists.rows import SparseRows
from .._lists.svd import degrees, inverse, leading_axes
from .folding import Change

_MAX_RANK = 63
_SPARE_RANK = 9
_ITERATIONS = 4
_POPULARITY = 1e-3
_FADE = 2.0


class Taste(Saved):
    """`users @ items.T` is the reconstruction. Each table's last row stands for an unseen id.

    The last column is popularity. It decides for a user without history, and breaks near-ties.
    """

    def __init__(self, users: Singles, items: Singles, basis: Singles, gains: Singles) -> None:
        self.users, self.items = users, items
        #: A user's row is the sum of these over their items, over the root of their number.
        self.basis = basis
        #: The squared singular values.
        self.gains = gains

    @classmethod
    @serial_blas()
    def of(cls, history: SparseRows) -> Self:
        by_item = history.transposed()
        rank = int(np.clip(min(len(history), len(by_item)) // 8, 1, _MAX_RANK))
        item_scale = degrees(by_item) ** -0.25
        # A fixed seed: the taste is a function of the history alone.
        rng = np.random.default_rng(0)
        start = rng.standard_normal((len(by_item), rank + _SPARE_RANK), np.float32)
        right, gains = leading_axes(history, by_item, item_scale, start, _ITERATIONS)
        right, gains = right[:, :rank], gains[:rank].copy()
        users = _user_table(history.times(item_scale * right) * degrees(history) ** -0.5)
        items = _item_table(right / item_scale * _fade(gains), by_item.counts / len(history))
        return cls(users, items, right * item_scale, gains)

    def user_features(self) -> Singles:
        return self.users[:-1, :-1]

    def item_features(self) -> Singles:
        return self.basis * np.sqrt(self.gains)

    def updated(
        self,
        by_user: Change,
        by_item: Change,
        degrees_of: Callable[[Ids], Counts],
        edit: Transaction,
    ) -> Self:
        """The changed users move, and the changed items are placed anew from their raters."""
        n_users, n_items = by_item.rows.n_columns, by_user.rows.n_columns
        users = edit.grown(self.users, n_users + 1)
        items = edit.grown(self.items, n_items + 1)
        no_basis = np.zeros((n_items - len(self.basis), len(self.gains)))
        basis = edit.appended(self.basis, no_basis)
        coordinates = by_user.rows.times(basis) * degrees(by_user.rows) ** -0.5
        edit.write(users, by_user.codes, _user_table(coordinates)[:-1])
        if len(by_item.codes):
            raters, rows = by_item.rows.compacted()
            scales = degrees_of(raters).astype(np.float32)[:, None] ** -0.5
            sums = rows.times(users[raters, :-1] * scales) * inverse(self.gains)
            edit.write(basis, by_item.codes, sums * degrees(rows) ** -0.5)
            placed = _item_table(sums * _fade(self.gains), rows.counts / n_users)
            edit.write(items, by_item.codes, placed[:-1])
        return type(self)(users, items, basis, self.gains)

    def _check_state(self) -> None:
        rank = len(check_array("gains", self.gains, np.float32, (None,)))
        n_items = len(check_array("basis", self.basis, np.float32, (None, rank)))
        check_array("users", self.users, np.float32, (None, rank + 1))
        check_array("items", self.items, np.float32, (n_items + 1, rank + 1))


def _fade(gains: Singles) -> Singles:
    """Weak directions count for less, which makes the exact rank matter little."""
    return gains * inverse(gains + _FADE * gains[-1])


def _user_table(coordinates: Singles) -> Singles:
    table = np.pad(coordinates, ((0, 1), (0, 1)))
    table[:, -1] = np.where(table.any(axis=1), _POPULARITY, 1)
    return table


def _item_table(coordinates: Singles, shares: np.ndarray) -> Singles:
    table = np.pad(coordinates, ((0, 1), (0, 1)))
    table[:-1, -1] = shares
    return table
